//! The log, tags and branches, as the report shows them.

use serde::Serialize;

use super::to_minute;
use crate::history::{Commit, Counts, NamedRef, Operation, RefKind, Versions};

const MOST_COMMITS: usize = 60;

#[derive(Default, Serialize)]
pub struct Log {
    /// On main.
    total: usize,
    /// The newest, oldest first.
    commits: Vec<CommitLine>,
    /// How many keys the chart's full height stands for.
    scale: u64,
    refs: Vec<RefLine>,
}

#[derive(Serialize)]
struct CommitLine {
    version: u64,
    operation: &'static str,
    /// Whether it is something other than a load.
    stands_out: bool,
    run_time: String,
    committed_at: String,
    actor: String,
    message: String,
    inserted: u64,
    updated: u64,
    deleted: u64,
    tags: Vec<String>,
}

#[derive(Serialize)]
struct RefLine {
    name: String,
    kind: &'static str,
    version: u64,
    created_at: String,
    note: String,
}

impl Log {
    pub fn of(versions: &Versions<'_>) -> Self {
        let mut shown: Vec<_> = versions.main().rev().take(MOST_COMMITS).collect();
        shown.reverse();
        let keys = |commit: &&Commit| {
            let Counts { inserted, updated, deleted } = commit.counts;
            inserted + updated + deleted
        };
        // The first load would flatten every later bar.
        let later = shown.iter().filter(|commit| commit.parent.is_some()).map(keys).max();
        let scale = later.filter(|keys| *keys > 0).or(shown.iter().map(keys).max());
        Self {
            total: versions.main().count(),
            commits: shown.iter().map(|commit| CommitLine::of(commit, versions)).collect(),
            scale: scale.unwrap_or_default().max(1),
            refs: versions.refs.iter().rev().map(|named| RefLine::of(named, versions)).collect(),
        }
    }
}

impl CommitLine {
    fn of(commit: &Commit, versions: &Versions<'_>) -> Self {
        use Operation::{Backfill, Create, Publish, Snapshot};
        let tags = versions.of_kind(RefKind::Tag).filter(|tag| tag.version == commit.version);
        Self {
            version: commit.version,
            operation: commit.operation.name(),
            stands_out: !matches!(commit.operation, Create | Snapshot | Backfill | Publish),
            run_time: commit.run_time.map(to_minute).unwrap_or_default(),
            committed_at: to_minute(commit.committed_at),
            actor: commit.actor.clone(),
            message: commit.message.clone().unwrap_or_default(),
            inserted: commit.counts.inserted,
            updated: commit.counts.updated,
            deleted: commit.counts.deleted,
            tags: tags.map(|tag| tag.name.clone()).collect(),
        }
    }
}

impl RefLine {
    fn of(named: &NamedRef, versions: &Versions<'_>) -> Self {
        let commit = versions.commits.iter().find(|commit| commit.version == named.version);
        let note = match named.kind {
            RefKind::Tag => named.expires_at.map(|end| format!("until {}", end.date())),
            RefKind::Branch => commit
                .and_then(|commit| versions.base(commit))
                .map(|base| format!("base {}", base.version)),
        };
        Self {
            name: named.name.clone(),
            kind: named.kind.name(),
            version: named.version,
            created_at: to_minute(named.created_at),
            note: note.unwrap_or_default(),
        }
    }
}

//! The whole log, and finding the version that a REF means.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::enums;
use super::journal::Journal;
use crate::error::{Error, Result, listed};
use crate::history::log::{
    Commit, MAIN, NamedRef, Operation, Ref, RefKind, bring_up_to_date, intent, reference, refs,
    runs, table as log,
};
use crate::history::store::Store;
use crate::sql::{Column, Ident, Relation};
use crate::time::wall_text;
use crate::warehouse::{Covers, Look, TableSnapshots, Warehouse};

/// A version that can be read.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub commit: &'a Commit,
    /// Its rows come from a tag's copy, not from the table and the journal.
    pub(in crate::history) from_copy: bool,
}

/// The whole log, with the tags and branches.
pub struct Versions<'a> {
    pub(in crate::history) store: Store<'a>,
    /// Oldest first.
    pub commits: Vec<Commit>,
    pub refs: Vec<NamedRef>,
    pub(in crate::history) journal: Option<Journal>,
    /// The table's own, where it keeps any.
    pub(in crate::history) snapshots: Option<TableSnapshots>,
    /// Columns whose type in the log is an enum that has since been renamed or replaced.
    pub(in crate::history) retyped: Vec<Ident>,
    /// The table's columns, if it exists.
    pub(super) columns: Option<Vec<Column>>,
    /// Whether the table is as the head left it.
    pub(super) matches_head: OnceCell<bool>,
    /// No transaction holds the table still, so a query may see commits that the log did not.
    pub(super) moves_on: bool,
    /// Queries are kept and run later, after more commits, and when a tag may be gone.
    pub is_kept: bool,
}

impl<'a> Versions<'a> {
    pub(in crate::history) fn load(store: Store<'a>, columns: Option<Vec<Column>>) -> Result<Self> {
        let tables = vec![store.log_table(), store.refs_table(), store.journal_table()];
        let mut seen = store.warehouse.look(&Look { tables, ..Look::default() })?;
        let journal = Journal::of(store, seen.pop_table());
        let queries = [log::query(store), refs::query(store)].into_iter().zip(&seen.tables);
        let queries = queries.filter_map(|(query, table)| table.as_ref().and(Some(query)));
        let mut answers = store.warehouse.ask(queries.collect())?.into_iter();
        let [commits, refs] = [0, 1].map(|index| {
            seen.tables[index].as_ref().and_then(|_| answers.next()).unwrap_or_default()
        });
        let mut versions = Self {
            store,
            commits: log::read(store, &commits)?,
            refs: refs::read(&refs)?,
            journal,
            snapshots: None,
            retyped: Vec::new(),
            columns,
            matches_head: OnceCell::new(),
            is_kept: false,
            moves_on: store.warehouse.capabilities().transaction == Covers::Rows,
        };
        versions.read_snapshots()?;
        bring_up_to_date(&mut versions.commits);
        versions.retyped = enums::retire(store.warehouse, &mut versions.commits)?;
        Ok(versions.with_widenings())
    }

    /// Reads the table's own snapshots, and adds a commit that its writer has not logged yet.
    fn read_snapshots(&mut self) -> Result<()> {
        let (store, has_table) = (self.store, self.columns.is_some());
        let Some(formats) = store.warehouse.formats() else { return Ok(()) };
        let snapshots = match has_table {
            true => formats.snapshots(store.table())?,
            false => TableSnapshots::none(formats.format(store.table())?),
        };
        if has_table && !self.head().is_some_and(|head| head.is_current_in(&snapshots)) {
            let next = self.commits.last().map_or(1, |newest| newest.version + 1);
            let unlogged = intent::find(store)?.filter(|intent| intent.version == next);
            if let Some(mut commit) =
                unlogged.and_then(|it| intent::carried_out(it, self.head(), &snapshots))
            {
                log::seal(&mut commit, self.head(), self.commits.last())?;
                self.commits.push(commit);
            }
        }
        self.moves_on = !snapshots.format.travels_in_time;
        self.snapshots = Some(snapshots);
        Ok(())
    }

    /// The table's own snapshots, if earlier versions come from them and not from a journal.
    pub(in crate::history) fn travelled(&self) -> Option<&TableSnapshots> {
        self.snapshots.as_ref().filter(|snapshots| snapshots.format.travels_in_time)
    }

    /// Gives each commit's shape all the changes of type that led to it.
    fn with_widenings(mut self) -> Self {
        for index in 0..self.commits.len() {
            let (earlier, [commit, ..]) = self.commits.split_at_mut(index) else { break };
            let parent = commit.parent.and_then(|parent| log::find(earlier, parent));
            let (shape, zone) = (&mut commit.state.shape, &commit.state.zone);
            // Not every log records a commit's own.
            shape.widenings.clone_from(&commit.widened);
            shape.widenings = match parent.map(|parent| &parent.state.shape) {
                Some(before) if commit.undoable => {
                    [before.widenings.clone(), shape.widenings_since(before, zone)].concat()
                }
                _ => Vec::new(),
            };
        }
        self
    }

    /// For a writer, which has checked the table, and in a dry run has stored no commit.
    pub(in crate::history) fn caught_up(mut self, unsaved: &[Commit]) -> Self {
        self.commits.retain(|commit| unsaved.iter().all(|own| own.version != commit.version));
        self.commits.extend_from_slice(unsaved);
        self.matches_head = OnceCell::from(self.columns.is_some());
        self.with_widenings()
    }

    pub fn warehouse(&self) -> &'a dyn Warehouse {
        self.store.warehouse
    }

    pub fn main(&self) -> impl DoubleEndedIterator<Item = &Commit> {
        self.commits.iter().filter(|commit| commit.is_on_main())
    }

    pub(in crate::history) fn has_table(&self) -> bool {
        self.columns.is_some()
    }

    pub fn head(&self) -> Option<&Commit> {
        self.main().next_back()
    }

    /// The commits on main that came after `version`.
    pub(in crate::history) fn main_after(&self, version: u64) -> impl Iterator<Item = &Commit> {
        self.main().filter(move |commit| commit.version > version)
    }

    pub(in crate::history) fn numbered(&self, version: u64) -> Option<&Commit> {
        log::find(&self.commits, version)
    }

    pub fn parent(&self, commit: &Commit) -> Option<&Commit> {
        self.numbered(commit.parent?)
    }

    /// `commit` and its ancestors, newest first.
    pub fn lineage<'c>(&'c self, commit: &'c Commit) -> impl Iterator<Item = &'c Commit> {
        std::iter::successors(Some(commit), |commit| self.parent(commit))
    }

    /// Its lineage as far as that is on a branch.
    pub fn off_main<'c>(&'c self, commit: &'c Commit) -> impl Iterator<Item = &'c Commit> {
        self.lineage(commit).take_while(|commit| !commit.is_on_main())
    }

    /// The commit on main that `commit` is, or that its branch grew from.
    pub fn base<'c>(&'c self, commit: &'c Commit) -> Option<&'c Commit> {
        self.lineage(commit).find(|commit| commit.is_on_main())
    }

    pub fn named(&self, name: &str) -> Option<&NamedRef> {
        self.refs.iter().find(|named| named.name == name)
    }

    pub fn of_kind(&self, kind: RefKind) -> impl Iterator<Item = &NamedRef> {
        self.refs.iter().filter(move |named| named.kind == kind)
    }

    pub fn require(&self, kind: RefKind, name: &str) -> Result<&NamedRef> {
        self.named(name).filter(|named| named.kind == kind).ok_or_else(|| {
            let names = || self.of_kind(kind).map(|named| &named.name);
            Error::failed(format!("there is no {} `{name}`", kind.name()))
                .suggest(name, names())
                .hint(format!("{} names in use: {}", kind.name(), listed(names())))
        })
    }

    /// The versions whose log rows were edited or removed.
    pub fn broken_links(&self) -> Vec<u64> {
        log::broken_links(&self.commits)
    }

    /// The commit that `reference` means, readable or not.
    pub fn find(&self, reference: &Ref) -> Result<&Commit> {
        let Some(first) = self.commits.first() else {
            return Err(Error::failed("it has no commits yet")
                .hint("`dimsnap snapshot` makes the first; `--as-of` needs none"));
        };
        let found = match reference {
            Ref::Version(version) => self.numbered(*version),
            Ref::Name(name) if name == MAIN => self.head(),
            Ref::Name(name) => match (self.named(name), reference::run_id(name)) {
                (None, Ok(id)) => return self.after_run(&id),
                (named, _) => named.and_then(|named| self.numbered(named.version)),
            },
            Ref::Time(time) => self.main().take_while(|commit| commit.committed_at <= *time).last(),
        };
        found.ok_or_else(|| {
            let error = match reference {
                Ref::Name(name) => Error::failed(format!("there is no tag or branch {reference}"))
                    .suggest(name, self.refs.iter().map(|named| &named.name)),
                Ref::Version(_) => Error::failed(format!("there is no {reference}")),
                Ref::Time(_) => Error::failed(format!(
                    "{reference} is before the first commit, made at {} UTC",
                    wall_text(first.committed_at)
                ))
                .hint(
                    "a time here means when a commit was made; `--as-of` asks when rows were valid",
                ),
            };
            error.hint(self.what_exists())
        })
    }

    /// The commit that a run left the table at, even if it changed nothing.
    fn after_run(&self, id: &str) -> Result<&Commit> {
        if let Some(own) = self.main().rfind(|commit| commit.run_id.as_deref() == Some(id)) {
            return Ok(own);
        }
        let recorded = runs::version_after(self.store, id)?;
        recorded.and_then(|version| self.numbered(version)).ok_or_else(|| {
            Error::failed(format!("the run {id} did not run it, or has expired"))
                .hint("`dimsnap log` has each commit's run id")
        })
    }

    /// Once published, a branch has nothing of its own, and starts again from the table.
    pub fn is_spent(&self, branch: &NamedRef) -> bool {
        self.numbered(branch.version).is_some_and(|tip| {
            tip.operation == Operation::Publish && branch.created_at < tip.committed_at
        })
    }

    pub(in crate::history) fn has_copy(&self, commit: &Commit) -> bool {
        self.refs.iter().any(|named| named.copied && named.version == commit.version)
    }

    /// The commits off main that some ref is built from.
    pub(in crate::history) fn held_on_branches(&self) -> BTreeSet<u64> {
        let tips = self.refs.iter().filter_map(|named| self.numbered(named.version));
        tips.flat_map(|tip| self.off_main(tip)).map(|commit| commit.version).collect()
    }

    /// The branch tables and copies that some ref needs.
    pub(in crate::history) fn held_tables(&self) -> Vec<Relation> {
        let copied = self.refs.iter().filter(|named| named.copied);
        let of_branches = self.held_on_branches().into_iter().map(|it| self.store.branch_table(it));
        of_branches.chain(copied.map(|tag| self.store.copy_table(tag.version))).collect()
    }

    pub(super) fn what_exists(&self) -> String {
        let kept: Vec<_> = self.commits.iter().filter(|c| !c.expired).map(|c| c.version).collect();
        let stretches = kept.chunk_by(|a, b| a + 1 == *b).map(|stretch| match stretch {
            [first, .., last] => format!("{first} to {last}"),
            single => single.iter().map(u64::to_string).collect(),
        });
        let names = |kind| listed(self.of_kind(kind).map(|named| &named.name));
        format!(
            "versions: {}; tags: {}; branches: {}",
            stretches.collect::<Vec<_>>().join(", "),
            names(RefKind::Tag),
            names(RefKind::Branch)
        )
    }
}

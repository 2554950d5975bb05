//! Checking a snapshot table, and mending what other writers damaged.

mod check;
mod data_tests;
pub mod repair;

use crate::error::{Result, listed};
use crate::history::invariants::{self, Invariant};
use crate::history::{Reader, Ref, RefKind, Versions, View, WriteOptions};
use crate::project::{Project, Snapshot};
use crate::run::{self, RunOptions, Task, Templates};
use crate::sql::{Ident, Sql, sql};
use crate::warehouse::{Connection, Warehouse};
pub use check::{Check, Status};

const MOST_LISTED_KEYS: usize = 1000;

/// Every check of the table, or of its version `at`, and `with_source` a comparison with the source.
/// It writes nothing.
pub fn verify(
    project: &Project,
    snapshot: &Snapshot,
    session: &Connection,
    at: Option<&Ref>,
    with_source: bool,
) -> Result<Vec<Check>> {
    let (warehouse, definition) = (session.as_ref(), &snapshot.definition);
    warehouse.route(&snapshot.routing)?;
    // A singular test of an earlier version needs its rows staged, and so does a source.
    let _transaction = Reader::begin(warehouse, &[definition], at.is_none() && !with_source)?;
    let reader = Reader::open(warehouse, definition)?;
    let view = reader.view_renamed(at)?;
    let mut checks = check_invariants(warehouse, &view)?;
    if reader.has_log() {
        checks.extend(check_log(&reader.versions()?, at)?);
    }
    checks.extend(reader.orphans()?.map(|it| Check::found("orphaned_tables", Status::Warn, 1, it)));
    checks.extend(data_tests::run(project, snapshot, session, &view)?);
    if with_source {
        let write = WriteOptions { dry_run: true, message: None };
        let options = RunOptions { write, ..RunOptions::default() };
        let task = Task::new(project, snapshot, session, &options);
        let is_log = definition.settings.change_log && reader.has_log();
        let drift = match is_log {
            true => {
                let versions = reader.versions()?;
                let state = &versions.find(at.unwrap_or(&Ref::main()))?.state;
                run::unapplied(&task, &view, state, &reader.events()?, MOST_LISTED_KEYS)?
            }
            false => run::drift(&task, &view, MOST_LISTED_KEYS)?,
        };
        let (keys, lacking) = (drift.keys, drift.uncompared);
        checks.push(match keys.keys {
            0 if lacking.is_empty() => Check::passed("matches_source"),
            0 => {
                let detail =
                    format!("the source lacks {}", listed(lacking.iter().map(Ident::name)));
                Check::found("matches_source", Status::Warn, lacking.len() as u64, detail)
            }
            count => {
                let detail = match is_log {
                    true => format!("the source has events that were never applied, for {keys}"),
                    false => format!("the current row differs from the source for {keys}"),
                };
                Check::found("matches_source", Status::Fail, count, detail)
            }
        });
    }
    Ok(checks)
}

/// The invariants and data tests of rows that are about to be published.
pub fn audit(
    project: &dyn Templates,
    snapshot: &Snapshot,
    session: &Connection,
    view: &View,
) -> Result<Vec<Check>> {
    let mut checks = check_invariants(session.as_ref(), view)?;
    checks.extend(data_tests::run(project, snapshot, session, view)?);
    Ok(checks)
}

fn check_invariants(warehouse: &dyn Warehouse, view: &View) -> Result<Vec<Check>> {
    let flagged = invariants::flagged(&view.shape, &view.annotated());
    let counts =
        Invariant::ALL.map(|invariant| sql!("count(case when {} then 1 end)", invariant.flag()));
    let counts =
        warehouse.counts(&sql!("select {} from {flagged} as flagged", Sql::list(counts)))?;
    let check = |(invariant, count): (Invariant, u64)| {
        if count == 0 {
            return Ok(Check::passed(invariant.name()));
        }
        let offending = sql!("(select * from {flagged} as flagged where {})", invariant.flag());
        let keys = view.shape.key().sample(warehouse, &offending)?;
        let detail = format!("{} for {keys}", invariant.fault());
        Ok(Check::found(invariant.name(), Status::Fail, keys.keys, detail))
    };
    Invariant::ALL.into_iter().zip(counts).map(check).collect()
}

/// The hash chain, and the digests of all tags, or of those at the version being verified.
fn check_log(versions: &Versions<'_>, at: Option<&Ref>) -> Result<Vec<Check>> {
    let broken = versions.broken_links();
    let mut checks = vec![match broken.first() {
        None => Check::passed("hash_chain"),
        Some(version) => {
            let detail = format!("the log was edited, or lost a row, at version {version}");
            Check::found("hash_chain", Status::Fail, broken.len() as u64, detail)
        }
    }];
    if let Some(head) = versions.head() {
        checks.push(match versions.matches_head()? {
            true => Check::passed("matches_log"),
            false => {
                let detail =
                    format!("another writer has changed the table since version {}", head.version);
                Check::found("matches_log", Status::Warn, 1, detail)
            }
        });
    }
    let version = at.map(|at| versions.find(at)).transpose()?.map(|commit| commit.version);
    for tag in versions.of_kind(RefKind::Tag).filter(|tag| version.is_none_or(|v| v == tag.version))
    {
        let name = format!("digest of tag {}", tag.name);
        checks.push(match versions.check_tag(tag) {
            Ok(()) => Check { detail: tag.digest.clone(), ..Check::passed(&name) },
            Err(error) => Check::broken(&name, error)?,
        });
    }
    Ok(checks)
}

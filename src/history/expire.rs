//! Forgetting old commits, and removing what no kept commit needs. The table is never changed.

use std::collections::BTreeSet;

use chrono::{NaiveDateTime, Utc};

use super::columns::START;
use super::commit::{CommitPlan, Deletion, RefChange, Writer};
use super::events::{self, Events, FATE, Fate, batches_beyond};
use super::log::{Commit, NamedRef, RefKind, runs};
use super::past::Versions;
use crate::error::Result;
use crate::sql::{Sql, sql};
use crate::time::Moment;

#[derive(Default)]
pub struct Freed {
    pub versions: Vec<u64>,
    /// Those past their `--retain`.
    pub tags: Vec<String>,
    pub journal_rows: u64,
    /// Branch tables and copies.
    pub tables: u64,
    /// The tag or branch at the oldest kept version, if only that keeps the journal from being freed.
    pub held_by: Option<String>,
}

/// Keeps commits made after `cutoff` (UTC), each branch's last `retain_last`, and those named.
pub fn expire(writer: &mut Writer<'_>, cutoff: NaiveDateTime, retain_last: u64) -> Result<Freed> {
    let (store, mut versions, mut plan) = (writer.store(), writer.versions()?, writer.plan());
    let now = Utc::now().naive_utc();
    let outlived =
        versions.refs.extract_if(.., |named| named.expires_at.is_some_and(|end| end <= now));
    let tags: Vec<_> = outlived.map(|tag| tag.name).collect();
    plan.refs.extend(tags.iter().cloned().map(RefChange::Remove));

    let last = usize::try_from(retain_last).unwrap_or(usize::MAX).max(1);
    let mut kept: BTreeSet<_> = versions.main().rev().take(last).map(|c| c.version).collect();
    for named in &versions.refs {
        kept.insert(named.version);
        if let (RefKind::Branch, Some(tip)) = (named.kind, versions.numbered(named.version)) {
            let own = versions.off_main(tip).take(last);
            kept.extend(own.chain(versions.base(tip)).map(|commit| commit.version));
        }
    }
    let held = versions.held_on_branches();
    let keeps = |commit: &Commit| {
        let is_recent =
            commit.committed_at > cutoff && (commit.is_on_main() || held.contains(&commit.version));
        is_recent || kept.contains(&commit.version)
    };
    release(&versions, keeps, &mut plan)?;
    let (expired, tables) = (plan.expired.clone(), plan.dropped.len() as u64);
    let mut freed = Freed { versions: expired, tags, tables, ..Freed::default() };
    plan.runs_before = runs::expired_before(store, cutoff, retain_last.max(1))?;

    // Undoing needs the entries after the oldest version that anything kept is built on.
    let live = versions.commits.iter().filter(|commit| !commit.expired && keeps(commit));
    if versions.snapshots.as_ref().is_some_and(|snapshots| snapshots.current.is_some()) {
        let needed = live.clone().filter_map(|commit| versions.base(commit)?.snapshot_id());
        plan.snapshots_before = Some((cutoff, needed.collect()));
    }
    plan.deletions.extend(unneeded_events(&versions, live.clone())?);
    let oldest = live.filter_map(|commit| versions.base(commit)).map(|base| base.version).min();
    if let (Some(journal), Some(oldest)) = (&versions.journal, oldest) {
        let newest = writer.next_version();
        let starts_there = |named: &&NamedRef| {
            let base = versions.numbered(named.version).and_then(|commit| versions.base(commit));
            base.is_some_and(|base| base.version == oldest && base.committed_at <= cutoff)
                && versions.main().rev().take(last).all(|commit| commit.version != oldest)
        };
        freed.held_by = versions.refs.iter().find(starts_there).map(NamedRef::label);
        let unneeded = sql!("where (_dimsnap_version <= {oldest} or _dimsnap_version >= {newest})");
        let deletion = Deletion::counted(store.warehouse, &journal.table, unneeded)?;
        freed.journal_rows = deletion.count;
        plan.deletions.push(deletion);
    }
    writer.apply(plan, None).map(|_| freed)
}

/// The remembered events that count for none of the `live` commits, and the repeats of versions
/// that all of them have pruned.
fn unneeded_events<'c>(
    versions: &Versions<'_>,
    live: impl Iterator<Item = &'c Commit> + Clone,
) -> Result<Vec<Deletion>> {
    let (store, Some(head)) = (versions.store, versions.head()) else { return Ok(Vec::new()) };
    let Some(stored) = Events::load(store)?.stored else { return Ok(Vec::new()) };
    let batches = live.clone().flat_map(|commit| commit.state.event_batches.iter().copied());
    let batches =
        batches.fold(Vec::new(), |all, it| [batches_beyond(&all, &[it]), vec![it]].concat());
    let counts = events::is_among(&batches);
    // One deletion each, since not every engine takes a correlated subquery under `or`.
    let mut tests = vec![sql!("not {counts}")];
    let (shape, horizon) = (&head.state.shape, head.state.pruned_before);
    let is_alike = shape.columns.iter().all(|column| stored.columns.contains(column));
    if let Some(horizon) = horizon.filter(|_| is_alike && versions.has_table())
        && live
            .clone()
            .all(|commit| commit.is_on_main() && commit.state.pruned_before == Some(horizon))
    {
        let first_kept = sql!(
            "select {}, min({START}) as {START} from {} as kept group by {0}",
            shape.key().list(),
            store.holding(shape).annotated()
        );
        let key = shape.key();
        let same_key = key.parts().iter().zip(key.names()).map(|(part, name)| match key.parts() {
            [_] => sql!("{part} = kept.{name}"),
            _ => shape.dialect.not_distinct(part, &sql!("kept.{name}")),
        });
        let time = shape.time(&shape.meta.valid_from);
        tests.push(sql!(
            "{counts} and {FATE} <> {} and {time} < {} and not exists (select 1 from ({first_kept}) as kept where {} and kept.{START} <= {time})",
            Fate::Deletion.literal(),
            shape.moment(Moment::Wall(horizon))?,
            Sql::all(same_key)
        ));
    }
    let deletion = |test| Deletion::counted(store.warehouse, &stored.table, sql!("where {test}"));
    tests.iter().map(deletion).collect()
}

/// Has `plan` expire the commits on branches that no ref leads to, as after dropping one.
pub(super) fn release_unheld(versions: &Versions<'_>, plan: &mut CommitPlan) -> Result<()> {
    let held = versions.held_on_branches();
    release(versions, |commit| commit.is_on_main() || held.contains(&commit.version), plan)
}

fn release(
    versions: &Versions<'_>,
    keeps: impl Fn(&Commit) -> bool,
    plan: &mut CommitPlan,
) -> Result<()> {
    let expiring = versions.commits.iter().filter(|commit| !commit.expired && !keeps(commit));
    plan.expired = expiring.map(|commit| commit.version).collect();
    let needed = versions.held_tables();
    plan.dropped = versions.store.row_tables()?;
    plan.dropped.retain(|table| !needed.contains(table));
    Ok(())
}

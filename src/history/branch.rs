//! Branches: a base version plus the rows that each of their commits wrote.

use super::columns::REMOVED;
use super::commit::{AfterWrite, CommitPlan, Ddl, Entry, RefChange, Writer};
use super::edit::{Edit, Replacement};
use super::events::{Events, batches_beyond};
use super::expire;
use super::log::{Commit, NamedRef, Operation, Ref, RefKind};
use super::past::{Delta, Version, Versions};
use super::shape::Shape;
use super::view::View;
use crate::error::{Error, Result};
use crate::sql::{Column, Columns, Ident, Sql, sql};

pub fn create(writer: &mut Writer<'_>, name: &str, at: &Ref) -> Result<NamedRef> {
    let versions = writer.versions()?;
    let Version { commit, from_copy } = versions.resolve_for_new_name(name, at)?;
    // A branch is rebuilt from the journal, so a tag's copy is not enough.
    versions.rebuildable(commit)?;
    if from_copy {
        return Err(Error::failed(format!(
            "the table's rows of {at} were edited since it was made"
        ))
        .hint("roll back to the tag first, which restores them from its copy"));
    }
    let branch = NamedRef::new(RefKind::Branch, name, commit.version);
    let plan = CommitPlan { refs: vec![RefChange::Add(branch.clone())], ..writer.plan() };
    writer.apply(plan, None).map(|_| branch)
}

/// A branch about to be written to. It is made at the head if it does not exist.
pub struct Branch {
    pub named: NamedRef,
    is_stored: bool,
    /// Its newest commit and its rows; `None` before there is a table.
    pub tip: Option<(Commit, View)>,
}

/// What a commit on a branch does.
pub struct Written {
    pub entry: Entry,
    /// Each stands in for the row with its identity.
    pub rows: Sql,
    pub removed: Option<Sql>,
}

impl Branch {
    pub fn open(versions: &Versions<'_>, name: &str) -> Result<Self> {
        let existing = versions.named(name).filter(|named| named.kind == RefKind::Branch);
        let unspent = existing.filter(|named| !versions.is_spent(named));
        if existing.is_none() {
            versions.check_unused(name)?;
        }
        let tip = match unspent {
            Some(named) => Some(versions.find(&Ref::Version(named.version))?),
            None => versions.head(),
        };
        let tip = tip.map(|commit| versions.rebuildable(commit)).transpose()?;
        let version = tip.map_or(0, |tip| tip.commit.version);
        Ok(Self {
            is_stored: existing.is_some(),
            named: unspent
                .cloned()
                .unwrap_or_else(|| NamedRef::new(RefKind::Branch, name, version)),
            tip: tip.map(|tip| (tip.commit.clone(), versions.view(tip))),
        })
    }

    /// Stores the branch, after a commit if anything was `written`.
    pub fn save(self, writer: &mut Writer<'_>, written: Option<Written>) -> Result<Option<Commit>> {
        let (Self { mut named, is_stored, tip }, mut plan) = (self, writer.plan());
        if let Some(Written { mut entry, rows, removed }) = written {
            named.version = writer.next_version();
            entry.particulars.removes_rows = removed.is_some();
            let columns = entry.state.shape.columns().list();
            let query = match removed {
                None => sql!("select {columns}\nfrom {rows} as written"),
                Some(removed) => Sql::union_all([
                    sql!("select {columns}, false as {REMOVED} from {rows} as written"),
                    sql!("select {columns}, true from {removed} as removed"),
                ]),
            };
            plan.ddl.push(Ddl::Keep { table: writer.store().branch_table(named.version), query });
            let branch = Some((named.name.clone(), tip.map(|(commit, _)| commit)));
            plan.entry = Some(Entry { branch, ..entry });
        }
        plan.refs.push(if is_stored { RefChange::Replace(named) } else { RefChange::Add(named) });
        writer.apply(plan, None)
    }
}

/// Applies a branch to the table in one commit, if `audit` accepts the result. `None` means
/// that the branch has nothing of its own. Unless it `keeps_name`, a published branch is dropped.
pub fn publish(
    writer: &mut Writer<'_>,
    name: &str,
    keeps_name: bool,
    audit: &dyn Fn(&View) -> Result<()>,
    after: Option<AfterWrite<'_>>,
) -> Result<Option<Commit>> {
    let mut versions = writer.versions()?;
    let mut named = versions.require(RefKind::Branch, name)?.clone();
    let tip = versions.rebuildable(versions.find(&Ref::Version(named.version))?)?;
    if tip.commit.is_on_main() {
        return Ok(None);
    }
    let mut entry = Entry::following(tip.commit, Operation::Publish);
    entry.message = Some(format!("publish branch {name} at version {}", named.version));
    entry.particulars.source_version = Some(named.version);
    let (branch, base) = (versions.view(tip), versions.base(tip.commit));
    let edit = match (base, versions.head()) {
        (None, None) => {
            entry.counts = Delta::of_views(None, &branch).counts(writer.warehouse())?;
            audit(&branch)?;
            Edit { opened: Some(branch.rows), ..Edit::default() }
        }
        (Some(base), Some(head)) => {
            let table = writer.current()?.1.conformed(&branch.shape);
            let mut replacement = Replacement::removing(
                vec![branch.shape.id_column()],
                own_rows(&versions, tip.commit),
            );
            if head.version != base.version {
                check_mergeable(&versions, [base, head, tip.commit], &replacement.doomed)?;
                replacement.on = branch.shape.identity();
                entry.run_time = entry.run_time.max(head.run_time);
                entry.state.run_instant = entry.state.run_instant.max(head.state.run_instant);
                entry.state.mark.clone_from(&head.state.mark);
                entry.state.observed_from = head.state.observed_from;
                entry.state.pruned_before = head.state.pruned_before;
                entry.state.event_batches =
                    merged_batches(&versions, [base, head, tip.commit], &replacement.doomed)?;
            }
            let rows = sql!("select * from {} as published", replacement.matches_in(&branch));
            replacement.rows = sql!("{}", writer.warehouse().queue_stage("published", &rows)?);
            entry.counts = replacement.counts(writer.warehouse(), &table)?;
            audit(&replacement.applied_to(&table))?;
            with_new_rows_apart(writer, replacement, &table, &entry.state.unsourced)?
        }
        _ => return Err(conflict(name, "main was created after it")),
    };
    named.version = writer.next_version();
    let mut plan = writer.plan_edit(entry, edit);
    plan.refs.push(if keeps_name {
        RefChange::Replace(named)
    } else {
        RefChange::Remove(named.name)
    });
    versions.refs.retain(|other| other.name != name);
    expire::release_unheld(&versions, &mut plan)?;
    writer.apply(plan, after)
}

/// Rows that are new to the table, and empty where the source had no column, are opened as a run
/// opens them, so that they get the table's defaults.
fn with_new_rows_apart(
    writer: &Writer<'_>,
    replacement: Replacement,
    table: &View,
    unsourced: &[Ident],
) -> Result<Edit> {
    if unsourced.is_empty() {
        return Ok(Edit::replacing(replacement));
    }
    let (shape, rows) = (&table.shape, &replacement.rows);
    let same_row = shape.same_row(&shape.identity(), "existing", "published");
    let is_empty = Sql::all(unsourced.iter().map(|name| sql!("published.{name} is null")));
    let is_held = sql!("exists (select 1 from {} as existing where {same_row})", table.rows);
    let those = sql!("select * from {rows} as published where");
    let stage = |query| writer.warehouse().stage("published", &query).map(|it| sql!("{it}"));
    let opened = stage(sql!("{those} {is_empty} and not {is_held}"))?;
    // Not every engine takes a correlated subquery under `or`.
    let rows = stage(sql!("{those} not {is_empty}\nunion all\n{those} {is_empty} and {is_held}"))?;
    Ok(Edit { opened: Some(opened), ..Edit::replacing(Replacement { rows, ..replacement }) })
}

/// The identity of every row that the branch wrote.
fn own_rows(versions: &Versions<'_>, tip: &Commit) -> Sql {
    let identity = tip.state.shape.identity();
    let rows = versions.off_main(tip).map(|commit| {
        let (shape, table) = (&commit.state.shape, versions.store.branch_table(commit.version));
        let value = |wanted: &Column| {
            tip.state.shape.value_from(&shape.columns, wanted).named(&wanted.name)
        };
        let rows = versions.stored_rows(&table, shape);
        sql!("select {} from {rows} as written", Sql::list(identity.iter().map(value)))
    });
    Sql::union_all(rows).parenthesized()
}

fn check_mergeable(
    versions: &Versions<'_>,
    [base, head, tip]: [&Commit; 3],
    own_rows: &Sql,
) -> Result<()> {
    let (ours, theirs) = (&tip.state, &head.state);

    let has_other_key = |commit: &Commit| !commit.state.shape.has_key_of(&ours.shape);
    let disagreement = if versions.main_after(base.version).chain([base]).any(has_other_key) {
        Some("key")
    } else if !ours.shape.agrees_with(&theirs.shape) || ours.dormant != theirs.dormant {
        Some("columns")
    } else {
        (ours.rules != theirs.rules).then_some("strategy")
    };
    if let Some(subject) = disagreement {
        return Err(conflict(
            &tip.branch,
            &format!("main has moved, and the two differ in their {subject}"),
        ));
    }
    let Some(on_main) = rows_written_since(versions, base, head, &ours.shape)? else {
        return Ok(());
    };
    let keys = |rows| keys_in(&ours.shape, rows);
    refuse_shared_keys(versions, base, tip, [keys(own_rows), keys(&on_main)])
}

/// At least the identity of each row that commits on main have written.
fn rows_written_since(
    versions: &Versions<'_>,
    base: &Commit,
    head: &Commit,
    shape: &Shape,
) -> Result<Option<Sql>> {
    Ok(match &versions.journal {
        Some(journal) => {
            Some(journal.entries(shape, &shape.identity(), &(base.version + 1..=head.version)))
        }
        None if versions.travelled().is_none() => None,
        None => Some(
            Delta::between(versions, Some(versions.readable(base)?), versions.readable(head)?)
                .differing_rows(),
        ),
    })
}

fn keys_in(shape: &Shape, rows: &Sql) -> Sql {
    let (computed, identity) = (shape.key().computed(), shape.identity());
    let columns = Columns::new(shape.dialect, &identity).list();
    sql!("select {computed} from (select {columns} from {rows} as written) as written")
}

fn refuse_shared_keys(
    versions: &Versions<'_>,
    base: &Commit,
    tip: &Commit,
    [ours, theirs]: [Sql; 2],
) -> Result<()> {
    let both = sql!("{ours}\nintersect\n{theirs}").parenthesized();
    tip.state.shape.key().refuse(versions.store.warehouse, &both, |keys| {
        conflict(
            &tip.branch,
            &format!("it and main have both changed {keys} since version {}", base.version),
        )
    })
}

/// The events that main and the branch remember. An event that left no row changes its key too.
fn merged_batches(
    versions: &Versions<'_>,
    [base, head, tip]: [&Commit; 3],
    own_rows: &Sql,
) -> Result<Vec<[u64; 2]>> {
    let [shared, theirs, ours] = [base, head, tip].map(|commit| &commit.state.event_batches);
    if shared == theirs && shared == ours {
        return Ok(ours.clone());
    }
    let (shape, events) = (&tip.state.shape, Events::load(versions.store)?);
    let added = batches_beyond(ours, shared);
    // A rollback may have taken some of the base's away.
    let on_main = [batches_beyond(theirs, shared), batches_beyond(shared, theirs)];
    let keys = |rows: Option<Sql>, batches: &[Vec<[u64; 2]>]| {
        let entries = batches.iter().filter_map(|batches| events.entries(shape, batches));
        let keys: Vec<_> = rows.into_iter().chain(entries).map(|it| keys_in(shape, &it)).collect();
        (!keys.is_empty())
            .then(|| sql!("select * from {} as keys", Sql::union_all(keys).parenthesized()))
    };
    let own = keys(Some(own_rows.clone()), std::slice::from_ref(&added));
    if let Some(sides) = own.zip(keys(rows_written_since(versions, base, head, shape)?, &on_main)) {
        refuse_shared_keys(versions, base, tip, sides.into())?;
    }
    let mut merged = [theirs.clone(), added].concat();
    merged.sort_unstable();
    Ok(merged)
}

fn conflict(branch: &str, reason: &str) -> Error {
    Error::failed(format!("branch `{branch}` conflicts with main: {reason}"))
        .hint("drop the branch and run the snapshot on a new one")
}

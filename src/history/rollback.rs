//! A new commit that makes the table hold an earlier version's rows.

use super::commit::{Change, CommitPlan, Entry, Writer};
use super::edit::{Edit, Replacement};
use super::in_place;
use super::log::{Commit, Operation, Ref, RefKind};
use super::past::{Delta, Version, Versions, edited};
use super::rename;
use super::shape::Shape;
use super::view::View;
use crate::error::{Error, Result};
use crate::sql::{Sql, sql};

/// `None` means that the table is at that version already.
pub fn rollback(writer: &mut Writer<'_>, to: &Ref) -> Result<Option<Commit>> {
    let (version, from_copy) = checked_target(writer, to)?;
    let versions = writer.versions()?;
    let target = versions.find(&Ref::Version(version))?;
    let only_renames = |commit: &Commit| {
        let steps = &commit.particulars.renamed;
        !steps.is_empty() && steps.iter().all(|step| !step.leaves_table)
    };
    let mut later = versions.main_after(version);
    let differs_in_names_alone =
        target.is_on_main() && target.as_named.is_some() && !from_copy && later.all(only_renames);
    let commit = match differs_in_names_alone {
        true => None,
        false => restore_rows(writer, &versions, Version { commit: target, from_copy })?,
    };
    Ok(rename::restore_names(writer, target)?.or(commit))
}

/// Whether the newest commit is a rollback to `to`.
pub fn is_done(writer: &Writer<'_>, to: &Ref) -> Result<bool> {
    let head = writer.head().filter(|head| head.operation == Operation::Rollback);
    let Some(restored) = head.and_then(|head| head.particulars.source_version) else {
        return Ok(false);
    };
    Ok(writer.versions()?.find(to)?.version == restored)
}

/// Under today's names.
fn restore_rows(
    writer: &mut Writer<'_>,
    versions: &Versions<'_>,
    target: Version<'_>,
) -> Result<Option<Commit>> {
    let warehouse = writer.warehouse();
    let (head, mut table) = writer.current()?;
    table.shape.clone_from(&versions.find(&Ref::main())?.state.shape);
    if target.commit.version == head.version && !target.from_copy {
        return Ok(None);
    }
    let mut entry =
        Entry::following(target.commit, Operation::Rollback).restoring(target.commit.version);
    let then = &target.commit.state.shape;
    let shape = restored_shape(&table.shape, then)?;
    let later = shape.data_columns().filter(|column| !then.columns().has(&column.name));
    entry.state.dormant.extend(later.map(|column| column.name.clone()));
    entry.state.shape = shape.clone();

    if let Some(snapshot) = restorable(versions, target.commit) {
        entry.counts = Delta::of_views(Some(&table), &versions.view(target).conformed(&shape))
            .counts(warehouse)?;
        let plan =
            CommitPlan { change: Change::Restore(snapshot), entry: Some(entry), ..writer.plan() };
        return writer.apply(plan, None);
    }

    let (table, id) = (table.conformed(&shape), shape.id_column());
    let stage = |purpose, rows: &Sql| {
        warehouse.stage(purpose, &sql!("select * from {rows} as staged")).map(|it| sql!("{it}"))
    };
    let journaled = versions.ids_between(target, versions.readable(head)?);
    let ids = journaled.clone().unwrap_or_else(|| {
        Delta::of_views(Some(&table), &versions.view(target).conformed(&shape)).differing_rows()
    });
    let doomed = stage("ids", &sql!("(select distinct {} from {ids} as differing)", id.name))?;
    let mut replacement = Replacement::removing(vec![id], doomed);
    let touched = stage("touched", &replacement.matches_in(&writer.current()?.1))?;
    let wanted = match journaled {
        Some(_) => versions.rebuild(target.commit, &touched),
        None => versions.view(target),
    };
    replacement.rows = stage("restored", &replacement.matches_in(&wanted.conformed(&shape)))?;
    let touched = View { shape: head.state.shape.clone(), rows: touched }.conformed(&shape);
    entry.counts = replacement.counts(warehouse, &touched)?;
    if !target.commit.is_on_main() {
        writer.warn(format!(
            "version {} is a branch's, and its rows were not checked as `publish` checks them",
            target.commit.version
        ));
    }
    writer.commit(entry, Edit::replacing(replacement), None)
}

/// The snapshot to go back to, if that alone gives the table `target`'s rows. Another writer may
/// have replaced a column by one of the same name, in which the old files have no values.
fn restorable(versions: &Versions<'_>, target: &Commit) -> Option<i64> {
    let mut later = versions.main_after(target.version);
    let is_all_ours = later.all(|later| {
        later.operation != Operation::External && later.particulars.renamed.is_empty()
    });
    Some(versions.travelled()?.find(target.snapshot_id()?)?.id).filter(|_| is_all_ours)
}

/// The version to go back to, and whether its rows are to come from a tag's copy. A tag on it shows
/// edits that the fingerprint cannot.
fn checked_target(writer: &mut Writer<'_>, to: &Ref) -> Result<(u64, bool)> {
    let versions = writer.versions()?;
    let unchecked = versions.readable(versions.find(to)?)?;
    let on_it =
        versions.of_kind(RefKind::Tag).filter(|tag| tag.version == unchecked.commit.version);
    let target = match (versions.tag_named(to), on_it.max_by_key(|tag| tag.copied)) {
        (Some(tag), _) => versions.as_tagged(tag)?,
        (None, Some(tag)) => versions.find_as_tagged(tag)?.unwrap_or_else(|| {
            let edit = edited(tag, tag.copied);
            writer.warn(format!("{}, and the edit stays", edit.message()));
            unchecked
        }),
        (None, None) => unchecked,
    };
    if target.from_copy && !unchecked.from_copy {
        in_place::record_edits(writer, &versions, target.commit)?;
    }
    Ok((target.commit.version, target.from_copy))
}

/// `then`'s way of reading, with no column of `now` dropped or narrowed.
fn restored_shape(now: &Shape, then: &Shape) -> Result<Shape> {
    let Shape { columns, widenings, open_ends, .. } = now.merged(then);
    let mut shape = Shape { columns, widenings, open_ends, ..then.clone() };
    shape.meta.is_deleted = shape.meta.is_deleted.or_else(|| now.meta.is_deleted.clone());
    if shape.meta.all().zip(now.meta.all()).take(4).any(|(a, b)| !now.dialect.same_name(a, b)) {
        return Err(Error::failed("that version's meta columns have other names than the table's")
            .hint("read it with `query --at`, or rename the table's columns back first"));
    }
    Ok(shape)
}

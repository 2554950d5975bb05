//! Values that somebody changed in place, which only a tag's copy can show.

use super::commit::{Change, CommitPlan, Entry, RefChange, Writer};
use super::edit::Replacement;
use super::log::{Commit, NamedRef, Operation, Ref, RefKind};
use super::past::{Action, Delta, Entries, Version, Versions};
use super::tag::copy_of;
use crate::error::Result;
use crate::sql::{Column, Sql, sql};

/// Logs an `external` commit for the edits that set the table apart from the copy of `tagged`. Its
/// journal entries have the copy's values, so that earlier versions read as they were again. If
/// that does not give the copy, nothing is rebuilt across it.
pub(super) fn record_edits(
    writer: &mut Writer<'_>,
    versions: &Versions<'_>,
    tagged: &Commit,
) -> Result<()> {
    let head = versions.find(&Ref::main())?;
    let message = Some(format!("values were edited since version {}", tagged.version));
    let entry =
        || Entry { message: message.clone(), ..Entry::following(head, Operation::External) };
    let mut sound = Vec::new();
    for tag in versions.of_kind(RefKind::Tag) {
        if let Ok(version) = versions.rebuildable(versions.find(&Ref::Version(tag.version))?)
            && versions.gives_digest_of(tag, version)?
        {
            sound.push((tag, version));
        }
    }
    // Such a tag was made after the edit, and must go on showing it.
    let mut is_undoable =
        tagged.is_on_main() && sound.iter().all(|(tag, _)| tag.version < tagged.version);
    if is_undoable && !writer.is_dry_run() {
        let change = journaled_edits(writer, versions, tagged)?;
        writer.apply(CommitPlan { change, ..writer.plan() }, None)?;
        let mended = writer.versions_after(entry())?;
        let digest = |from_copy| mended.digest(Version { commit: tagged, from_copy });
        is_undoable = digest(false)? == digest(true)?;
    }
    if !is_undoable {
        give_copies(writer, sound)?;
    }
    let barrier = match is_undoable {
        true => "",
        false => ", behind which only versions with a copy can be read",
    };
    writer.warn(format!(
        "another writer has changed values since version {}; recorded as an external commit{barrier}",
        tagged.version
    ));
    let entry = Some(Entry { is_barrier: !is_undoable, ..entry() });
    writer.apply(CommitPlan { entry, ..writer.plan() }, None).map(drop)
}

/// Keeps tags readable behind the barrier that is to come.
fn give_copies(writer: &mut Writer<'_>, tags: Vec<(&NamedRef, Version<'_>)>) -> Result<()> {
    for (tag, version) in tags.into_iter().filter(|(tag, _)| !tag.copied) {
        let copy = copy_of(&writer.versions()?, version, tag.digest.as_ref())
            .map_err(|error| error.context(tag.label()).hint(format!("or drop {}", tag.label())))?;
        let refs = vec![RefChange::Replace(NamedRef { copied: true, ..tag.clone() })];
        writer.apply(CommitPlan { ddl: Vec::from_iter(copy), refs, ..writer.plan() }, None)?;
    }
    Ok(())
}

fn journaled_edits(
    writer: &Writer<'_>,
    versions: &Versions<'_>,
    tagged: &Commit,
) -> Result<Change> {
    let (store, table) = (writer.store(), writer.current()?.1);
    let shape = &versions.find(&Ref::main())?.state.shape;
    let [copy, rebuilt] = [true, false]
        .map(|from_copy| versions.view(Version { commit: tagged, from_copy }).conformed(shape));
    let (id, differing) =
        (shape.id_column(), Delta::of_views(Some(&copy), &rebuilt).differing_rows());
    let ids = sql!("select distinct {} from {differing} as differing", id.name);
    let doomed = sql!("{}", store.warehouse.stage("ids", &ids)?);
    let on = vec![id];
    let same_id = shape.same_row(&on, "original", "edited");
    let edited = Replacement::removing(on, doomed).matches_in(&table);
    // A later commit may have closed the row, and the journal knows of that.
    let values =
        shape.columns.iter().map(|Column { name, .. }| match *name == shape.meta.valid_to {
            true => sql!("edited.{name}"),
            false => sql!("original.{name}"),
        });
    let originals = sql!(
        "select {}\nfrom {} as original\njoin {edited} as edited on {same_id}",
        Sql::list(values),
        copy.rows
    )
    .parenthesized();
    let count = store.warehouse.count_rows(&originals)? + store.warehouse.count_rows(&edited)?;
    let entries = Entries(vec![
        (Action::Removed, shape.columns.clone(), originals),
        (Action::Opened, shape.identity(), edited),
    ]);
    Ok(Change::Unjournaled { shape: shape.clone(), entries, count })
}

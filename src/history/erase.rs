//! Deleting history on purpose: old closed rows, or one key everywhere.

use super::journal::Action;
use super::key::KeyValue;
use super::versions::identity_in;
use super::{
    Commit, Edit, Entry, Operation, Ref, RefKind, Replacement, Shape, Version, Versions, View,
    Writer, refs,
};
use crate::error::{Error, Result, counted, listed};
use crate::sql::{Column, Columns, Relation, Sql, sql};
use crate::time::Moment;

/// Removes rows that ended before `time`. The journal keeps them until they expire.
pub fn prune(writer: &mut Writer<'_>, time: Moment) -> Result<Option<Commit>> {
    let warehouse = writer.warehouse();
    let (head, table) = writer.current()?;
    let View { shape, rows } = &table;
    let is_old = sql!("coalesce({} < {}, false)", shape.end(), shape.moment(time)?);
    let on = shape.identity();
    let identity = Columns::new(shape.dialect, &on).list();
    let doomed =
        warehouse.stage("pruned", &sql!("select {identity} from {rows} where {is_old}"))?;
    let count = warehouse.count(&sql!("select count(*) from {doomed}"))?;
    if count == 0 {
        return Ok(None);
    }
    let mut replacement = Replacement { on, doomed: sql!("{doomed}"), rows: Sql::default() };
    // In a damaged table a row that stays can share its identity with one that goes.
    let spared =
        sql!("select * from {} as sharing where not {is_old}", replacement.matches_in(&table));
    replacement.rows = sql!("{}", warehouse.stage("spared", &spared)?);
    let mut entry = Entry::following(head, Operation::Prune);
    entry.message = Some(format!("removed {}", counted(count, "closed row")));
    writer.commit(entry, &Edit::replacing(replacement), None).map(Some)
}

/// Erases a key from the table, the journal, branches and copies. Also gives how many rows of the
/// table it had.
pub fn forget(writer: &mut Writer<'_>, key: &[KeyValue]) -> Result<(u64, Commit)> {
    if writer.warehouse().lake().is_some() {
        return Err(Error::failed("`forget` is not available on Trino: the table's snapshots would keep the key's rows")
            .hint("delete the rows in SQL; then have Trino run `optimize` on the table, and expire every earlier snapshot"));
    }
    let (store, versions) = (writer.store, writer.versions()?);
    let (head, table) = writer.current()?;
    let shape = &table.shape;
    check_names_whole_key(shape, key)?;
    let is_key = KeyValue::condition(key, shape.columns())?;
    let of_key = |view: &View| {
        sql!(
            "select * from {} as held where {is_key}",
            view.conformed(&view.shape.with_columns(view.shape.columns_holding(shape))).rows
        )
    };
    let count = |view: &View, test: &Sql| {
        store.warehouse.count(&sql!("select count(*) from ({}) as held where {test}", of_key(view)))
    };

    let mut holders = vec![(store.table().clone(), shape.columns.clone())];
    holders.extend(
        versions.journal.iter().map(|journal| (journal.table.clone(), journal.columns.clone())),
    );
    for relation in store.row_tables()? {
        holders.extend(store.warehouse.table(&relation)?.map(|found| (relation, found.columns)));
    }
    let mut deletions = Vec::new();
    for (relation, columns) in &holders {
        if let Some(condition) = condition_in(shape, columns, key)?
            && store.warehouse.count(&sql!("select count(*) from {relation} where {condition}"))?
                > 0
        {
            deletions.push(sql!("delete from {relation} where {condition}"));
        }
    }
    if deletions.is_empty() {
        return Err(Error::failed("no row has that key, in the table, the journal or any branch")
            .hint("look for it with `query --all --key`"));
    }

    let mut affected = Vec::new();
    for tag in versions.of_kind(RefKind::Tag) {
        // One behind another writer's commit has no rows to digest, now or later.
        let Ok(version) = versions.resolve(&Ref::Name(tag.name.clone())) else { continue };
        if count(&versions.view(version), &sql!("true"))? > 0 {
            versions.check_tag(tag).map_err(|error| {
                error.hint("drop the tag first: a new digest would hide the edit")
            })?;
            affected.push((tag.clone(), version));
        }
    }
    let rows = count(&table, &sql!("true"))?;
    let mut entry = Entry::following(head, Operation::Forget);
    entry.message = Some("erased one key".to_owned());
    entry.counts.deleted = count(&table, &shape.is_live())?.min(1);

    erase_entries_under_other_keys(&versions, &table, &is_key)?;
    deletions.iter().try_for_each(|deletion| store.write(deletion))?;
    for (mut tag, version) in affected {
        tag.digest = Some(versions.digest(Version { from_copy: tag.copied, ..version })?);
        refs::put(store, &tag)?;
    }
    Ok((rows, writer.commit_erasure(entry)?))
}

fn check_names_whole_key(shape: &Shape, key: &[KeyValue]) -> Result<()> {
    let named = key.iter().map(|pair| shape.columns().require(&pair.column, "the table"));
    let named = named.collect::<Result<Vec<_>>>()?;
    let needed = shape.key_columns();
    if needed.iter().all(|column| named.contains(&column))
        && named.iter().all(|c| needed.contains(c))
    {
        return Ok(());
    }
    Err(Error::usage("--key must name each column of the key, and no other")
        .hint(format!("the key's columns are {}", listed(needed.iter().map(|c| c.name.name())))))
}

/// The test for the key in a table of `columns`, unless it lacks one of them.
fn condition_in(shape: &Shape, columns: &[Column], key: &[KeyValue]) -> Result<Option<Sql>> {
    let columns = Columns::new(shape.dialect, columns);
    let has_all = key.iter().all(|pair| columns.find(&pair.column).is_some());
    has_all.then(|| KeyValue::condition(key, columns)).transpose()
}

/// Entries made under an earlier key hold that key's columns only, so they are found by identity.
fn erase_entries_under_other_keys(
    versions: &Versions<'_>,
    table: &View,
    is_key: &Sql,
) -> Result<()> {
    let (Some(journal), Some(head)) = (&versions.journal, versions.head()) else { return Ok(()) };
    let (shape, columns) = (&table.shape, table.shape.columns().list());
    let removed = journal.entries(shape, &shape.columns, &(0..=head.version));
    let erased = Sql::union_all([
        sql!("select {columns} from {} where {is_key}", table.rows),
        sql!(
            "select {columns} from {removed} as entries where _dimsnap_action = {} and {is_key}",
            Action::Removed.literal()
        ),
    ]);
    let commits: Vec<_> = versions.main().collect();
    let mut staged: Option<Relation> = None;
    for stretch in
        commits.chunk_by(|a, b| a.identity == b.identity).filter(|s| s[0].identity != head.identity)
    {
        let erased = match &staged {
            Some(erased) => erased,
            None => staged.insert(versions.store.warehouse.stage("erased", &erased)?),
        };
        versions.store.write(&sql!(
            "
            delete from {} as entry
            where _dimsnap_version between {} and {}
                and exists (select 1 from {erased} as erased where {})",
            journal.table,
            stretch[0].version,
            stretch[stretch.len() - 1].version,
            shape.same_row(&identity_in(shape, stretch[0]), "erased", "entry")
        ))?;
    }
    Ok(())
}

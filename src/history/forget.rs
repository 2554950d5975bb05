//! Erasing one key from everything that holds rows.

use super::journal::Action;
use super::key::KeyValue;
use super::versions::identity_in;
use super::{Commit, Entry, Operation, Ref, RefKind, Shape, Version, Versions, Writer, refs};
use crate::error::{Error, Result, listed};
use crate::sql::{Column, Columns, Relation, Sql, sql};

/// A stored table with whole rows: the table itself, the journal, a branch's or a copy.
struct Holder {
    table: Relation,
    columns: Vec<Column>,
    /// Which of its rows are whole.
    is_whole: Sql,
}

/// Recognises the key's rows.
struct Subject<'a> {
    shape: &'a Shape,
    /// A test of the table's own columns.
    has_key: Sql,
    /// The columns of each earlier key, and a table of the values that the key's rows had in them.
    earlier: Vec<(Vec<Column>, Relation)>,
}

impl Subject<'_> {
    /// True for the key's rows in a table of `columns` called `held`. A row from before the key
    /// had all its columns is known by the key of its time.
    fn owns(&self, columns: &[Column]) -> Sql {
        let (shape, key) = (self.shape, self.shape.key_columns());
        let value = |Column { name, data_type }: &Column| match Columns::new(shape.dialect, columns)
            .named(name)
        {
            Some(own) => sql!("cast(held.{} as {data_type})", own.name),
            None => sql!("cast(null as {data_type})"),
        };
        let own_key = Sql::list(key.iter().map(|column| value(column).named(&column.name)));
        let by_earlier_key = self.earlier.iter().map(|(old, values)| {
            let lacks = key.iter().filter(|column| !old.contains(column));
            let same =
                old.iter().map(|c| sql!("known.{} is not distinct from {}", c.name, value(c)));
            sql!(
                "({} and exists (select 1 from {values} as known where {}))",
                Sql::any(lacks.map(|column| sql!("{} is null", value(column)))),
                Sql::all(same)
            )
        });
        let by_key =
            sql!("exists (select 1 from (select {own_key}) as own where {})", self.has_key);
        Sql::any([by_key].into_iter().chain(by_earlier_key))
    }

    /// Its whole rows in all of `holders`, with `columns`.
    fn rows_in(&self, holders: &[Holder], columns: &[Column]) -> Sql {
        Sql::union_all(holders.iter().map(|holder| {
            let values = Columns::new(self.shape.dialect, &holder.columns).converted_to(columns);
            let owns = self.owns(&holder.columns);
            sql!(
                "select {values:4}\nfrom {} as held\nwhere {} and {owns}",
                holder.table,
                holder.is_whole
            )
        }))
    }
}

/// Also gives how many rows of the table the key had.
pub fn forget(writer: &mut Writer<'_>, key: &[KeyValue]) -> Result<(u64, Commit)> {
    if writer.warehouse().lake().is_some() {
        return Err(Error::failed("`forget` is not available on Trino: the table's snapshots would keep the key's rows")
            .hint("delete the rows in SQL; then have Trino run `optimize` on the table, and expire every earlier snapshot"));
    }
    let (store, warehouse, versions) = (writer.store, writer.warehouse(), writer.versions()?);
    let (head, table) = writer.current()?;
    let (shape, holders) = (&table.shape, holders(&versions, &table.shape)?);
    let mut subject = Subject { shape, has_key: has_key(shape, key)?, earlier: Vec::new() };
    for commit in versions.commits.iter().rev() {
        let old: Vec<_> = identity_in(shape, commit).into_iter().skip(1).collect();
        if old != shape.key_columns()
            && !old.is_empty()
            && subject.earlier.iter().all(|(known, _)| *known != old)
        {
            let values = warehouse.stage("known", &subject.rows_in(&holders, &old))?;
            subject.earlier.push((old, values));
        }
    }
    let erased = warehouse.stage("erased", &subject.rows_in(&holders, &shape.columns))?;
    if warehouse.count(&sql!("select count(*) from {erased}"))? == 0 {
        return Err(Error::failed("no row has that key, in the table, the journal or any branch")
            .hint("look for it with `query --all --key`"));
    }
    let count = |view: &super::View, test: &Sql| {
        let owns = subject.owns(&view.shape.columns);
        warehouse.count(&sql!("select count(*) from {} as held where {test} and {owns}", view.rows))
    };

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

    erase_entries(&versions, shape, &erased)?;
    for Holder { table, columns, is_whole } in &holders {
        store.write(&sql!(
            "delete from {table} as held where {is_whole} and {}",
            subject.owns(columns)
        ))?;
    }
    for (mut tag, version) in affected {
        tag.digest = Some(versions.digest(Version { from_copy: tag.copied, ..version })?);
        refs::put(store, &tag)?;
    }
    if let Some(altered) =
        versions.main().rfind(|commit| commit.altered_by_hooks && commit.undoable)
    {
        writer.warnings.push(format!(
            "a post-hook changed rows at version {}; earlier versions that had this key can no longer be checked, nor read",
            altered.version
        ));
    }
    Ok((rows, writer.commit_erasure(entry)?))
}

fn holders(versions: &Versions<'_>, shape: &Shape) -> Result<Vec<Holder>> {
    let store = versions.store;
    let whole = |table, columns| Holder { table, columns, is_whole: sql!("true") };
    let mut holders = vec![whole(store.table().clone(), shape.columns.clone())];
    holders.extend(versions.journal.clone().map(|journal| Holder {
        table: journal.table,
        columns: journal.columns,
        is_whole: sql!("_dimsnap_action = {}", Action::Removed.literal()),
    }));
    for table in store.row_tables()? {
        holders.extend(store.warehouse.table(&table)?.map(|found| whole(table, found.columns)));
    }
    Ok(holders)
}

/// True for rows whose key is what the given values make it, as `lower(email)` does of any spelling.
fn has_key(shape: &Shape, key: &[KeyValue]) -> Result<Sql> {
    let named = key.iter().map(|pair| shape.columns().require(&pair.column, "the table"));
    let (named, needed) = (named.collect::<Result<Vec<_>>>()?, shape.key_columns());
    if named.len() != needed.len() || !needed.iter().all(|column| named.contains(&column)) {
        return Err(Error::usage("--key must name each column of the key once, and no other")
            .hint(format!(
                "the key's columns are {}",
                listed(needed.iter().map(|c| c.name.name()))
            )));
    }
    let as_given = KeyValue::condition(key, shape.columns())?;
    if shape.key.iter().all(|part| shape.columns().find(part).is_some()) {
        return Ok(as_given);
    }
    let given = Sql::list(key.iter().zip(named).map(|(pair, Column { name, data_type })| {
        let value = Some(pair.value.as_str()).filter(|value| !value.is_empty());
        sql!("cast({} as {data_type}) as {name}", Sql::optional_literal(value))
    }));
    let parts = shape.key();
    let same = parts.parts().iter().map(|part| {
        sql!("{part} is not distinct from (select {part} from (select {given}) as given where {as_given})")
    });
    Ok(Sql::all(same))
}

/// Deletes the journal's entries that opened or closed one of the rows in `erased`.
fn erase_entries(versions: &Versions<'_>, shape: &Shape, erased: &Relation) -> Result<()> {
    let Some(journal) = &versions.journal else { return Ok(()) };
    let commits: Vec<_> = versions.main().collect();
    for stretch in commits.chunk_by(|a, b| a.identity == b.identity) {
        let identity = identity_in(shape, stretch[0]);
        let columns = Columns::new(shape.dialect, &journal.columns);
        let as_journaled: Vec<_> =
            identity.iter().filter_map(|column| columns.named(&column.name)).cloned().collect();
        versions.store.write(&sql!(
            "
            delete from {} as entry
            where _dimsnap_version between {} and {}
                and exists (select 1 from {:4} as erased where {})",
            journal.table,
            stretch[0].version,
            stretch[stretch.len() - 1].version,
            shape.columns().conform(&sql!("{erased}"), &as_journaled),
            shape.same_row(&as_journaled, "erased", "entry")
        ))?;
    }
    Ok(())
}

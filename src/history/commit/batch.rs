//! Storing the events that a commit is to remember.

use super::ddl;
use super::plan::Deletion;
use super::script::Script;
use crate::error::{Error, Result};
use crate::history::events::{Events, FATE};
use crate::history::log::Commit;
use crate::history::past::Journal;
use crate::history::store::Store;
use crate::sql::{Column, Columns, Sql, sql};

pub struct Batch {
    rows: Sql,
    count: u64,
    stored: Journal,
    /// Those of a writer that died before its commit, which had the same version.
    leftovers: Option<Deletion>,
}

impl Batch {
    /// Gives their table the columns that they need, and makes them count from `commit` on.
    pub fn prepare(store: Store<'_>, commit: &mut Commit, rows: Sql) -> Result<Option<Self>> {
        let (warehouse, version, table) = (store.warehouse, commit.version, store.events_table());
        let count = warehouse.count_rows(&rows)?;
        if count == 0 {
            return Ok(None);
        }
        let found = Events::load(store)?.stored;
        found.iter().filter(|_| !commit.is_on_main()).try_for_each(|it| check_types(it, commit))?;
        let stored = ddl::fit_entries(store, table.clone(), found, &commit.state.shape)?;
        let found = warehouse.counts(&sql!(
            "
            select max(case when _dimsnap_version < {version} then _dimsnap_version end),
                count(case when _dimsnap_version >= {version} then 1 end)
            from {table}"
        ))?;
        let [newest, left] = [0, 1].map(|index| found.get(index).copied().unwrap_or_default());
        let batches = &mut commit.state.event_batches;
        match batches.iter_mut().max_by_key(|[_, last]| *last) {
            // No version in between has events that must not count.
            Some([_, last]) if newest <= *last => *last = version,
            _ => batches.push([version, version]),
        }
        let filter = sql!("where _dimsnap_version >= {version}");
        let leftovers = (left > 0).then_some(Deletion { table, filter, count: left });
        Ok(Some(Self { rows, count, stored, leftovers }))
    }

    /// `guard` keeps a writer that has lost its lock away from its successor's events.
    pub fn write(self, commit: &Commit, guard: Option<Sql>, script: &mut Script<'_>) -> Result<()> {
        let (shape, table, guard) = (&commit.state.shape, &self.stored.table, Sql::all(guard));
        if let Some(Deletion { filter, count, .. }) = self.leftovers {
            script.revise(table, sql!("delete from {table} {filter} and {guard}"), count)?;
        }
        let held = Columns::new(shape.dialect, &self.stored.columns);
        let columns = shape.columns.iter().filter_map(|column| held.named(&column.name));
        let insert = sql!(
            "
            insert into {table} (_dimsnap_version, {FATE}, {})
            select {}, {FATE}, {}
            from {} as remembered
            where {guard}",
            shape.columns().list(),
            commit.version,
            Sql::list(columns.map(|column| shape.columns().value_for(column))),
            self.rows
        );
        script.change(table, insert, self.count);
        script.send()
    }
}

/// Widens the remembered events when the table is, so that equal values stay equal.
pub fn widen(store: Store<'_>, commit: &Commit) -> Result<()> {
    let Some(found) = Events::load(store)?.stored else { return Ok(()) };
    ddl::fit_entries(store, store.events_table(), Some(found), &commit.state.shape).map(drop)
}

/// Main reads the same table, so a branch may widen it only in ways that no value shows.
fn check_types(stored: &Journal, commit: &Commit) -> Result<()> {
    let shape = &commit.state.shape;
    for Column { name, data_type: held } in &stored.columns {
        let Some(own) = shape.columns().named(name).map(|column| &column.data_type) else {
            continue;
        };
        let is_alike = held == own
            || (held.is_integer() && own.is_integer())
            || (held.is_text() && own.is_text());
        if !is_alike {
            return Err(Error::failed(format!(
                "`{}` is {own} on the branch, and {held} in the events that the change log remembers",
                name.name()
            ))
            .hint("run the snapshot once without --branch or --audit, and start a new branch"));
        }
    }
    Ok(())
}

//! The commit that a writer is about to make: a table with one row like the log's.

use crate::error::Result;
use crate::history::Commit;
use crate::history::log::{self, Tips};
use crate::history::store::{Store, names};
use crate::history::stored::{self, LOG_COLUMNS};
use crate::sql::{Relation, Sql, sql};
use crate::warehouse::TableSnapshots;

fn table(store: Store<'_>) -> Relation {
    store.beside("_dimsnap_intent")
}

pub fn declare(store: Store<'_>, mut commit: Commit, tips: &Tips) -> Result<()> {
    log::seal(&mut commit, tips.head.as_ref(), tips.newest.as_ref())?;
    let values = Sql::list(store.values(&LOG_COLUMNS, &stored::to_row(&commit)));
    store.write(&sql!(
        "create table {} ({}) as\nselect {values}",
        table(store),
        names(&LOG_COLUMNS)
    ))
}

pub fn withdraw(store: Store<'_>) -> Result<()> {
    store.write(&sql!("drop table if exists {}", table(store)))
}

pub fn find(store: Store<'_>) -> Result<Option<Commit>> {
    let (warehouse, table) = (store.warehouse, table(store));
    if warehouse.table(&table)?.is_none() {
        return Ok(None);
    }
    match warehouse.rows(&sql!("select {} from {table}", names(&LOG_COLUMNS))) {
        Ok(rows) => rows.first().map(|row| stored::from_row(warehouse.dialect(), row)).transpose(),
        // A reader can meet a writer that is just finishing.
        Err(_) if warehouse.table(&table)?.is_none() => Ok(None),
        Err(error) => Err(error),
    }
}

pub fn statement(intent: &Commit) -> Option<&str> {
    intent.pin.as_ref()?.statement.as_deref()
}

/// `intent` with its snapshot, if the table shows that it was carried out.
pub fn carried_out(mut intent: Commit, snapshots: &TableSnapshots) -> Option<Commit> {
    let pin = intent.pin.as_mut()?;
    match &pin.statement {
        Some(statement) => {
            let made = snapshots.made_by(statement)?;
            (pin.snapshot, intent.committed_at) = (Some(made.id), made.made_at);
        }
        None if snapshots.is_at(pin.snapshot) => {}
        None => return None,
    }
    Some(intent)
}

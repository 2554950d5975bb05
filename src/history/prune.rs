//! Deleting old closed rows.

use super::{Commit, Edit, Entry, Operation, Replacement, View, Writer, times};
use crate::error::{Result, counted};
use crate::sql::{Columns, sql};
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
    let count = warehouse.count_rows(&doomed)?;
    if count == 0 {
        return Ok(None);
    }
    let mut replacement = Replacement::removing(on, sql!("{doomed}"));
    // In a damaged table a row that stays can share its identity with one that goes.
    let spared =
        sql!("select * from {} as sharing where not {is_old}", replacement.matches_in(&table));
    replacement.rows = sql!("{}", warehouse.stage("spared", &spared)?);
    let mut entry = Entry::following(head, Operation::Prune);
    entry.state.pruned_before = entry.state.pruned_before.max(Some(times::wall(warehouse, time)?));
    entry.message = Some(format!("removed {}", counted(count, "closed row")));
    writer.commit(entry, Edit::replacing(replacement), None)
}

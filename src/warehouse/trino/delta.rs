//! Delta Lake's versions, through the `$history` table of Trino's connector.

use super::Trino;
use super::lake::{metadata, parse_id};
use crate::error::Result;
use crate::sql::{Relation, Sql, sql};
use crate::time::parse_wall;
use crate::warehouse::{Row, TableFormat, TableSnapshot, TableSnapshots, Warehouse};

/// Operations that make a version with the same rows. Columns are compared apart.
const KEEPING_ROWS: [&str; 6] =
    ["OPTIMIZE", "ADD COLUMNS", "CHANGE COLUMN", "SET TBLPROPERTIES", "VACUUM START", "VACUUM END"];

fn keeps_rows() -> Sql {
    sql!("coalesce(operation in ({}), false)", Sql::list(KEEPING_ROWS.map(Sql::literal)))
}

pub fn snapshots(trino: &Trino, table: &Relation) -> Result<TableSnapshots> {
    let rows = trino.rows(&sql!(
        "
        select version, cast(\"timestamp\" at time zone 'UTC' as timestamp(3)),
            element_at(operation_parameters, 'queryId'), {}
        from {}",
        keeps_rows(),
        metadata(table, "history")
    ))?;
    let snapshot = |row: &Row| {
        let field = |index: usize| row.get(index).and_then(Option::as_deref);
        let id = parse_id(field(0).unwrap_or_default())?;
        Ok(TableSnapshot {
            id,
            parent: (id > 0).then_some(id - 1),
            made_at: parse_wall(field(1).unwrap_or_default())?,
            statement: field(2).map(str::to_owned),
            keeps_rows: field(3) == Some("true"),
        })
    };
    let all = rows.iter().map(snapshot).collect::<Result<Vec<_>>>()?;
    let current = all.iter().map(|snapshot| snapshot.id).max();
    Ok(TableSnapshots { format: TableFormat::Delta, current, all })
}

/// True while no version after `version` has changed rows.
pub fn is_at(table: &Relation, version: Option<i64>) -> Sql {
    sql!(
        "(select count(*) from {} where version > {} and not {}) = 0",
        metadata(table, "history"),
        version.unwrap_or(-1),
        keeps_rows()
    )
}

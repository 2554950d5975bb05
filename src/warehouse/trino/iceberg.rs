//! Iceberg's snapshots, through the metadata tables and procedures of Trino's connector.

use std::time::Instant;

use chrono::{NaiveDateTime, TimeDelta};

use super::connection::Trino;
use super::scratch::metadata;
use crate::error::{Error, Result};
use crate::sql::{Column, DataType, Ident, Relation, Sql, TypeKind, sql};
use crate::time::parse_wall;
use crate::warehouse::bridge::Fault;
use crate::warehouse::formats::{TableFormat, TableFormats, TableSnapshots, parse_snapshot_id};
use crate::warehouse::session::Session;

pub const FORMAT: TableFormat = TableFormat {
    name: "Iceberg",
    travels_in_time: true,
    renames_columns: true,
    instant_type: "timestamp(6) with time zone",
    widens,
};

/// Expiry takes an age, and counts it from whenever the statement gets to run. So it stays this
/// far from a snapshot that is needed, and is given no longer than this.
const EXPIRY_MARGIN: TimeDelta = TimeDelta::hours(1);

fn current(table: &Relation) -> Sql {
    sql!("select snapshot_id from {} where name = 'main'", metadata(table, "refs"))
}

/// The table at its current snapshot, if it is Iceberg's and that snapshot has today's columns.
pub fn pinned(trino: &Trino, table: &Relation, columns: &[Column]) -> Result<Option<Sql>> {
    let Ok(Some(id)) = trino.value(&current(table)) else { return Ok(None) };
    let rows = trino.at(table, parse_snapshot_id(&id)?);
    Ok((trino.describe(&sql!("select * from {rows}"))? == columns).then_some(rows))
}

pub fn snapshots(table: &Relation) -> Sql {
    sql!(
        "
        select snapshot_id, parent_id, cast(committed_at at time zone 'UTC' as timestamp(3)) as made_at,
            element_at(summary, 'trino_query_id') as made_by, operation = 'replace' as keeps_rows,
            snapshot_id = ({}) as is_current
        from {}",
        current(table),
        metadata(table, "snapshots")
    )
}

fn widens(narrow: &DataType, wide: &DataType) -> bool {
    match (narrow.kind(), wide.kind()) {
        (TypeKind::Integer { .. }, TypeKind::Integer { .. })
        | (TypeKind::Float { .. }, TypeKind::Float { .. }) => true,
        (TypeKind::Decimal(Some((_, own))), TypeKind::Decimal(Some((_, scale)))) => own == scale,
        _ => false,
    }
}

pub fn is_at(table: &Relation, snapshot: Option<i64>) -> Sql {
    let test = snapshot.map_or(sql!("is null"), |id| sql!("= {id}"));
    sql!("({}) {test}", current(table))
}

/// The table procedure replaces the catalog's, which is deprecated. A cluster may have only one of
/// them, or let this user run only one.
pub fn restore(trino: &Trino, table: &Relation, snapshot: i64) -> Result<()> {
    let run = |statement: Sql| trino.run(&statement.text(), &mut |_| Ok(())).map(drop);
    let is_missing = |fault: &Fault| fault.code == "PROCEDURE_NOT_FOUND";
    let refusal = match run(sql!("alter table {table} execute rollback_to_snapshot({snapshot})")) {
        Err(fault) if is_missing(&fault) || fault.code == "PERMISSION_DENIED" => fault,
        restored => return Ok(restored?),
    };
    let called = run(sql!(
        "call {}.system.rollback_to_snapshot({}, {}, {snapshot})",
        Ident::new(trino.catalog_of(table)),
        Sql::literal(&trino.schema_of(table)),
        Sql::literal(&table.name.name().to_lowercase())
    ));
    called.map_err(|fault| if is_missing(&fault) { refusal.error } else { fault.error })
}

pub fn expire(trino: &Trino, table: &Relation, cutoff: NaiveDateTime, kept: &[i64]) -> Result<()> {
    let cutoff = cutoff.min(oldest_needed(&trino.snapshots(table)?, kept));
    let started = Instant::now();
    let now = sql!("select cast(current_timestamp at time zone 'UTC' as timestamp(3))");
    let now = parse_wall(&trino.value(&now)?.unwrap_or_default())?;
    let age = (now - cutoff).num_seconds().max(0);
    let limit = format!("{}s", EXPIRY_MARGIN.num_seconds());
    let properties = [
        (format!("{}.expire_snapshots_min_retention", trino.catalog_of(table)), "0s"),
        ("query_max_run_time".to_owned(), limit.as_str()),
    ];
    // In place of the cluster's limit, which this user may have no right to set.
    let go_on = || match started.elapsed().as_secs_f64() < EXPIRY_MARGIN.as_seconds_f64() / 2.0 {
        true => trino.check_may_go_on(),
        false => Err(Error::failed("expiring Iceberg's snapshots took too long to be safe")
            .hint("run it again when the cluster is less busy")),
    };
    remove_old(table, "expire_snapshots", &format!("{age}s"), |statement| {
        trino.with_optional(&properties, |properties| {
            trino.submit(statement, properties)?.finish(&go_on, &mut |_| Ok(())).map(drop)
        })
    })?;
    // A week spares the files of a write that is still under way.
    remove_after_a_week(trino, table, "remove_orphan_files")
}

pub fn remove_after_a_week(trino: &Trino, table: &Relation, procedure: &str) -> Result<()> {
    remove_old(table, procedure, "7d", |it| trino.run(it, &mut |_| Ok(())).map(drop))
}

/// Runs `procedure` on what is older than `age`, or than the catalog's minimum if that is longer.
fn remove_old(
    table: &Relation,
    procedure: &str,
    age: &str,
    run: impl Fn(&str) -> Result<(), Fault>,
) -> Result<()> {
    let remove = |age: &str| {
        let (procedure, age) = (Sql::raw(procedure), Sql::literal(age));
        run(&sql!("alter table {table} execute {procedure}(retention_threshold => {age})").text())
    };
    let Err(Fault { error, .. }) = remove(age) else { return Ok(()) };
    let message = error.message();
    let minimum =
        message.split_once("shorter than the minimum retention configured in the system (");
    match minimum.and_then(|(_, rest)| rest.split_once(')')) {
        Some((minimum, _)) => Ok(remove(minimum)?),
        None => Err(error),
    }
}

/// The time up to which expiry by age harms none of `kept`. One that was rolled back also needs
/// all since its fork: Iceberg may delete the files that either line added or replaced.
fn oldest_needed(snapshots: &TableSnapshots, kept: &[i64]) -> NaiveDateTime {
    let standing: Vec<_> = snapshots.lineage(snapshots.current).map(|it| it.id).collect();
    let needed = kept.iter().filter(|id| Some(**id) != snapshots.current).filter_map(|&id| {
        let lineage = || snapshots.lineage(Some(id));
        lineage().find(|it| standing.contains(&it.id)).or_else(|| lineage().last())
    });
    needed.map(|it| it.made_at - EXPIRY_MARGIN).min().unwrap_or(NaiveDateTime::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::warehouse::TableSnapshot;

    #[test]
    fn expiry_stops_short_of_what_a_kept_snapshot_needs() {
        let day = |number| NaiveDateTime::default() + TimeDelta::days(number);
        let snapshot = |(id, parent)| TableSnapshot {
            id,
            parent,
            made_at: day(id),
            statement: None,
            keeps_rows: false,
        };
        // 2 and 3 were rolled back.
        let all = [(1, None), (2, Some(1)), (3, Some(2)), (4, Some(1)), (5, Some(4))];
        let snapshots =
            TableSnapshots { current: Some(5), all: all.map(snapshot).to_vec(), format: FORMAT };
        assert_eq!(oldest_needed(&snapshots, &[5]), NaiveDateTime::MAX);
        assert_eq!(oldest_needed(&snapshots, &[4, 5]), day(4) - EXPIRY_MARGIN);
        assert_eq!(oldest_needed(&snapshots, &[3, 5]), day(1) - EXPIRY_MARGIN);
    }
}

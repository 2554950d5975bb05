//! Scenarios about the rows that runs write.

use chrono::Utc;

use super::lab::{Lab, day, expect};
use crate::definition::{HardDeletes, Strategy};
use crate::error::Result;
use crate::run::RunTime;
use crate::sql::{PortableType, Sql, sql};
use crate::time::{parse_wall, wall_text};

/// Everything that could end a literal, or start an escape or a comment.
const AWKWARD_TEXT: &str = "it's \"é\" \\n \\ `a`;\n-- # // /* $$ %s {x}";

pub fn check_strategy(lab: &Lab<'_>) -> Result<()> {
    lab.take(1, &[(1, "north"), (2, "south"), (3, "east")])?;
    lab.take(2, &[(1, "west"), (2, "south"), (4, "east")])?;
    lab.run(3)?;
    lab.expect_history(None, "1 north 1 2; 1 west 2; 2 south 1; 3 east 1; 4 east 2")?;
    lab.expect_log("1 create; 2 snapshot")
}

fn by_timestamp<'a>(lab: &Lab<'a>) -> Lab<'a> {
    let mut lab = lab.clone();
    lab.definition.strategy = Strategy::Timestamp { updated_at: "seen_at".to_owned() };
    lab
}

fn load_dated(lab: &Lab<'_>, couriers: &[(u32, &str, u32)]) -> Result<()> {
    let dialect = lab.session.dialect();
    let row = |(id, zone, seen): &(u32, &str, u32)| {
        let time = sql!("cast({} as {})", day(*seen)?.to_sql(dialect), dialect.timestamp_type());
        Ok(sql!("{}, {time} as seen_at", lab.courier(*id, zone)))
    };
    lab.load(couriers.iter().map(row).collect::<Result<Vec<_>>>()?)
}

pub fn timestamp_strategy(lab: &Lab<'_>) -> Result<()> {
    let lab = &by_timestamp(lab);
    load_dated(lab, &[(1, "north", 1), (2, "south", 2)]).and_then(|()| lab.run(3))?;
    load_dated(lab, &[(1, "west", 4), (2, "unseen", 2)]).and_then(|()| lab.run(5))?;
    lab.expect_history(None, "1 north 1 4; 1 west 4; 2 south 2")
}

fn leave_and_return(lab: &Lab<'_>, hard_deletes: HardDeletes, expected: &str) -> Result<()> {
    let mut lab = lab.clone();
    lab.definition.hard_deletes = hard_deletes;
    lab.take(1, &[(1, "north"), (2, "south")])?;
    lab.take(2, &[(1, "north")])?;
    lab.take(3, &[(1, "north"), (2, "south")])?;
    lab.expect_history(None, expected)
}

pub fn invalidate(lab: &Lab<'_>) -> Result<()> {
    leave_and_return(lab, HardDeletes::Invalidate, "1 north 1; 2 south 1 2; 2 south 3")
}

pub fn new_record(lab: &Lab<'_>) -> Result<()> {
    leave_and_return(
        lab,
        HardDeletes::NewRecord,
        "1 north 1; 2 south 1 2; 2 south 2 3 True; 2 south 3",
    )
}

/// Each value is kept exactly, equals itself, and differs from NULL.
pub fn types(lab: &Lab<'_>) -> Result<()> {
    let dialect = lab.session.dialect();
    let values = [
        (PortableType::Text, AWKWARD_TEXT),
        (PortableType::Boolean, "true"),
        (PortableType::BigInt, "9007199254740993"),
        (PortableType::Decimal { digits: 20, scale: 4 }, "1234567890123456.7891"),
        (PortableType::Double, "0.30000000000000004"),
        (PortableType::Date, "2024-02-29"),
        (PortableType::Timestamp { zoned: false }, "2026-03-29 02:30:00.123456"),
    ]
    .map(|(portable, text)| (dialect.type_for(portable), Sql::literal(text)));
    let instant = (lab.instant_type()?, Sql::literal("2026-10-25 02:30:00.654321+02:00"));
    let values = Vec::from_iter(values.into_iter().chain([instant]));
    // Row 0 has every value, and row N lacks the Nth if there is a gap.
    let row = |id: usize, has_gap: bool| {
        let typed = values.iter().zip(1..).map(|((data_type, text), n)| {
            let text = if has_gap && n == id { &sql!("null") } else { text };
            sql!("cast({text} as {data_type}) as c{n}")
        });
        sql!("cast({id} as bigint) as id, {}", Sql::list(typed))
    };
    let run = |on, has_gaps| {
        lab.load((0..=values.len()).map(|id| row(id, has_gaps)))?;
        lab.run(on).map(|outcome| outcome.counts.updated)
    };
    run(1, true)?;
    lab.tag()?;
    expect(
        "keys updated when a NULL gets a value",
        &values.len().to_string(),
        &run(2, false)?.to_string(),
    )?;
    expect("keys updated when nothing changes", "0", &lab.run(3)?.counts.updated.to_string())?;
    let is_kept = values
        .iter()
        .zip(1..)
        .map(|((data_type, text), n)| sql!("c{n} = cast({text} as {data_type})"));
    let kept = sql!(
        "select count(*), min(c1) from {} as versions where {}",
        lab.table(),
        Sql::all(is_kept)
    );
    expect(
        "rows with every value",
        &format!("{} {AWKWARD_TEXT}", values.len() + 1),
        &lab.read(&kept)?,
    )
}

pub fn new_column(lab: &Lab<'_>) -> Result<()> {
    lab.take(1, &[(1, "north")])?;
    lab.load([sql!("{}, cast(7 as bigint) as source", lab.courier(1, "north"))])?;
    lab.run(2)?;
    lab.expect_history(None, "1 north 1 2; 1 north 2")?;
    expect("the new column", "7", &lab.read(&sql!("select sum(source) from {}", lab.table()))?)?;
    lab.expect_history(Some(1), "1 north 1")
}

/// dbt hashes the key and the time, each as the engine casts it to text.
pub fn ids(lab: &Lab<'_>) -> Result<()> {
    let (dated, dialect) = (&by_timestamp(lab), lab.session.dialect());
    load_dated(lab, &[(1, "north", 1), (2, "south", 1)]).and_then(|()| dated.run(2))?;
    load_dated(lab, &[(1, "west", 3), (2, "south", 1)]).and_then(|()| dated.run(4))?;
    load_dated(lab, &[(1, "west", 3), (2, "east", 1)]).and_then(|()| lab.run(5))?;
    let run_time = RunTime::read(lab.session.as_ref(), Some(day(5)?))?.timestamp();
    let time = sql!(
        "case when zone = 'east' then cast({run_time} as varchar) else cast(seen_at as varchar) end"
    );
    let dbts = dialect.md5_hex(&sql!("cast(id as varchar) || '|' || {time}"));
    let alike = sql!(
        "select count(*), count(case when dbt_scd_id = {dbts} then 1 end) from {}",
        lab.table()
    );
    expect("rows, and rows with dbt's id", "4 4", &lab.read(&alike)?)
}

/// As most runs are: by the warehouse's clock, here with times that have a zone and a repeated row.
pub fn own_clock(lab: &Lab<'_>) -> Result<()> {
    let (mut lab, dialect) = (by_timestamp(lab), lab.session.dialect());
    lab.definition.hard_deletes = HardDeletes::Invalidate;
    let seen_at = sql!("cast('2026-01-01 02:00:00+02:00' as {}) as seen_at", lab.instant_type()?);
    let row = |id| sql!("{}, {seen_at}", lab.courier(id, "north"));
    lab.load([row(1), row(2), row(2)]).and_then(|()| lab.run_at(None))?;
    lab.load([row(1)]).and_then(|()| lab.run_at(None))?;
    let [start, end] = ["dbt_valid_from", "dbt_valid_to"]
        .map(|time| sql!("cast({} as {})", dialect.in_utc(&time), dialect.timestamp_type()));
    let time =
        |value: Sql| parse_wall(&lab.read(&sql!("select max({value}) from {}", lab.table()))?);
    expect("the start, in UTC", "2026-01-01 00:00:00", &wall_text(time(start)?))?;
    let minutes = (Utc::now().naive_utc() - time(end)?).num_minutes();
    expect(
        "the deletion's distance from this machine's clock, in half hours",
        "0",
        &(minutes / 30).to_string(),
    )?;
    expect("the rows", "2", &lab.read(&sql!("select count(*) from {}", lab.table()))?)
}

//! The time of a run.

use chrono::{NaiveDateTime, SubsecRound};

use crate::error::Result;
use crate::sql::{DataType, Dialect, Sql, TypeKind, sql};
use crate::time::{Moment, parse_wall};
use crate::warehouse::Warehouse;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RunTime {
    /// In the snapshot's zone.
    pub wall: NaiveDateTime,
    pub utc: NaiveDateTime,
    dialect: Dialect,
}

impl RunTime {
    /// `given`, or the warehouse's clock, in the connection's zone.
    pub fn read(warehouse: &dyn Warehouse, given: Option<Moment>) -> Result<Self> {
        let dialect = warehouse.dialect();
        let time = given.map_or(dialect.now(), |given| given.to_sql(dialect));
        let (wall, instant) = (dialect.timestamp_type(), dialect.instant_type());
        let given_as = if matches!(given, Some(Moment::Wall(_))) { &wall } else { &instant };
        let row = warehouse.rows(&sql!(
            "
            select {}, cast(cast(time as {instant}) at time zone 'UTC' as {wall})
            from (select {time} as time) as clock",
            dialect.wall_time("time", given_as)
        ))?;
        let mut times =
            row.iter().flatten().map(|text| parse_wall(text.as_deref().unwrap_or_default()));
        let mut next = || times.next().unwrap_or_else(|| parse_wall(""));
        Ok(Self { wall: next()?, utc: next()?, dialect })
    }

    /// As dbt has it, which shows in the ids: a `TIMESTAMP`, or on Trino an instant in the
    /// connection's zone, to the millisecond.
    pub fn timestamp(self) -> Sql {
        if !self.dialect.has_zoned_run_time() {
            return Moment::Wall(self.wall).to_sql(self.dialect);
        }
        let digits = if self.utc == self.utc.trunc_subsecs(3) { 3 } else { 6 };
        let instant = Moment::Instant(self.utc.and_utc()).to_sql(self.dialect);
        sql!(
            "at_timezone(cast({instant} as timestamp({digits}) with time zone), current_timezone())"
        )
    }

    /// NULL for numbers, whose unit is not known.
    pub fn as_type(self, data_type: &DataType) -> Sql {
        let time = match data_type.kind() {
            // The wall time would be ambiguous when clocks go back.
            TypeKind::Timestamp { zoned: true, .. } => {
                Moment::Instant(self.utc.and_utc()).to_sql(self.dialect)
            }
            _ if data_type.is_number() => sql!("null"),
            _ => Moment::Wall(self.wall).to_sql(self.dialect),
        };
        sql!("cast({time} as {data_type})")
    }
}

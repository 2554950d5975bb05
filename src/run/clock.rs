//! The time of a run.

use chrono::NaiveDateTime;

use crate::error::Result;
use crate::sql::{DataType, Sql, TypeKind, sql};
use crate::time::{Moment, parse_wall};
use crate::warehouse::Warehouse;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RunTime {
    /// In the snapshot's zone.
    pub wall: NaiveDateTime,
    pub utc: NaiveDateTime,
}

impl RunTime {
    /// `given`, or the warehouse's clock, in the connection's zone.
    pub fn read(warehouse: &dyn Warehouse, given: Option<Moment>) -> Result<Self> {
        let time = given.map_or(warehouse.dialect().now(), Moment::to_sql);
        let row = warehouse.rows(&sql!(
            "
            select cast(time as timestamp), cast(time as timestamp with time zone) at time zone 'UTC'
            from (select {time} as time) as clock"
        ))?;
        let mut times =
            row.iter().flatten().map(|text| parse_wall(text.as_deref().unwrap_or_default()));
        let mut next = || times.next().unwrap_or_else(|| parse_wall(""));
        Ok(Self { wall: next()?, utc: next()? })
    }

    /// As the `TIMESTAMP` that dbt has.
    pub fn timestamp(self) -> Sql {
        Moment::Wall(self.wall).to_sql()
    }

    /// NULL for numbers, whose unit is not known.
    pub fn as_type(self, data_type: &DataType) -> Sql {
        let time = match data_type.kind() {
            // The wall time would be ambiguous when clocks go back.
            TypeKind::Timestamp { zoned: true, .. } => Moment::Instant(self.utc.and_utc()).to_sql(),
            _ if data_type.is_number() => sql!("null"),
            _ => self.timestamp(),
        };
        sql!("cast({time} as {data_type})")
    }
}

//! How to compare a large table fastest. Every way gives the same result.

use super::context::Context;
use super::ranges;
use crate::error::Result;
use crate::sql::{Sql, sql};

/// Below this, starting workers costs about what they save.
const FEWEST_ROWS_FOR_WORKERS: u64 = 100_000;

pub enum Method {
    OneJoin,
    /// A join for each of these conditions on the key.
    Ranges(Vec<Sql>),
    /// Joins that the server shares among its worker processes.
    Workers,
}

impl Method {
    /// `table` must be the stored table itself.
    pub fn choose(context: &Context<'_>, table: &Sql, live_rows: u64) -> Result<Self> {
        let Some(workers) = context.dialect.parallel_workers() else {
            let ranges = ranges::split(context, table, live_rows)?;
            return Ok(if ranges.is_empty() { Self::OneJoin } else { Self::Ranges(ranges) });
        };
        // Workers can neither read a staged table nor share the ranking of duplicates.
        let source = context.source;
        let can_share =
            source.is_stored && !source.is_staged && context.expressions.order_by.is_empty();
        let pays = can_share
            && live_rows >= FEWEST_ROWS_FOR_WORKERS
            && context.warehouse.count(&sql!("select {workers}"))? > 0;
        Ok(if pays { Self::Workers } else { Self::OneJoin })
    }
}

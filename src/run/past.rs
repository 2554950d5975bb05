//! What the table holds for the keys about to be written.

use super::context::Context;
use crate::error::{Error, Result};
use crate::history::View;
use crate::history::invariants::{self, Invariant};
use crate::sql::{Columns, Sql, sql};

/// Stages the latest row of each of `keys` that has any, after checking that none is damaged.
///
/// The rows have their identity and end, the columns of [`View::annotated`], and
/// `_dimsnap_address`, which is NULL unless `address` is given.
pub fn latest_rows(
    context: &Context<'_>,
    table: &View,
    keys: &Sql,
    address: Option<Sql>,
) -> Result<Sql> {
    let (shape, key) = (context.shape(), &context.key);
    let narrow = sql!(
        "
        select {}, {}, {} as _dimsnap_address,
            {:4}
        from {} as snapshot",
        Columns::new(context.dialect, &shape.identity()).list(),
        shape.meta.valid_to,
        address.unwrap_or(sql!("0")),
        shape.annotations(),
        table.rows
    );
    let flagged = invariants::flagged(shape, &context.with_key_in(&narrow.parenthesized(), keys));
    let is_damaged = invariants::any_flag();
    let past = context.stage(
        "past",
        &sql!(
            "
            select * from (
                select *, row_number() over (
                    partition by {} order by _dimsnap_current desc, _dimsnap_end desc
                ) as _dimsnap_age
                from {flagged:4} as flagged
            ) as aged
            where _dimsnap_age = 1 or {is_damaged}",
            key.list()
        )
        .parenthesized(),
    )?;
    let counts =
        Invariant::ALL.map(|invariant| sql!("count(case when {} then 1 end)", invariant.flag()));
    let counts = context.warehouse.counts(&sql!("select {} from {past}", Sql::list(counts)))?;
    let faults = Invariant::ALL.iter().zip(counts).filter(|(_, count)| *count > 0);
    let faults: Vec<_> = faults.map(|(invariant, _)| invariant.fault()).collect();
    if faults.is_empty() {
        return Ok(past);
    }
    let keys = key.sample(context.warehouse, &sql!("(select * from {past} where {is_damaged})"))?;
    let name = &context.definition.name;
    Err(Error::failed(format!(
        "the table's history is already damaged for {keys}: {}",
        faults.join(", ")
    ))
    .hint(format!(
        "`dimsnap repair {name} --dry-run` shows how to mend it, and `dimsnap repair {name}` does"
    )))
}

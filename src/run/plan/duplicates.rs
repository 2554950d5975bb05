//! Making sure that each key about to be written has exactly one source row.

use super::prepared;
use crate::error::{Error, Result, counted};
use crate::run::observe::Context;
use crate::sql::{Sql, sql};

/// Under `on_duplicate: latest`, each key's greatest prepared rows. Ties all stay.
pub fn latest(context: &Context<'_>, prepared: &Sql) -> Sql {
    if context.expressions.order_by.is_empty() {
        return prepared.clone();
    }
    let orders = (1..=context.expressions.order_by.len())
        .map(|n| sql!("{} desc nulls last", prepared::order(n)));
    let rank =
        sql!("rank() over (partition by {} order by {})", context.key.list(), Sql::list(orders));
    first_ranked(prepared, &rank, "_dimsnap_rank")
}

/// Says how many of the prepared rows [`latest`] leaves out, since they may be events worth keeping.
pub fn note_passed_over(context: &Context<'_>, prepared: &Sql) -> Result<()> {
    if context.expressions.order_by.is_empty() {
        return Ok(());
    }
    let counts = context.warehouse.counts(&sql!(
        "
        select sum(copies - 1), count(*)
        from (select count(*) as copies from {prepared:4} as incoming group by {}) as keys
        where copies > 1",
        context.key.list()
    ))?;
    if let [rows @ (1..), keys] = counts[..] {
        context.note(format!(
            "`on_duplicate: latest` passed over {} of {}",
            counted(rows, "row"),
            counted(keys, "key")
        ));
    }
    Ok(())
}

fn first_ranked(rows: &Sql, rank: &Sql, name: &str) -> Sql {
    let ranked = sql!("select *, {rank} as {name}\nfrom {rows} as unranked").step("ranked");
    sql!("select * from {ranked} as ranked\nwhere {name} = 1").step("first_ranked")
}

/// Whether `rows` come with ever greater integer keys, which proves them distinct without grouping.
fn is_ascending(context: &Context<'_>, rows: &Sql) -> Result<bool> {
    let is_integer =
        context.shape().sole_key_column().is_some_and(|key| key.data_type.is_integer());
    if !is_integer || !context.warehouse.scans_in_order() {
        return Ok(false);
    }
    let key = context.key.list();
    let descent = context.warehouse.value(
        &sql!(
            "
        select 1
        from (select {key}, lag({key}) over () as previous from {rows:4} as incoming) as steps
        where {key} <= previous or {key} is null
        limit 1"
        )
        .in_steps(),
    )?;
    Ok(descent.is_none())
}

/// `rows`, which are prepared, with those equal in every column counted once. Others are refused.
pub fn one_per_key(context: &Context<'_>, rows: Sql) -> Result<Sql> {
    if is_ascending(context, &rows)? {
        return Ok(rows);
    }
    let (key, warehouse) = (&context.key, context.warehouse);
    let repeated = |rows: &Sql| {
        let list = key.list();
        sql!("(select {list} from {rows} as incoming group by {list} having count(*) > 1)")
    };
    let keys = key.sample(warehouse, &repeated(&rows))?;
    if keys.keys == 0 {
        return Ok(rows);
    }
    let values = context.schema.source_columns.iter().map(|it| context.shape().comparable(it));
    let values = Sql::list(values);
    let rows = context.stage(
        "once",
        &first_ranked(
            &rows,
            &sql!("row_number() over (partition by {values} order by {})", key.list()),
            "_dimsnap_copy",
        ),
    )?;
    key.refuse(warehouse, &repeated(&rows), |keys| match context.expressions.order_by.is_empty() {
        true => Error::failed(format!("the source has duplicate rows with different values for {keys}"))
            .hint("make `unique_key` unique in the source, or keep the newest row with `on_duplicate: latest`"),
        false => Error::failed(format!("the source has duplicate rows that tie on `order_by` and differ, for {keys}"))
            .hint("add a column that breaks the tie to `order_by`"),
    })?;
    context.warn(format!("the source has identical duplicate rows for {keys}; each counts once"));
    Ok(rows)
}

pub fn keyless(context: &Context<'_>) -> Error {
    Error::failed(format!(
        "the source has rows whose key ({}) is NULL",
        context.definition.key.join(", ")
    ))
    .hint("leave those rows out of the source, or choose a `unique_key` that every row has")
}

/// Every prepared row of the source, one for each key.
pub fn whole_source(context: &Context<'_>) -> Result<Sql> {
    let prepared = prepared::rows(context);
    let unkeyed = sql!(
        "select 1 from {prepared} as source where {} limit 1",
        context.key.is_wholly_null("source")
    );
    if context.warehouse.value(&unkeyed.in_steps())?.is_some() {
        return Err(keyless(context));
    }
    note_passed_over(context, &prepared)?;
    one_per_key(context, latest(context, &prepared))
}

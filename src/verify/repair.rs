//! Mending the keys that break an invariant, changing as little as it takes.
//!
//! A key's current row stays current and comes last. Other rows keep their starts and give way at
//! their ends. Only a row with no place in the order is removed, and the journal keeps it.

use crate::error::{Error, Result};
use crate::history::key::Key;
use crate::history::{
    Commit, Edit, Entry, Operation, Replacement, Shape, View, Writer, invariants, times,
};
use crate::run::RunTime;
use crate::sql::{Column, Sql, sql};
use crate::warehouse::{Row, Warehouse};

pub struct Repaired {
    pub keys: u64,
    pub columns: Vec<Column>,
    /// One for each row that is changed or removed.
    pub changes: Vec<Row>,
    pub commit: Option<Commit>,
}

pub fn repair(writer: &mut Writer<'_>) -> Result<Repaired> {
    let warehouse = writer.warehouse();
    let (head, stored) = writer.current()?;
    let shape = Shape::of_table(
        stored.shape.dialect,
        writer.definition(),
        &stored.shape.columns,
        Some(&stored.shape),
    )?;
    if !shape.has_key_of(&stored.shape) && head.operation != Operation::Adopt {
        return Err(Error::failed(
            "`unique_key` is not the one that the table was last written with",
        )
        .hint(format!("repair it under `{}` first", stored.shape.key.join(", "))));
    }
    let table = View { shape: shape.clone(), rows: stored.rows };
    let stage = |purpose, query: Sql| Ok::<_, Error>(sql!("{}", warehouse.stage(purpose, &query)?));
    let damaged = stage("damaged", damaged_keys(&table))?;
    let now = RunTime::read(warehouse, None)?.as_type(&shape.time_type());
    let mended = stage("mended", mended(&shape, &damaged, &now))?;

    let changed = sql!(
        "(select * from {mended} where _dimsnap_removed or _dimsnap_moved or _dimsnap_cut or _dimsnap_renamed)"
    );
    let listing = listing(&shape, &changed);
    let mut repaired = Repaired {
        keys: shape.key().sample(warehouse, &damaged)?.keys,
        columns: warehouse.describe(&listing)?,
        changes: warehouse.rows(&listing)?,
        commit: None,
    };
    if repaired.keys == 0 {
        return Ok(repaired);
    }
    let values = new_values(&shape);
    let kept = |rows: &Sql| {
        sql!("select\n    {values:4}\nfrom {rows} as mended\nwhere not _dimsnap_removed")
    };
    check_mended(warehouse, &View { shape: shape.clone(), rows: kept(&mended).parenthesized() })?;
    let mut replacement = Replacement::removing(shape.identity(), changed);
    let sharing = replacement.matches_in(&View { shape: shape.clone(), rows: mended });
    replacement.rows = stage("repaired", kept(&sharing))?;

    let mut entry = Entry::following(head, Operation::Repair);
    (entry.counts.updated, entry.state.shape) = (repaired.keys, shape);
    repaired.commit = writer.commit(entry, Edit::replacing(replacement), None)?;
    Ok(repaired)
}

/// All the annotated rows of each key that breaks an invariant, but none from before a new key.
fn damaged_keys(table: &View) -> Sql {
    let (shape, any_flag) = (&table.shape, invariants::any_flag());
    sql!(
        "
        select * from (
            select *, max(case when {any_flag} then 1 end) over (partition by {}) as _dimsnap_damaged
            from {:4} as flagged
        ) as keys
        where _dimsnap_damaged = 1 and ({any_flag} or not {})",
        shape.key().list(),
        invariants::flagged(shape, &table.annotated()),
        invariants::predates_key(shape)
    )
}

/// Those rows with `_dimsnap_new_start`, `_dimsnap_new_end`, and flags for what happens to each.
fn mended(shape: &Shape, damaged: &Sql, now: &Sql) -> Sql {
    let (dialect, key, id, time_type) =
        (shape.dialect, shape.key().list(), &shape.meta.scd_id, shape.time_type());
    let updated_at = sql!("cast({} as {time_type})", shape.time(&shape.meta.updated_at));
    // Which of two rows wins must not depend on where the engine keeps them.
    let by_content = Sql::list(
        shape.columns.iter().map(|column| dialect.as_text(&column.name, &column.data_type)),
    );
    let tick = dialect.next_instant(&sql!("_dimsnap_from"), &time_type);
    let after_others = times::at_or_after(dialect, &sql!("_dimsnap_others_end"), &time_type);
    let next = dialect.least(&[
        sql!("lead(_dimsnap_from) over (partition by {key}, _dimsnap_removed, _dimsnap_last order by _dimsnap_from)"),
        sql!("case when _dimsnap_last_from > max(case when not _dimsnap_last and not _dimsnap_removed then _dimsnap_from end) \
 over (partition by {key}) then _dimsnap_last_from end"),
    ]);
    let cut = dialect.least(&[sql!("_dimsnap_end"), sql!("_dimsnap_next")]);
    let moved = dialect.greatest(&[sql!("_dimsnap_from"), after_others]);
    sql!(
        "
        with _dimsnap_ranked as (
            select *,
                _dimsnap_current and row_number() over (
                    partition by {key}
                    order by _dimsnap_current desc, coalesce(_dimsnap_start, {updated_at}) desc nulls last, {by_content}
                ) = 1 as _dimsnap_last
            from {damaged}
        ), _dimsnap_started as (
            select *, coalesce(_dimsnap_start, {updated_at}, case when _dimsnap_last then {now} end) as _dimsnap_from
            from _dimsnap_ranked
        ), _dimsnap_compared as (
            select *,
                coalesce(_dimsnap_end > _dimsnap_from, false) as _dimsnap_sound,
                max(case when _dimsnap_last then _dimsnap_from end) over (partition by {key}) as _dimsnap_last_from,
                row_number() over (
                    partition by {key}, _dimsnap_from, _dimsnap_last
                    order by coalesce(_dimsnap_end > _dimsnap_from, true) desc, _dimsnap_end desc nulls first, {by_content}
                ) as _dimsnap_copy
            from _dimsnap_started
        ), _dimsnap_sifted as (
            select *,
                _dimsnap_from is null or _dimsnap_copy > 1
                    or coalesce(not _dimsnap_last and not _dimsnap_sound and _dimsnap_from = _dimsnap_last_from, false)
                    as _dimsnap_removed
            from _dimsnap_compared
        ), _dimsnap_ordered as (
            select *,
                {next} as _dimsnap_next
            from _dimsnap_sifted
        ), _dimsnap_ended as (
            select *,
                case
                    when _dimsnap_last or _dimsnap_removed then null
                    when _dimsnap_sound then {cut}
                    else coalesce(_dimsnap_next, {tick})
                end as _dimsnap_new_end
            from _dimsnap_ordered
        ), _dimsnap_placed as (
            select *,
                case when _dimsnap_last then {moved} else _dimsnap_from end as _dimsnap_new_start
            from (select *, max(_dimsnap_new_end) over (partition by {key}) as _dimsnap_others_end from _dimsnap_ended) as ended
        )
        select *,
            not _dimsnap_removed and _dimsnap_new_start is distinct from _dimsnap_start as _dimsnap_moved,
            not _dimsnap_removed and _dimsnap_new_end is distinct from _dimsnap_end as _dimsnap_cut,
            not _dimsnap_removed
                and row_number() over (partition by {key}, {id}, _dimsnap_removed order by _dimsnap_new_start) > 1
                as _dimsnap_renamed
        from _dimsnap_placed"
    )
}

/// The new value of a time column, which is its old one unless `flag` is set.
fn new_time(shape: &Shape, column: &crate::sql::Ident) -> Sql {
    let (flag, value) =
        if *column == shape.meta.valid_from { ("moved", "start") } else { ("cut", "end") };
    sql!(
        "case when _dimsnap_{flag} then cast(_dimsnap_new_{value} as {}) else {column} end",
        shape.type_of(column)
    )
}

fn new_values(shape: &Shape) -> Sql {
    let meta = &shape.meta;
    Sql::lines(shape.columns.iter().map(|Column { name, data_type }| match name {
        _ if *name == meta.valid_from || *name == meta.valid_to => new_time(shape, name).named(name),
        _ if *name == meta.scd_id => {
            let parts = [shape.key().names(), vec![new_time(shape, &meta.valid_from)]].concat();
            let id = shape.dialect.md5_hex(&Key::as_text(&parts));
            sql!("case when _dimsnap_moved or _dimsnap_renamed then cast({id} as {data_type}) else {name} end as {name}")
        }
        _ => sql!("{name}"),
    }))
}

fn listing(shape: &Shape, changed: &Sql) -> Sql {
    let meta = &shape.meta;
    let action = Sql::case([
        (sql!("_dimsnap_removed"), sql!("'remove'")),
        (sql!("_dimsnap_moved"), sql!("'move start'")),
        (sql!("_dimsnap_cut and _dimsnap_current"), sql!("'close'")),
        (sql!("_dimsnap_cut"), sql!("'move end'")),
        (sql!("true"), sql!("'new id'")),
    ]);
    let new = |column| sql!("case when not _dimsnap_removed then {} end", new_time(shape, column));
    let key_columns =
        Sql::join(shape.key_columns().iter().map(|column| sql!("{}, ", column.name)), "");
    sql!(
        "
        select {action} as _action, {key_columns}{}, {}, {}, {} as _new_valid_from, {} as _new_valid_to
        from {changed} as changed
        order by {}, _dimsnap_new_start, _dimsnap_removed",
        meta.scd_id,
        meta.valid_from,
        meta.valid_to,
        new(&meta.valid_from),
        new(&meta.valid_to),
        shape.key().list()
    )
}

fn check_mended(warehouse: &dyn Warehouse, mended: &View) -> Result<()> {
    let flagged = invariants::flagged(&mended.shape, &mended.annotated());
    let still_damaged =
        sql!("(select * from {flagged} as flagged where {})", invariants::any_flag());
    mended.shape.key().refuse(warehouse, &still_damaged, |keys| {
        Error::failed(format!("cannot mend {keys}, so nothing was changed"))
            .hint("look at their rows with `query --all --key`, and mend their times by hand")
    })
}

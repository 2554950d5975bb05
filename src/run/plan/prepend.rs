//! Putting a dump in front of the history: each key's first version gets one before it, or starts
//! earlier if the dump agrees with it.

use chrono::NaiveDateTime;

use super::dating::{EFFECTIVE, WANTED};
use super::duplicates::whole_source;
use super::matching::Matching;
use super::prepared::{DELETED, FIRST, TIME};
use super::proposal::{Proposal, Target};
use super::rewriting::{self, identities, rewritten};
use super::{dating, observed};
use crate::definition::{CheckColumns, HardDeletes, Strategy};
use crate::error::{Error, Result};
use crate::history::columns::START;
use crate::history::ids::{self, ID};
use crate::history::{Edit, Entry, Operation, Replacement, View};
use crate::run::observe::Context;
use crate::sql::{Column, Sql, sql};
use crate::time::Moment;

/// `horizon` is when the source was first seen until now. The context's run time is the dump's.
pub fn prepend(
    context: &Context<'_>,
    Target { tip, rows: stored, .. }: &Target,
    horizon: NaiveDateTime,
) -> Result<Proposal> {
    let (shape, table) = (context.shape(), stored.conformed(context.shape()));
    let horizon = sql!("cast({} as {})", shape.moment(Moment::Wall(horizon))?, shape.time_type());
    let is_all =
        matches!(context.definition.strategy, Strategy::Check { columns: CheckColumns::All, .. });
    let is_missing = |column: &&Column| {
        is_all
            && !context.schema.source_columns.contains(column)
            && context
                .settings
                .check_exclude_cols
                .iter()
                .all(|excluded| shape.columns().find(excluded) != Some(column))
    };
    // A value that the dump has no column for must not be dated back to it.
    let has_no_more = Sql::all(
        shape.data_columns().filter(is_missing).map(|column| sql!("first.{} is null", column.name)),
    );
    let placed = placed(context, &table, &horizon, &has_no_more)?;
    let rows = context.stage("placed", &context.with_ids(&placed, &dating::id_input(context))?)?;
    let with = |test: Sql| sql!("(select * from {rows} where {test})");
    let has_room = sql!("coalesce({START} < _dimsnap_until, true)");
    context.key.refuse(
        context.warehouse,
        &with(sql!("not _dimsnap_merges and not {has_room}")),
        |keys| {
            Error::failed(format!(
                "the dump differs from the first version of {keys}, which starts no later than it"
            ))
            .hint("load all the dumps, oldest first, into a new table")
        },
    )?;
    let (extended, added) =
        (with(sql!("_dimsnap_merges and {has_room}")), with(sql!("not _dimsnap_merges")));
    dating::review(context, &with(has_room), &dating::findings(context, &sql!("false")))?;

    let versions =
        dating::new_version(context, &sql!("{ID}"), &end(context, &sql!("_dimsnap_until")));
    let mut opened = vec![sql!("select\n    {versions:4}\nfrom {added} as added")];
    if context.definition.hard_deletes == HardDeletes::NewRecord {
        opened.push(markers(
            context,
            &with(sql!("_dimsnap_gone and coalesce(_dimsnap_until < _dimsnap_next, true)")),
        )?);
    }
    let mut entry = Entry::following(tip, Operation::Backfill);
    entry.counts.inserted = context.warehouse.count_rows(&added)?;
    entry.counts.updated = context.warehouse.count_rows(&extended)?;
    entry.state.shape = shape.clone();
    entry.state.observed_from = Some(context.run_time.wall);
    let edit = Edit {
        opened: Some(Sql::union_all(opened).parenthesized()),
        ..Edit::replacing(extension(context, &extended, &table)?)
    };
    Ok(Proposal { entry, edit, before: Some(table) })
}

/// Each of the dump's rows, dated, beside its key's first row:
///
/// - `_dimsnap_next`: that row's start; `_dimsnap_until`: where the dump's row must end;
/// - `_dimsnap_gone`: the key had left the source by the horizon;
/// - `_dimsnap_merges`: the first row can simply start earlier.
fn placed(context: &Context<'_>, table: &View, horizon: &Sql, has_no_more: &Sql) -> Result<Sql> {
    let (shape, key, now) = (context.shape(), &context.key, context.now());
    let compared = observed::compared(context).checks;
    let carried = Sql::join(
        compared.iter().zip(1..).map(|(value, n)| sql!(", {value} as _dimsnap_value_{n}")),
        "",
    );
    let agrees = match context.definition.strategy {
        Strategy::Timestamp { .. } => {
            sql!("coalesce(dump.{TIME} >= first._dimsnap_updated_at, false)")
        }
        Strategy::Check { .. } => Sql::all((1..=compared.len()).map(|n| {
            sql!("dump._dimsnap_value_{n} is not distinct from first._dimsnap_value_{n}")
        })),
    };
    let gone = match context.definition.hard_deletes {
        HardDeletes::Ignore => sql!("false"),
        _ => sql!("coalesce(first.{START} > {horizon}, true)"),
    };
    let start = context.dialect.least(&[sql!("dump.{TIME}"), sql!("dump.{FIRST}"), now]);
    let dump =
        sql!("(select *{carried} from {} as dump where not {DELETED})", whole_source(context)?);
    Ok(sql!(
        "
        select *, {START} as {EFFECTIVE}
        from (
            select dump.*, {}, first.{START} as _dimsnap_next, {gone} as _dimsnap_gone,
                case when {gone} then {horizon} else first.{START} end as _dimsnap_until,
                first.{START} is not null and not {gone} and {agrees} and {has_no_more} as _dimsnap_merges,
                dump.{TIME} as {WANTED},
                {start} as {START}
            from {dump} as dump
            left join (
                select *{carried}, {} as _dimsnap_updated_at,
                    row_number() over (partition by {} order by {START}) as _dimsnap_age
                from {:8} as annotated
            ) as first on {} and first._dimsnap_age = 1
        ) as placed",
        rewriting::carried(shape, "first"),
        shape.time(&shape.meta.updated_at),
        key.list(),
        table.annotated(),
        Matching::with_nulls(context)?.same_key("dump", "first")
    )
    .parenthesized())
}

/// `time` as a stored end; NULL is the open end.
fn end(context: &Context<'_>, time: &Sql) -> Sql {
    let end_type = context.shape().type_of(&context.shape().meta.valid_to);
    sql!("coalesce(cast({time} as {end_type}), {})", dating::open_end(context))
}

fn markers(context: &Context<'_>, gone: &Sql) -> Result<Sql> {
    let (shape, meta) = (context.shape(), &context.shape().meta);
    let columns = Sql::list(context.schema.source_columns.iter().map(|column| &column.name));
    let rows = sql!(
        "(select {columns}, {ID} as _dimsnap_was, _dimsnap_until, _dimsnap_next from {gone} as gone)"
    );
    let parts =
        [sql!("_dimsnap_was"), context.dialect.wall_time(&"_dimsnap_until", &shape.time_type())];
    let rows = context
        .with_ids(&rows, &ids::input(context.settings.scd_id_hash, context.dialect, &parts))?;
    let values = shape.columns.iter().map(|column @ Column { name, data_type }| match name {
        _ if *name == meta.scd_id => sql!("cast({ID} as {data_type})"),
        _ if *name == meta.updated_at || *name == meta.valid_from => {
            sql!("cast(_dimsnap_until as {data_type})")
        }
        _ if *name == meta.valid_to => end(context, &sql!("_dimsnap_next")),
        _ if Some(name) == meta.is_deleted.as_ref() => sql!("cast('True' as {data_type})"),
        _ if context.schema.source_columns.contains(column) => sql!("{name}"),
        _ => sql!("cast(null as {data_type})"),
    });
    Ok(sql!("select\n    {:4}\nfrom {rows} as markers", Sql::lines(values)))
}

/// The first rows that the dump agrees with, starting when it says.
fn extension(context: &Context<'_>, extended: &Sql, table: &View) -> Result<Replacement> {
    let meta = &context.shape().meta;
    let rows = rewritten(context, extended, table, |Column { name, data_type }| match name {
        _ if *name == meta.scd_id => Some(sql!("cast({ID} as {data_type})")),
        _ if *name == meta.updated_at => Some(dating::stored_updated_at(context)),
        _ if *name == meta.valid_from => Some(dating::stored_start(context, name)),
        _ => None,
    });
    Ok(Replacement {
        on: context.shape().identity(),
        doomed: identities(context, extended, &[]),
        rows: context.stage("extended", &rows)?,
    })
}

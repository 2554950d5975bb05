//! A run after the first: what the source changes in the current rows.

use super::changes::Changes;
use super::kinds::{Kind, WRITING};
use super::proposal::{Proposal, Target, next_entry, next_mark};
use super::{compare, guards};
use crate::definition::Strategy;
use crate::error::{Error, Result, counted};
use crate::history::{Edit, View};
use crate::run::observe::Context;
use crate::run::task::Task;
use crate::sql::{Ident, sql};
use crate::warehouse::{JoinMethod, LargeJoin};

/// `None` if there is nothing to do. It also counts the keys that are `unchanged`.
pub fn merge(
    task: &Task<'_>,
    context: &Context<'_>,
    target @ Target { tip, rows: stored, .. }: &Target,
    zone: &str,
    unchanged: &mut u64,
) -> Result<Option<Proposal>> {
    let table = stored.conformed(context.shape());
    check_delete_scope(context, &table)?;
    let known = target.live_rows.filter(|_| table.shape.open_ends == stored.shape.open_ends);
    let is_as_stored = target.is_plain_table && table.rows == stored.rows;
    // Where a guard has spared the scan that counts them, an index can.
    let known = match known {
        None if is_as_stored => Some(table.live_rows(context.warehouse)?),
        known => known,
    };
    let method = match known.filter(|_| is_as_stored) {
        Some(live_rows) => join_method(context, &table, live_rows)?,
        None => JoinMethod::OneJoin,
    };
    let touched = compare::compare(context, &table, &method, known.is_none())?;
    let (counts, live_rows) = (touched.counts(), known.unwrap_or(touched.live_rows));
    *unchanged = live_rows.saturating_sub(counts.updated + counts.deleted);

    let (mut entry, is_worth_a_commit) = next_entry(task, context, target, zone);
    entry.counts = counts;
    if touched.count(&WRITING) == 0 {
        return Ok(is_worth_a_commit.then(|| Proposal {
            entry,
            edit: Edit::default(),
            before: Some(table),
        }));
    }

    // Altering a column, or filling one, moves rows.
    let stays_in_place = is_as_stored && touched.count(&[Kind::Fill]) == 0;
    let address = context.warehouse.capabilities().row_address;
    let address =
        address.filter(|it| stays_in_place && !table.shape.columns().has(&Ident::new(*it)));
    let changes = Changes::gather(context, &touched, &table, address.map(|it| sql!("{it}")))?;
    if !task.options.force {
        guards::check_limits(context.settings, counts, live_rows)?;
    }
    if counts.deleted > 0
        && counts.inserted + counts.updated == 0
        && (*unchanged == 0 || context.settings.delete_scope.is_some())
        && !context.source.has_row(context.warehouse, &sql!("true"))?
    {
        context.warn(format!(
            "the source is empty, which deletes {}; `dimsnap rollback {} --to {}` undoes that",
            counted(counts.deleted, "key"),
            context.definition.name,
            tip.version
        ));
    }
    entry.state.mark = next_mark(context, &changes.rows, entry.state.mark.as_deref())?;
    Ok(Some(Proposal { entry, edit: changes.edit(&table)?, before: Some(table) }))
}

fn join_method(context: &Context<'_>, table: &View, current_rows: u64) -> Result<JoinMethod> {
    let source = context.source;
    context.warehouse.join_method(&LargeJoin {
        sides: [(&source.rows, &source.columns), (&table.rows, &table.shape.columns)],
        source_is_stored: source.is_stored,
        source_is_staged: source.is_staged,
        key: table.shape.sole_key_column(),
        current_rows,
        is_wide: matches!(context.definition.strategy, Strategy::Check { .. }),
        is_ranked: !context.expressions.order_by.is_empty(),
    })
}

fn check_delete_scope(context: &Context<'_>, table: &View) -> Result<()> {
    let Some(scope) = &context.settings.delete_scope else { return Ok(()) };
    let query = sql!(
        "select 1 from {} as snapshot where {}",
        table.rows,
        table.shape.columns().expression(scope)
    );
    let about = |error: Error| {
        error.context("in `delete_scope`").at(context.definition.origin.of("delete_scope"))
    };
    context.warehouse.describe(&query).map(drop).map_err(about)
}

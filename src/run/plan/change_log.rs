//! A run whose source holds events, many to a key.

use super::prepared::{self, TIME};
use super::proposal::{Proposal, Target, first_entry, next_entry, next_mark};
use super::{dating, guards, observed};
use crate::error::Result;
use crate::history::columns::AT;
use crate::history::events::Events;
use crate::history::{State, View};
use crate::rewrite::Rewrite;
use crate::rewrite::change_log::ChangeLog;
use crate::run::observe::Context;
use crate::run::task::Task;
use crate::sql::{Sql, sql};

pub fn first_events(context: &Context<'_>, events: &Events, zone: &str) -> Result<Proposal> {
    let (shape, mut entry, dated) = (context.shape(), first_entry(context, zone), dated(context));
    let nothing = View { shape: shape.clone(), rows: shape.columns().no_rows() };
    let (rewriter, compared) =
        (&observed::rewriter(context, nothing)?, &observed::compared(context));
    review(context, &dated)?;
    let log = ChangeLog { rewriter, events, state: &entry.state, compared };
    let incoming = observed::observations(context, rewriter, &dated)?;
    let Rewrite { edit, counts, remembered, .. } =
        log.first(&incoming, context.settings.deleted_when.is_some())?;
    (entry.counts, entry.remembered) = (counts, remembered);
    entry.state.mark = next_mark(context, &dated, None)?;
    Ok(Proposal { entry, edit, before: None })
}

/// `None` if there is nothing to do. It also counts the keys that are `unchanged`.
pub fn later_events(
    task: &Task<'_>,
    context: &Context<'_>,
    target: &Target,
    events: &Events,
    zone: &str,
    unchanged: &mut u64,
) -> Result<Option<Proposal>> {
    let table = target.rows.conformed(context.shape());
    let (mut entry, is_worth_a_commit) = next_entry(task, context, target, zone);
    // A dump of events may be of any time.
    entry.run_time = entry.run_time.max(target.tip.run_time.filter(|_| task.dump.is_some()));
    entry.state.run_instant = entry.state.run_instant.max(target.tip.state.run_instant);
    entry.state.unsourced = context.schema.unsourced().cloned().collect();
    let (rewriter, compared) =
        (&observed::rewriter(context, table.clone())?, &observed::compared(context));
    let log = ChangeLog { rewriter, events, state: &entry.state, compared };
    let unseen =
        context.stage("unseen", &log.unseen(&dated(context), &context.schema.source_columns))?;
    let rewrite = match review(context, &unseen)? {
        0 => Rewrite::default(),
        _ => log.apply(&observed::observations(context, rewriter, &unseen)?)?,
    };
    let (warehouse, live) = (context.warehouse, || table.live_rows(context.warehouse));
    let (counts, live_rows) = (rewrite.counts, target.live_rows.map_or_else(live, Ok)?);
    *unchanged = live_rows.saturating_sub(counts.updated + counts.deleted);
    if !task.options.force {
        guards::check_limits(context.settings, counts, live_rows)?;
    }
    let remembered = || rewrite.remembered.as_ref().map_or(Ok(0), |it| warehouse.count_rows(it));
    if !rewrite.changes_rows() && !is_worth_a_commit && remembered()? == 0 {
        return Ok(None);
    }
    entry.state.mark = next_mark(context, &unseen, entry.state.mark.as_deref())?;
    (entry.counts, entry.remembered) = (counts, rewrite.remembered);
    Ok(Some(Proposal { entry, edit: rewrite.edit, before: Some(table) }))
}

/// The source's events that `table` and the events remembered under `state` lack.
pub fn unseen_events(
    context: &Context<'_>,
    table: &View,
    events: &Events,
    state: &State,
) -> Result<Sql> {
    let (rewriter, compared) =
        (&observed::rewriter(context, table.clone())?, &observed::compared(context));
    let log = ChangeLog { rewriter, events, state, compared };
    context.stage("unseen", &log.unseen(&dated(context), &context.schema.source_columns))
}

fn dated(context: &Context<'_>) -> Sql {
    observed::dated(&prepared::rows(context), &sql!("{TIME}"))
}

/// Refuses events that have no place in a timeline. Gives the number of events.
fn review(context: &Context<'_>, dated: &Sql) -> Result<u64> {
    let refusal = |test, says, way_out| dating::Finding { test, says, way_out: Some(way_out) };
    let is_keyless = context.key.is_wholly_null("dated");
    let mut findings = vec![
        refusal(is_keyless, "has no key", "leave such events out of the source"),
        refusal(
            sql!("{TIME} is null"),
            "has a NULL `updated_at`, and every event needs a time",
            "leave such events out of the source, or give them one",
        ),
    ];
    let time_type = context.shape().time_type();
    findings.extend(context.shape().rekeyed_at.as_deref().map(|time| {
        refusal(
            sql!("{AT} < cast({} as {time_type})", Sql::literal(time)),
            "is from before `unique_key` changed",
            "leave those events out of the source, or start a new snapshot",
        )
    }));
    findings.extend(dating::findings(context, &sql!("false")));
    dating::review(context, dated, &findings)
}

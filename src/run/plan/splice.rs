//! A dump that is dated inside the history.

use super::duplicates::whole_source;
use super::proposal::{Proposal, Target};
use super::{dating, guards, observed};
use crate::definition::OnNewColumn;
use crate::error::Result;
use crate::history::{Counts, Entry, Operation, Versions};
use crate::rewrite::{self, Dump, Spliced};
use crate::run::observe::{Context, compared_under};
use crate::run::task::Task;
use crate::sql::{Sql, sql};

/// The context's run time is the dump's. `None` if the history has it already.
pub fn splice(
    task: &Task<'_>,
    context: &Context<'_>,
    target: &Target,
    versions: &Versions<'_>,
) -> Result<Option<Proposal>> {
    let (shape, table) = (context.shape(), target.rows.conformed(context.shape()));
    let (rewriter, checks) =
        (&observed::rewriter(context, table.clone())?, observed::compared(context).checks);
    let dated = observed::dated(&whole_source(context)?, &context.now());
    dating::review(context, &dated, &dating::findings(context, &sql!("false")))?;
    let is_new = |check: &Sql| {
        shape
            .columns()
            .mentioned(&context.dialect.written(check))
            .iter()
            .any(|it| context.schema.new_columns.contains(&it.name))
    };
    let dump = Dump {
        time: context.run_time.wall,
        now: context.now(),
        rows: observed::observations(context, rewriter, &dated)?,
        versions_all: context.settings.on_new_column == OnNewColumn::VersionAll
            && checks.iter().any(is_new),
        checks,
    };
    let spliced = rewrite::splice(rewriter, versions, dump, compared_under)?;
    let Some(Spliced { rewrite, deleted, period, warnings }) = spliced else { return Ok(None) };
    warnings.into_iter().for_each(|warning| context.warn(warning));
    if !task.options.force {
        let updated = (rewrite.counts.updated + rewrite.counts.deleted).saturating_sub(deleted);
        let counts = Counts { updated, deleted, ..rewrite.counts };
        guards::check_limits(context.settings, counts, table.live_rows(context.warehouse)?)?;
    }
    let mut entry = Entry::following(&target.tip, Operation::Backfill);
    (entry.counts, entry.particulars.period) = (rewrite.counts, Some(period));
    (entry.state.shape, entry.state.mark) = (shape.clone(), None);
    let added = shape.data_columns().filter(|it| !target.rows.shape.columns().has(&it.name));
    entry.state.dormant.extend(added.map(|column| column.name.clone()));
    Ok(Some(Proposal { entry, edit: rewrite.edit, before: Some(table) }))
}

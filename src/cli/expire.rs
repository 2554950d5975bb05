use chrono::Utc;

use super::app::App;
use super::args::{DryRunArg, time_or_age};
use super::group::Done;
use super::output::{Field, cell};
use super::targets::Targets;
use crate::error::Result;
use crate::history::expire::{self, Freed};
use crate::time::Moment;

const FIELDS: [Field; 5] = [
    Field::Text("snapshot"),
    Field::Number("expired_commits"),
    Field::Text("dropped_tags"),
    Field::Number("freed_journal_rows"),
    Field::Number("dropped_tables"),
];

/// Forget old commits and free what only they needed; the table itself never changes
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dimsnap expire couriers_snapshot --older-than 30d --retain-last 10
  dimsnap expire -s '*'")]
pub struct Args {
    #[command(flatten)]
    targets: Targets,
    /// A time, or an age such as 30d [default: the `retention` setting's max_age]
    #[arg(long, value_name = "TIME", value_parser = time_or_age)]
    older_than: Option<Moment>,
    /// Keep this many of each branch's newest commits [default: its min_commits]
    #[arg(long, value_name = "COUNT")]
    retain_last: Option<u64>,
    #[command(flatten)]
    dry_run: DryRunArg,
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    let group = app.group(&args.targets.chosen(), args.dry_run.options())?;
    let done = group.write(|writer| {
        let retention = writer.definition().settings.retention;
        let cutoff = args.older_than.map_or_else(|| Utc::now() - retention.max_age, Moment::in_utc);
        let last = args.retain_last.unwrap_or(retention.min_commits);
        expire::expire(writer, cutoff.naive_utc(), last)
    })?;
    let row = |Done { name, result: freed, warnings }: Done<Freed>| {
        if let Some(holder) = &freed.held_by {
            let kept =
                format!("the journal is kept back to {holder}; dropping that would free more");
            group.tell(&name, &kept);
        }
        let row = vec![
            cell(name),
            cell(freed.versions.len()),
            cell(freed.tags.join(", ")),
            cell(freed.journal_rows),
            cell(freed.tables),
        ];
        (row, warnings)
    };
    app.output.results(&FIELDS, done.into_iter().map(row).collect::<Vec<_>>())
}

use chrono::Utc;

use super::app::App;
use super::args::{DryRunArg, time_or_age};
use super::output::{Field, cell};
use crate::error::Result;
use crate::history::expire;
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
#[command(
    after_help = "Example:\n  dimsnap expire couriers_snapshot --older-than 30d --retain-last 10"
)]
pub struct Args {
    /// The snapshot
    name: String,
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
    let freed = app.write(&args.name, &args.dry_run.options(), |writer| {
        let retention = writer.definition().settings.retention;
        let cutoff = args.older_than.map_or_else(|| Utc::now() - retention.max_age, Moment::in_utc);
        expire::expire(
            writer,
            cutoff.naive_utc(),
            args.retain_last.unwrap_or(retention.min_commits),
        )
    })?;
    if let Some(holder) = &freed.held_by {
        super::console::info(&format!(
            "the journal is kept back to {holder}; dropping that would free more"
        ));
    }
    let row = vec![
        cell(&args.name),
        cell(freed.versions.len()),
        cell(freed.tags.join(", ")),
        cell(freed.journal_rows),
        cell(freed.tables),
    ];
    app.output.fields(&FIELDS, [row])
}

use std::path::PathBuf;

use super::app::{App, Opened, about, access_for, note_dry_run};
use super::args::CommitArgs;
use super::console;
use super::file_args::FileArgs;
use super::output::{Field, cell};
use crate::error::Result;
use crate::project::Reference;
use crate::query::table_named;
use crate::run::{RunOptions, Task};
use crate::time::{Moment, wall_text};
use crate::warehouse::Row;
use crate::workflow::backfill::{self, Dump, Placement, Replayed};

const FIELDS: [Field; 8] = [
    Field::Text("dump"),
    Field::Text("run_time"),
    Field::Text("status"),
    Field::Number("inserted"),
    Field::Number("updated"),
    Field::Number("deleted"),
    Field::Number("version"),
    Field::Text("run_id"),
];

/// Build history from dated copies of the source, a commit each; those already loaded are skipped
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dimsnap backfill couriers_snapshot dumps/couriers-*.csv
  dimsnap backfill couriers_snapshot export.xlsx --now 2025-12-31
  dimsnap backfill couriers_snapshot couriers-2026-02-14.csv --splice
  dimsnap backfill couriers_snapshot --from-table raw.couriers_daily --date-column loaded_on")]
pub struct Args {
    /// The snapshot
    name: String,
    /// Files with a date in their names, such as couriers-2026-03-01.csv
    #[arg(value_name = "FILE", required_unless_present = "from_table")]
    paths: Vec<PathBuf>,
    /// The time of a single file
    #[arg(long, value_name = "TIME", value_parser = Moment::parse)]
    now: Option<Moment>,
    /// A table that holds a whole copy of the source for each date
    #[arg(long, value_name = "TABLE", requires = "date_column", conflicts_with_all = ["paths", "now"])]
    from_table: Option<String>,
    /// Its column that dates the copies
    #[arg(long, value_name = "COLUMN", requires = "from_table")]
    date_column: Option<String>,
    /// Which source('a', 'b') or ref('x') the dumps are copies of, if the snapshot reads several
    #[arg(long, value_name = "CALL", value_parser = Reference::parse)]
    source: Option<Reference>,
    /// Take a missed or corrected dump that is dated inside the history; it holds until the next run
    #[arg(long)]
    splice: bool,
    /// Go on even above `max_deleted` or `max_changed`
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    commit: CommitArgs,
    #[command(flatten)]
    files: FileArgs,
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    let (write, files) = (args.commit.options(), args.files.options()?);
    let mut dumps = Dump::of_files(&args.paths, args.now)?;
    let Opened { project, snapshot, session } = &app.open(&args.name, access_for(&write))?;
    let (force, warn_error) = (args.force, project.warnings_are_errors());
    let options = RunOptions { write, force, warn_error, files, ..RunOptions::default() };
    let task = Task::new(project, snapshot, session, &options);
    if let Some((table, column)) = args.from_table.as_ref().zip(args.date_column.as_ref()) {
        dumps = Dump::of_table(&task, &table_named(project, table)?, column)?;
    }
    let (progress, mut rows) = (console::Progress::new(dumps.len()), Vec::new());
    let done = backfill::backfill(&task, &dumps, args.source.as_ref(), args.splice, |replayed| {
        progress.start(&replayed.dump.label);
        progress.finish_step();
        console::warnings(&args.name, &replayed.outcome.warnings);
        console::notes(&args.name, &replayed.outcome.notes);
        let row = [row(&replayed, options.write.dry_run), vec![cell(project.invocation_id())]];
        rows.push((row.concat(), replayed.outcome.warnings.clone()));
    });
    drop(progress);
    let done = done.map(|warnings| {
        console::warnings(&args.name, &warnings);
        rows.last_mut().into_iter().for_each(|(_, own)| own.extend_from_slice(&warnings));
    });
    note_dry_run(&options.write);
    let printed =
        if rows.is_empty() && done.is_err() { Ok(()) } else { app.output.results(&FIELDS, rows) };
    done.map_err(about(&args.name)).and(printed)
}

fn row(replayed: &Replayed<'_>, dry_run: bool) -> Row {
    let Replayed { dump, time, placement, outcome } = replayed;
    let status = match placement {
        Placement::Skipped => "skipped",
        Placement::Prepended => "prepended",
        Placement::Spliced => "spliced",
        Placement::Appended => "appended",
    };
    let has_counts =
        *placement == Placement::Spliced || !(dry_run || *placement == Placement::Skipped);
    let count = |count: u64| cell(count).filter(|_| has_counts);
    vec![
        cell(&dump.label),
        cell(wall_text(*time)),
        cell(status),
        count(outcome.counts.inserted),
        count(outcome.counts.updated),
        count(outcome.counts.deleted),
        outcome.version.filter(|_| outcome.committed).and_then(cell),
    ]
}

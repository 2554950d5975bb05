use chrono::Utc;
use clap::builder::FalseyValueParser;

use super::app::{App, access_for, note_dry_run};
use super::args::{CommitArgs, SelectArgs};
use super::console;
use super::file_args::FileArgs;
use super::output::{Field, cell, print_text};
use crate::error::{Error, ErrorKind, Result, counted};
use crate::project::Project;
use crate::run::RunOptions;
use crate::time::Moment;
use crate::warehouse::{Row, check_cancelled};
use crate::workflow::artifacts;
use crate::workflow::selection::{Batch, Ending, Finished, Progress};

const FIELDS: [Field; 9] = [
    Field::Text("snapshot"),
    Field::Text("status"),
    Field::Number("inserted"),
    Field::Number("updated"),
    Field::Number("deleted"),
    Field::Number("unchanged"),
    Field::Number("version"),
    Field::Number("seconds"),
    Field::Text("run_id"),
];

/// Compare each source with its current versions, close what changed and insert what is new
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dimsnap snapshot
  dimsnap snapshot -s tag:daily --threads 4
  dimsnap snapshot -s couriers_snapshot --dry-run
  dimsnap snapshot --audit")]
pub struct Args {
    #[command(flatten)]
    select: SelectArgs,
    /// The run time, in place of the warehouse's clock; not before the last run's
    #[arg(long, value_name = "TIME", value_parser = Moment::parse)]
    now: Option<Moment>,
    #[command(flatten)]
    commit: CommitArgs,
    /// Write to this branch, which is made if need be, and not to the table
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Write to a branch, and publish it only if it passes `verify`'s checks
    #[arg(long, conflicts_with = "branch")]
    audit: bool,
    /// Go on even above `max_deleted` or `max_changed`
    #[arg(long)]
    force: bool,
    /// Start the history over if its table was dropped
    #[arg(long, conflicts_with_all = ["branch", "audit"])]
    reset: bool,
    /// Create missing tables with no rows, and change no existing table
    #[arg(long, env = "DBT_EMPTY", hide_env = true, value_parser = FalseyValueParser::new())]
    empty: bool,
    /// Compare the whole source, despite `lookback` and even if it has not changed
    #[arg(long)]
    full_scan: bool,
    /// How many snapshots run at once [default: the profile's]
    #[arg(long, value_name = "COUNT")]
    threads: Option<usize>,
    #[command(flatten)]
    files: FileArgs,
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    let started_at = Utc::now();
    let project = app.project()?;
    let selection = args.select.selection();
    let selected = project.select(&selection)?.into_iter();
    let (left, snapshots): (Vec<_>, Vec<_>) = selected.partition(|it| it.is_left_to_dbt);
    for name in left.iter().map(|snapshot| &snapshot.definition.name) {
        console::info(&format!("{name}: left to dbt, since `meta.dimsnap.enabled` is false"));
    }
    let stale = project.stale_readings(&snapshots)?;
    stale.iter().for_each(|(_, warning)| console::warning(warning));
    let options = RunOptions {
        write: args.commit.options(),
        now: args.now,
        branch: args.branch.clone(),
        force: args.force,
        reset: args.reset,
        empty: args.empty && !app.global.no_empty,
        full_scan: args.full_scan,
        warn_error: project.warnings_are_errors(),
        files: args.files.options()?,
    };
    if snapshots.is_empty() {
        console::warning(
            "no snapshot is selected, so there is nothing to do; `dimsnap ls` lists them",
        );
    }
    console::check_warnings()?;
    if !options.write.dry_run && !app.global.no_write_json {
        artifacts::remove_run_results(&project);
    }
    let threads = args.threads.unwrap_or(project.target().threads);
    let (mut finished, hooks_ended) = if snapshots.is_empty() {
        (Vec::new(), Ok(()))
    } else {
        let connector = app.connector(&project, access_for(&options.write))?;
        let (audit, fail_fast) = (args.audit, app.fails_fast(&project));
        let batch = Batch {
            project: &project,
            snapshots: &snapshots,
            connector: &connector,
            options: &options,
            audit,
            threads,
            fail_fast,
        };
        let progress = console::Progress::new(snapshots.len());
        batch.run(&|event| report(&progress, event))?
    };
    for done in &mut finished {
        let own = stale.iter().filter(|(name, _)| *name == done.snapshot.definition.name);
        done.warnings.extend(own.map(|(_, warning)| warning.clone()));
    }
    if !options.write.dry_run {
        let arguments = serde_json::json!({
            "which": "snapshot",
            "select": selection.select,
            "exclude": selection.exclude,
            "target": project.target().name,
            "threads": threads,
        });
        let results = (!app.global.no_write_json).then_some(arguments);
        // The history is written; a read-only checkout must not make that look like a failure.
        if let Err(error) = write_artifacts(&project, &finished, started_at, results) {
            console::warning(&error.message());
        }
    }
    let printed = finished.iter().try_for_each(|done| preview(app, done));
    let rows =
        finished.iter().map(|done| (row(done, project.invocation_id()), done.warnings.clone()));
    let printed = printed.and_then(|()| app.output.results(&FIELDS, rows));
    note_dry_run(&options.write);
    verdict(&finished).and(hooks_ended).and(printed)
}

fn report(progress: &console::Progress, event: Progress<'_>) {
    let finished = match event {
        Progress::Started(snapshot) => return progress.start(&snapshot.definition.name),
        Progress::Finished(finished) => finished,
    };
    let name = &finished.snapshot.definition.name;
    match &finished.ending {
        Ending::Success(outcome) => {
            console::warnings(name, &outcome.warnings);
            console::notes(name, &outcome.notes);
        }
        Ending::Error(error) if error.kind() == ErrorKind::Interrupted => {}
        Ending::Error(error) => console::error(error),
        Ending::Skipped(reason) => console::info(&format!("{name}: skipped: {reason}")),
    }
    progress.finish_step();
}

fn write_artifacts(
    project: &Project,
    finished: &[Finished],
    started_at: chrono::DateTime<Utc>,
    results: Option<serde_json::Value>,
) -> Result<()> {
    for done in finished {
        done.outcome().map_or(Ok(()), |outcome| {
            artifacts::write_compiled(project, &done.snapshot, &outcome.compiled)
        })?;
    }
    results.map_or(Ok(()), |arguments| {
        artifacts::write_run_results(project, finished, started_at, arguments)
    })
}

/// A dry run's sample rows. Other formats keep to one list of results.
fn preview(app: &App, finished: &Finished) -> Result<()> {
    let sample = finished.outcome().and_then(|outcome| outcome.sample.as_ref());
    let Some((columns, rows)) =
        sample.filter(|(_, rows)| app.output.is_table() && !rows.is_empty())
    else {
        return Ok(());
    };
    print_text(&format!(
        "{}: some of the rows that would be written",
        finished.snapshot.definition.name
    ))?;
    app.output.rows(columns, rows.iter().cloned())
}

fn row(finished: &Finished, run_id: &str) -> Row {
    let outcome = finished.outcome();
    vec![
        cell(&finished.snapshot.definition.name),
        cell(finished.status()),
        outcome.and_then(|outcome| cell(outcome.counts.inserted)),
        outcome.and_then(|outcome| cell(outcome.counts.updated)),
        outcome.and_then(|outcome| cell(outcome.counts.deleted)),
        outcome.and_then(|outcome| cell(outcome.unchanged)),
        outcome.and_then(|outcome| cell(outcome.version?)),
        cell(format!("{:.3}", finished.seconds)),
        cell(run_id),
    ]
}

fn verdict(finished: &[Finished]) -> Result<()> {
    let errors: Vec<_> = finished
        .iter()
        .filter_map(|done| match &done.ending {
            Ending::Error(error) => Some(error.kind()),
            _ => None,
        })
        .collect();
    if finished.iter().any(|done| done.outcome().is_none()) {
        check_cancelled()?;
    }
    let kind =
        if errors.contains(&ErrorKind::Usage) { ErrorKind::Usage } else { ErrorKind::Failed };
    match errors.len() {
        0 => Ok(()),
        failed => Err(Error::new(
            kind,
            format!("{failed} of {} failed", counted(finished.len() as u64, "snapshot")),
        )),
    }
}

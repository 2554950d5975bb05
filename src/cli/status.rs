use chrono::TimeDelta;

use super::app::App;
use super::console;
use super::output::{Field, cell};
use super::targets::TargetsOrAll;
use crate::error::{Error, Result, listed};
use crate::history::status::{Health, Status};
use crate::time::{parse_duration, wall_text};
use crate::warehouse::{Row, check_cancelled};

const FIELDS: [Field; 10] = [
    Field::Text("snapshot"),
    Field::Text("status"),
    Field::Number("version"),
    Field::Text("last_run"),
    Field::Text("result"),
    Field::Number("warnings"),
    Field::Text("last_change"),
    Field::Number("rows"),
    Field::Text("branches"),
    Field::Text("run_id"),
];

/// Show when each snapshot last ran and changed; fail if a run failed or is overdue
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dimsnap status
  dimsnap status -s tag:daily --stale-after 26h")]
pub struct Args {
    #[command(flatten)]
    targets: TargetsOrAll,
    /// Fail unless each has run within this time, whether or not it changed anything
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    stale_after: Option<TimeDelta>,
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    let group = app.group_to_read(&args.targets.chosen())?;
    let (mut rows, mut unwell) = (Vec::new(), Vec::new());
    for snapshot in &group.snapshots {
        let name = snapshot.definition.name.as_str();
        let status = group
            .session
            .route(&snapshot.routing)
            .and_then(|()| Status::read(group.session.as_ref(), &snapshot.definition));
        check_cancelled()?;
        let health = status.as_ref().ok().map(|status| status.health(args.stale_after));
        let fault = match health {
            None => Some("could not be read"),
            Some(Health::Failed) => Some("failed in its last run"),
            Some(Health::Stale) => Some("is stale"),
            Some(Health::NeverRun) => args.stale_after.map(|_| "has never run"),
            Some(Health::Ok) => None,
        };
        unwell.extend(fault.map(|fault| format!("{} {fault}", listed([name]))));
        let status = status.inspect_err(|error| console::error(&error.clone().about(name)));
        rows.push(row(name, health.map_or("unknown", Health::name), &status.unwrap_or_default()));
    }
    let printed = app.output.fields(&FIELDS, rows);
    if unwell.is_empty() { printed } else { Err(Error::failed(unwell.join("; "))) }
}

fn row(name: &str, health: &str, status: &Status) -> Row {
    let run = status.last_run.as_ref();
    vec![
        cell(name),
        cell(health),
        status.version.and_then(cell),
        run.map(|run| wall_text(run.started_at)),
        run.and_then(|run| cell(if run.has_succeeded { "success" } else { "error" })),
        run.and_then(|run| cell(run.warnings?)),
        status.last_change.map(wall_text),
        status.rows.and_then(cell),
        cell(status.branches.join(", ")),
        run.and_then(|run| run.run_id.clone()),
    ]
}

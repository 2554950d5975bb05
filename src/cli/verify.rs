use super::app::{App, about};
use super::args::AtArg;
use super::console;
use super::output::{Field, cell};
use super::targets::TargetsOrAll;
use crate::error::{Error, Result, counted};
use crate::verify::{self, Check, Status};
use crate::warehouse::Access;

const FIELDS: [Field; 5] = [
    Field::Text("snapshot"),
    Field::Text("check"),
    Field::Text("status"),
    Field::Number("failures"),
    Field::Text("detail"),
];

/// Check the history's invariants, the log's hashes, tags' digests and dbt's data tests
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dimsnap verify
  dimsnap verify -s tag:finance --at q3
  dimsnap verify couriers_snapshot --at experimental
  dimsnap verify couriers_snapshot --source")]
pub struct Args {
    #[command(flatten)]
    targets: TargetsOrAll,
    #[command(flatten)]
    at: AtArg,
    /// Also list the keys whose current row differs from the source
    #[arg(long)]
    source: bool,
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    let (chosen, at) = (args.targets.chosen(), args.at.at.as_ref());
    if let Some(at) = at.filter(|_| args.targets.select.is_given()) {
        chosen.check_ref(at)?;
    }
    let project = app.project()?;
    let snapshots = chosen.snapshots(&project)?;
    if snapshots.is_empty() {
        return Err(Error::usage("the project has no snapshot to verify")
            .hint("check --project-dir and the selection"));
    }
    let session = app.connector(&project, Access::Read)?.connect()?;
    let (mut checks, mut unverified): (Vec<(&str, Check)>, _) = (Vec::new(), 0);
    for snapshot in &snapshots {
        let name = snapshot.definition.name.as_str();
        match verify::verify(&project, snapshot, &session, at, args.source).map_err(about(name)) {
            Ok(found) => checks.extend(found.into_iter().map(|check| (name, check))),
            Err(error) if snapshots.len() == 1 => return Err(error),
            Err(error) => {
                console::error(&error);
                unverified += 1;
            }
        }
    }
    let row = |(name, check): &(&str, Check)| {
        vec![
            cell(name),
            cell(&check.name),
            cell(check.status.name()),
            cell(check.failures),
            check.detail.clone(),
        ]
    };
    let printed = app.output.fields(&FIELDS, checks.iter().map(row));
    for (name, check) in &checks {
        match check.status {
            Status::Pass => {}
            Status::Skipped => {
                console::info(&format!("snapshot `{name}`: skipped {}", check.summary()))
            }
            Status::Warn => console::warnings(name, [&check.summary()]),
            Status::Fail => console::error(&Error::failed(check.summary()).about(name)),
        }
    }
    let failed = || checks.iter().filter(|(_, check)| check.status == Status::Fail);
    let verdict =
        Error::failed(format!("{} failed", counted(failed().count() as u64 + unverified, "check")));
    match failed().find(|(_, check)| check.is_invariant()) {
        Some((name, _)) => Err(verdict
            .hint(format!("`dimsnap repair {name} --dry-run` shows how to mend the history"))),
        None if failed().count() > 0 || unverified > 0 => Err(verdict),
        None => printed,
    }
}

use super::app::{App, about, note_dry_run};
use super::args::CommitArgs;
use super::group::Done;
use super::targets::Chosen;
use super::{console, log};
use crate::error::Result;
use crate::run::{RunOptions, Task};
use crate::workflow::publish;

/// Apply a branch to the table in one commit, if the result passes `verify`'s checks
#[derive(clap::Args)]
#[command(after_help = "Example:\n  dimsnap publish couriers_snapshot experimental")]
pub struct Args {
    /// The snapshot
    name: String,
    /// The branch
    branch: String,
    #[command(flatten)]
    commit: CommitArgs,
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    let name = args.name.clone();
    let group = app.group(&Chosen::Named(name.clone()), args.commit.options())?;
    let (write, warn_error) = (group.options.clone(), group.project.warnings_are_errors());
    let options = RunOptions { write, warn_error, ..RunOptions::default() };
    let task = Task::new(&group.project, &group.snapshots[0], &group.session, &options);
    let published = publish::publish(&task, &args.branch).map_err(about(&name))?;
    console::warnings(&name, &published.warnings);
    note_dry_run(&options.write);
    let done = Done { name, result: published.commit, warnings: published.warnings };
    log::print_made(app, &group, &[done], "the branch has no commits of its own to publish")
}

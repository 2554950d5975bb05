use super::app::App;
use super::args::{ConfirmedArgs, time_or_age};
use super::log;
use super::targets::Targets;
use crate::error::Result;
use crate::history::prune;
use crate::time::Moment;

/// Delete old closed versions, as a commit that can be rolled back until it expires
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  dimsnap prune couriers_snapshot --closed-before 2020-01-01 --yes"
)]
pub struct Args {
    #[command(flatten)]
    targets: Targets,
    /// Delete the versions that ended before this time, or longer ago than an age such as 5y
    #[arg(long, value_name = "TIME", value_parser = time_or_age)]
    closed_before: Moment,
    #[command(flatten)]
    confirmed: ConfirmedArgs,
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    let group = app.group(&args.targets.chosen(), args.confirmed.options()?)?;
    let done = group.write_existing(|writer| prune::prune(writer, args.closed_before))?;
    log::print_made(app, &group, &done, "no version ended before then")
}

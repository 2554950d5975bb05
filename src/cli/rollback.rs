use super::app::App;
use super::args::CommitArgs;
use super::targets::Targets;
use super::{downstream, log};
use crate::error::Result;
use crate::history::{Ref, rollback};

/// Make the table hold exactly an earlier version's rows, as a new commit that can itself be undone
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dimsnap rollback couriers_snapshot --to 41 --dry-run
  dimsnap rollback couriers_snapshot --to '2026-01-16 18:00' -m 'corrupt load'
  dimsnap rollback -s tag:finance --to q3")]
pub struct Args {
    #[command(flatten)]
    targets: Targets,
    /// A version, tag, branch, commit time or run id
    #[arg(long, value_name = "REF", value_parser = Ref::parse)]
    to: Ref,
    #[command(flatten)]
    commit: CommitArgs,
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    let chosen = args.targets.chosen();
    chosen.check_ref(&args.to)?;
    let group = app.group(&chosen, args.commit.options())?;
    let done = group.write(|writer| {
        if group.resumes() && rollback::is_done(writer, &args.to)? {
            return Ok(None);
        }
        rollback::rollback(writer, &args.to)
    })?;
    let printed = log::print_made(app, &group, &done, "the table is at that version already");
    downstream::tell(app, &group, done.iter().filter(|it| it.result.is_some()));
    printed
}

use super::app::App;
use super::args::CommitArgs;
use super::log;
use crate::error::Result;
use crate::history::{Ref, rollback};

/// Make the table hold exactly an earlier version's rows, as a new commit that can itself be undone
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dimsnap rollback couriers_snapshot --to 41 --dry-run
  dimsnap rollback couriers_snapshot --to '2026-01-16 18:00' -m 'corrupt load'")]
pub struct Args {
    /// The snapshot
    name: String,
    /// A version, tag, branch or commit time
    #[arg(long, value_name = "REF", value_parser = Ref::parse)]
    to: Ref,
    #[command(flatten)]
    commit: CommitArgs,
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    let commit = app
        .write(&args.name, &args.commit.options(), |writer| rollback::rollback(writer, &args.to))?;
    log::print_made(app, commit.as_ref(), "the table is at that version already")
}

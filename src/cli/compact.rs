use super::app::App;
use super::args::CommitArgs;
use super::group::check_known;
use super::log;
use super::targets::Targets;
use crate::error::Result;
use crate::history::Writer;
use crate::rewrite;
use crate::run::compared_under;

/// Merge touching versions that are equal in the columns checked today, as a new commit
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dimsnap compact couriers_snapshot --dry-run
  dimsnap compact couriers_snapshot --ignore-columns synced_at
  dimsnap compact -s tag:finance")]
pub struct Args {
    #[command(flatten)]
    targets: Targets,
    /// Columns whose differences do not count either, separated by commas
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    ignore_columns: Vec<String>,
    #[command(flatten)]
    commit: CommitArgs,
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    let group = app.group(&args.targets.chosen(), args.commit.options())?;
    let compact = |writer: &mut Writer<'_>| {
        if group.passes_over(writer) {
            return Ok((None, Vec::new()));
        }
        let shape = writer.current()?.1.shape;
        let mut ignored = args.ignore_columns.clone();
        ignored.retain(|name| !group.is_selection || shape.columns().find(name.trim()).is_some());
        Ok((rewrite::compact(writer, &ignored, compared_under)?, ignored))
    };
    let done = group.write_if(compact, |done| {
        check_known(&args.ignore_columns, done.iter().flat_map(|it| &it.result.1))
    })?;
    let done: Vec<_> = done.into_iter().map(|it| it.map(|(commit, _)| commit)).collect();
    log::print_made(app, &group, &done, "no two touching versions are equal")
}

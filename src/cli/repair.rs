use super::app::App;
use super::args::CommitArgs;
use super::console;
use crate::error::{Result, counted};
use crate::verify::repair;

/// Mend duplicate current rows, overlaps, and backward or empty intervals, as one commit
#[derive(clap::Args)]
#[command(after_help = "Example:\n  dimsnap repair couriers_snapshot --dry-run")]
pub struct Args {
    /// The snapshot
    name: String,
    #[command(flatten)]
    commit: CommitArgs,
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    let options = args.commit.options();
    let repaired = app.write(&args.name, &options, repair::repair)?;
    let keys = counted(repaired.keys, "key");
    console::info(&match &repaired.commit {
        None => "nothing is damaged".to_owned(),
        Some(_) if options.dry_run => format!("would mend {keys}"),
        Some(commit) => format!(
            "mended {keys} as version {}; `dimsnap rollback {} --to {}` undoes it",
            commit.version,
            args.name,
            commit.parent.unwrap_or_default()
        ),
    });
    if repaired.commit.is_none() && app.output.is_table() {
        return Ok(());
    }
    app.output.rows(&repaired.columns, repaired.changes)
}

use std::path::PathBuf;

use super::app::App;
use super::console;
use super::targets::{TargetsOrAll, none_selected};
use crate::error::{Error, Result, counted};
use crate::files::write_atomically;
use crate::warehouse::{Access, check_cancelled};
use crate::workflow::report::{self, Section};

/// Write one HTML page: status, commits, changing columns and keys, tags, branches and checks
///
/// The page loads nothing and runs no script. It shows values of the keys that change most.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dimsnap report
  dimsnap report couriers_snapshot --keys 20 --output couriers.html")]
pub struct Args {
    #[command(flatten)]
    targets: TargetsOrAll,
    /// The page to write [default: report.html under the target path]
    #[arg(short, long, value_name = "FILE", value_parser = html_file)]
    output: Option<PathBuf>,
    /// How many keys get a timeline; 0 leaves their values out
    #[arg(long, value_name = "COUNT", default_value = "8", value_parser = clap::value_parser!(u16).range(..=200))]
    keys: u16,
    /// Mark a snapshot as stale unless it has run within this time
    #[arg(long, value_name = "TIME", value_parser = crate::time::parse_duration)]
    stale_after: Option<chrono::TimeDelta>,
}

/// A slip of the hand must not replace a source or the warehouse with a page.
fn html_file(text: &str) -> Result<PathBuf> {
    match [".html", ".htm"].iter().any(|ending| text.to_lowercase().ends_with(ending)) {
        true => Ok(text.into()),
        false => Err(Error::usage("the name must end in .html")),
    }
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    let project = app.project()?;
    let snapshots = args.targets.chosen().snapshots(&project)?;
    if snapshots.is_empty() {
        return Err(none_selected());
    }
    let session = app.connector(&project, Access::Read)?.connect()?;
    let (mut sections, mut unread) = (Vec::new(), 0);
    let progress = console::Progress::new(snapshots.len());
    for snapshot in &snapshots {
        let name = &snapshot.definition.name;
        progress.start(name);
        let gathered =
            Section::gather(&project, snapshot, &session, (args.keys.into(), args.stale_after));
        check_cancelled()?;
        let section = gathered.unwrap_or_else(|error| {
            unread += 1;
            console::error(&error.clone().about(name));
            Section::noting(snapshot, error.to_string())
        });
        if section.failed_checks() > 0 {
            console::warnings(
                name,
                [&format!("{} failed", counted(section.failed_checks(), "check"))],
            );
        }
        sections.push(section);
        progress.finish_step();
    }
    drop(progress);
    let path = args.output.clone().unwrap_or_else(|| project.target_path().join("report.html"));
    if args.output.is_none() {
        // If this fails, writing says why.
        let _ = std::fs::create_dir_all(project.target_path());
    }
    let page = report::page(&project, &sections)?;
    write_atomically(&path, |out| Ok(out.write_all(page.as_bytes())?))?;
    console::info(&format!("wrote {}", path.display()));
    match unread {
        0 => Ok(()),
        _ => Err(Error::failed(format!("{} could not be read", counted(unread, "snapshot")))),
    }
}

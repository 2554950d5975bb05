use super::app::App;
use super::args::{CommitArgs, SelectArgs};
use super::group::Group;
use super::targets::{Chosen, both};
use super::{downstream, log};
use crate::error::{Error, Result};
use crate::history::{Commit, Operation, Writer, run_id};
use crate::project::Selection;
use crate::rewrite::{self, Reverted, VersionRange};
use crate::run::compared_under;

/// Undo some runs and keep the later ones, as a new commit
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dimsnap revert couriers_snapshot 42 --dry-run
  dimsnap revert couriers_snapshot 42..44 -m 'the export was cut short'
  dimsnap revert --run 0b9c6c0e-6f4f-4a63-9f0a-2d1c5b7e8a11")]
pub struct Args {
    /// The snapshot [default with --run: all]
    #[arg(required_unless_present_any = ["run", "select", "exclude", "selector"])]
    name: Option<String>,
    /// The version that a run made, or the first and the last of several
    #[arg(value_name = "VERSION[..VERSION]", value_parser = VersionRange::parse, conflicts_with = "run")]
    range: Option<VersionRange>,
    /// Undo this invocation in every snapshot that it wrote
    #[arg(long, value_name = "RUN_ID", value_parser = run_id)]
    run: Option<String>,
    #[command(flatten)]
    select: SelectArgs,
    /// Also undo the runs right after them that changed nothing, and so have no version
    #[arg(long)]
    with_repeats: bool,
    #[command(flatten)]
    commit: CommitArgs,
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    let mut group = app.group(&args.chosen()?, args.commit.options())?;
    if let Some(id) = &args.run {
        keep_written_by(&mut group, id)?;
    }
    let revert = |writer: &mut Writer<'_>| {
        let of_run = args.run.as_ref().map(|id| VersionRange::of_run(&writer.versions()?, id));
        let Some(range) = of_run.transpose()?.flatten().or(args.range) else { return Ok(None) };
        rewrite::revert(
            writer,
            &Reverted { range, with_repeats: args.with_repeats },
            compared_under,
        )
    };
    let done = group.write_if(revert, |done| match &args.run {
        Some(id) if done.iter().all(|it| it.result.is_none()) => Err(Error::failed(format!(
            "the run {id} has been reverted or rolled back already, or is only on a branch"
        ))),
        _ => Ok(()),
    })?;
    let printed = log::print_made(app, &group, &done, "the run is undone already");
    downstream::tell(app, &group, done.iter().filter(|it| it.result.is_some()));
    printed
}

impl Args {
    fn chosen(&self) -> Result<Chosen> {
        let is_selection = self.select.is_given();
        match (&self.name, self.range, &self.run) {
            (_, _, None) if is_selection => {
                Err(Error::usage("a version is another commit in each snapshot")
                    .hint("with a selection, give --run; `dimsnap log` has each commit's run id"))
            }
            (Some(_), ..) if is_selection => Err(both()),
            (_, None, None) => Err(Error::usage("neither a version nor --run is given")
                .hint("`dimsnap log` has each commit's version and run id")),
            // Whatever a default selector says, the run may have written any.
            (None, ..) if !is_selection => Ok(Chosen::Selected(Selection::everything())),
            (name, ..) => Ok(Chosen::of(name.as_deref(), &self.select)),
        }
    }
}

/// The others are then neither locked nor looked at.
fn keep_written_by(group: &mut Group, id: &str) -> Result<()> {
    let written = group.read(|reader| {
        let is_own = |commit: &Commit| {
            commit.run_id.as_deref() == Some(id)
                && ![Operation::Adopt, Operation::External].contains(&commit.operation)
        };
        Ok(reader.versions()?.commits.iter().any(is_own))
    })?;
    let mut written = written.into_iter();
    group.snapshots.retain(|_| written.next().is_some_and(|it| it.result));
    match group.snapshots.is_empty() {
        true => Err(Error::failed(format!("the run {id} made no commit in the snapshots chosen"))
            .hint("`dimsnap log -s '*'` has each commit's run id")),
        false => Ok(()),
    }
}

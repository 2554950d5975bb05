use super::app::App;
use super::console;
use super::group::{Done, Group};
use super::output::{Field, cell};
use super::targets::Targets;
use crate::error::Result;
use crate::history::Commit;
use crate::time::wall_text;
use crate::warehouse::Row;

const FIELDS: [Field; 12] = [
    Field::Number("version"),
    Field::Number("parent"),
    Field::Text("branch"),
    Field::Text("operation"),
    Field::Text("committed_at"),
    Field::Text("run_time"),
    Field::Text("actor"),
    Field::Text("message"),
    Field::Number("inserted"),
    Field::Number("updated"),
    Field::Number("deleted"),
    Field::Flag("expired"),
];

/// List a snapshot's commits, newest first
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dimsnap log couriers_snapshot -n 5
  dimsnap log -s tag:finance -n 1")]
pub struct Args {
    #[command(flatten)]
    targets: Targets,
    /// Only this many for each snapshot
    #[arg(short = 'n', long, value_name = "COUNT")]
    limit: Option<usize>,
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    let group = app.group_to_read(&args.targets.chosen())?;
    let logs = group.read(|reader| {
        let commits = reader.versions()?.commits;
        if commits.is_empty() && !group.is_selection {
            reader.table()?;
            console::info("the table has no commits yet; the next run adopts it");
        }
        Ok(commits.into_iter().rev().take(args.limit.unwrap_or(usize::MAX)).collect::<Vec<_>>())
    })?;
    let layout = Layout::of(logs.iter().flat_map(|log| &log.result));
    group.list(app.output, &layout.fields(), &logs, |commits| {
        commits.iter().map(|commit| layout.row(commit)).collect()
    })
}

/// The fields in which some commits are shown.
#[derive(Clone, Copy)]
pub struct Layout {
    has_snapshot_ids: bool,
}

impl Layout {
    pub fn of<'a>(mut commits: impl Iterator<Item = &'a Commit>) -> Self {
        Self { has_snapshot_ids: commits.any(|commit| commit.snapshot_id().is_some()) }
    }

    /// A newer field comes last, where it moves no other.
    pub fn fields(self) -> Vec<Field> {
        let id = self.has_snapshot_ids.then_some(Field::Number("snapshot_id"));
        FIELDS.into_iter().chain(id).chain([Field::Text("run_id")]).collect()
    }

    pub fn row(self, commit: &Commit) -> Row {
        let id = self.has_snapshot_ids.then(|| commit.snapshot_id().and_then(cell));
        row(commit).into_iter().chain(id).chain([commit.run_id.clone()]).collect()
    }
}

/// The commits that a command made, and why it made none in the other snapshots.
pub fn print_made(
    app: &App,
    group: &Group,
    done: &[Done<Option<Commit>>],
    otherwise: &str,
) -> Result<()> {
    done.iter().filter(|it| it.result.is_none()).for_each(|it| group.tell(&it.name, otherwise));
    if done.iter().all(|it| it.result.is_none()) && app.output.is_table() {
        return Ok(());
    }
    let layout = Layout::of(done.iter().flat_map(|it| &it.result));
    group.print(app.output, &layout.fields(), done, |commit| {
        commit.iter().map(|commit| layout.row(commit)).collect()
    })
}

fn row(commit: &Commit) -> Row {
    vec![
        cell(commit.version),
        commit.parent.and_then(cell),
        cell(&commit.branch),
        cell(commit.operation.name()),
        cell(wall_text(commit.committed_at)),
        commit.run_time.map(wall_text),
        cell(&commit.actor),
        commit.message.clone(),
        cell(commit.counts.inserted),
        cell(commit.counts.updated),
        cell(commit.counts.deleted),
        cell(commit.expired),
    ]
}

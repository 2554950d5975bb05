use super::app::App;
use super::args::CommitArgs;
use super::targets::Chosen;
use super::{downstream, log};
use crate::error::Result;
use crate::history::WriteOptions;
use crate::history::key::KeyValue;
use crate::rewrite::{self, Correction, Mend};
use crate::run::{self, RunOptions, Task};
use crate::time::Moment;

/// Change or delete one key for a portion of time, as a new commit; versions are split at its bounds
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dimsnap correct couriers_snapshot --key id=7 --from 2026-02-01 --to 2026-03-01 --set transport=bike
  dimsnap correct couriers_snapshot --key id=7 --from 2026-04-01 --delete --dry-run")]
pub struct Args {
    /// The snapshot
    name: String,
    /// The key; repeat it for each of its columns
    #[arg(long, value_name = "COL=VALUE", value_parser = KeyValue::parse, required = true)]
    key: Vec<KeyValue>,
    /// The start of the portion
    #[arg(long, value_name = "TIME", value_parser = Moment::parse)]
    from: Moment,
    /// The time just after it [default: it has no end]
    #[arg(long, value_name = "TIME", value_parser = Moment::parse)]
    to: Option<Moment>,
    /// A column's value in that time, or nothing after the = for NULL; repeat it for each column
    #[arg(long, value_name = "COL=VALUE", value_parser = KeyValue::parse, required_unless_present = "delete")]
    set: Vec<KeyValue>,
    /// The key did not exist in that time
    #[arg(long, conflicts_with = "set")]
    delete: bool,
    #[command(flatten)]
    commit: CommitArgs,
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    let group = app.group(&Chosen::Named(args.name.clone()), args.commit.options())?;
    let mend = if args.delete { Mend::Delete } else { Mend::Set(&args.set) };
    let correction = Correction { key: &args.key, from: args.from, to: args.to, mend };
    let write = WriteOptions { dry_run: true, message: None };
    let rehearsal = RunOptions { write, ..RunOptions::default() };
    let task = Task::new(&group.project, &group.snapshots[0], &group.session, &rehearsal);
    let done = group.write(|writer| {
        rewrite::correct(writer, &correction, &|state, rows, key| {
            run::would_change(&task, state, rows, Some(key))
        })
    })?;
    let printed = log::print_made(app, &group, &done, "the key's rows say so already");
    downstream::tell(app, &group, done.iter().filter(|it| it.result.is_some()));
    printed
}

//! The command line: one file for each command. This is the only code that prints.

mod app;
mod args;
mod backfill;
mod branch;
mod changes;
mod compact;
mod compare;
mod compile;
mod completions;
mod console;
mod correct;
mod dbt_flags;
mod dbt_node;
mod debug;
mod diff;
mod downstream;
mod expire;
mod file_args;
mod forget;
mod group;
mod help;
mod history;
mod init;
mod join;
mod log;
mod ls;
mod output;
mod prune;
mod publish;
mod query;
mod rename;
mod repair;
mod report;
mod revert;
mod rollback;
mod selftest;
mod snapshot;
mod sql;
mod status;
mod tag;
mod targets;
mod test;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::app::App;
use self::args::GlobalArgs;
use crate::error::{Error, ErrorKind, Result};
use crate::warehouse;

/// As a shell reports a process that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

/// Runs dbt snapshots, with a commit log, time travel, rollback, tags and branches.
///
/// A REF is a version number, a tag, a branch (`main` is the table), a run id, or a time, which
/// means the last commit at or before it (UTC unless it has an offset). `--as-of` asks when rows were
/// valid; `--at` asks what the table held at a commit.
#[derive(Parser)]
#[command(name = "dimsnap", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: GlobalArgs,
}

#[derive(Subcommand)]
enum Command {
    Snapshot(snapshot::Args),
    Query(query::Args),
    History(history::Args),
    Join(join::Args),
    Sql(sql::Args),
    Status(status::Args),
    Log(log::Args),
    Diff(diff::Args),
    Changes(changes::Args),
    Rollback(rollback::Args),
    Revert(revert::Args),
    Correct(correct::Args),
    Compact(compact::Args),
    Rename(rename::Args),
    Tag(tag::Args),
    Branch(branch::Args),
    Publish(publish::Args),
    Expire(expire::Args),
    Prune(prune::Args),
    Forget(forget::Args),
    Verify(verify::Args),
    Repair(repair::Args),
    Backfill(backfill::Args),
    Test(test::Args),
    Compare(compare::Args),
    #[command(visible_alias = "list")]
    Ls(ls::Args),
    Compile(compile::Args),
    Init(init::Args),
    Debug(debug::Args),
    Selftest(selftest::Args),
    Report(report::Args),
    Completions(completions::Args),
    #[command(hide = true)]
    DbtNode(dbt_node::Args),
}

impl Command {
    fn run(&self, app: &App) -> Result<()> {
        match self {
            Self::Snapshot(args) => snapshot::run(app, args),
            Self::Query(args) => query::run(app, args),
            Self::History(args) => history::run(app, args),
            Self::Join(args) => join::run(app, args),
            Self::Sql(args) => sql::run(app, args),
            Self::Status(args) => status::run(app, args),
            Self::Log(args) => log::run(app, args),
            Self::Diff(args) => diff::run(app, args),
            Self::Changes(args) => changes::run(app, args),
            Self::Rollback(args) => rollback::run(app, args),
            Self::Revert(args) => revert::run(app, args),
            Self::Correct(args) => correct::run(app, args),
            Self::Compact(args) => compact::run(app, args),
            Self::Rename(args) => rename::run(app, args),
            Self::Tag(args) => tag::run(app, args),
            Self::Branch(args) => branch::run(app, args),
            Self::Publish(args) => publish::run(app, args),
            Self::Expire(args) => expire::run(app, args),
            Self::Prune(args) => prune::run(app, args),
            Self::Forget(args) => forget::run(app, args),
            Self::Verify(args) => verify::run(app, args),
            Self::Repair(args) => repair::run(app, args),
            Self::Backfill(args) => backfill::run(app, args),
            Self::Test(args) => test::run(app, args),
            Self::Compare(args) => compare::run(app, args),
            Self::Ls(args) => ls::run(app, args),
            Self::Compile(args) => compile::run(app, args),
            Self::Init(args) => init::run(app, args),
            Self::Debug(args) => debug::run(app, args),
            Self::Selftest(args) => selftest::run(app, args),
            Self::Report(args) => report::run(app, args),
            Self::DbtNode(args) => dbt_node::run(app, args),
            Self::Completions(args) => completions::run(args, Cli::command()),
        }
    }
}

/// The whole program.
pub fn main() -> ExitCode {
    // dbt has read the file, and keeps from us what only it may act on.
    if std::env::args_os().nth(1).is_none_or(|command| command != "dbt-node") {
        crate::project::load_dotenv();
    }
    let matches = help::grouped(dbt_flags::extend(Cli::command())).get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    console::configure(&cli.global);
    // Without the handler Ctrl-C still ends the process, and the server rolls back.
    let _ = ctrlc::set_handler(|| match warehouse::check_cancelled() {
        Ok(()) => warehouse::cancel_all(),
        Err(_) => std::process::exit(INTERRUPTED.into()),
    });
    let app = App::new(cli.global, matches);
    let done = dbt_flags::check(&app.matches).and_then(|()| cli.command.run(&app));
    match done.and_then(|()| console::check_warnings()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => ExitCode::from(report(&error)),
    }
}

fn report(error: &Error) -> u8 {
    let code = match error.kind() {
        ErrorKind::OutputClosed => return 0,
        ErrorKind::Failed => 1,
        ErrorKind::Usage => 2,
        ErrorKind::Interrupted => INTERRUPTED,
    };
    console::error(error);
    code
}

use std::time::Duration;

use super::app::App;
use super::args::SelectArgs;
use super::console;
use super::output::{Field, cell};
use crate::error::{Error, Result, counted};
use crate::warehouse::{Access, ConnectOptions};
use crate::workflow::diagnosis::{self, Finding, Verdict};

/// A run waits minutes for another writer by default; here, who holds the file is the answer.
const DEFAULT_WAIT: Duration = Duration::from_secs(3);

/// Check the project, the profile, the connection, the sources and the right to write
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dimsnap debug --target prod
  dimsnap debug --connection")]
pub struct Args {
    #[command(flatten)]
    select: SelectArgs,
    /// Check no snapshot, only that the warehouse answers
    #[arg(long)]
    connection: bool,
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    let mut connect = app.connect_options(Access::Trial);
    if connect.lock_timeout == ConnectOptions::new(Access::Write).lock_timeout {
        connect.lock_timeout = DEFAULT_WAIT;
    }
    let selection = (!args.connection).then(|| args.select.selection());
    let findings = diagnosis::diagnose(app.project(), &connect, selection.as_ref())?;
    let row = |Finding { check, verdict }: &Finding| {
        vec![cell(check), cell(verdict.status().name()), cell(verdict.detail())]
    };
    let fields = ["check", "status", "detail"].map(Field::Text);
    let printed = app.output.fields(&fields, findings.iter().map(row));
    let mut failed = 0;
    for Finding { check, verdict } in &findings {
        match verdict {
            Verdict::Warn(text) => console::warning(&format!("{check}: {text}")),
            Verdict::Fail(errors) => {
                errors.iter().for_each(|error| console::error(&error.clone().context(check)));
                failed += 1;
            }
            Verdict::Pass(_) | Verdict::Skipped(_) => {}
        }
    }
    match failed {
        0 => printed,
        _ => Err(Error::failed(format!("{} failed", counted(failed, "check")))),
    }
}

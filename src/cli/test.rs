use std::path::PathBuf;

use super::app::{App, load_project};
use super::console;
use super::output::{Field, cell, print_text};
use crate::error::{Error, Result, counted};
use crate::fixture::{self, Failure, Verdict};
use crate::warehouse::Access;

const FIELDS: [Field; 4] = [
    Field::Text("fixture"),
    Field::Text("status"),
    Field::Number("seconds"),
    Field::Text("detail"),
];

/// Run fixtures: given rows in, expected history out
///
/// They run in an in-memory DuckDB and need no profile. With --url or --target they run in that
/// warehouse, each in a scratch schema that is dropped afterwards. No hooks run.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dimsnap test
  dimsnap test courier_moves --update
  dimsnap test --target ci --junit fixtures.xml")]
pub struct Args {
    /// Fixtures by name or path [default: all under fixtures/]
    #[arg(value_name = "FIXTURE")]
    fixtures: Vec<String>,
    /// Write the expected files that are missing or differ
    #[arg(long)]
    update: bool,
    /// Write a JUnit XML report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    let mut options = app.load_options();
    if options.url.is_none() && options.target.is_none() {
        options.url = Some(":memory:".to_owned());
    }
    let project = load_project(&options)?;
    let fixtures = fixture::find(&project, &args.fixtures)?;
    let connector = app.connector(&project, Access::Trial)?;
    let verdicts = fixture::run(&project, &connector, &fixtures, args.update)?;
    let printed = match app.output.is_table() {
        true => verdicts.iter().try_for_each(print),
        false => app.output.fields(&FIELDS, verdicts.iter().map(row)),
    };
    for verdict in &verdicts {
        let about = |text: &dyn std::fmt::Display| format!("fixture `{}`: {text}", verdict.name);
        verdict.warnings.iter().for_each(|warning| console::warning(&about(warning)));
        for path in &verdict.updated {
            console::info(&about(&format!("wrote {}", path.display())));
        }
    }
    if let Some(path) = &args.junit {
        fixture::write_junit(&verdicts, path)?;
    }
    let total = counted(verdicts.len() as u64, "fixture");
    let failed: Vec<_> = verdicts.iter().filter(|verdict| verdict.failure.is_some()).collect();
    if failed.is_empty() {
        console::info(&format!("{total} passed"));
        return printed;
    }
    for Verdict { name, failure, .. } in &failed {
        let errors = failure.iter().map(|failure| failure.error.clone());
        errors.for_each(|error| console::error(&error.context(format!("fixture `{name}`"))));
    }
    Err(Error::failed(format!("{} of {total} failed", failed.len())))
}

fn status(verdict: &Verdict) -> &'static str {
    match (&verdict.failure, verdict.updated.is_empty()) {
        (Some(_), _) => "fail",
        (None, true) => "pass",
        (None, false) => "updated",
    }
}

fn print(verdict: &Verdict) -> Result<()> {
    print_text(&format!("{:7} {}", status(verdict), console::inert(&verdict.name)))?;
    let diff = verdict.failure.as_ref().and_then(|failure| failure.diff.as_ref());
    diff.map_or(Ok(()), |diff| print_text(&diff.text()))
}

fn row(verdict: &Verdict) -> Vec<Option<String>> {
    let seconds = format!("{:.3}", verdict.time.as_secs_f64());
    let detail = verdict.failure.as_ref().map(Failure::text);
    vec![cell(&verdict.name), cell(status(verdict)), cell(seconds), detail]
}

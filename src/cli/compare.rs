use std::path::PathBuf;

use super::app::App;
use super::args::AtArg;
use super::console;
use super::file_args::FileArgs;
use super::output::{Field, cell, print_text};
use crate::error::{Error, Result, counted};
use crate::files;
use crate::fixture::{Comparison, Diff, expected_options};
use crate::history::View;
use crate::query::{self, Filter, Period};
use crate::time::Moment;
use crate::warehouse::Access;

/// Compare a snapshot's table with the rows in a file
///
/// Only the file's columns are compared, by type, with rows in any order.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dimsnap compare couriers_snapshot history.csv --ignore-columns dbt_scd_id
  dimsnap compare couriers_snapshot april.xlsx --as-of 2026-04-15")]
pub struct Args {
    /// The snapshot
    name: String,
    /// The expected rows: the whole table, unless --as-of or --current is given
    file: PathBuf,
    /// Compare the rows valid at this time
    #[arg(long, value_name = "TIME", value_parser = Moment::parse)]
    as_of: Option<Moment>,
    /// Compare the current rows
    #[arg(long, conflicts_with = "as_of")]
    current: bool,
    #[command(flatten)]
    at: AtArg,
    /// Columns of the file to leave out, separated by commas
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', num_args = 1..)]
    ignore_columns: Vec<String>,
    #[command(flatten)]
    files: FileArgs,
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    let (opened, at) = (app.open(&args.name, Access::Read)?, args.at.at.as_ref());
    let (warehouse, options) = (opened.session.as_ref(), expected_options(args.files.options()?));
    // A read-only transaction can stage nothing, so the file is loaded between two.
    let shape = opened.read(|reader| reader.view(at))?.shape;
    let expected = files::load(warehouse, &args.file, &shape.columns, &options)?;
    expected.warnings.iter().for_each(|warning| console::warning(warning));
    let whole_or_current = if args.current { Period::Current } else { Period::All };
    let period = args.as_of.map_or(whole_or_current, Period::AsOf);
    let (diff, matches_current) = opened.read(|reader| {
        let view = reader.view(at)?;
        let compare = |period| {
            let rows = query::rows(&view, &Filter { period, ..Filter::default() })?.parenthesized();
            let found = View { rows, shape: view.shape.clone() };
            Comparison {
                warehouse,
                found: &found,
                expected: &expected,
                ignored: &args.ignore_columns,
            }
            .run()
        };
        let diff = compare(period)?;
        let may_be_current =
            matches!(period, Period::All) && diff.lacks_nothing() && !diff.is_empty();
        Ok((diff, may_be_current && compare(Period::Current)?.is_empty()))
    })?;
    let printed = print(app, &diff);
    if diff.is_empty() {
        console::info(&format!("no difference in {}", counted(expected.rows, "row")));
        return printed;
    }
    let (name, file) = (&args.name, args.file.display());
    let mut error = Error::failed(format!("`{name}` differs from {file}: {}", diff.summary()));
    if matches_current {
        error = error.hint("the file holds exactly the current rows: compare those with --current");
    }
    if diff.has_escaped_formula() {
        error = error.hint("the file has ' before formulas: export it with --no-escape-formulas");
    }
    Err(error)
}

fn print(app: &App, diff: &Diff) -> Result<()> {
    if app.output.is_table() {
        return if diff.is_empty() { Ok(()) } else { print_text(&diff.text()) };
    }
    let own = [Field::Text("_side"), Field::Text("_differs")].map(Field::column);
    let rows = diff.lines.iter().map(|line| {
        let names: Vec<_> = line.marked.iter().map(|at| diff.columns[*at].name.name()).collect();
        let side = cell(if line.is_expected { "expected" } else { "found" });
        [&line.values[..], &[side, (!names.is_empty()).then(|| names.join(","))]].concat()
    });
    app.output.rows(&[&diff.columns[..], &own].concat(), rows)
}

use std::path::PathBuf;

use chrono::TimeDelta;

use super::app::{App, Opened};
use super::args::AtArg;
use super::console;
use super::file_args::FileArgs;
use super::output::{Field, cell, print_text};
use crate::error::{Error, Result, counted, listed};
use crate::files;
use crate::fixture::{Comparison, Diff, Expected, expected_options, with_times_of};
use crate::history::View;
use crate::query::{self, Filter, Period};
use crate::sql::{Columns, Ident, sql};
use crate::time::{Moment, parse_duration};
use crate::warehouse::Access;

/// Compare a snapshot's table with the rows in a file, or with another table
///
/// Only the other side's columns are compared, by type, with rows in any order.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dimsnap compare couriers_snapshot history.csv --ignore-columns dbt_scd_id
  dimsnap compare couriers_snapshot april.xlsx --as-of 2026-04-15
  dimsnap compare couriers_snapshot --table prod.couriers_snapshot --time-tolerance 5m")]
pub struct Args {
    /// The snapshot
    name: String,
    /// The expected rows: the whole table, unless --as-of or --current is given
    #[arg(required_unless_present = "table")]
    file: Option<PathBuf>,
    /// A table, ref('model') or source('a', 'b') that has the expected rows
    #[arg(long, value_name = "RELATION", conflicts_with = "file")]
    table: Option<String>,
    /// Match each key's versions in order, let their times differ by this much, and pass over the ids
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    time_tolerance: Option<TimeDelta>,
    /// Compare the rows valid at this time
    #[arg(long, value_name = "TIME", value_parser = Moment::parse)]
    as_of: Option<Moment>,
    /// Compare the current rows
    #[arg(long, conflicts_with = "as_of")]
    current: bool,
    #[command(flatten)]
    at: AtArg,
    /// Columns to leave out, separated by commas
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', num_args = 1..)]
    ignore_columns: Vec<String>,
    #[command(flatten)]
    files: FileArgs,
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    let (opened, at) = (app.open(&args.name, Access::Read)?, args.at.at.as_ref());
    let (warehouse, (expected, other_side)) = (opened.session.as_ref(), expected(&opened, args)?);
    let whole_or_current = if args.current { Period::Current } else { Period::All };
    let period = args.as_of.map_or(whole_or_current, Period::AsOf);
    let (diff, rows, matches_current) = opened.read(|reader| {
        let (mut view, mut ignored) = (reader.view(at)?, args.ignore_columns.clone());
        let history = expected.as_history(&view.shape);
        if let Some(tolerance) = args.time_tolerance {
            view = with_times_of(&view, &history.clone()?, tolerance)?;
            ignored.push(view.shape.dialect.quote(&view.shape.meta.scd_id));
        }
        let of_period = |view: &View, period| {
            query::rows(view, &Filter { period, ..Filter::default() }).map(|it| it.parenthesized())
        };
        // A file holds just the rows asked for. Another history is asked the same question.
        let rows = match history.ok().filter(|_| args.table.is_some()) {
            Some(history) => of_period(&history, period)?,
            None => expected.rows.clone(),
        };
        let expected = &Expected { rows, columns: expected.columns.clone() };
        let compare = |period| {
            let found = &View { rows: of_period(&view, period)?, shape: view.shape.clone() };
            Comparison { warehouse, found, expected, ignored: &ignored }.run()
        };
        let diff = compare(period)?;
        let may_be_current =
            matches!(period, Period::All) && diff.lacks_nothing() && !diff.is_empty();
        let rows = warehouse.count_rows(&expected.rows)?;
        Ok((diff, rows, may_be_current && compare(Period::Current)?.is_empty()))
    })?;
    let printed = print(app, &diff);
    if diff.is_empty() {
        console::info(&format!("no difference in {}", counted(rows, "row")));
        return printed;
    }
    let (name, summary) = (&args.name, diff.summary());
    let mut error = Error::failed(format!("`{name}` differs from {other_side}: {summary}"));
    if matches_current && args.file.is_some() {
        error = error.hint("the file holds exactly the current rows: compare those with --current");
    }
    if diff.has_escaped_formula() && args.file.is_some() {
        error = error.hint("the file has ' before formulas: export it with --no-escape-formulas");
    }
    Err(error)
}

/// With what to call it.
fn expected(opened: &Opened, args: &Args) -> Result<(Expected, String)> {
    let warehouse = opened.session.as_ref();
    // A read-only transaction can stage nothing, so a file is loaded between two.
    let shape = opened.read(|reader| reader.view(args.at.at.as_ref()))?.shape;
    if let Some(file) = &args.file {
        let options = expected_options(args.files.options()?);
        let loaded = files::load(warehouse, file, &shape.columns, &options)?;
        loaded.warnings.iter().for_each(|warning| console::warning(warning));
        return Ok((loaded.into(), file.display().to_string()));
    }
    let table = query::table_named(&opened.project, args.table.as_deref().unwrap_or_default())?;
    let columns = warehouse.describe(&sql!("select * from {table}")).map_err(|error| {
        error.context(format!("cannot read {}", table.label())).hint("name it as schema.table")
    })?;
    let theirs = Columns::new(shape.dialect, &columns);
    let own = shape.columns.iter().map(|it| &it.name).filter(|name| !theirs.has(name));
    let own: Vec<_> = own.map(Ident::name).collect();
    if !own.is_empty() {
        console::warning(&format!(
            "{} lacks {}, which is not compared",
            table.label(),
            listed(own)
        ));
    }
    Ok((Expected { rows: sql!("{table}"), columns }, table.label()))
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

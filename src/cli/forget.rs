use std::path::PathBuf;

use super::app::App;
use super::args::ConfirmedArgs;
use super::file_args::FileArgs;
use super::group::{Done, Group, check_known};
use super::log::Layout;
use super::output::{Field, cell};
use super::targets::Targets;
use super::{console, downstream};
use crate::error::{Error, Result, counted, listed};
use crate::history::forget::{self, Absence, Forgotten, Request, Whom};
use crate::history::key::KeyValue;
use crate::history::{Commit, Writer};
use crate::warehouse::Row;

/// After the commit's own.
const FIELDS: [Field; 7] = [
    Field::Number("keys"),
    Field::Number("in_table"),
    Field::Number("in_journal"),
    Field::Number("in_events"),
    Field::Number("in_branches"),
    Field::Number("in_copies"),
    Field::Text("note"),
];
const PLACES: [&str; 5] =
    ["the table", "the journal", "remembered events", "branches", "tags' copies"];

/// Erase keys, or some of their values, from the table and all its past; nothing brings them back
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("whom").required(true),
    after_help = "Examples:
  dimsnap forget couriers_snapshot --key id=7 --yes
  dimsnap forget couriers_snapshot --keys-from requests.csv --columns name,phone --yes
  dimsnap forget -s '*' --where \"email = 'ann@example.com'\" --suppress --dry-run"
)]
pub struct Args {
    #[command(flatten)]
    targets: Targets,
    /// A key; repeat it for each of the key's columns, and again for further keys
    #[arg(long, group = "whom", value_name = "COL=VALUE", value_parser = KeyValue::parse)]
    key: Vec<KeyValue>,
    /// A file of keys, whose header names the key's columns
    #[arg(long, group = "whom", value_name = "FILE")]
    keys_from: Option<PathBuf>,
    /// Every key that has ever had a row for which this SQL condition holds
    #[arg(long = "where", group = "whom", value_name = "SQL")]
    condition: Option<String>,
    /// Make only these columns NULL, and keep the rest of the history; separated by commas
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    columns: Vec<String>,
    /// Keep later runs from bringing back what is erased
    #[arg(long)]
    suppress: bool,
    /// Erase nothing, and let these keys return again
    #[arg(long, conflicts_with_all = ["suppress", "columns", "condition"])]
    unsuppress: bool,
    #[command(flatten)]
    confirmed: ConfirmedArgs,
    #[command(flatten)]
    files: FileArgs,
}

type Outcome<T> = Result<T, Absence>;

pub fn run(app: &App, args: &Args) -> Result<()> {
    let options =
        if args.unsuppress { args.confirmed.commit.options() } else { args.confirmed.options()? };
    let whom = match (&args.condition, &args.keys_from) {
        (Some(condition), _) => Whom::Where(condition.clone()),
        (_, Some(path)) => Whom::File(path.clone(), args.files.options()?.into()),
        _ => Whom::Keys(args.key.clone()),
    };
    let group = app.group(&args.targets.chosen(), options)?;
    if args.unsuppress {
        let verb = if group.options.dry_run { "would be free to" } else { "may" };
        let lift =
            |writer: &mut Writer<'_>| in_turn(&group, writer, |it| forget::unsuppress(it, &whom));
        let done = group.write_if(lift, |done| check_some_fit(done.iter().map(|it| &it.result)))?;
        for Done { name, result, .. } in done {
            let lifted = result.map(|count| format!("{} {verb} return", counted(count, "key")));
            group.tell(&name, &lifted.unwrap_or_else(|absence| absence.error().message()));
        }
        return Ok(());
    }
    let (columns, suppresses) = (args.columns.clone(), args.suppress);
    let request = Request { whom, columns, suppresses, is_broad: group.is_selection };
    let erase = |writer: &mut Writer<'_>| {
        let held =
            args.columns.iter().filter(|name| has_had(writer, name)).cloned().collect::<Vec<_>>();
        let outcome = in_turn(&group, writer, |it| forget::forget(it, &request))?;
        if suppresses && matches!(outcome, Err(Absence::History(_))) {
            writer.warn(
                "it has never run, so nothing is suppressed there; ask again after its first run"
                    .to_owned(),
            );
        }
        Ok((outcome, held))
    };
    let done = group.write_if(erase, |done| {
        check_known(&args.columns, done.iter().flat_map(|it| &it.result.1))?;
        check_some_fit(done.iter().map(|it| &it.result.0))
    })?;
    let done: Vec<_> = done.into_iter().map(|it| it.map(|(outcome, _)| outcome)).collect();
    done.iter().for_each(|it| group.tell(&it.name, &told(&it.result, group.options.dry_run)));
    let erased = || done.iter().filter(|it| it.result.is_ok());
    match erased().next() {
        None => console::warning("no snapshot has such a key, so nothing was erased"),
        Some(_) if args.suppress => {}
        Some(_) => console::info(
            "if it is still in the source, the next run adds it again; --suppress prevents that",
        ),
    }
    let layout = Layout::of(std::iter::empty());
    // All the commit's fields would leave no room on a terminal. The first is its version.
    let of_commit = if app.output.is_table() { 1 } else { layout.fields().len() };
    let fields = [&layout.fields()[..of_commit], &FIELDS].concat();
    let printed = group.print(app.output, &fields, &done, |it| vec![row(layout, of_commit, it)]);
    downstream::tell(app, &group, erased());
    printed
}

/// In a selection, a snapshot with nothing to erase is no error.
fn in_turn<T>(
    group: &Group,
    writer: &mut Writer<'_>,
    work: impl FnOnce(&mut Writer<'_>) -> Result<Outcome<T>>,
) -> Result<Outcome<T>> {
    if group.passes_over(writer) {
        return Ok(Err(Absence::History(Error::failed("it has never run"))));
    }
    match work(writer)? {
        Err(absence) if !group.is_selection => Err(absence.error().clone()),
        outcome => Ok(outcome),
    }
}

fn has_had(writer: &Writer<'_>, column: &str) -> bool {
    let has_it = |commit: &Commit| commit.state.shape.columns().find(column.trim()).is_some();
    writer.versions().is_ok_and(|versions| versions.commits.iter().any(has_it))
}

/// A column that every snapshot lacks is a slip.
fn check_some_fit<'a, T: 'a>(outcomes: impl Iterator<Item = &'a Outcome<T>>) -> Result<()> {
    let lacking =
        outcomes.filter(|it| !matches!(it, Err(Absence::History(_)))).map(
            |outcome| match outcome {
                Err(Absence::Column(error)) => Some(error),
                _ => None,
            },
        );
    let first = lacking.collect::<Option<Vec<_>>>().and_then(|all| all.first().copied());
    first
        .map_or(Ok(()), |error| Err(error.clone().context("no selected snapshot fits the request")))
}

fn told(outcome: &Outcome<Forgotten>, is_dry_run: bool) -> String {
    let Forgotten { keys, rows, columns, .. } = match outcome {
        Ok(forgotten) => forgotten,
        Err(absence) => return format!("passed over: {}", reason(absence)),
    };
    let places =
        rows.iter().zip(PLACES).enumerate().filter(|(at, (rows, _))| *at == 0 || **rows > 0);
    let places: Vec<_> =
        places.map(|(_, (rows, it))| format!("{} of {it}", counted(*rows, "row"))).collect();
    format!(
        "{} {}{}: {}",
        if is_dry_run { "would erase" } else { "erased" },
        if columns.is_empty() { String::new() } else { format!("{} of ", listed(columns)) },
        counted(*keys, "key"),
        places.join(", ")
    )
}

/// An engine's message may go on with suggestions.
fn reason(absence: &Absence) -> String {
    absence.error().message().lines().next().unwrap_or_default().trim_start_matches('-').to_owned()
}

fn row(layout: Layout, of_commit: usize, outcome: &Outcome<Forgotten>) -> Row {
    let forgotten = outcome.as_ref().ok();
    let commit = forgotten.and_then(|it| it.commit.as_ref());
    let mut row = commit.map(|commit| layout.row(commit)).unwrap_or_default();
    row.resize(of_commit, None);
    row.push(cell(forgotten.map_or(0, |it| it.keys)));
    row.extend(forgotten.map_or([0; 5], |it| it.rows).map(cell));
    row.push(outcome.as_ref().err().map(reason));
    row
}

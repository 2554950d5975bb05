use std::path::Path;

use super::app::{App, Opened, about};
use super::args::{AtArg, OutputArg};
use super::console;
use super::file_args::FileArgs;
use super::output::print_text;
use crate::error::{Result, counted};
use crate::history::Reader;
use crate::query::join::{self, BeforeFirst, Dimension, Facts, Pairing};
use crate::query::{self, timeline};
use crate::sql::Sql;
use crate::warehouse::Access;

/// Give each fact the version that was valid at its time, or merge two histories
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dimsnap join couriers_snapshot deliveries.csv --on courier_id=id --time delivered_at
  dimsnap join couriers_snapshot raw.deliveries --on courier_id=id --time delivered_at --dry-run
  dimsnap join zones_snapshot --with couriers_snapshot --on zone_id=id")]
pub struct Args {
    /// The snapshot
    name: String,
    /// A table, ref('model'), source('a', 'b') or a file
    #[arg(required_unless_present = "with", requires = "time")]
    facts: Option<String>,
    /// Another snapshot, whose history is merged with this one's into one timeline
    #[arg(long, value_name = "SNAPSHOT", conflicts_with_all = ["facts", "time"])]
    with: Option<String>,
    /// A column of the facts and the key column that it matches; repeat it for each
    /// [default: the key's own names]
    #[arg(long, value_name = "FACT_COL=KEY_COL")]
    on: Vec<String>,
    /// The column that has each fact's time
    #[arg(long, value_name = "FACT_COL")]
    time: Option<String>,
    /// What a fact gets that is from before its key's first version
    #[arg(long, value_name = "WHAT", default_value = "null", conflicts_with = "with")]
    before_first: BeforeFirst,
    #[command(flatten)]
    at: AtArg,
    /// Print the SQL instead of running it
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    output: OutputArg,
    #[command(flatten)]
    files: FileArgs,
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    let opened = app.open(&args.name, Access::Read)?;
    let pairings: Vec<_> = args.on.iter().map(|text| Pairing::parse(text)).collect();
    let Some(other) = &args.with else { return join_facts(app, args, &opened, &pairings) };
    let (warehouse, other) = (opened.session.as_ref(), opened.project.snapshot(other)?);
    let (ours, theirs) = (&opened.snapshot.definition, &other.definition);
    let _transaction = Reader::begin(warehouse, &[ours, theirs], true)?;
    let their_view = Reader::open(warehouse, theirs)
        .and_then(|reader| reader.table())
        .map_err(about(&theirs.name))?;
    let our_view = Reader::open(warehouse, ours)
        .and_then(|reader| reader.view(args.at.at.as_ref()))
        .map_err(about(&ours.name))?;
    let merged = timeline::merge(
        &Dimension { name: &ours.name, view: &our_view },
        &Dimension { name: &theirs.name, view: &their_view },
        &pairings,
        query::is_small(warehouse, &their_view.rows)?,
    )?;
    deliver(app, args, &opened, &merged)
}

fn join_facts(app: &App, args: &Args, opened: &Opened, pairings: &[Pairing]) -> Result<()> {
    let (warehouse, written) = (opened.session.as_ref(), args.facts.as_deref().unwrap_or_default());
    let path = Path::new(written);
    let facts = match path.is_file() || crate::files::is_data_file(path) {
        true => {
            let shape = opened.read(|reader| reader.view(args.at.at.as_ref()))?.shape;
            let (facts, warnings) =
                Facts::of_file(warehouse, path, &shape, pairings, &args.files.options()?)?;
            warnings.iter().for_each(|warning| console::warning(warning));
            if args.dry_run {
                console::info(&format!(
                    "in this SQL, {} stands for the file's rows",
                    warehouse.dialect().written(&facts.rows)
                ));
            }
            facts
        }
        false => Facts::of_table(warehouse, &query::table_named(&opened.project, written)?)?,
    };
    opened.read(|reader| {
        let dimension = Dimension { name: &args.name, view: &reader.view(args.at.at.as_ref())? };
        let time = args.time.as_deref().unwrap_or_default();
        let joined = join::join_facts(
            warehouse,
            &dimension,
            &Facts { keep_order: facts.keep_order && !args.dry_run, ..facts },
            pairings,
            (time, args.before_first),
        )?;
        deliver(app, args, opened, &joined.query)?;
        let unmatched = if args.dry_run { 0 } else { warehouse.count(&joined.unmatched)? };
        if unmatched > 0 {
            let facts = counted(unmatched, "fact");
            console::warnings(
                &args.name,
                [&format!("{facts} had no version at their time, and got NULLs")],
            );
        }
        Ok(())
    })
}

fn deliver(app: &App, args: &Args, opened: &Opened, query: &Sql) -> Result<()> {
    match args.dry_run {
        true => print_text(&opened.session.dialect().written(query)),
        false => app.output.query(opened.session.as_ref(), query, &args.output),
    }
}

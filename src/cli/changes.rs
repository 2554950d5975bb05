use super::app::App;
use super::args::OutputArg;
use super::{console, diff};
use crate::error::Result;
use crate::history::Ref;
use crate::query::changes::Feed;

/// List what each commit changed in the current rows, oldest first, for a downstream job
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dimsnap changes couriers_snapshot --from 41 --format jsonl
  dimsnap changes couriers_snapshot --from '2 days ago'")]
pub struct Args {
    /// The snapshot
    name: String,
    /// The last commit already seen [default: none, so the feed starts with the first load]
    #[arg(long, value_name = "REF", value_parser = Ref::parse)]
    from: Option<Ref>,
    /// The last commit to list
    #[arg(long, value_name = "REF", value_parser = Ref::parse, default_value = "main")]
    to: Ref,
    #[command(flatten)]
    output: OutputArg,
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    app.read(&args.name, |reader| {
        let (warehouse, feed) =
            (reader.warehouse(), Feed::new(&reader.versions()?, args.from.as_ref(), &args.to)?);
        console::warnings(&args.name, &feed.warnings);
        if args.output.output.is_some() {
            return app.output.query(warehouse, &feed.ordered(), &args.output);
        }
        if app.output.is_table() {
            return diff::print_by_column(app, warehouse, &feed.shape, &feed.queries, true);
        }
        let columns = feed.queries.first().map(|query| warehouse.describe(query)).transpose()?;
        app.output.stream(&columns.unwrap_or_default(), |sink| {
            feed.queries.iter().try_for_each(|query| warehouse.stream(query, sink))
        })
    })
}

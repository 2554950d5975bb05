use super::app::App;
use super::args::{AtArg, OutputArg};
use crate::error::Result;
use crate::history::key::KeyValue;
use crate::query::{self, Filter, Period};
use crate::time::Moment;

/// Print the rows that are current, or that were valid at a time
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dimsnap query couriers_snapshot --as-of 2026-04-15 --key id=7
  dimsnap query couriers_snapshot --at q4 --output q4.parquet
  dimsnap query couriers_snapshot --from 2026-01-01 --to '3 days ago' --where \"transport = 'bike'\"")]
pub struct Args {
    /// The snapshot
    name: String,
    /// The rows valid at this time
    #[arg(long, value_name = "TIME", value_parser = Moment::parse, conflicts_with_all = ["all", "from", "to"])]
    as_of: Option<Moment>,
    /// The versions that were valid at any time from this one
    #[arg(long, value_name = "TIME", value_parser = Moment::parse, conflicts_with = "all")]
    from: Option<Moment>,
    /// The versions that were valid at any time before this one
    #[arg(long, value_name = "TIME", value_parser = Moment::parse, conflicts_with = "all")]
    to: Option<Moment>,
    /// Every row, closed versions and deletion markers included
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    at: AtArg,
    /// Only rows with this value; repeat it for each column
    #[arg(long, value_name = "COL=VALUE", value_parser = KeyValue::parse)]
    key: Vec<KeyValue>,
    /// Only rows for which this SQL condition holds
    #[arg(long = "where", value_name = "SQL")]
    condition: Option<String>,
    #[command(flatten)]
    output: OutputArg,
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    let period = match (args.as_of, args.from, args.to) {
        _ if args.all => Period::All,
        (Some(time), ..) => Period::AsOf(time),
        (None, None, None) => Period::Current,
        (None, from, to) => Period::Overlapping { from, to },
    };
    let filter = Filter { period, key: args.key.clone(), condition: args.condition.clone() };
    app.read(&args.name, |reader| {
        let view = reader.view(args.at.at.as_ref())?;
        let mut rows = query::rows(&view, &filter)?;
        if !filter.key.is_empty() || query::is_small(reader.warehouse(), &view.rows)? {
            rows = query::in_key_order(&rows, &view.shape);
        }
        app.output.query(reader.warehouse(), &rows, &args.output)
    })
}

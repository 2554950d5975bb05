use super::app::App;
use super::args::DryRunArg;
use super::output::{Field, cell};
use super::tag;
use super::targets::Chosen;
use crate::error::Result;
use crate::history::{NamedRef, Ref, RefKind, Versions, branch};
use crate::time::wall_text;
use crate::warehouse::Row;

const FIELDS: [Field; 4] = [
    Field::Text("name"),
    Field::Number("base"),
    Field::Number("version"),
    Field::Text("created_at"),
];

/// Keep runs apart from the table until they are published
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dimsnap branch create couriers_snapshot experimental
  dimsnap snapshot -s couriers_snapshot --branch experimental
  dimsnap publish couriers_snapshot experimental")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a branch, which copies no rows
    Create {
        /// The snapshot
        name: String,
        /// The branch's name, starting with a letter
        branch: String,
        /// The version to start from
        #[arg(long, value_name = "REF", value_parser = Ref::parse, default_value = "main")]
        at: Ref,
        #[command(flatten)]
        dry_run: DryRunArg,
    },
    /// List the branches
    List {
        /// The snapshot
        name: String,
    },
    /// Remove a branch, and the rows that only it holds
    Drop {
        /// The snapshot
        name: String,
        /// The branch
        branch: String,
        #[command(flatten)]
        dry_run: DryRunArg,
    },
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    let rows: Vec<Row> = match &args.action {
        Action::Create { name, branch, at, dry_run } => {
            let group = app.group(&Chosen::Named(name.clone()), dry_run.options())?;
            let done = group.write(|writer| {
                let branch = branch::create(writer, branch, at)?;
                Ok(row(&writer.versions()?, &branch))
            })?;
            done.into_iter().map(|it| it.result).collect()
        }
        Action::List { name } => app.read(name, |reader| {
            let versions = reader.versions()?;
            Ok(versions.of_kind(RefKind::Branch).map(|branch| row(&versions, branch)).collect())
        })?,
        Action::Drop { name, branch, dry_run } => {
            let chosen = Chosen::Named(name.clone());
            return tag::drop_ref(app, &chosen, RefKind::Branch, branch, dry_run);
        }
    };
    app.output.fields(&FIELDS, rows)
}

fn row(versions: &Versions<'_>, branch: &NamedRef) -> Row {
    let base = versions.find(&Ref::Version(branch.version)).ok().and_then(|tip| versions.base(tip));
    vec![
        cell(&branch.name),
        base.and_then(|base| cell(base.version)),
        cell(branch.version),
        cell(wall_text(branch.created_at)),
    ]
}

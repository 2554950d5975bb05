use chrono::TimeDelta;

use super::app::App;
use super::args::DryRunArg;
use super::console;
use super::output::{Field, cell};
use crate::error::Result;
use crate::history::tag::{self, NewTag};
use crate::history::{NamedRef, Ref, RefKind};
use crate::time::{parse_duration, wall_text};

const FIELDS: [Field; 6] = [
    Field::Text("name"),
    Field::Number("version"),
    Field::Text("created_at"),
    Field::Text("expires_at"),
    Field::Text("digest"),
    Field::Flag("copied"),
];

/// Name a version for good, with a digest of its rows
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dimsnap tag create couriers_snapshot q4 --retain 365d
  dimsnap query couriers_snapshot --at q4")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a tag, which `expire` then keeps readable
    Create {
        /// The snapshot
        name: String,
        /// The tag's name, starting with a letter
        tag: String,
        /// The version to name
        #[arg(long, value_name = "REF", value_parser = Ref::parse, default_value = "main")]
        at: Ref,
        /// Let `expire` drop the tag after this long, such as 365d [default: never]
        #[arg(long, value_name = "TIME", value_parser = parse_duration)]
        retain: Option<TimeDelta>,
        /// Also keep a copy of the rows, so that the tag survives other writers
        #[arg(long)]
        copy: bool,
        #[command(flatten)]
        dry_run: DryRunArg,
    },
    /// List the tags
    List {
        /// The snapshot
        name: String,
    },
    /// Remove a tag, and its copy
    Drop {
        /// The snapshot
        name: String,
        /// The tag
        tag: String,
        #[command(flatten)]
        dry_run: DryRunArg,
    },
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    let tags = match &args.action {
        Action::Create { name, tag, at, retain, copy, dry_run } => {
            let new = NewTag { name: tag, at, retain: *retain, copy: *copy };
            vec![app.write(name, &dry_run.options(), |writer| tag::create(writer, &new))?]
        }
        Action::List { name } => app
            .read(name, |reader| Ok(reader.versions()?.of_kind(RefKind::Tag).cloned().collect()))?,
        Action::Drop { name, tag, dry_run } => {
            return drop_ref(app, name, RefKind::Tag, tag, dry_run);
        }
    };
    let row = |tag: NamedRef| {
        vec![
            cell(tag.name),
            cell(tag.version),
            cell(wall_text(tag.created_at)),
            tag.expires_at.map(wall_text),
            tag.digest,
            cell(tag.copied),
        ]
    };
    app.output.fields(&FIELDS, tags.into_iter().map(row))
}

pub fn drop_ref(
    app: &App,
    snapshot: &str,
    kind: RefKind,
    name: &str,
    dry_run: &DryRunArg,
) -> Result<()> {
    let dropped =
        app.write(snapshot, &dry_run.options(), |writer| tag::drop_ref(writer, kind, name))?;
    let verb = if dry_run.dry_run { "would drop" } else { "dropped" };
    console::info(&format!("{verb} {}, at version {}", dropped.label(), dropped.version));
    Ok(())
}

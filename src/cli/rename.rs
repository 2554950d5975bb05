use std::sync::Arc;

use super::app::{App, about, note_dry_run};
use super::args::CommitArgs;
use super::console;
use super::group::Group;
use super::log::Layout;
use super::targets::Chosen;
use crate::error::{Error, Result};
use crate::history::relocate::{Relocation, relocate};
use crate::history::rename::{self, Renaming};
use crate::history::{Commit, Writer};
use crate::sql::Relation;
use crate::sql::tokens::{relation_named, tokenize};

/// Give a column or the table a new name, and keep its history, tags and branches
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dimsnap rename couriers_snapshot --column zone=zone_id
  dimsnap rename riders_snapshot --from analytics.couriers_snapshot")]
pub struct Args {
    /// The snapshot
    name: String,
    /// A column's name and its new one; repeat it for each column
    #[arg(long, value_name = "OLD=NEW", value_parser = Renaming::parse, required_unless_present = "from")]
    column: Vec<Renaming>,
    /// Where the table is now; it moves to the place that the snapshot's definition names
    #[arg(long, value_name = "[SCHEMA.]TABLE", conflicts_with = "column")]
    from: Option<String>,
    /// Drop the table and the log that runs have already started in the new place
    #[arg(long, requires = "from", conflicts_with = "column")]
    replace: bool,
    #[command(flatten)]
    commit: CommitArgs,
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    let mut group = app.group(&Chosen::Named(args.name.clone()), args.commit.options())?;
    let commit = match &args.from {
        Some(from) => move_table(&group, from, args).map_err(about(&args.name))?,
        None => {
            let after = group.snapshots[0].definition.clone();
            // The writer opens the table as it still is.
            Arc::make_mut(&mut group.snapshots[0]).definition =
                rename::before(group.session.as_ref(), &after, &args.column)?;
            let rename =
                |writer: &mut Writer<'_>| rename::rename_columns(writer, &args.column, &after);
            group.write(rename)?.remove(0).result
        }
    };
    let layout = Layout::of(commit.iter());
    app.output.fields(&layout.fields(), commit.map(|commit| layout.row(&commit)))
}

fn move_table(group: &Group, from: &str, args: &Args) -> Result<Option<Commit>> {
    let (Group { project, session, options, .. }, snapshot) = (group, &group.snapshots[0]);
    let (dialect, table) = (session.dialect(), &snapshot.definition.table);
    let named = relation_named(&tokenize(from, dialect.lexis())?, dialect)
        .filter(|it| it.database.is_none());
    let named = named.ok_or_else(|| {
        Error::usage(format!("`{from}` is not a table of the snapshot's database"))
            .hint("write TABLE or SCHEMA.TABLE")
    })?;
    let from = &Relation {
        database: table.database.clone(),
        schema: named.schema.or(table.schema.clone()),
        name: named.name,
    };
    if project
        .snapshot_tables()?
        .iter()
        .any(|it| dialect.same_table(it, from) && !dialect.same_table(it, table))
    {
        return Err(Error::usage(format!("{} is the table of another snapshot", from.label()))
            .hint("remove that snapshot from the project first"));
    }
    let relocation =
        Relocation { from, replaces: args.replace, options, run_id: project.invocation_id() };
    let (commit, warnings) = relocate(session.as_ref(), &snapshot.definition, relocation)?;
    console::warnings(&args.name, &warnings);
    note_dry_run(options);
    Ok(commit)
}

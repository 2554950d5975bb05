use super::app::App;
use super::args::SelectArgs;
use super::output::{Field, cell};
use crate::error::Result;
use crate::sql::Ident;

/// List the enabled snapshots, without connecting
#[derive(clap::Args)]
#[command(after_help = "Example:\n  dimsnap ls -s tag:daily --format json")]
pub struct Args {
    #[command(flatten)]
    select: SelectArgs,
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    let snapshots = app.project()?.select(&args.select.selection())?;
    let name = |name: &Option<Ident>| cell(name.as_ref()?.name());
    let rows = snapshots.iter().map(|snapshot| {
        let (definition, table) = (&snapshot.definition, &snapshot.definition.table);
        vec![
            cell(&definition.name),
            name(&table.database),
            name(&table.schema),
            cell(table.name.name()),
            cell(&snapshot.strategy_name),
            cell(snapshot.path.display()),
        ]
    });
    app.output
        .fields(&["name", "database", "schema", "alias", "strategy", "path"].map(Field::Text), rows)
}

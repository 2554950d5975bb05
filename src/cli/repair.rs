use super::app::App;
use super::args::CommitArgs;
use super::group::Done;
use super::output::{Field, cell};
use super::targets::Targets;
use crate::error::{Result, counted};
use crate::verify::repair::{self, Repaired};
use crate::warehouse::Row;

/// For a selection, whose snapshots have columns of their own.
const FIELDS: [Field; 7] = [
    Field::Text("_action"),
    Field::Text("key"),
    Field::Text("dbt_scd_id"),
    Field::Text("dbt_valid_from"),
    Field::Text("dbt_valid_to"),
    Field::Text("_new_valid_from"),
    Field::Text("_new_valid_to"),
];

/// Mend duplicate current rows, overlaps, and backward or empty intervals, as one commit
#[derive(clap::Args)]
#[command(after_help = "Example:\n  dimsnap repair couriers_snapshot --dry-run")]
pub struct Args {
    #[command(flatten)]
    targets: Targets,
    #[command(flatten)]
    commit: CommitArgs,
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    let group = app.group(&args.targets.chosen(), args.commit.options())?;
    let mut done = group.write_existing(|writer| repair::repair(writer).map(Some))?;
    for Done { name, result, .. } in &done {
        let keys = counted(result.as_ref().map_or(0, |it| it.keys), "key");
        let line = match result.as_ref().and_then(|it| it.commit.as_ref()) {
            None => "nothing is damaged".to_owned(),
            Some(_) if group.options.dry_run => format!("would mend {keys}"),
            Some(commit) => format!(
                "mended {keys} as version {}; `dimsnap rollback {name} --to {}` undoes it",
                commit.version,
                commit.parent.unwrap_or_default()
            ),
        };
        group.tell(name, &line);
    }
    if app.output.is_table() && done.iter().flat_map(|it| &it.result).all(|it| it.commit.is_none())
    {
        return Ok(());
    }
    if group.is_selection {
        return group.print(app.output, &FIELDS, &done, |it| it.iter().flat_map(alike).collect());
    }
    done.remove(0).result.map_or(Ok(()), |it| app.output.rows(&it.columns, it.changes))
}

/// Its rows in [`FIELDS`], with the key's columns as one text.
fn alike(repaired: &Repaired) -> impl Iterator<Item = Row> {
    let key = 1..repaired.columns.len() + 2 - FIELDS.len();
    repaired.changes.iter().map(move |row| {
        let parts = key.clone().map(|at| {
            let value = row[at].as_deref().unwrap_or("NULL");
            format!("{}={value}", repaired.columns[at].name.name())
        });
        [&row[..key.start], &[cell(parts.collect::<Vec<_>>().join(", "))], &row[key.end..]].concat()
    })
}

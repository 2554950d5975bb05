use chrono::TimeDelta;

use super::app::App;
use super::args::DryRunArg;
use super::group::Done;
use super::output::{Field, cell};
use super::targets::{Chosen, Targets, TargetsBefore};
use crate::error::{Error, Result};
use crate::history::tag::{self, NewTag};
use crate::history::{NamedRef, Ref, RefKind, Writer};
use crate::time::{parse_duration, wall_text};
use crate::warehouse::Row;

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
  dimsnap tag create -s tag:finance q3
  dimsnap query couriers_snapshot --at q4")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a tag, which `expire` then keeps readable
    #[command(override_usage = "dimsnap tag create [OPTIONS] <NAME|--select SELECTOR...> <TAG>")]
    Create {
        #[command(flatten)]
        targets: TargetsBefore,
        /// The tag's name, starting with a letter
        tag: Option<String>,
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
        #[command(flatten)]
        targets: Targets,
    },
    /// Remove a tag, and its copy
    #[command(override_usage = "dimsnap tag drop [OPTIONS] <NAME|--select SELECTOR...> <TAG>")]
    Drop {
        #[command(flatten)]
        targets: TargetsBefore,
        /// The tag
        tag: Option<String>,
        #[command(flatten)]
        dry_run: DryRunArg,
    },
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    match &args.action {
        Action::Create { targets, tag, at, retain, copy, dry_run } => {
            let (chosen, tag) = targets.split(&app.matches, tag.as_ref(), "the tag's name")?;
            chosen.check_ref(at)?;
            let new = NewTag { name: &tag, at, retain: *retain, copy: *copy };
            let group = app.group(&chosen, dry_run.options())?;
            let done = group.write(|writer| {
                let made = if group.resumes() { tag::made(writer, &new)? } else { None };
                made.map_or_else(|| tag::create(writer, &new), Ok)
            })?;
            group.print(app.output, &FIELDS, &done, |tag| vec![row(tag)])
        }
        Action::List { targets } => {
            let group = app.group_to_read(&targets.chosen())?;
            let tags = group
                .read(|reader| Ok(reader.versions()?.of_kind(RefKind::Tag).map(row).collect()))?;
            group.list(app.output, &FIELDS, &tags, Vec::clone)
        }
        Action::Drop { targets, tag, dry_run } => {
            let (chosen, tag) = targets.split(&app.matches, tag.as_ref(), "the tag's name")?;
            drop_ref(app, &chosen, RefKind::Tag, &tag, dry_run)
        }
    }
}

fn row(tag: &NamedRef) -> Row {
    vec![
        cell(&tag.name),
        cell(tag.version),
        cell(wall_text(tag.created_at)),
        tag.expires_at.map(wall_text),
        tag.digest.clone(),
        cell(tag.copied),
    ]
}

pub fn drop_ref(
    app: &App,
    chosen: &Chosen,
    kind: RefKind,
    name: &str,
    dry_run: &DryRunArg,
) -> Result<()> {
    let label = format!("{} `{name}`", kind.name());
    let group = app.group(chosen, dry_run.options())?;
    let drop = |writer: &mut Writer<'_>| {
        if group.is_selection && writer.versions()?.require(kind, name).is_err() {
            return Ok(None);
        }
        tag::drop_ref(writer, kind, name).map(Some)
    };
    let done = group.write_if(drop, |done| match done.iter().any(|it| it.result.is_some()) {
        true => Ok(()),
        false => Err(Error::failed(format!("no selected snapshot has a {label}"))),
    })?;
    let verb = if dry_run.dry_run { "would drop" } else { "dropped" };
    for Done { name, result, .. } in done {
        let dropped = result.map(|it| format!("{verb} {label}, at version {}", it.version));
        group.tell(&name, &dropped.unwrap_or(format!("it has no {label}")));
    }
    Ok(())
}

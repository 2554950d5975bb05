use chrono::{NaiveDateTime, TimeDelta};

use super::app::App;
use super::args::AtArg;
use super::console::inert;
use super::output::{Field, cell, print_text};
use crate::error::Result;
use crate::history::Shape;
use crate::history::key::KeyValue;
use crate::query::key_history::{self, Event, KeyVersion};
use crate::time::wall_text;
use crate::warehouse::Row;

const TIMELINE_WIDTH: usize = 48;

/// Show one key's versions, what changed in each, and a timeline
#[derive(clap::Args)]
#[command(after_help = "Example:\n  dimsnap history couriers_snapshot --key id=7")]
pub struct Args {
    /// The snapshot
    name: String,
    /// The key; repeat it for each column
    #[arg(long, value_name = "COL=VALUE", value_parser = KeyValue::parse, required = true)]
    key: Vec<KeyValue>,
    #[command(flatten)]
    at: AtArg,
}

pub fn run(app: &App, args: &Args) -> Result<()> {
    let (shape, versions) = app.read(&args.name, |reader| {
        let view = reader.view(args.at.at.as_ref())?;
        let versions = key_history::versions(reader.warehouse(), &view, &args.key)?;
        Ok((view.shape, versions))
    })?;
    if !app.output.is_table() {
        let added = [Field::Text("_event"), Field::Text("_changed"), Field::Flag("_follows_gap")];
        let columns: Vec<_> =
            shape.columns.iter().cloned().chain(added.map(Field::column)).collect();
        let row = |version: &KeyVersion| {
            let changed: Vec<_> =
                version.changed.iter().map(|at| shape.columns[*at].name.name()).collect();
            let added =
                [cell(version.event.name()), cell(changed.join(",")), cell(version.follows_gap)];
            version.row.iter().cloned().chain(added).collect()
        };
        return app.output.rows(&columns, versions.iter().map(row));
    }
    for versions in versions.chunk_by(|a, b| a.key == b.key) {
        print_text(&inert(&versions[0].key))?;
        let fields = ["#", "from", "to", "event", "values"].map(Field::Text);
        app.output.fields(&fields, story(&shape, versions))?;
        timeline(versions).iter().try_for_each(|line| print_text(line))?;
    }
    Ok(())
}

/// A line for each version and each gap.
fn story(shape: &Shape, versions: &[KeyVersion]) -> Vec<Row> {
    let time = |version: &KeyVersion, column| {
        let position = shape.columns.iter().position(|own| &own.name == column)?;
        version.row[position].clone()
    };
    let (start, end) = (&shape.meta.valid_from, &shape.meta.valid_to);
    let value =
        |version: &KeyVersion, at: usize| version.row[at].clone().unwrap_or("NULL".to_owned());
    let gap = |after: &KeyVersion, to| {
        vec![cell(""), time(after, end), to, cell("gap"), cell("not in the source")]
    };
    let mut lines = Vec::new();
    for (index, version) in versions.iter().enumerate() {
        let before = index.checked_sub(1).map(|before| &versions[before]);
        lines.extend(
            before.filter(|_| version.follows_gap).map(|before| gap(before, time(version, start))),
        );
        let values = shape.columns.iter().enumerate().filter_map(|(at, column)| {
            let (name, now) = (column.name.name(), value(version, at));
            match before {
                Some(before) => version
                    .changed
                    .contains(&at)
                    .then(|| format!("{name}: {} -> {now}", value(before, at))),
                None => shape
                    .data_columns()
                    .any(|data| data == column)
                    .then(|| format!("{name}: {now}")),
            }
        });
        let values =
            values.filter(|_| version.event != Event::Deleted).collect::<Vec<_>>().join(", ");
        let to = if version.is_current { cell("now") } else { time(version, end) };
        lines.push(vec![
            cell(index + 1),
            time(version, start),
            to,
            cell(version.event.name()),
            cell(values),
        ]);
    }
    lines
        .extend(versions.last().filter(|last| !last.is_current).map(|last| gap(last, cell("now"))));
    lines
}

/// A bar for each version, to scale. What is still current runs off the right edge.
fn timeline(versions: &[KeyVersion]) -> Vec<String> {
    let times = || versions.iter().flat_map(|version| [version.start, version.end]).flatten();
    let Some((first, last)) = times().min().zip(times().max()) else { return Vec::new() };
    let span = (last - first).max(TimeDelta::microseconds(1)).as_seconds_f64();
    let dated_width = (TIMELINE_WIDTH * 5 / 6) as f64;
    let place = |time: NaiveDateTime| {
        ((time - first).as_seconds_f64() / span * dated_width).round() as usize
    };
    let bars = versions.iter().zip(1..).filter_map(|(version, number)| {
        let from = place(version.start?);
        let length = version.end.map_or(TIMELINE_WIDTH, place).saturating_sub(from).max(1);
        let fill = if version.event == Event::Deleted { "·" } else { "█" };
        let arrow = if version.is_current { "▶" } else { "" };
        Some(format!("{number:>3} {:from$}{}{arrow}", "", fill.repeat(length)))
    });
    let label =
        |time| wall_text(time).trim_end_matches(" 00:00:00").chars().take(19).collect::<String>();
    let axis = match first == last {
        true => format!("    {}", label(first)),
        false => {
            format!("    {:width$}{}", label(first), label(last), width = dated_width as usize)
        }
    };
    bars.chain([axis]).collect()
}

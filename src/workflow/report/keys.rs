//! The keys with the most versions, laid along one axis of time.

use chrono::{NaiveDateTime, TimeDelta};
use serde::Serialize;

use super::to_minute;
use crate::definition::Definition;
use crate::error::Result;
use crate::history::{Shape, View};
use crate::query::key_history::{self, Event, KeyVersion};
use crate::sql::sql;
use crate::warehouse::{Warehouse, parse_count};

/// Of each key, the newest.
const MOST_VERSIONS: usize = 100;
const LONGEST_VALUE: usize = 200;
const TICKS: i32 = 4;

#[derive(Default, Serialize)]
pub struct Timelines {
    /// Evenly spaced, from the axis's start to its end. None where times are numbers.
    ticks: Vec<String>,
    keys: Vec<Timeline>,
}

#[derive(Serialize)]
struct Timeline {
    key: String,
    /// May be more than are shown.
    total: u64,
    versions: Vec<Stretch>,
}

#[derive(Serialize)]
struct Stretch {
    event: &'static str,
    start: String,
    end: String,
    is_current: bool,
    /// Where it lies on the axis, in percent.
    left: f64,
    width: f64,
    changes: Vec<Change>,
}

#[derive(Serialize)]
struct Change {
    column: String,
    before: Option<String>,
    after: Option<String>,
}

pub fn timelines(
    warehouse: &dyn Warehouse,
    definition: &Definition,
    view: &View,
    most_keys: usize,
    last_run: Option<NaiveDateTime>,
) -> Result<Timelines> {
    let (shape, key, rows) = (&view.shape, view.shape.key(), view.annotated());
    let parts = key.list();
    let busiest = sql!(
        "
        select count(*) as total, {parts} from {rows:4} as versions
        group by {parts} having count(*) > 1
        order by count(*) desc, {parts} limit {most_keys}"
    );
    let ranking = warehouse.rows(&busiest)?;
    if ranking.is_empty() {
        return Ok(Timelines::default());
    }
    // One version more than is shown, to compare the oldest with.
    let recent = sql!(
        "
        select {} from (
            select versions.*,
                row_number() over (partition by {} order by _dimsnap_start desc) as _dimsnap_age
            from {rows:4} as versions
            join {:4} as busiest on {}
        ) as recent
        where _dimsnap_age <= {MOST_VERSIONS} + 1",
        shape.columns().list(),
        key.list_of("versions"),
        busiest.parenthesized(),
        key.equal("versions", "busiest", Some(&key.types(warehouse, &view.rows)?)),
    );
    let recent = View { shape: shape.clone(), rows: recent.parenthesized() };
    let mut versions = key_history::versions(warehouse, &recent, &[])?;
    // The axis shows this column already.
    let clock = definition.strategy.updated_at().and_then(|it| shape.columns().find(it));
    for version in &mut versions {
        version.changed.retain(|&at| Some(&shape.columns[at]) != clock);
    }
    let axis = Axis::over(&versions, last_run);
    let mut keys = Vec::new();
    for row in &ranking {
        let label = key.label(&row[1..]);
        let own: Vec<_> = versions.iter().filter(|version| version.key == label).collect();
        let shown = (own.len().saturating_sub(MOST_VERSIONS)..own.len())
            .map(|at| stretch(shape, own[at], own[at.saturating_sub(1)], axis));
        let (total, versions) = (parse_count(row[0].as_deref())?, shown.collect());
        keys.push(Timeline { key: shortened(&label), total, versions });
    }
    Ok(Timelines { ticks: axis.map(Axis::ticks).unwrap_or_default(), keys })
}

fn stretch(
    shape: &Shape,
    version: &KeyVersion,
    before: &KeyVersion,
    axis: Option<Axis>,
) -> Stretch {
    let place = |time: Option<NaiveDateTime>| Some(axis?.percent(time?));
    let left = place(version.start).unwrap_or_default();
    let change = |&at: &usize| Change {
        column: shape.columns[at].name.name().to_owned(),
        before: before.row[at].as_deref().map(shortened),
        after: version.row[at].as_deref().map(shortened),
    };
    Stretch {
        event: version.event.name(),
        start: version.start.map(to_minute).unwrap_or_default(),
        end: version.end.map(to_minute).unwrap_or_default(),
        is_current: version.is_current,
        left,
        width: (place(version.end).unwrap_or(100.0) - left).max(0.0),
        changes: version.changed.iter().map(change).collect(),
    }
}

fn shortened(text: &str) -> String {
    // A secret that was cut in two would no longer be recognised.
    let text = crate::secrets::scrub(text);
    match text.char_indices().nth(LONGEST_VALUE) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

#[derive(Clone, Copy)]
struct Axis {
    start: NaiveDateTime,
    length: TimeDelta,
}

impl Axis {
    fn over(versions: &[KeyVersion], last_run: Option<NaiveDateTime>) -> Option<Self> {
        let starts = || versions.iter().filter_map(|version| version.start);
        let changes = versions.iter().filter(|version| version.event != Event::Created);
        let first_change = changes.filter_map(|version| version.start).min()?;
        let last = starts().chain(versions.iter().filter_map(|it| it.end)).chain(last_run).max()?;
        // First versions that start long before any change, such as in 1970, are cut short.
        let lead = (last - first_change).max(TimeDelta::days(90));
        let start = starts().min()?.max(first_change.checked_sub_signed(lead)?);
        let length = (last - start).max(TimeDelta::seconds(1));
        // Room for the versions that began last.
        Some(Self { start, length: length + length / 8 })
    }

    fn percent(self, time: NaiveDateTime) -> f64 {
        let share = (time - self.start).as_seconds_f64() / self.length.as_seconds_f64();
        (share.clamp(0.0, 1.0) * 10_000.0).round() / 100.0
    }

    fn ticks(self) -> Vec<String> {
        let label = |time: NaiveDateTime| match self.length.num_days() < TICKS.into() {
            true => to_minute(time),
            false => time.date().to_string(),
        };
        let times =
            (0..=TICKS).map(|tick| self.start.checked_add_signed(self.length / TICKS * tick));
        times.flatten().map(label).collect()
    }
}

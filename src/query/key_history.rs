//! One key's versions, and what changed in each.

use chrono::NaiveDateTime;

use super::{Filter, Period, in_key_order};
use crate::error::{Error, Result};
use crate::history::View;
use crate::history::key::KeyValue;
use crate::sql::{Sql, sql};
use crate::time::parse_wall;
use crate::warehouse::{Row, Warehouse};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Created,
    Updated,
    /// The row is a deletion marker.
    Deleted,
    /// The key is back after a gap or a marker.
    Returned,
}

impl Event {
    pub fn name(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Updated => "updated",
            Self::Deleted => "deleted",
            Self::Returned => "returned",
        }
    }
}

pub struct KeyVersion {
    /// `id=7`.
    pub key: String,
    /// In the table's columns.
    pub row: Row,
    pub event: Event,
    /// The positions of the columns that differ from the version before.
    pub changed: Vec<usize>,
    /// No row covers the time just before this one.
    pub follows_gap: bool,
    pub is_current: bool,
    /// `None` where times are numbers.
    pub start: Option<NaiveDateTime>,
    pub end: Option<NaiveDateTime>,
}

/// Oldest first. Part of a key gives each matching key's versions in turn.
pub fn versions(
    warehouse: &dyn Warehouse,
    view: &View,
    key: &[KeyValue],
) -> Result<Vec<KeyVersion>> {
    let (shape, parts) = (&view.shape, view.shape.key());
    let rows =
        super::rows(view, &Filter { period: Period::All, key: key.to_vec(), condition: None })?;
    let (start, end) = (shape.time(&shape.meta.valid_from), shape.end());
    let as_time = |time: &Sql| match shape.time_type() {
        numbers if numbers.is_number() => sql!("null"),
        time_type => shape.dialect.wall_time(time, &time_type),
    };
    let facts = [
        shape.is_marker().named("_dimsnap_marker"),
        shape.is_current().named("_dimsnap_current"),
        sql!(
            "{start} > lag({end}) over (partition by {} order by {start}) as _dimsnap_gap",
            Sql::list(parts.parts())
        ),
        as_time(&start).named("_dimsnap_start"),
        as_time(&end).named("_dimsnap_end"),
    ];
    let query = sql!(
        "select *, {}, {}\nfrom {} as versions",
        Sql::list(facts),
        parts.computed(),
        rows.parenthesized()
    );
    let is_data: Vec<_> = shape
        .columns
        .iter()
        .map(|column| shape.data_columns().any(|data| data == column))
        .collect();
    let mut versions: Vec<KeyVersion> = Vec::new();
    for mut row in warehouse.rows(&in_key_order(&query, shape))? {
        let extra = row.split_off(shape.columns.len());
        let Some(([marker, current, gap, start, end], key)) = extra.split_first_chunk() else {
            continue;
        };
        let holds = |value: &Option<String>| value.as_deref() == Some("true");
        let time = |value: &Option<String>| parse_wall(value.as_deref()?).ok();
        let key = parts.label(key);
        let before = versions.last().filter(|before| before.key == key);
        let event = match before {
            _ if holds(marker) => Event::Deleted,
            None => Event::Created,
            Some(before) if holds(gap) || before.event == Event::Deleted => Event::Returned,
            Some(_) => Event::Updated,
        };
        let changed = (0..row.len())
            .filter(|&at| is_data[at] && before.is_some_and(|before| before.row[at] != row[at]));
        let changed = changed.collect();
        versions.push(KeyVersion {
            key,
            row,
            event,
            changed,
            follows_gap: holds(gap),
            is_current: holds(current),
            start: time(start),
            end: time(end),
        });
    }
    if versions.is_empty() {
        let key: Vec<_> =
            key.iter().map(|pair| format!("{}={}", pair.column, pair.value)).collect();
        return Err(Error::failed(format!("no row has {}", key.join(", ")))
            .hint("`query --all` lists every key"));
    }
    Ok(versions)
}

//! The events of a change log that have no row of their own in the table.
//!
//! They are stored like the journal's entries, and none is ever changed. A commit's state says
//! whose entries count, so a rollback or a branch needs to write nothing here.

use super::columns::AT;
use super::log::State;
use super::past::Journal;
use super::shape::Shape;
use super::store::Store;
use crate::error::Result;
use crate::sql::{Column, Sql, sql};

/// The column that has an entry's [`Fate`].
pub const FATE: &str = "_dimsnap_action";

#[derive(Clone, Copy)]
pub enum Fate {
    /// It repeats the version before it, or lost to another event of its time.
    Passed,
    Deletion,
    /// A correction stands in its place. It is known, and has no effect.
    Overruled,
    /// The run that brought it was reverted. It is no longer known.
    Dropped,
}

impl Fate {
    pub fn literal(self) -> Sql {
        Sql::literal(match self {
            Self::Passed => "passed",
            Self::Deletion => "deletion",
            Self::Overruled => "overruled",
            Self::Dropped => "dropped",
        })
    }
}

#[derive(Clone)]
pub struct Events {
    pub(super) stored: Option<Journal>,
}

impl Events {
    pub(super) fn load(store: Store<'_>) -> Result<Self> {
        let table = store.events_table();
        let found = store.warehouse.table(&table)?;
        Ok(Self { stored: found.map(|found| Journal { table, columns: found.columns }) })
    }

    /// The entries of `batches` in `shape`'s columns, with key parts, [`AT`] and [`FATE`].
    pub fn entries(&self, shape: &Shape, batches: &[[u64; 2]]) -> Option<Sql> {
        let (stored, first) = (self.stored.as_ref()?, batches.first()?[0]);
        let last = batches.iter().map(|[_, last]| *last).max()?;
        let entries = sql!(
            "select *, {}, {} as {AT}\nfrom {} as entries\nwhere {}",
            shape.key().computed(),
            shape.time(&shape.meta.valid_from),
            stored.entries(shape, &shape.columns, &(first..=last)),
            is_among(batches)
        );
        Some(entries.parenthesized())
    }

    /// [`Events::entries`] for the events that were known under `state`.
    pub fn known(&self, shape: &Shape, state: &State) -> Option<Sql> {
        let entries = self.entries(shape, &state.event_batches)?;
        let (dropped, overruled) = (Fate::Dropped.literal(), Fate::Overruled.literal());
        let same = same_event(shape, shape.data_columns(), "later", "event");
        let known = sql!(
            "
            select * from {entries} as event
            where {FATE} <> {dropped} and not exists (
                select 1 from {entries:4} as later
                where later.{FATE} in ({dropped}, {overruled})
                    and later._dimsnap_version > event._dimsnap_version
                    and {same}
            )"
        );
        Some(known.step("remembered"))
    }
}

/// True for an entry of one of `batches`.
pub fn is_among(batches: &[[u64; 2]]) -> Sql {
    Sql::any(
        batches.iter().map(|[first, last]| sql!("_dimsnap_version between {first} and {last}")),
    )
}

/// The versions of `a` that are not among `b`'s.
pub fn batches_beyond(a: &[[u64; 2]], b: &[[u64; 2]]) -> Vec<[u64; 2]> {
    let without = |rest: Vec<[u64; 2]>, &[from, to]: &[u64; 2]| {
        let sides = |[first, last]: [u64; 2]| {
            [[first, last.min(from.saturating_sub(1))], [first.max(to.saturating_add(1)), last]]
        };
        rest.into_iter().flat_map(sides).filter(|[first, last]| first <= last).collect()
    };
    b.iter().fold(a.to_vec(), without)
}

/// A join condition for rows that have key parts and [`AT`].
pub fn same_event<'a>(
    shape: &Shape,
    columns: impl Iterator<Item = &'a Column>,
    a: &str,
    b: &str,
) -> Sql {
    let values = columns.map(|Column { name, data_type }| {
        let side = |table| shape.dialect.comparable(&sql!("{table}.{name}"), data_type);
        shape.dialect.also_same(&side(a), &side(b))
    });
    Sql::all([shape.same_key(a, b), sql!("{a}.{AT} = {b}.{AT}")].into_iter().chain(values))
}

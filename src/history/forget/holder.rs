//! The tables that hold a snapshot's rows, read in types that hold them all.

use crate::error::Result;
use crate::history::past::Action;
use crate::history::store::after_prefix;
use crate::history::{Commit, Shape, Versions, View};
use crate::sql::{Column, Columns, Ident, Relation, Sql, TypeKind, sql};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Table,
    Journal,
    Events,
    Branch,
    Copy,
}

impl Place {
    pub const ALL: [Self; 5] = [Self::Table, Self::Journal, Self::Events, Self::Branch, Self::Copy];
}

pub struct Holder {
    pub table: Relation,
    pub columns: Vec<Column>,
    pub place: Place,
}

impl Holder {
    pub fn all(versions: &Versions<'_>, table: Option<&View>) -> Result<Vec<Self>> {
        let store = versions.store;
        let mut holders = Vec::new();
        let mut add = |place, table, columns| holders.push(Self { table, columns, place });
        if let Some(view) = table {
            add(Place::Table, store.table().clone(), view.shape.columns.clone());
        }
        if let Some(journal) = versions.journal.clone() {
            add(Place::Journal, journal.table, journal.columns);
        }
        for table in store.row_tables()?.into_iter().chain([store.events_table()]) {
            let is_copy = versions.commits.iter().any(|it| store.copy_table(it.version) == table);
            let place = match table == store.events_table() {
                true => Place::Events,
                false if is_copy => Place::Copy,
                false => Place::Branch,
            };
            if let Some(found) = store.warehouse.table(&table)? {
                add(place, table, found.columns);
            }
        }
        Ok(holders)
    }

    pub fn is_journal(&self) -> bool {
        self.place == Place::Journal
    }

    /// The journal also has entries with only a row's identity.
    pub fn is_whole(&self, alias: &str) -> Sql {
        match self.is_journal() {
            true => sql!("{alias}._dimsnap_action = {}", Action::Removed.literal()),
            false => sql!("true"),
        }
    }

    /// The journal's columns whose names were lost when another writer changed their types.
    pub fn set_aside(&self) -> impl Iterator<Item = &Ident> {
        let is_aside = |name: &&Ident| {
            let rest = after_prefix(name).and_then(|rest| rest.strip_prefix('v'));
            rest.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        };
        self.columns.iter().map(|column| &column.name).filter(is_aside)
    }
}

/// A shape that holds the values of every holder.
#[derive(Clone)]
pub struct Wide {
    pub shape: Shape,
    /// The table's own.
    collations: Vec<(Ident, Sql)>,
}

impl Wide {
    pub fn of(versions: &Versions<'_>, newest: &Commit, holders: &[Holder]) -> Result<Self> {
        let mut shape = newest.state.shape.clone();
        for holder in holders {
            let own = holder.columns.iter().filter(|it| after_prefix(&it.name).is_none());
            shape = shape.holding(&Shape {
                widenings: Vec::new(),
                ..shape.with_columns(own.cloned().collect())
            });
        }
        let store = versions.store;
        Ok(Self { shape, collations: store.warehouse.collations(store.table())? })
    }

    /// `wanted` in a row called `alias` with `columns`.
    pub fn uncollated(&self, alias: &str, columns: &[Column], wanted: &Column) -> Sql {
        match Columns::new(self.shape.dialect, columns).named(&wanted.name) {
            Some(own) => self.shape.widened(sql!("{alias}.{}", own.name), own),
            None => sql!("cast(null as {})", wanted.data_type),
        }
    }

    /// [`Wide::uncollated`], to be compared as the table compares it.
    pub fn value(&self, alias: &str, columns: &[Column], wanted: &Column) -> Sql {
        let value = self.uncollated(alias, columns, wanted);
        self.shape.dialect.comparable(&self.collated(value, wanted), &wanted.data_type)
    }

    pub fn collated(&self, value: Sql, column: &Column) -> Sql {
        let data_type = &column.data_type;
        let takes_one = data_type.element().is_text() || data_type.kind() == TypeKind::Other;
        match self.collations.iter().find(|(name, _)| takes_one && *name == column.name) {
            Some((_, clause)) => sql!("(({value}) {clause})"),
            None => value,
        }
    }
}

//! What a commit does to rows, as a value. It can be written to the table, written to a branch,
//! or only looked at.

use super::shape::Shape;
use super::view::View;
use crate::history::columns::NEW_END;
use crate::sql::{Column, Sql, sql};

/// Its parts apply in the order of the fields. Each is something to select from that does not
/// read the table, which is changing meanwhile.
#[derive(Clone, Default)]
pub struct Edit {
    pub replaced: Option<Replacement>,
    /// The whole rows that `replaced` takes away, if they are at hand.
    pub removed: Option<Sql>,
    pub closed: Option<Closings>,
    /// Whole new rows.
    pub opened: Option<Sql>,
    /// If whoever made it knows them without asking.
    pub counts: Option<RowCounts>,
}

/// Removes the rows that match one of `doomed` in the columns `on`, and adds `rows`.
#[derive(Clone)]
pub struct Replacement {
    /// The id, or the identity.
    pub on: Vec<Column>,
    pub doomed: Sql,
    pub rows: Sql,
}

#[derive(Clone)]
pub struct Closings {
    /// Each row's identity, its present end, and `NEW_END`.
    pub rows: Sql,
    /// They also have `ADDRESS`, and it is still right.
    pub by_address: bool,
}

/// How many rows each part of an edit writes.
#[derive(Clone, Copy, Default)]
pub struct RowCounts {
    pub removed: u64,
    /// In place of those removed.
    pub added: u64,
    pub closed: u64,
    pub opened: u64,
}

impl RowCounts {
    pub fn total(self) -> u64 {
        self.removed + self.added + self.closed + self.opened
    }
}

impl Closings {
    /// The identity and the end.
    pub fn columns(shape: &Shape) -> Vec<Column> {
        let end = &shape.meta.valid_to;
        let ending = Column { name: end.clone(), data_type: shape.type_of(end) };
        [shape.identity(), vec![ending]].concat()
    }
}

impl Replacement {
    /// With no `rows` yet. They are often made from [`Replacement::matches_in`].
    pub fn removing(on: Vec<Column>, doomed: Sql) -> Self {
        Self { on, doomed, rows: Sql::default() }
    }

    /// True for a row called `alias` that is to go.
    pub fn dooms(&self, shape: &Shape, alias: &str) -> Sql {
        let same_row = shape.same_row(&self.on, "doomed", alias);
        sql!("exists (select 1 from {:4} as doomed where {same_row})", self.doomed)
    }

    /// The rows of `view` that are to go.
    pub fn matches_in(&self, view: &View) -> Sql {
        let dooms = self.dooms(&view.shape, "existing");
        sql!("select * from {} as existing\nwhere {dooms}", view.rows).parenthesized()
    }

    pub fn applied_to(&self, view: &View) -> View {
        let (columns, dooms) = (view.shape.columns().list(), self.dooms(&view.shape, "existing"));
        let rows = Sql::union_all([
            sql!("select {columns} from {} as existing\nwhere not {dooms}", view.rows),
            sql!("select {columns} from {} as added", self.rows),
        ]);
        View { shape: view.shape.clone(), rows: rows.parenthesized() }
    }
}

impl Edit {
    pub fn replacing(replacement: Replacement) -> Self {
        Self { replaced: Some(replacement), ..Self::default() }
    }

    /// The whole rows that it takes away from `before`.
    pub fn removed_rows(&self, before: &View) -> Option<Sql> {
        self.removed.clone().or_else(|| Some(self.replaced.as_ref()?.matches_in(before)))
    }

    /// Every row that the edit adds to `before` or changes in it, as it would then be. Rows that
    /// it only removes cannot be told this way.
    pub fn written_rows(&self, before: &View) -> Sql {
        let shape = &before.shape;
        let whole = |rows: &Sql| sql!("select {} from {rows} as written", shape.columns().list());
        let closed = self.closed.as_ref().map(|closed| {
            let values = shape.columns.iter().map(|Column { name, .. }| {
                match *name == shape.meta.valid_to {
                    true => sql!("closing.{NEW_END} as {name}"),
                    false => sql!("existing.{name}"),
                }
            });
            sql!(
                "select {}\nfrom {} as existing\njoin {} as closing on {}",
                Sql::list(values),
                before.rows,
                closed.rows,
                shape.same_row(&shape.identity(), "closing", "existing")
            )
        });
        let replaced = self.replaced.as_ref().map(|replaced| whole(&replaced.rows));
        let mut parts: Vec<_> = replaced.into_iter().chain(closed).collect();
        parts.extend(self.opened.as_ref().map(whole));
        if parts.is_empty() {
            parts.push(sql!("{} where false", whole(&before.rows)));
        }
        Sql::union_all(parts).parenthesized()
    }
}

//! Tables that keep snapshots of their own, which can stand in for transactions.

use chrono::NaiveDateTime;

use super::session::Row;
use crate::error::{Error, Result};
use crate::sql::{DataType, Relation, Sql};
use crate::time::parse_wall;

/// What a table format can do.
#[derive(Clone, Copy, Debug)]
pub struct TableFormat {
    pub name: &'static str,
    /// Whether [`TableFormats::at`] and [`TableFormats::restore`] work.
    pub travels_in_time: bool,
    pub renames_columns: bool,
    /// The only type that it has for instants.
    pub instant_type: &'static str,
    /// Whether a column can change from the one type to the other.
    pub widens: fn(&DataType, &DataType) -> bool,
}

/// One state of a table, as its format keeps it.
#[derive(Clone, Debug)]
pub struct TableSnapshot {
    pub id: i64,
    pub parent: Option<i64>,
    /// In UTC.
    pub made_at: NaiveDateTime,
    /// The id of the statement that made it, if this engine did.
    pub statement: Option<String>,
    /// It has its parent's rows, as after a compaction.
    pub keeps_rows: bool,
}

#[derive(Clone, Debug)]
pub struct TableSnapshots {
    pub format: TableFormat,
    pub current: Option<i64>,
    pub all: Vec<TableSnapshot>,
}

impl TableSnapshots {
    /// Those of a table that does not exist.
    pub fn none(format: TableFormat) -> Self {
        Self { format, current: None, all: Vec::new() }
    }

    /// From the answer to [`TableFormats::snapshots_query`].
    pub fn read(format: TableFormat, rows: &[Row]) -> Result<Self> {
        let mut snapshots = Self::none(format);
        for row in rows {
            let field = |index: usize| row.get(index).and_then(Option::as_deref);
            let id = parse_snapshot_id(field(0).unwrap_or_default())?;
            snapshots.current = snapshots.current.or((field(5) == Some("true")).then_some(id));
            snapshots.all.push(TableSnapshot {
                id,
                parent: field(1).map(parse_snapshot_id).transpose()?,
                made_at: parse_wall(field(2).unwrap_or_default())?,
                statement: field(3).map(str::to_owned),
                keeps_rows: field(4) == Some("true"),
            });
        }
        Ok(snapshots)
    }

    pub fn find(&self, id: i64) -> Option<&TableSnapshot> {
        self.all.iter().find(|snapshot| snapshot.id == id)
    }

    /// `id` and those of its ancestors that still exist, newest first.
    pub fn lineage(&self, id: Option<i64>) -> impl Iterator<Item = &TableSnapshot> {
        std::iter::successors(id.and_then(|id| self.find(id)), |child| self.find(child.parent?))
    }

    pub fn made_by(&self, statement: &str) -> Option<&TableSnapshot> {
        self.all.iter().find(|snapshot| snapshot.statement.as_deref() == Some(statement))
    }

    /// Whether the table has the rows of snapshot `id`.
    pub fn is_at(&self, id: Option<i64>) -> bool {
        self.has_rows_of(self.current, id)
    }

    /// Whether snapshot `later` is `id`, or has only compacted it.
    pub fn has_rows_of(&self, later: Option<i64>, id: Option<i64>) -> bool {
        let mut compactions = self.lineage(later).take_while(|it| it.keeps_rows);
        later == id || (id.is_some() && compactions.any(|it| it.parent == id))
    }
}

pub fn parse_snapshot_id(text: &str) -> Result<i64> {
    text.parse().map_err(|_| Error::failed(format!("the warehouse gave `{text}` for a snapshot")))
}

pub trait TableFormats {
    /// That of `table`, whether it exists or not.
    fn format(&self, table: &Relation) -> Result<TableFormat>;

    /// A query for each snapshot's fields in the order of [`TableSnapshot`], and whether it is current.
    fn snapshots_query(&self, table: &Relation) -> Result<Sql>;

    fn snapshots(&self, table: &Relation) -> Result<TableSnapshots>;

    /// Something to select from: the table's rows and columns at a snapshot.
    fn at(&self, table: &Relation, snapshot: i64) -> Sql;

    /// [`TableFormats::at`] for a snapshot with a column that has since lost its name or its type.
    fn at_with_old_names(&self, table: &Relation, snapshot: i64) -> Sql;

    /// A condition that is true while the table is at `snapshot`, and otherwise fails the statement
    /// with `complaint`. The format refuses a write if the table moves after that. The statement
    /// also fails if a lock of this connection has been taken from it.
    fn still_at(&self, table: &Relation, snapshot: Option<i64>, complaint: &str) -> Result<Sql>;

    /// Runs a statement, but only once `announce` has been told its id and has returned. Gives
    /// the number of rows that it affected.
    fn execute_announced(
        &self,
        statement: &Sql,
        announce: &mut dyn FnMut(&str) -> Result<()>,
    ) -> Result<u64>;

    /// Stops an announced statement if it still runs, and returns when it can no longer commit.
    fn put_to_rest(&self, statement: &str) -> Result<()>;

    /// Makes `snapshot` the current one again. No snapshot is added or removed.
    fn restore(&self, table: &Relation, snapshot: i64) -> Result<()>;

    /// Removes snapshots made before `cutoff` (UTC), and files that nothing needs. The current
    /// snapshot and those in `kept` stay, and may hold others back.
    fn expire(&self, table: &Relation, cutoff: NaiveDateTime, kept: &[i64]) -> Result<()>;

    /// Gathers a table's small files, and forgets its old snapshots.
    fn tidy(&self, table: &Relation) -> Result<()>;
}

#[cfg(test)]
impl TableFormat {
    pub fn for_tests(travels_in_time: bool) -> Self {
        Self {
            name: "a format",
            travels_in_time,
            renames_columns: true,
            instant_type: "instant",
            widens: |_, _| false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_compactions_leave_a_table_at_a_snapshot() {
        let snapshot = |id, keeps_rows| TableSnapshot {
            id,
            parent: Some(id - 1),
            made_at: NaiveDateTime::default(),
            statement: None,
            keeps_rows,
        };
        let all = vec![snapshot(2, true), snapshot(3, false), snapshot(4, true), snapshot(5, true)];
        let snapshots =
            TableSnapshots { current: Some(5), all, format: TableFormat::for_tests(true) };
        assert_eq!(
            [1, 2, 3, 4, 5].map(|id| snapshots.is_at(Some(id))),
            [false, false, true, true, true]
        );
        assert!(!snapshots.is_at(None));
    }
}

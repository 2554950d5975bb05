//! Running statements on one connection.

use std::fmt::Display;

use super::capabilities::Capabilities;
use super::options::Routing;
use crate::error::{Error, Result};
use crate::sql::{Column, Dialect, Relation, Sql, sql};

pub type Row = Vec<Option<String>>;
pub type RowSink<'a> = dyn FnMut(&[Option<&str>]) -> Result<()> + 'a;
pub type RowSource<'a> = dyn Iterator<Item = Result<Row>> + 'a;

/// What a transaction needs to stay as it found it. The tables must exist.
#[derive(Clone, Debug, Default)]
pub struct Isolation {
    /// All statements see one instant, rather than each its own.
    pub one_instant: bool,
    /// The engine refuses every write, staged tables included.
    pub read_only: bool,
    /// Not to be truncated or swapped by others meanwhile.
    pub reads: Vec<Relation>,
    /// Not to be written by others meanwhile.
    pub writes: Vec<Relation>,
}

/// A statement, and how many rows it is to affect, if that is known.
pub type Write = (Sql, Option<u64>);

pub trait Session: Send + Sync {
    fn dialect(&self) -> &'static dyn Dialect;

    fn capabilities(&self) -> Capabilities;

    /// Runs one or more statements, which may be the user's.
    fn execute(&self, statements: &Sql) -> Result<()>;

    /// Runs one statement, at the latest before the next. If it fails, that one may report it.
    fn queue(&self, statement: &Sql) -> Result<()> {
        self.execute(statement)
    }

    /// Runs what is queued.
    fn flush(&self) -> Result<()> {
        Ok(())
    }

    /// Runs `work`, in which the owner of a borrowed connection uses it.
    fn hand_over(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        work()
    }

    /// Runs statements in order, and gives the number of rows that each affected.
    fn modify(&self, statements: &[Sql]) -> Result<Vec<u64>>;

    /// Runs `writes` in a transaction of their own. At the first that does not affect its rows, it
    /// takes all back and gives that one's position. A conflict with another transaction counts
    /// against the first.
    fn transact(&self, writes: &[Write]) -> Result<Option<usize>> {
        self.begin(&Isolation::default())?;
        let missed =
            first_missed(writes, |it| Ok(self.modify(std::slice::from_ref(it))?.iter().sum()));
        let ended = if matches!(missed, Ok(None)) { self.commit() } else { self.rollback() };
        missed.and_then(|missed| ended.map(|()| missed))
    }

    /// Hands each row of a query to `sink` as it arrives. `sink` must not use this connection.
    /// Booleans arrive as `true` and `false`.
    fn stream(&self, query: &Sql, sink: &mut RowSink<'_>) -> Result<()>;

    /// A query's columns, without running it. An expression's length or precision may be missing.
    fn describe(&self, query: &Sql) -> Result<Vec<Column>>;

    /// Stores a query's rows in a new table that only this connection sees.
    fn stage(&self, purpose: &'static str, query: &Sql) -> Result<Relation>;

    /// [`Session::stage`], in the manner of [`Session::queue`].
    fn queue_stage(&self, purpose: &'static str, query: &Sql) -> Result<Relation> {
        self.stage(purpose, query)
    }

    /// Stores rows of text in a new table like [`Session::stage`]'s, with columns `c1`, `c2`...
    /// `rows` must not use this connection.
    fn stage_text(
        &self,
        purpose: &'static str,
        width: usize,
        rows: &mut RowSource<'_>,
    ) -> Result<Relation>;

    /// Drops every table that this connection staged. Only outside a transaction.
    fn drop_staged(&self) -> Result<()>;

    /// The zone that dbt's connection would have.
    fn default_zone(&self) -> Result<String>;

    fn set_zone(&self, zone: &str) -> Result<()>;

    /// Lays `routing` over the profile's for later statements, in place of any earlier call's.
    fn route(&self, _routing: &Routing) -> Result<()> {
        Ok(())
    }

    /// Waits until no other connection holds the lock named after `table`. Use `Lock`.
    /// Like [`Session::queue`], it may leave the waiting to the next statement.
    fn lock(&self, table: &Relation) -> Result<()>;

    fn unlock(&self, table: &Relation) -> Result<()>;

    /// Use `Transaction`.
    fn begin(&self, isolation: &Isolation) -> Result<()>;

    fn commit(&self) -> Result<()>;

    fn rollback(&self) -> Result<()>;

    fn rows(&self, query: &Sql) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        self.stream(query, &mut |row| {
            rows.push(owned(row));
            Ok(())
        })?;
        Ok(rows)
    }

    /// The first value of the first row.
    fn value(&self, query: &Sql) -> Result<Option<String>> {
        Ok(self.rows(query)?.into_iter().flatten().next().flatten())
    }

    /// One row of counts or sums. NULL reads as 0.
    fn counts(&self, query: &Sql) -> Result<Vec<u64>> {
        self.rows(query)?.iter().flatten().map(|value| parse_count(value.as_deref())).collect()
    }

    fn count(&self, query: &Sql) -> Result<u64> {
        parse_count(self.value(query)?.as_deref())
    }

    /// `rows` is a table, or a query in brackets.
    fn count_rows(&self, rows: &dyn Display) -> Result<u64> {
        self.count(&sql!("select count(*) from {rows} as counted"))
    }
}

pub fn owned(row: &[Option<&str>]) -> Row {
    row.iter().map(|value| value.map(str::to_owned)).collect()
}

/// Runs `writes` up to the first that does not affect its rows, and gives its position.
pub fn first_missed(writes: &[Write], run: impl Fn(&Sql) -> Result<u64>) -> Result<Option<usize>> {
    for (position, (statement, planned)) in writes.iter().enumerate() {
        let affected = run(statement)?;
        if planned.is_some_and(|planned| planned != affected) {
            return Ok(Some(position));
        }
    }
    Ok(None)
}

pub fn parse_count(text: Option<&str>) -> Result<u64> {
    let text = text.unwrap_or("0");
    text.parse().map_err(|_| Error::failed(format!("the warehouse gave `{text}` for a count")))
}

//! A connection to the DuckDB in this process.

use std::sync::{Arc, Mutex};

use duckdb::arrow::array::{Array, ArrayRef, AsArray};
use duckdb::{Connection, InterruptHandle, appender_params_from_iter};

use super::wire::{Wire, without_excerpt};
use crate::error::{Error, Result};
use crate::sql::Relation;
use crate::warehouse::cancel::{self, check_cancelled, locked};
use crate::warehouse::session::{RowSink, RowSource};

pub struct Embedded {
    connection: Mutex<Connection>,
    /// Held so that [`cancel`] can reach this connection for as long as it lives.
    _interrupt: Arc<InterruptHandle>,
}

impl Embedded {
    pub fn new(connection: Connection) -> Self {
        let interrupt = connection.interrupt_handle();
        cancel::watch(&interrupt);
        Self { connection: Mutex::new(connection), _interrupt: interrupt }
    }
}

impl Wire for Embedded {
    fn execute(&self, statements: &str) -> Result<()> {
        locked(&self.connection).execute_batch(statements).map_err(failure)
    }

    fn release(&self, statement: &str) -> Result<()> {
        self.execute(statement)
    }

    fn modify(&self, statement: &str) -> Result<u64> {
        locked(&self.connection).execute(statement, []).map(|rows| rows as u64).map_err(failure)
    }

    fn stream(&self, query: &str, sink: &mut RowSink<'_>) -> Result<()> {
        let connection = locked(&self.connection);
        let mut statement = connection.prepare(query).map_err(failure)?;
        // The iterator that this returns would panic on an error; `step` reports it.
        drop(statement.stream_arrow([]).map_err(failure)?);
        while let Some(batch) = statement.step().map_err(failure)? {
            check_cancelled()?;
            let columns = batch.columns().iter().map(texts).collect::<Result<Vec<_>>>()?;
            let mut row = vec![None; columns.len()];
            for index in 0..batch.len() {
                for (value, column) in row.iter_mut().zip(&columns) {
                    *value = column[index];
                }
                sink(&row)?;
            }
        }
        Ok(())
    }

    fn append(&self, table: &Relation, _width: usize, rows: &mut RowSource<'_>) -> Result<()> {
        let connection = locked(&self.connection);
        let mut appender = connection
            .appender_to_catalog_and_db(table.name.name(), "temp", "main")
            .map_err(failure)?;
        for row in rows {
            check_cancelled()?;
            appender.append_row(appender_params_from_iter(row?)).map_err(failure)?;
        }
        appender.flush().map_err(failure)
    }
}

/// A user's settings can choose any of Arrow's three layouts for text.
fn texts(column: &ArrayRef) -> Result<Vec<Option<&str>>> {
    (column.as_string_opt::<i32>().map(Vec::from_iter))
        .or_else(|| column.as_string_opt::<i64>().map(Vec::from_iter))
        .or_else(|| column.as_string_view_opt().map(Vec::from_iter))
        .ok_or_else(|| Error::failed(format!("DuckDB gave {} for text", column.data_type())))
}

pub(super) fn failure(error: duckdb::Error) -> Error {
    if let Err(interrupted) = check_cancelled() {
        return interrupted;
    }
    without_excerpt(&error.to_string())
}

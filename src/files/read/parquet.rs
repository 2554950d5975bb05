//! Parquet, read by an embedded DuckDB whatever the warehouse is.

use std::sync::Arc;
use std::sync::mpsc::sync_channel;

use super::decode::Plain;
use super::{Cell, Form, Grid, Native, Record, Records};
use crate::error::{Error, Result};
use crate::files::engine::{is_nested, pattern_literal};
use crate::sql::{Column, Sql, sql};
use crate::warehouse::{Connector, Session};

const ROWS_IN_FLIGHT: usize = 4096;

pub fn open(file: Plain) -> Result<Grid> {
    let reader = Connector::in_memory()?.connect()?;
    let scan = sql!("read_parquet({}, hive_partitioning = false)", pattern_literal(file.path())?);
    let columns = reader
        .describe(&sql!("select * from {scan}"))
        .map_err(|error| error.context("cannot read the file as Parquet"))?;
    let values = columns.iter().map(|column| match form(column) {
        Form::Nested => sql!("to_json({})", column.name),
        _ => sql!("{}", column.name),
    });
    let query = sql!("select {} from {scan}", Sql::list(values));
    let forms: Vec<_> = columns.iter().map(form).collect();
    let header = columns.iter().map(|column| column.name.name().to_owned()).collect();
    let mut grid = Grid::new(header, move || {
        // An unpacked copy lasts as long as this closure holds it.
        let _ = &file;
        Ok(records(Arc::clone(&reader), query.clone(), forms.clone()))
    });
    grid.declared = columns.into_iter().map(|column| column.data_type).collect();
    grid.native = Native::Parquet { scan };
    Ok(grid)
}

fn form(column: &Column) -> Form {
    match &column.data_type {
        data_type if is_nested(data_type) => Form::Nested,
        data_type if data_type.is_number() => Form::Number,
        _ => Form::Text,
    }
}

/// A connection pushes rows and a bulk load pulls them, so a thread stands between the two.
fn records(reader: Session, query: Sql, forms: Vec<Form>) -> Records {
    let (sender, receiver) = sync_channel(ROWS_IN_FLIGHT);
    std::thread::spawn(move || {
        let mut line = 0;
        let streamed = reader.stream(&query, &mut |row| {
            line += 1;
            let cells = row.iter().zip(&forms).map(|(text, form)| Some(Cell::new((*text)?, *form)));
            let record = Record { line, cells: cells.collect() };
            sender.send(Ok(Some(record))).map_err(|_| Error::failed("the rows are not wanted"))
        });
        let _ = sender.send(streamed.map(|()| None));
    });
    // Only the closing `None` ends the rows: a thread that died must not pass for a short file.
    let died = |_| Err(Error::failed("the Parquet reader stopped early"));
    Box::new(std::iter::from_fn(move || receiver.recv().unwrap_or_else(died).transpose()).fuse())
}

//! Reading users' files into staged tables, and writing rows out as files.
//!
//! A reader in [`read`] turns a file into rows of text. A first pass over them settles how each
//! column is spelt ([`values`]); a second stages the values as every engine spells them.

mod direct;
mod engine;
mod export;
mod names;
mod options;
mod read;
mod stage;
#[cfg(test)]
mod tests;
mod values;
mod writer;

use std::path::Path;

pub use export::{export, write_atomically};
pub use options::{QuotedEmpty, ReadOptions};
pub use read::is_data_file;
pub use writer::{Format, RowWriter, Written};

use crate::error::{Location, Result};
use crate::sql::{Column, Relation};
use crate::warehouse::{Row, Warehouse};

/// A file's rows in a staged table.
#[derive(Clone, Debug)]
pub struct Loaded {
    pub table: Relation,
    pub columns: Vec<Column>,
    pub rows: u64,
    pub warnings: Vec<String>,
}

/// Stages a file. Its headers match `known` columns despite case and spaces, and take their types;
/// a value that does not fit gets a wider type or an error, never rounding.
pub fn load(
    warehouse: &dyn Warehouse,
    path: &Path,
    known: &[Column],
    options: &ReadOptions,
) -> Result<Loaded> {
    let mut loaded = read::open(path, known, options)
        .and_then(|grid| stage::stage(warehouse, &grid, known, options))
        .map_err(|error| error.at(Location::new(path, None)))?;
    for warning in &mut loaded.warnings {
        *warning = format!("{}: {warning}", path.display());
    }
    Ok(loaded)
}

/// Stages rows that are already in memory, typed as a file's would be.
pub fn load_rows(
    warehouse: &dyn Warehouse,
    header: &[String],
    rows: Vec<Row>,
    known: &[Column],
) -> Result<Loaded> {
    stage::stage(warehouse, &read::Grid::of_rows(header, rows), known, &ReadOptions::default())
}

//! Each kind of file as a header and rows of text.

mod decode;
mod delimited;
mod json;
mod layout;
mod parquet;
mod sheet;

use std::path::{Path, PathBuf};

pub use layout::TOTAL_WORDS;

use super::ReadOptions;
use crate::error::{Error, Location, Result};
use crate::sql::{Column, DataType, Sql};
use crate::warehouse::Row;
use decode::Plain;

/// What the file itself says about a value's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Nothing: it may spell any type.
    Untyped,
    /// A string, which becomes a number or a boolean only in a column known to be one.
    Text,
    /// A number, with a decimal point whatever the file's language.
    Number,
    /// A JSON array or object.
    Nested,
}

#[derive(Clone, Debug)]
pub struct Cell {
    pub text: String,
    pub form: Form,
}

impl Cell {
    fn new(text: impl Into<String>, form: Form) -> Self {
        Self { text: text.into(), form }
    }
}

#[derive(Clone, Debug)]
pub struct Record {
    /// Where it starts, counted from 1: a line of text, or a row of a sheet or table.
    pub line: usize,
    pub cells: Vec<Option<Cell>>,
}

impl Record {
    /// The cells that hold more than spaces, trimmed, with their positions.
    fn filled(&self) -> impl Iterator<Item = (usize, &str)> {
        let texts = self.cells.iter().map(|cell| cell.as_ref().map_or("", |cell| cell.text.trim()));
        texts.enumerate().filter(|(_, text)| !text.is_empty())
    }
}

pub type Records = Box<dyn Iterator<Item = Result<Record>>>;

/// How DuckDB could read the same rows itself.
pub enum Native {
    No,
    Csv { path: PathBuf, delimiter: u8 },
    Parquet { scan: Sql },
}

/// A table in a file, which can be read any number of times.
pub struct Grid {
    /// For messages; `None` for rows that come from no file.
    pub path: Option<PathBuf>,
    pub header: Vec<String>,
    /// The columns' types as DuckDB names them, if the file stores types.
    pub declared: Vec<DataType>,
    /// What separates fields, which is a clue to the decimal mark.
    pub delimiter: Option<u8>,
    pub native: Native,
    pub warnings: Vec<String>,
    /// The rows below the header. They may be shorter or longer than it.
    pub records: Box<dyn Fn() -> Result<Records>>,
}

impl Grid {
    fn new(header: Vec<String>, records: impl Fn() -> Result<Records> + 'static) -> Self {
        Self {
            path: None,
            header,
            declared: Vec::new(),
            delimiter: None,
            native: Native::No,
            warnings: Vec::new(),
            records: Box::new(records),
        }
    }

    pub fn of_rows(header: &[String], rows: Vec<Row>) -> Self {
        let record = |(line, row): (usize, Row)| Record {
            line,
            cells: row.into_iter().map(|text| Some(Cell::new(text?, Form::Untyped))).collect(),
        };
        let records: Vec<_> = (1..).zip(rows).map(record).collect();
        Self::new(header.to_vec(), move || Ok(Box::new(records.clone().into_iter().map(Ok))))
    }

    /// Says on which line `error` was found.
    pub fn locate(&self, error: Error, line: usize) -> Error {
        match &self.path {
            Some(path) => error.at(Location::new(path, Some(line))),
            None => error.context(format!("row {line}")),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Delimited,
    Json,
    JsonLines,
    Parquet,
    Workbook,
}

fn kind_by_name(path: &Path) -> Option<Kind> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    match name.trim_end_matches(".gz").rsplit_once('.')?.1 {
        "csv" | "tsv" | "tab" | "psv" | "txt" => Some(Kind::Delimited),
        "json" => Some(Kind::Json),
        "jsonl" | "ndjson" => Some(Kind::JsonLines),
        "parquet" | "pq" => Some(Kind::Parquet),
        "xlsx" | "xlsm" | "xlsb" | "xls" | "ods" => Some(Kind::Workbook),
        _ => None,
    }
}

/// Whether the name ends as a file that can be loaded does.
pub fn is_data_file(path: &Path) -> bool {
    kind_by_name(path).is_some()
}

/// A file's first bytes outrank its name: exports are often saved under the wrong one.
pub fn open(path: &Path, known: &[Column], options: &ReadOptions) -> Result<Grid> {
    let file = Plain::open(path)?;
    let (named, start) = (kind_by_name(path), file.start()?);
    let mut grid = if start.starts_with(b"PAR1") || named == Some(Kind::Parquet) {
        parquet::open(file)?
    } else if start.starts_with(b"PK\x03\x04") || start.starts_with(b"\xd0\xcf\x11\xe0") {
        sheet::open(&file, known, options)?
    } else {
        let (file, warning) = file.into_utf8(options.encoding)?;
        let first = file.start()?.into_iter().find(u8::is_ascii_graphic);
        let mut grid = match (named, first) {
            (_, Some(b'<')) if named != Some(Kind::Delimited) => {
                return Err(Error::failed("the file holds HTML or XML, not a table")
                    .hint("open it in a spreadsheet and save it as xlsx or CSV"));
            }
            (Some(Kind::JsonLines), _) => json::open(file, known, false)?,
            (Some(Kind::Json), _) | (None, Some(b'[' | b'{')) => json::open(file, known, true)?,
            _ => delimited::open(file, known, options)?,
        };
        grid.warnings.extend(warning);
        grid
    };
    grid.path = Some(path.to_owned());
    Ok(grid)
}

/// An empty file is what a failed export leaves, so it is never taken for a table without rows.
fn nothing_in_it() -> Error {
    Error::failed("the file is empty").hint("a table without rows still needs its header")
}

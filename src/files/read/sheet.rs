//! Workbooks: xlsx, xls and ods.

use std::io::Cursor;
use std::rc::Rc;

use calamine::{Data, ExcelDateTime, Range, Reader, SheetType, SheetVisible};
use chrono::NaiveTime;

use super::decode::Plain;
use super::layout::{self, SAMPLE_RECORDS};
use super::{Cell, Form, Grid, Record, Records, nothing_in_it};
use crate::error::{Error, Result, listed};
use crate::files::ReadOptions;
use crate::files::options::advice;
use crate::sql::Column;

struct Sheet {
    name: String,
    cells: Rc<Range<Data>>,
}

impl Sheet {
    fn records(&self) -> impl Iterator<Item = Record> + use<> {
        let cells = Rc::clone(&self.cells);
        let first_line = cells.start().map_or(0, |(row, _)| row as usize) + 1;
        (0..cells.height()).map(move |row| Record {
            line: first_line + row,
            cells: cells[row].iter().map(cell).collect(),
        })
    }

    /// How many known columns it names, and whether it is more than a list of notes.
    fn merit(&self, known: &[Column]) -> (usize, bool) {
        let sample: Vec<_> = self.records().take(SAMPLE_RECORDS).collect();
        let names = sample.iter().map(|row| layout::known_names(row, known)).max();
        (names.unwrap_or(0), sample.iter().filter(|row| row.filled().count() > 1).count() > 1)
    }
}

pub fn open(file: &Plain, known: &[Column], options: &ReadOptions) -> Result<Grid> {
    let sheet = choose(read_sheets(file, options.sheet.as_deref())?, known)?;
    let sample: Vec<_> = sheet.records().take(SAMPLE_RECORDS).collect();
    let layout = layout::find(&sample, known, options, &file.at(1).path)?;
    Ok(layout.into_grid(move || Ok(Box::new(sheet.records().map(Ok)) as Records)))
}

/// The sheet that is wanted, or else all the visible ones.
fn read_sheets(file: &Plain, wanted: Option<&str>) -> Result<Vec<Sheet>> {
    let unreadable = |error: calamine::Error| {
        Error::failed(format!("cannot read the file as a workbook: {error}"))
            .hint("it may be cut short, protected by a password, or a zip archive to unpack first")
    };
    let bytes: Rc<[u8]> = std::fs::read(file.path())?.into();
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(unreadable)?;
    let all = book.sheet_names();
    let names = match wanted {
        Some(wanted) => {
            let by_name = all.iter().find(|name| name.to_lowercase() == wanted.to_lowercase());
            let by_number = || all.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
            let name = by_name.or_else(by_number).ok_or_else(|| {
                Error::usage(format!("there is no sheet `{wanted}`"))
                    .hint(format!("the sheets are {}", listed(&all)))
            })?;
            vec![name.clone()]
        }
        None => (book.sheets_metadata().iter())
            .filter(|sheet| sheet.visible == SheetVisible::Visible)
            .filter(|sheet| sheet.typ == SheetType::WorkSheet)
            .map(|sheet| sheet.name.clone())
            .collect(),
    };
    let read = |name: String| {
        Ok(Sheet { cells: Rc::new(book.worksheet_range(&name).map_err(unreadable)?), name })
    };
    names.into_iter().map(read).collect()
}

fn choose(mut sheets: Vec<Sheet>, known: &[Column]) -> Result<Sheet> {
    sheets.retain(|sheet| !sheet.cells.is_empty());
    let best = sheets.iter().map(|sheet| sheet.merit(known)).max();
    sheets.retain(|sheet| Some(sheet.merit(known)) == best);
    if let [first, _, ..] = &sheets[..] {
        let names = listed(sheets.iter().map(|sheet| &sheet.name));
        return Err(Error::failed(format!("the table could be on any of the sheets {names}"))
            .hint(format!("choose one, as in {}", advice("sheet", &first.name))));
    }
    sheets.pop().ok_or_else(nothing_in_it)
}

fn cell(data: &Data) -> Option<Cell> {
    Some(match data {
        Data::Empty => return None,
        Data::String(text) if text.is_empty() => return None,
        Data::Int(_) | Data::Float(_) => Cell::new(data.to_string(), Form::Number),
        Data::DateTime(time) => Cell::new(time_text(time), Form::Untyped),
        _ => Cell::new(data.to_string(), Form::Untyped),
    })
}

/// A sheet has one type for dates, times of day and both.
fn time_text(value: &ExcelDateTime) -> String {
    match value.as_datetime().filter(|_| value.is_datetime()) {
        Some(time) if value.as_f64() < 1.0 => time.time().to_string(),
        Some(time) if time.time() == NaiveTime::MIN => time.date().to_string(),
        Some(time) => time.to_string(),
        None => {
            let seconds = (value.as_f64() * 86_400.0).round() as i64;
            let (sign, seconds) = (if seconds < 0 { "-" } else { "" }, seconds.unsigned_abs());
            format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
        }
    }
}

//! Finding the table among a workbook's sheets.

use super::layout;
use super::plain::Plain;
use super::workbook::{self, Sheet};
use crate::error::{Error, Result, listed};
use crate::files::grid::{Grid, Records, nothing_in_it};
use crate::files::options::{ReadOptions, advice};
use crate::sql::Column;

pub fn open(file: &Plain, known: &[Column], options: &ReadOptions) -> Result<Grid> {
    let sheet = choose(workbook::read_sheets(file, options.sheet.as_deref())?, known)?;
    let layout = layout::find(sheet.records(), known, options, &file.at(1).path)?;
    Ok(layout.into_grid(move || Ok(Box::new(sheet.records()) as Records)))
}

fn choose(mut sheets: Vec<Sheet>, known: &[Column]) -> Result<Sheet> {
    sheets.retain(|sheet| sheet.records().next().is_some());
    let best = sheets.iter().map(|sheet| merit(sheet, known)).max();
    sheets.retain(|sheet| Some(merit(sheet, known)) == best);
    if let [first, _, ..] = &sheets[..] {
        let names = listed(sheets.iter().map(|sheet| &sheet.name));
        return Err(Error::failed(format!("the table could be on any of the sheets {names}"))
            .hint(format!("choose one, as in {}", advice("sheet", &first.name))));
    }
    sheets.pop().ok_or_else(nothing_in_it)
}

/// How many known columns it names, and whether it is more than a list of notes.
fn merit(sheet: &Sheet, known: &[Column]) -> (usize, bool) {
    let sample: Vec<_> = layout::sample(sheet.records()).flatten().collect();
    let names = sample.iter().map(|row| layout::known_names(row, known)).max();
    (names.unwrap_or(0), sample.iter().filter(|row| row.filled().count() > 1).count() > 1)
}

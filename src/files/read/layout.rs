//! Finding the table among the titles, blank rows and totals of a sheet or a CSV file.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};

use crate::error::{Error, Location, Result, counted};
use crate::files::excerpt::excerpt;
use crate::files::grid::{Grid, Record, Records, nothing_in_it};
use crate::files::names::folded;
use crate::files::options::{ReadOptions, advice};
use crate::files::values::is_number_or_date;
use crate::sql::Column;

/// How many records the layout is judged by.
const SAMPLE_RECORDS: usize = 200;
/// Fewer do if they are very long.
const SAMPLE_BYTES: usize = 16 << 20;
/// How far down a header is looked for.
const LONGEST_PREAMBLE: usize = 30;
pub const TOTAL_WORDS: [&str; 10] = [
    "total",
    "totals",
    "grand total",
    "sum",
    "summe",
    "gesamt",
    "totale",
    "итого",
    "всего",
    "合计",
];

#[derive(Clone)]
pub struct Layout {
    pub header: Vec<String>,
    header_line: usize,
    /// Rows above the header that hold something and that the user did not ask to skip.
    titles: usize,
    /// The line of a first row that is probably more of the header.
    units_line: Option<usize>,
    /// A Markdown fence opens above the header, so a last row that closes it is not data.
    is_fenced: bool,
    footer_rows: Option<usize>,
    path: PathBuf,
}

/// The first records, by which the layout is judged.
pub fn sample(
    mut records: impl Iterator<Item = Result<Record>>,
) -> impl Iterator<Item = Result<Record>> {
    let mut bytes = 0;
    let next = move || {
        let record = (bytes < SAMPLE_BYTES).then(|| records.next())??;
        bytes += record.as_ref().map_or(0, Record::bytes);
        Some(record)
    };
    std::iter::from_fn(next).take(SAMPLE_RECORDS)
}

pub fn find(
    records: impl Iterator<Item = Result<Record>>,
    known: &[Column],
    options: &ReadOptions,
    path: &Path,
) -> Result<Layout> {
    let sample = sample(records).collect::<Result<Vec<_>>>()?;
    let (fences, rows): (Vec<_>, Vec<_>) =
        sample.iter().filter(|record| !is_blank(record)).partition(|record| is_fence(record));
    if rows.is_empty() {
        return Err(nothing_in_it());
    }
    let position = match options.header_row {
        Some(line) => rows.iter().position(|row| row.line == line).ok_or_else(|| {
            Error::usage(format!("line {line}, given as the header, holds no column names"))
        })?,
        None => match by_known_names(&rows, known) {
            Some(position) => position,
            None => by_shape(&rows, path)?,
        },
    };
    let names = rows[position].cells.iter();
    let mut header: Vec<_> =
        names.map(|cell| cell.as_ref().map(|cell| cell.text.clone()).unwrap_or_default()).collect();
    // Some exports end every row but the header with a delimiter.
    let body = &rows[position + 1..];
    if body.iter().all(|row| width(row) <= header.len()) {
        let shortest = body.iter().map(|row| row.cells.len()).min().unwrap_or(0);
        header.resize(shortest.max(header.len()), String::new());
    }
    Ok(Layout {
        header,
        header_line: rows[position].line,
        titles: if options.header_row.is_some() { 0 } else { position },
        units_line: body
            .split_first()
            .filter(|(row, rest)| is_units(row, rest))
            .map(|(row, _)| row.line),
        is_fenced: fences.first().is_some_and(|fence| fence.line < rows[position].line),
        footer_rows: options.footer_rows,
        path: path.to_owned(),
    })
}

impl Layout {
    /// Whether the file is a header and rows, with nothing around them.
    pub fn is_plain(&self) -> bool {
        self.header_line == 1 && self.footer_rows.is_none()
    }

    fn below_header(&self, records: Records) -> Records {
        let (header_line, is_fenced) = (self.header_line, self.is_fenced);
        let is_skipped = move |row: &Record| row.line <= header_line || is_blank(row);
        let mut rows = records.filter(move |row| !row.as_ref().is_ok_and(is_skipped)).peekable();
        Box::new(std::iter::from_fn(move || {
            let row = rows.next()?;
            let closes = is_fenced && row.as_ref().is_ok_and(is_fence) && rows.peek().is_none();
            (!closes).then_some(row)
        }))
    }

    pub fn into_grid(self, records: impl Fn() -> Result<Records> + 'static) -> Grid {
        let warning = (self.titles > 0).then(|| {
            format!(
                "skipped {} above the header on line {}; to confirm it or name another line, \
                 use {}",
                counted(self.titles as u64, "row"),
                self.header_line,
                advice("header_row", &self.header_line.to_string())
            )
        });
        let units = self.units_line.map(|line| {
            format!("line {line} is read as data; if it holds units or notes, remove it")
        });
        let mut grid = Grid::new(self.header.clone(), move || {
            let (layout, held) = (self.clone(), VecDeque::new());
            let records = layout.below_header(records()?);
            let mut body = Body { records, layout, held, label_is_typed: false };
            Ok(Box::new(std::iter::from_fn(move || body.next_row().transpose())))
        });
        grid.warnings.extend(warning.into_iter().chain(units));
        grid
    }
}

/// The rows of data. The last ones are held back until it is known whether they are a footer.
struct Body {
    records: Records,
    layout: Layout,
    held: VecDeque<Record>,
    /// Whether the last row given out starts with a number or a date, where a footer has a label.
    label_is_typed: bool,
}

impl Body {
    fn next_row(&mut self) -> Result<Option<Record>> {
        while self.held.len() <= self.layout.footer_rows.unwrap_or(2) {
            match self.records.next().transpose()? {
                Some(row) => self.held.push_back(row),
                None if self.layout.footer_rows.is_some() => return Ok(None),
                None => return self.next_of_last_rows(),
            }
        }
        Ok(self.held.pop_front())
    }

    fn next_of_last_rows(&mut self) -> Result<Option<Record>> {
        let Some(row) = self.held.pop_front() else { return Ok(None) };
        if self.held.is_empty() && self.is_totals(&row) {
            return Err(Error::failed("the last row looks like totals, not data")
                .at(Location::new(&self.layout.path, Some(row.line)))
                .hint(format!("skip it with {}, or keep it with 0", advice("footer_rows", "1"))));
        }
        self.label_is_typed = row.filled().next().is_some_and(|(_, text)| is_number_or_date(text));
        Ok(Some(row))
    }

    fn is_totals(&self, row: &Record) -> bool {
        let mut texts = row.filled().map(|(_, text)| text);
        let label = texts.next().unwrap_or_default().trim_end_matches(':').to_lowercase();
        TOTAL_WORDS.contains(&label.as_str())
            && texts.all(is_number_or_date)
            && (self.label_is_typed || row.filled().count() < self.layout.header.len())
    }
}

fn is_fence(record: &Record) -> bool {
    let [Some(only)] = &record.cells[..] else { return false };
    only.text.strip_prefix("```").is_some_and(|name| name.chars().all(char::is_alphanumeric))
}

fn is_blank(record: &Record) -> bool {
    record.filled().next().is_none()
}

/// The number of fields up to the last one that holds something.
fn width(record: &Record) -> usize {
    record.filled().last().map_or(0, |(position, _)| position + 1)
}

/// How many of a row's cells name a known column.
pub fn known_names(row: &Record, known: &[Column]) -> usize {
    let known: HashSet<_> = known.iter().map(|column| folded(column.name.name())).collect();
    let names: HashSet<_> = row.filled().map(|(_, text)| folded(text)).collect();
    names.intersection(&known).count()
}

/// The first row that names the most known columns, if they are at least half of its cells.
fn by_known_names(rows: &[&Record], known: &[Column]) -> Option<usize> {
    let scored = rows.iter().take(LONGEST_PREAMBLE).map(|row| known_names(row, known));
    let (position, names) = scored.enumerate().rev().max_by_key(|(_, names)| *names)?;
    let is_enough = names * 2 >= rows[position].filled().count() && (names > 1 || position == 0);
    is_enough.then_some(position)
}

/// The first row with a name for every column, provided that what is above it cannot be the header
/// of rows with too many fields.
fn by_shape(rows: &[&Record], path: &Path) -> Result<usize> {
    let mut counts: Vec<_> = rows.iter().map(|row| row.filled().count()).collect();
    counts.sort_unstable();
    // Titles and NULLs lower a row's count more often than extra fields raise it.
    let usual = counts[counts.len() * 3 / 4];
    let names_columns = |row: &Record| {
        // pandas and R leave the column of row numbers without a name.
        let unnamed = usize::from(row.filled().next().is_some_and(|(first, _)| first == 1));
        row.filled().count() + unnamed >= usual
            && row.filled().count() >= usual.min(2)
            && !row.filled().any(|(_, text)| is_number_or_date(text))
    };
    let has_preamble = |position: usize| {
        let (above, header) = (&rows[..position], rows[position]);
        let is_title = |row: &&Record| {
            row.filled().count() == 1 && row.filled().all(|(_, text)| text.contains([' ', '#']))
        };
        above.iter().all(is_title)
            || above.last().is_some_and(|row| row.line + 1 < header.line)
            || (above.iter().all(|row| row.filled().count() < header.filled().count())
                && !typed_columns(&rows[position + 1..]).is_empty())
    };
    let found = rows.iter().take(LONGEST_PREAMBLE).position(|row| names_columns(row));
    if let Some(position) = found.filter(|position| has_preamble(*position)) {
        return Ok(position);
    }
    let typed = typed_columns(&rows[1..]);
    let mut above_typed = rows[0].filled().filter(|(column, _)| typed.contains(column)).peekable();
    if above_typed.peek().is_some() && above_typed.all(|(_, text)| is_number_or_date(text)) {
        let texts: Vec<_> = rows[0].filled().map(|(_, text)| text).collect();
        let problem = format!("`{}` looks like data, not a header", excerpt(&texts.join(", ")));
        return Err(Error::failed(problem).at(Location::new(path, Some(rows[0].line))).hint(
            format!("add the column names, or give their line with {}", advice("header_row", "1")),
        ));
    }
    Ok(0)
}

/// Whether a row has gaps, no number or date, and text where the other rows have those.
fn is_units(row: &Record, others: &[&Record]) -> bool {
    let typed = typed_columns(others);
    row.filled().count() < row.cells.len()
        && !row.filled().any(|(_, text)| is_number_or_date(text))
        && row.filled().any(|(column, _)| typed.contains(&column))
}

/// The positions at which every value is a number or a date.
fn typed_columns(rows: &[&Record]) -> HashSet<usize> {
    let mut is_typed = BTreeMap::new();
    for (column, text) in rows.iter().take(LONGEST_PREAMBLE).flat_map(|row| row.filled()) {
        let so_far = is_typed.entry(column).or_insert(true);
        *so_far = *so_far && is_number_or_date(text);
    }
    is_typed.into_iter().filter_map(|(column, is_typed)| is_typed.then_some(column)).collect()
}

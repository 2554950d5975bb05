//! Rows as text, and how they are written and compared in tests.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

pub type Row = Vec<Option<String>>;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Table {
    /// Name and type, in the engine's words.
    pub columns: Vec<(String, String)>,
    pub rows: Vec<Row>,
}

impl Table {
    pub fn names(&self) -> Vec<&str> {
        self.columns.iter().map(|(name, _)| name.as_str()).collect()
    }

    /// The type of a column, in words that the engines share.
    #[track_caller]
    pub fn type_of(&self, column: &str) -> String {
        let synonyms = [
            (" without time zone", ""),
            (" with time zone", "tz"),
            ("decimal", "numeric"),
            ("double precision", "double"),
            ("varchar", "text"),
        ];
        let name = self.columns[self.position(column)].1.to_lowercase();
        synonyms.iter().fold(name, |name, (from, to)| name.replace(from, to))
    }

    #[track_caller]
    pub fn position(&self, column: &str) -> usize {
        let found = self.names().iter().position(|name| *name == column);
        found.unwrap_or_else(|| panic!("no column {column} among {:?}", self.names()))
    }

    /// The columns on one line, then every row exactly, for [`assert_same`].
    pub fn exact_lines(&self) -> Vec<String> {
        let rows = self.rows.iter().map(|row| serde_json::to_string(row).unwrap());
        [format!("{:?}", self.columns)].into_iter().chain(rows).collect()
    }
}

/// Each row as `1 | A | 2026-01-01 | null`. Midnight and a UTC offset are left off times.
pub fn lines(rows: &[Row]) -> Vec<String> {
    let line = |row: &Row| {
        let cells = row.iter().map(|cell| cell.as_deref().map_or("null".to_owned(), shorten));
        cells.collect::<Vec<_>>().join(" | ")
    };
    rows.iter().map(line).collect()
}

fn shorten(cell: &str) -> String {
    static TIME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)(?:\.(\d+))?(?:Z|\+00|\+00:00)?$")
            .unwrap()
    });
    let Some(time) = TIME.captures(cell) else {
        return if cell.is_empty() { "''".to_owned() } else { cell.to_owned() };
    };
    match (&time[2], time.get(3).map_or("", |digits| digits.as_str().trim_end_matches('0'))) {
        ("00:00:00", "") => time[1].to_owned(),
        (clock, "") => format!("{} {clock}", &time[1]),
        (clock, fraction) => format!("{} {clock}.{fraction}", &time[1]),
    }
}

/// Compares with rows written as in [`lines`], in any order. Cells may be padded with spaces.
#[track_caller]
pub fn assert_rows(expected: &str, found: &[Row]) {
    let unpadded = |line: &str| line.split(" | ").map(str::trim).collect::<Vec<_>>().join(" | ");
    let expected = expected.lines().filter(|line| !line.trim().is_empty());
    assert_same("the rows", &expected.map(unpadded).collect::<Vec<_>>(), &lines(found));
}

/// Compares two multisets of lines.
#[track_caller]
pub fn assert_same(what: &str, expected: &[String], found: &[String]) {
    const MOST_SHOWN: usize = 40;
    let mut counts = BTreeMap::<&str, (usize, usize)>::new();
    expected.iter().for_each(|line| counts.entry(line).or_default().0 += 1);
    found.iter().for_each(|line| counts.entry(line).or_default().1 += 1);
    if counts.values().all(|(expected, found)| expected == found) {
        return;
    }
    let show_shared = counts.len() <= MOST_SHOWN / 2;
    let report = counts.iter().flat_map(|(line, &(expected, found))| {
        let shared = expected.min(found);
        [(' ', shared * usize::from(show_shared)), ('-', expected - shared), ('+', found - shared)]
            .into_iter()
            .flat_map(move |(sign, count)| std::iter::repeat_n(format!("{sign} {line}"), count))
    });
    let report = report.take(MOST_SHOWN).collect::<Vec<_>>().join("\n");
    panic!("mismatch in {what} (- only expected, + only found):\n{report}");
}

/// As `('1', null)`.
pub fn tuple(row: &Row) -> String {
    let cells = row.iter().map(|cell| cell.as_deref().map_or("null".to_owned(), literal));
    format!("({})", cells.collect::<Vec<_>>().join(", "))
}

pub fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

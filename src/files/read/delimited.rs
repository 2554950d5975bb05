//! CSV and its relatives. The `csv` crate cannot tell `""` from an empty field, and takes the rest
//! of a file for one value after an unclosed quote, so the splitting is done here.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::rc::Rc;

use super::layout;
use super::plain::Plain;
use crate::error::{Error, Result};
use crate::files::grid::{Cell, Form, Grid, Native, Record, Records};
use crate::files::limits::{self, LONGEST_ROW, MOST_COLUMNS};
use crate::files::options::{QuotedEmpty, ReadOptions};
use crate::sql::Column;

/// On equal evidence the earlier one wins.
const DELIMITERS: [u8; 4] = *b"\t;,|";

#[derive(Clone, Copy)]
struct Syntax {
    delimiter: u8,
    /// A quote inside quotes is `\"`, not `""`.
    backslash_escapes: bool,
    /// Spaces follow each delimiter, and are not part of the values.
    spaced: bool,
    keeps_empty_text: bool,
}

pub fn open(file: Plain, known: &[Column], options: &ReadOptions) -> Result<Grid> {
    let file = Rc::new(file);
    let mut syntax = detect(&file, known, options)?;
    let layout = layout::find(Splitter::new(&file, syntax)?, known, options, &file.at(1).path)?;
    let later_names = || layout.header.iter().skip(1);
    syntax.spaced = later_names().len() > 0 && later_names().all(|name| name.starts_with(' '));
    let is_plain = layout.is_plain() && !syntax.spaced && !syntax.backslash_escapes;
    let native = Native::Csv { path: file.path().to_owned(), delimiter: syntax.delimiter };
    let mut grid = layout.into_grid(move || Ok(Box::new(Splitter::new(&file, syntax)?) as Records));
    grid.delimiter = Some(syntax.delimiter);
    if is_plain {
        grid.native = native;
    }
    Ok(grid)
}

/// The syntax under which most of the first rows have the same number of fields.
fn detect(file: &Rc<Plain>, known: &[Column], options: &ReadOptions) -> Result<Syntax> {
    let comma = Syntax {
        delimiter: b',',
        backslash_escapes: false,
        spaced: false,
        keeps_empty_text: options.quoted_empty == Some(QuotedEmpty::Text),
    };
    let mut first = Splitter::new(file, comma)?;
    first.read_line().map_err(|error| error.at(file.at(1)))?;
    let first_line = first.text.trim_end_matches(['\r', '\n']);
    let is_only_column = known.iter().any(|column| column.name.name() == first_line);
    let given = options.delimiter.or(announced_delimiter(first_line));
    let given = given.or(is_only_column.then_some(b','));
    let mut best = (given.map_or(comma, |delimiter| Syntax { delimiter, ..comma }), (0, false, 0));
    for delimiter in given.as_ref().map_or(&DELIMITERS[..], std::slice::from_ref) {
        for backslash_escapes in [false, true] {
            let syntax = Syntax { delimiter: *delimiter, backslash_escapes, ..comma };
            let (mut widths, mut is_sound) = (BTreeMap::<usize, usize>::new(), true);
            for record in layout::sample(Splitter::new(file, syntax)?) {
                let Ok(record) = record else {
                    is_sound = false;
                    break;
                };
                *widths.entry(record.cells.len()).or_default() += 1;
            }
            let split = widths.into_iter().filter(|(width, _)| *width > 1);
            let score = split.map(|(width, rows)| (rows, is_sound, width)).max();
            if let Some(score) = score.filter(|score| *score > best.1) {
                best = (syntax, score);
            }
            if is_sound {
                break;
            }
        }
    }
    Ok(best.0)
}

/// Excel takes a first line such as `sep=;` as an instruction.
fn announced_delimiter(line: &str) -> Option<u8> {
    match line.trim_matches('"').as_bytes() {
        [b's', b'e', b'p', b'=', delimiter] => Some(*delimiter),
        _ => None,
    }
}

struct Splitter {
    file: Rc<Plain>,
    reader: BufReader<File>,
    syntax: Syntax,
    /// The lines of the record being split, with their line ends.
    text: String,
    lines_read: usize,
}

impl Splitter {
    fn new(file: &Rc<Plain>, syntax: Syntax) -> Result<Self> {
        let (file, reader) = (Rc::clone(file), file.reader()?);
        Ok(Self { file, reader, syntax, text: String::new(), lines_read: 0 })
    }

    /// Appends a line that ends in LF, CRLF or CR. False at the end of the file.
    fn read_line(&mut self) -> Result<bool> {
        let mut line = Vec::new();
        while !matches!(line.last(), Some(b'\n' | b'\r')) {
            let bytes = self.reader.fill_buf()?;
            if bytes.is_empty() {
                break;
            }
            let length = memchr::memchr2(b'\n', b'\r', bytes).map_or(bytes.len(), |end| end + 1);
            line.extend_from_slice(&bytes[..length]);
            self.reader.consume(length);
            if self.text.len() + line.len() > LONGEST_ROW {
                return Err(limits::row_too_long());
            }
        }
        if line.ends_with(b"\r") && self.reader.fill_buf()?.starts_with(b"\n") {
            line.push(b'\n');
            self.reader.consume(1);
        }
        self.lines_read += 1;
        let text = std::str::from_utf8(&line)
            .map_err(|_| Error::failed("the file changed while it was being read"))?;
        self.text.push_str(text);
        Ok(!line.is_empty())
    }

    fn next_record(&mut self) -> Result<Option<Record>> {
        loop {
            self.text.clear();
            if !self.read_line().map_err(|error| error.at(self.file.at(self.lines_read + 1)))? {
                return Ok(None);
            }
            let content = self.text.trim_end_matches(['\r', '\n']);
            let is_instruction = self.lines_read == 1 && announced_delimiter(content).is_some();
            // The end-of-file mark that old Windows tools append.
            let is_end_mark = content == "\x1a" && self.reader.fill_buf()?.is_empty();
            if !(is_instruction || is_end_mark) {
                break;
            }
        }
        let mut record = Record { line: self.lines_read, cells: Vec::new() };
        let mut start = 0;
        loop {
            let (cell, end) =
                self.field(start).map_err(|error| error.at(self.file.at(record.line)))?;
            record.cells.push(cell);
            // Such a row is refused later: here the delimiter may still be a guess.
            let is_too_wide = record.cells.len() > MOST_COLUMNS;
            if is_too_wide || self.text.as_bytes().get(end) != Some(&self.syntax.delimiter) {
                return Ok(Some(record));
            }
            start = end + 1;
        }
    }

    /// The field at `start`, and the position of what ends it.
    fn field(&mut self, start: usize) -> Result<(Option<Cell>, usize)> {
        let opening = self.after_spaces(start);
        if self.text.as_bytes().get(opening) == Some(&b'"') {
            let (value, closed) = self.quoted(opening + 1)?;
            let end = self.after_spaces(closed);
            if end == self.field_end(end) {
                let is_null = value.is_empty() && !self.syntax.keeps_empty_text;
                return Ok(((!is_null).then(|| Cell::new(value, Form::Untyped)), end));
            }
            // Quotes around part of a field, as in `"Big" Joe`, are just text.
            if self.field_end(start) < closed {
                return Err(Error::failed("text follows the closing quote of a field")
                    .hint("look for a missing quote; inside quotes, a quote is written twice"));
            }
        }
        let end = self.field_end(start);
        let value = &self.text[if self.syntax.spaced { opening } else { start }..end];
        Ok(((!value.is_empty()).then(|| Cell::new(value, Form::Untyped)), end))
    }

    /// The text from `start` to the closing quote, and the position after that quote.
    fn quoted(&mut self, mut start: usize) -> Result<(String, usize)> {
        let escape = if self.syntax.backslash_escapes { b'\\' } else { b'"' };
        let mut value = String::new();
        loop {
            let rest = &self.text[start..];
            let Some(found) = memchr::memchr2(b'"', escape, rest.as_bytes()) else {
                value.push_str(rest);
                start = self.text.len();
                if self.read_line()? {
                    continue;
                }
                return Err(Error::failed("a quote opens in this row and never closes")
                    .hint("the file may be cut short; inside quotes, a quote is written twice"));
            };
            value.push_str(&rest[..found]);
            match rest.as_bytes()[found..] {
                [first, second, ..] if first == escape && [b'"', escape].contains(&second) => {
                    value.push(char::from(second));
                    start += found + 2;
                }
                [b'"', ..] => return Ok((value, start + found + 1)),
                _ => {
                    value.push('\\');
                    start += found + 1;
                }
            }
        }
    }

    fn after_spaces(&self, start: usize) -> usize {
        let is_padding = |byte: &&u8| **byte == b' ' && self.syntax.delimiter != b' ';
        start + self.text.as_bytes()[start..].iter().take_while(is_padding).count()
    }

    fn field_end(&self, start: usize) -> usize {
        let rest = &self.text.as_bytes()[start..];
        start + memchr::memchr3(self.syntax.delimiter, b'\n', b'\r', rest).unwrap_or(rest.len())
    }
}

impl Iterator for Splitter {
    type Item = Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_record().transpose()
    }
}

//! JSON: an array of objects, one object per line, or an object that wraps such an array.

use std::io::{BufRead, Cursor};
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use serde_json::value::RawValue;

use super::decode::Plain;
use super::{Cell, Form, Grid, Record, Records, nothing_in_it};
use crate::error::{Error, Result};
use crate::sql::Column;

/// Raw values keep every digit of a number.
type Object = IndexMap<String, Box<RawValue>>;

/// Not JSON, but Python writes them and DuckDB reads them.
const NOT_FINITE: [&str; 2] = ["NaN", "Infinity"];

pub fn open(file: Plain, known: &[Column], may_be_wrapped: bool) -> Result<Grid> {
    let file = Rc::new(file);
    let wrapped = if may_be_wrapped { wrapped_array(&file, known)? } else { None };
    let objects = move || -> Result<Objects> {
        let bytes: Box<dyn BufRead> = match &wrapped {
            Some(array) => Box::new(Cursor::new(Rc::clone(array))),
            None => Box::new(file.reader()?),
        };
        Objects::new(&file, bytes)
    };
    let mut names = IndexSet::new();
    for object in objects()? {
        names.extend(object?.1.into_keys());
    }
    if names.is_empty() {
        // `[]` names no columns, but it does say that there are no rows.
        names.extend(known.iter().map(|column| column.name.name().to_owned()));
    }
    let header: Vec<_> = names.into_iter().collect();
    Ok(Grid::new(header.clone(), move || {
        let header = header.clone();
        let record = move |(line, object): (usize, Object)| {
            let cells = header.iter().map(|name| object.get(name).map_or(Ok(None), |v| cell(v)));
            Ok(Record { line, cells: cells.collect::<Result<_>>()? })
        };
        Ok(Box::new(objects()?.map(move |object| object.and_then(&record))) as Records)
    }))
}

/// The rows of a document such as `{"count": 2, "data": [{..}, {..}]}`.
fn wrapped_array(file: &Rc<Plain>, known: &[Column]) -> Result<Option<Rc<[u8]>>> {
    let mut objects = Objects::new(file, Box::new(file.reader()?))?;
    if objects.in_array {
        return Ok(None);
    }
    let (Some((_, only)), None) = (objects.next().transpose()?, objects.next()) else {
        return Ok(None);
    };
    let holds_rows = |value: &str| {
        value.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('{'))
    };
    let is_known = |name: &str| known.iter().any(|column| column.name.name() == name);
    let mut arrays = only.iter().filter(|(name, value)| holds_rows(value.get()) && !is_known(name));
    Ok(match (arrays.next(), arrays.next()) {
        (Some((_, array)), None) => Some(array.get().as_bytes().into()),
        _ => None,
    })
}

fn cell(value: &RawValue) -> Result<Option<Cell>> {
    let text = value.get();
    let invalid = |error: serde_json::Error| Error::failed(format!("invalid JSON: {error}"));
    Ok(Some(match text.as_bytes().first() {
        None | Some(b'n') => return Ok(None),
        Some(b'"') if NOT_FINITE.contains(&text.trim_matches(['"', '-'])) => {
            Cell::new(text.trim_matches('"'), Form::Untyped)
        }
        Some(b'"') => Cell::new(serde_json::from_str::<String>(text).map_err(invalid)?, Form::Text),
        Some(b'[' | b'{') => Cell::new(text, Form::Nested),
        Some(b't' | b'f') => Cell::new(text, Form::Untyped),
        Some(_) => Cell::new(text, Form::Number),
    }))
}

/// Reads one object at a time, so that a large array never has to fit in memory.
struct Objects {
    file: Rc<Plain>,
    bytes: Box<dyn BufRead>,
    line: usize,
    in_array: bool,
}

impl Objects {
    fn new(file: &Rc<Plain>, bytes: Box<dyn BufRead>) -> Result<Self> {
        let mut objects = Self { file: Rc::clone(file), bytes, line: 1, in_array: false };
        objects.in_array = objects.peek()?.ok_or_else(nothing_in_it)? == b'[';
        objects.bytes.consume(usize::from(objects.in_array));
        Ok(objects)
    }

    /// The next byte that is neither space nor a comma.
    fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            match self.bytes.fill_buf()?.first().copied() {
                Some(byte) if byte.is_ascii_whitespace() || byte == b',' => {
                    self.line += usize::from(byte == b'\n');
                    self.bytes.consume(1);
                }
                other => return Ok(other),
            }
        }
    }

    /// The object that starts here. Spaces between tokens go, so that indenting a file changes no
    /// nested value; so do trailing commas.
    fn object_text(&mut self) -> Result<Vec<u8>> {
        let mut text: Vec<u8> = Vec::new();
        let (mut depth, mut in_string, mut is_escaped, mut after_space) = (0, false, false, false);
        while let Some(&byte) = self.bytes.fill_buf()?.first() {
            self.bytes.consume(1);
            self.line += usize::from(byte == b'\n');
            match byte {
                _ if in_string => in_string = byte != b'"' || is_escaped,
                _ if byte.is_ascii_whitespace() => {
                    after_space = true;
                    continue;
                }
                b'"' => in_string = true,
                b'{' | b'[' => depth += 1,
                b',' => quote_if_not_finite(&mut text),
                b'}' | b']' => {
                    text.pop_if(|last| *last == b',');
                    quote_if_not_finite(&mut text);
                    depth -= 1;
                }
                // `1 234` stays the mistake that it is.
                _ if after_space && text.last().is_some_and(|last| !b":,[".contains(last)) => {
                    text.push(b' ');
                }
                _ => {}
            }
            (is_escaped, after_space) = (byte == b'\\' && !is_escaped, false);
            text.push(byte);
            if depth == 0 {
                break;
            }
        }
        Ok(text)
    }

    fn next_object(&mut self) -> Result<Option<(usize, Object)>> {
        let (next, line) = (self.peek()?, self.line);
        let problem = match next {
            Some(b'{') => match serde_json::from_slice(&self.object_text()?) {
                Ok(object) => return Ok(Some((line, object))),
                Err(error) => {
                    // Its position is one in the rewritten text.
                    let error = error.to_string();
                    let cause = error.split(" at line ").next().unwrap_or_default();
                    format!("{cause}, in the object that starts here")
                }
            },
            Some(b']') if self.in_array => {
                self.bytes.consume(1);
                self.in_array = false;
                return self.next_object();
            }
            None if self.in_array => "the array never closes".to_owned(),
            None => return Ok(None),
            Some(byte) => format!("expected an object, found `{}`", byte.escape_ascii()),
        };
        Err(Error::failed(format!("invalid JSON: {problem}"))
            .at(self.file.at(line))
            .hint("the file must hold an array of objects, or one object on each line"))
    }
}

fn quote_if_not_finite(text: &mut Vec<u8>) {
    if let Some(word) = NOT_FINITE.iter().find(|word| text.ends_with(word.as_bytes())) {
        let start = text.len() - word.len();
        text.insert(start - usize::from(text[..start].ends_with(b"-")), b'"');
        text.push(b'"');
    }
}

impl Iterator for Objects {
    type Item = Result<(usize, Object)>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_object().transpose()
    }
}

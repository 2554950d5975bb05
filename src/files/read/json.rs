//! JSON: an array of objects, one object per line, or an object that wraps such an array.

use std::io::{self, BufRead, Cursor, Read};
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::decode::Plain;
use super::{Cell, Form, Grid, Record, Records, nothing_in_it};
use crate::error::{Error, Result};
use crate::sql::Column;

/// Raw values keep every digit of a number.
type Object = IndexMap<String, Box<RawValue>>;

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
        Some(b'"') => Cell::new(serde_json::from_str::<String>(text).map_err(invalid)?, Form::Text),
        Some(b'[' | b'{') => Cell::new(without_layout(text), Form::Nested),
        Some(b't' | b'f') => Cell::new(text, Form::Untyped),
        Some(_) => Cell::new(text, Form::Number),
    }))
}

/// Indenting a file differently must not change its values.
fn without_layout(json: &str) -> String {
    let (mut in_string, mut is_escaped) = (false, false);
    let is_kept = |c: &char| {
        in_string ^= *c == '"' && !is_escaped;
        is_escaped = *c == '\\' && !is_escaped;
        in_string || !c.is_ascii_whitespace()
    };
    json.chars().filter(is_kept).collect()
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
                    self.read_exact(&mut [0])?;
                }
                other => return Ok(other),
            }
        }
    }

    fn next_object(&mut self) -> Result<Option<(usize, Object)>> {
        let problem = match self.peek()? {
            Some(b'{') => {
                let line = self.line;
                match Object::deserialize(&mut serde_json::Deserializer::from_reader(&mut *self)) {
                    Ok(object) => return Ok(Some((line, object))),
                    // Its position counts from the start of the object.
                    Err(error) => {
                        error.to_string().split(" at line ").next().unwrap_or_default().to_owned()
                    }
                }
            }
            Some(b']') if self.in_array => {
                self.bytes.consume(1);
                self.in_array = false;
                return self.next_object();
            }
            None if self.in_array => "the array never closes".to_owned(),
            None => return Ok(None),
            Some(_) => "expected an object".to_owned(),
        };
        Err(Error::failed(format!("invalid JSON: {problem}"))
            .at(self.file.at(self.line))
            .hint("the file must hold an array of objects, or one object on each line"))
    }
}

impl Read for Objects {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.bytes.read(buffer)?;
        self.line += buffer[..length].iter().filter(|byte| **byte == b'\n').count();
        Ok(length)
    }
}

impl Iterator for Objects {
    type Item = Result<(usize, Object)>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_object().transpose()
    }
}

//! YAML as dbt reads it, within limits and with line numbers. Only this module uses `serde_yaml`.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::text::{FileText, line_at};
use crate::error::{Error, Location, Result};

const MAX_DEPTH: usize = 100;
/// These two count a document with its aliases expanded.
const MAX_VALUES: usize = 2_000_000;
const MAX_TEXT_BYTES: usize = 128 << 20;

/// A value and its place. A mapping's value has the line of its key.
#[derive(Clone, Debug)]
pub struct Yaml {
    pub kind: Kind,
    path: Arc<Path>,
    line: Option<usize>,
}

/// Every scalar keeps its text as written.
#[derive(Clone, Debug)]
pub enum Kind {
    Null,
    Bool(bool, String),
    Number(String),
    Text(String),
    List(Vec<Yaml>),
    Map(IndexMap<String, Yaml>),
}

impl Yaml {
    pub fn at(&self) -> Location {
        Location::new(&*self.path, self.line)
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::usage(message).at(self.at())
    }

    pub fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Null)
    }

    /// A scalar as written, so `007` and `1.10` keep their zeros.
    pub fn text(&self) -> Option<&str> {
        match &self.kind {
            Kind::Bool(_, text) | Kind::Number(text) | Kind::Text(text) => Some(text),
            _ => None,
        }
    }

    /// A mapping's value, unless it is null.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.as_map()?.get(key).filter(|value| !value.is_null())
    }

    pub fn as_map(&self) -> Option<&IndexMap<String, Self>> {
        if let Kind::Map(entries) = &self.kind { Some(entries) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Self]> {
        if let Kind::List(items) = &self.kind { Some(items) } else { None }
    }

    /// A mapping's entries; none for anything else.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Self)> {
        self.as_map().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
    }

    /// The list under `key`, which may be absent.
    pub fn list(&self, key: &str) -> Result<&[Self]> {
        let Some(value) = self.get(key) else { return Ok(&[]) };
        value.as_list().ok_or_else(|| {
            value.error(format!("`{key}` must be a list")).hint("start each item with `- `")
        })
    }

    /// The mapping under `key`, which may be absent.
    pub fn map(&self, key: &str) -> Result<Option<&Self>> {
        match self.get(key) {
            Some(value) if value.as_map().is_none() => {
                Err(value.error(format!("`{key}` must hold `name: value` lines")))
            }
            found => Ok(found),
        }
    }
}

pub fn load(path: &Path) -> Result<Yaml> {
    parse(FileText::read(path, path).exact()?, path)
}

/// `path` names the text in messages.
pub fn parse(text: &str, path: &Path) -> Result<Yaml> {
    check_brackets(text, path)?;
    let document = Document {
        text,
        path: path.into(),
        line_ends: text.match_indices('\n').map(|(offset, _)| offset).collect(),
        values: Cell::new(0),
        text_bytes: Cell::new(0),
        typed: RefCell::default(),
    };
    let pass = || {
        document.values.set(0);
        document.text_bytes.set(0);
        let reader = Reader { document: &document, depth: 0, typed: None };
        let read = reader.deserialize(serde_yaml::Deserializer::from_str(text));
        read.map_err(|error| explain(&error, text, path))
    };
    // `serde_yaml` gives a number's text only when asked for a string, which takes knowing where
    // the numbers are.
    let mut value = pass()?;
    if !document.typed.borrow().is_empty() {
        value = pass()?;
    }
    value.apply_merge_keys();
    Ok(value)
}

/// The scanner takes quadratic time over open brackets before the depth can be counted.
fn check_brackets(text: &str, path: &Path) -> Result<()> {
    let mut open = 0_usize;
    for (offset, byte) in text.bytes().enumerate() {
        match byte {
            b'[' | b'{' => open += 1,
            b']' | b'}' => open = open.saturating_sub(1),
            _ => continue,
        }
        if open > MAX_DEPTH * 20 {
            return Err(
                Error::usage(too_deep()).at(Location::new(path, Some(line_at(text, offset))))
            );
        }
    }
    Ok(())
}

fn too_deep() -> String {
    format!("nesting is over the limit of {MAX_DEPTH} levels")
}

fn explain(error: &serde_yaml::Error, text: &str, path: &Path) -> Error {
    let line = error.location().map(|place| place.line());
    let mut message = error.to_string();
    if let Some(place) = error.location() {
        message =
            message.replace(&format!(" at line {} column {}", place.line(), place.column()), "");
    }
    // The path to a value that is over a limit is as long as the nesting.
    if let Some((_, cause)) = message.rsplit_once(": ").filter(|_| message.contains("the limit")) {
        message = cause.to_owned();
    }
    message = message.replace("repetition limit exceeded", "aliases repeat over the limit");
    let written = line.and_then(|line| text.lines().nth(line.saturating_sub(1))).unwrap_or("");
    let error = Error::usage(format!("invalid YAML: {message}")).at(Location::new(path, line));
    if written.trim_start_matches(' ').starts_with('\t') {
        error.hint("indent with spaces, not tabs")
    } else if text.contains(":\u{a0}") || text.contains("\n\u{a0}") {
        error.hint(
            "the file has no-break spaces, as pasted text often does: replace them with spaces",
        )
    } else if written.starts_with("```") {
        error.hint("remove the Markdown fence")
    } else if written.contains(": {{") || written.trim_start().starts_with("{%") {
        error.hint("put Jinja in quotes: \"{{ ... }}\"")
    } else {
        error
    }
}

impl Yaml {
    fn apply_merge_keys(&mut self) {
        match &mut self.kind {
            Kind::List(items) => items.iter_mut().for_each(Self::apply_merge_keys),
            Kind::Map(entries) => {
                entries.values_mut().for_each(Self::apply_merge_keys);
                let Some(merged) = entries.shift_remove("<<") else { return };
                let bases = merged.as_list().unwrap_or(std::slice::from_ref(&merged));
                for (key, value) in bases.iter().flat_map(Self::entries) {
                    entries.entry(key.to_owned()).or_insert_with(|| value.clone());
                }
            }
            _ => {}
        }
    }
}

struct Document<'a> {
    text: &'a str,
    path: Arc<Path>,
    line_ends: Vec<usize>,
    values: Cell<usize>,
    text_bytes: Cell<usize>,
    /// The scalars that are not text, by their position among the document's values.
    typed: RefCell<HashMap<usize, Typed>>,
}

#[derive(Clone, Copy)]
enum Typed {
    Number,
    Bool(bool),
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    document: &'a Document<'a>,
    depth: usize,
    /// What the first pass found here.
    typed: Option<Typed>,
}

impl Reader<'_> {
    fn inner(self) -> Self {
        Self { depth: self.depth + 1, typed: None, ..self }
    }

    fn note<E: de::Error>(self, typed: Typed) -> Result<Yaml, E> {
        self.document.typed.borrow_mut().insert(self.document.values.get(), typed);
        self.value(Kind::Null, None)
    }

    fn value<E: de::Error>(self, kind: Kind, line: Option<usize>) -> Result<Yaml, E> {
        let Document { values, text_bytes, path, .. } = self.document;
        let value = Yaml { kind, path: Arc::clone(path), line };
        text_bytes.set(text_bytes.get() + value.text().map_or(0, str::len));
        if values.get() > MAX_VALUES || text_bytes.get() > MAX_TEXT_BYTES {
            return Err(E::custom(format!(
                "with aliases expanded it is over the limit of {MAX_VALUES} values or {} MiB",
                MAX_TEXT_BYTES >> 20
            )));
        }
        Ok(value)
    }

    fn scalar(self, text: &str, is_plain: bool) -> Kind {
        let written = text.to_owned();
        match (self.typed, text) {
            (Some(Typed::Number), _) => Kind::Number(written),
            (Some(Typed::Bool(value)), _) => Kind::Bool(value, written),
            // dbt reads YAML 1.1.
            (None, "yes" | "Yes" | "YES" | "on" | "On" | "ON") if is_plain => {
                Kind::Bool(true, written)
            }
            (None, "no" | "No" | "NO" | "off" | "Off" | "OFF") if is_plain => {
                Kind::Bool(false, written)
            }
            _ => Kind::Text(written),
        }
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Yaml;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Yaml, D::Error> {
        if self.depth > MAX_DEPTH {
            return Err(de::Error::custom(too_deep()));
        }
        self.document.values.update(|count| count + 1);
        let typed = self.document.typed.borrow().get(&self.document.values.get()).copied();
        match typed {
            Some(_) => input.deserialize_str(Self { typed, ..self }),
            None => input.deserialize_any(self),
        }
    }
}

/// Reads a key as text whatever it looks like.
struct KeyReader<'a>(Reader<'a>);

impl<'de> DeserializeSeed<'de> for KeyReader<'_> {
    type Value = Yaml;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Yaml, D::Error> {
        input.deserialize_str(self.0)
    }
}

macro_rules! visit_numbers {
    ($($method:ident: $number:ty),*) => {$(
        fn $method<E: de::Error>(self, _: $number) -> Result<Yaml, E> {
            self.note(Typed::Number)
        }
    )*};
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Yaml;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a plain value")
    }

    visit_numbers!(visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128, visit_f64: f64);

    fn visit_unit<E: de::Error>(self) -> Result<Yaml, E> {
        self.value(Kind::Null, None)
    }

    fn visit_none<E: de::Error>(self) -> Result<Yaml, E> {
        self.visit_unit()
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Yaml, E> {
        self.note(Typed::Bool(value))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Yaml, E> {
        self.value(self.scalar(text, false), None)
    }

    /// Borrowed text is a slice of the document, so its address gives its line.
    fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<Yaml, E> {
        let document = self.document;
        let offset = text.as_ptr().addr().wrapping_sub(document.text.as_ptr().addr());
        let Some(before) = document.text.get(..offset) else { return self.visit_str(text) };
        let line = document.line_ends.partition_point(|end| *end < offset) + 1;
        self.value(self.scalar(text, !before.ends_with(['"', '\''])), Some(line))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Yaml, A::Error> {
        let mut items: Vec<Yaml> = Vec::new();
        while let Some(item) = input.next_element_seed(self.inner())? {
            items.push(item);
        }
        let line = items.first().and_then(|item| item.line);
        self.value(Kind::List(items), line)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Yaml, A::Error> {
        let mut entries = IndexMap::new();
        while let Some(key) = input.next_key_seed(KeyReader(self.inner()))? {
            let mut value = input.next_value_seed(self.inner())?;
            value.line = key.line.or(value.line);
            entries.insert(key.text().unwrap_or_default().to_owned(), value);
        }
        let line = entries.values().next().and_then(|value: &Yaml| value.line);
        self.value(Kind::Map(entries), line)
    }
}

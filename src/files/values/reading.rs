//! How a column is read, and its values as every engine spells them.

use std::fmt::Write;

use indexmap::IndexMap;
use regex::{Captures, regex};
use serde_json::Value;

use super::number::{DecimalMark, Number};
use super::{parts, survey};
use crate::error::{Error, Result};
use crate::files::grid::{Cell, Form};
use crate::sql::DataType;
use crate::time::{DateFormat, Order, time_of_day};

#[derive(Clone, Debug)]
pub struct Plan {
    pub reading: Reading,
    pub data_type: DataType,
    pub warning: Option<String>,
}

impl Plan {
    pub fn new(reading: Reading, data_type: DataType) -> Self {
        Self { reading, data_type, warning: None }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    /// As it stands.
    Text,
    /// As it stands, for the engine to cast.
    Cast,
    /// JSON that was written from the very type that it is read as.
    Nested,
    Json,
    /// From DuckDB's text for bytes to hexadecimal digits.
    Binary,
    Boolean,
    Number(DecimalMark),
    Stamp {
        order: Order,
        format: Option<DateFormat>,
        precision: u32,
    },
    TimeOfDay,
    List(Box<Reading>),
    /// Each field's name and reading, under its name in lower case.
    Struct(IndexMap<String, (String, Reading)>),
    /// The keys' reading and the values'.
    Map(Box<[Reading; 2]>),
    /// NULL for any of these texts.
    Unless(Vec<String>, Box<Reading>),
}

impl Reading {
    /// The value as every engine reads it. A nested one becomes JSON that has every field, with
    /// strings for numbers, so that no digit passes through a float.
    pub fn convert(&self, cell: Cell) -> Result<Option<String>> {
        let text = cell.text.trim();
        let converted = match self {
            Self::Text => return Ok(Some(cell.text)),
            Self::Binary => hexadecimal(&cell.text),
            Self::Unless(nulls, _) if nulls.iter().any(|null| null == text) => return Ok(None),
            Self::Unless(_, reading) => return reading.convert(cell),
            _ if text.is_empty() => return Ok(None),
            // Some exports write a JSON column's documents as strings.
            Self::Json if cell.form == Form::Text && text.starts_with(['[', '{']) => {
                Some(json(Cell { form: Form::Untyped, ..cell }))
            }
            Self::Json if cell.form == Form::Text => Some(json(cell)),
            Self::Cast | Self::Nested | Self::Json => Some(text.to_owned()),
            Self::Boolean => survey::boolean(text, true).map(|value| value.to_string()),
            Self::Number(mark) => survey::number(&cell, *mark).map(|number| number.text),
            Self::Stamp { .. } if survey::is_infinity(text) => Some(text.to_owned()),
            Self::Stamp { order, format, precision } => {
                survey::stamp(text, *order, format.as_ref(), true).map(|at| at.text(*precision))
            }
            Self::TimeOfDay => time_of_day(text).map(|time| time.to_string()),
            Self::List(element) => parts::items(&cell).map(|it| list(it, element)).transpose()?,
            Self::Struct(fields) => {
                parts::members(&cell).map(|members| object(members, fields)).transpose()?
            }
            Self::Map(both) => parts::members(&cell).map(|it| map(it, both)).transpose()?,
        };
        converted.map(Some).ok_or_else(|| Error::failed("the file changed while it was being read"))
    }

    /// The JSON for an element or a field.
    fn part(&self, cell: Option<Cell>) -> Result<String> {
        let value = match (self, cell) {
            (_, None) => None,
            (Self::Json, Some(cell)) => Some(with_long_numbers_quoted(&json(cell))),
            (Self::List(_) | Self::Struct(_) | Self::Map(_), Some(cell)) => self.convert(cell)?,
            (_, Some(cell)) => self.convert(cell)?.map(quoted),
        };
        Ok(value.unwrap_or_else(|| "null".to_owned()))
    }
}

fn quoted(text: impl Into<Value>) -> String {
    text.into().to_string()
}

fn json(cell: Cell) -> String {
    let is_json = match cell.form {
        Form::Text => false,
        Form::Untyped => serde_json::from_str::<serde::de::IgnoredAny>(&cell.text).is_ok(),
        Form::Number | Form::Nested => true,
    };
    if is_json { cell.text } else { quoted(cell.text) }
}

/// DuckDB writes the JSON within a list or struct anew, and takes each fraction for a double.
fn with_long_numbers_quoted(json: &str) -> String {
    let string_or_fraction = regex!(r#""(?:[^"\\]|\\.)*"|(-?[0-9]+[.eE][0-9eE+-]+)"#);
    let is_kept = |text: &str| {
        Number::parse(text, DecimalMark::Point)
            .is_some_and(|number| number.significant_digits() <= 15 || number.is_a_double())
    };
    let exact = |found: &Captures| match found.get(1) {
        Some(number) if !is_kept(number.as_str()) => quoted(number.as_str()),
        _ => found[0].to_owned(),
    };
    string_or_fraction.replace_all(json, exact).into_owned()
}

fn list(items: Vec<Option<Cell>>, element: &Reading) -> Result<String> {
    let items = items.into_iter().map(|item| element.part(item));
    Ok(format!("[{}]", items.collect::<Result<Vec<_>>>()?.join(",")))
}

fn object(
    members: Vec<(String, Option<Cell>)>,
    fields: &IndexMap<String, (String, Reading)>,
) -> Result<String> {
    let mut cells = vec![None; fields.len()];
    for (name, cell) in members {
        if let Some(position) = fields.get_index_of(&name.to_ascii_lowercase()) {
            cells[position] = cell;
        }
    }
    let member = |((name, reading), cell): (&(String, Reading), _)| {
        Ok(format!("{}:{}", quoted(name.as_str()), reading.part(cell)?))
    };
    let members = fields.values().zip(cells).map(member);
    Ok(format!("{{{}}}", members.collect::<Result<Vec<_>>>()?.join(",")))
}

fn map(members: Vec<(String, Option<Cell>)>, [keys, values]: &[Reading; 2]) -> Result<String> {
    let entry = |(key, cell)| {
        Ok(format!("{}:{}", keys.part(Some(Cell::new(key, Form::Text)))?, values.part(cell)?))
    };
    let entries = members.into_iter().map(entry);
    Ok(format!("{{{}}}", entries.collect::<Result<Vec<_>>>()?.join(",")))
}

/// DuckDB prints a byte as itself or as `\xAB`.
fn hexadecimal(printed: &str) -> Option<String> {
    let (mut digits, mut rest) = (String::with_capacity(2 * printed.len()), printed);
    while let Some(byte) = rest.bytes().next() {
        rest = match rest.strip_prefix("\\x") {
            Some(escaped) => {
                digits.push_str(escaped.get(..2)?);
                &escaped[2..]
            }
            None => {
                write!(digits, "{byte:02X}").ok()?;
                rest.get(1..)?
            }
        };
    }
    Some(digits)
}

//! Writing rows as CSV, TSV, JSON or JSON Lines, one at a time.

use std::io::{BufWriter, Write};

use crate::error::Result;
use crate::sql::{Column, TypeKind};

/// A spreadsheet runs a cell that starts with one of these.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    Tsv,
    Json,
    JsonLines,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Written {
    pub rows: u64,
    /// How many cells got a `'` in front so that no spreadsheet runs them.
    pub escaped: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    /// Numbers and booleans.
    Bare,
    Time,
    Json,
    Text,
}

pub struct RowWriter<W: Write> {
    out: BufWriter<W>,
    format: Format,
    /// Each column's name as a JSON string, and its style.
    columns: Vec<(String, Style)>,
    escape_formulas: bool,
    written: Written,
}

impl<W: Write> RowWriter<W> {
    pub fn new(out: W, format: Format, columns: &[Column], escape_formulas: bool) -> Result<Self> {
        let column = |column: &Column| {
            let style = match column.data_type.kind() {
                _ if column.data_type.is_number() => Style::Bare,
                TypeKind::Boolean => Style::Bare,
                TypeKind::Date | TypeKind::Timestamp { .. } => Style::Time,
                TypeKind::Json => Style::Json,
                _ => Style::Text,
            };
            (serde_json::Value::from(column.name.name()).to_string(), style)
        };
        let mut writer = Self {
            out: BufWriter::with_capacity(1 << 16, out),
            format,
            columns: columns.iter().map(column).collect(),
            escape_formulas,
            written: Written::default(),
        };
        if matches!(format, Format::Csv | Format::Tsv) {
            for (position, column) in columns.iter().enumerate() {
                writer.field(position, Some(column.name.name()), Style::Text)?;
            }
            writer.out.write_all(b"\n")?;
        }
        Ok(writer)
    }

    pub fn row(&mut self, values: &[Option<&str>]) -> Result<()> {
        match self.format {
            Format::Csv | Format::Tsv => {
                for (position, value) in values.iter().enumerate() {
                    let style = self.columns.get(position).map_or(Style::Text, |column| column.1);
                    self.field(position, *value, style)?;
                }
                self.out.write_all(b"\n")?;
            }
            Format::Json => {
                self.out.write_all(if self.written.rows == 0 { b"[\n" } else { b",\n" })?;
                self.object(values)?;
            }
            Format::JsonLines => {
                self.object(values)?;
                self.out.write_all(b"\n")?;
            }
        }
        self.written.rows += 1;
        Ok(())
    }

    pub fn finish(mut self) -> Result<Written> {
        if self.format == Format::Json {
            self.out.write_all(if self.written.rows == 0 { b"[]\n" } else { b"\n]\n" })?;
        }
        self.out.flush()?;
        Ok(self.written)
    }

    /// NULL is an empty field and '' is `""`.
    fn field(&mut self, position: usize, value: Option<&str>, style: Style) -> Result<()> {
        let delimiter = if self.format == Format::Tsv { b'\t' } else { b',' };
        if position > 0 {
            self.out.write_all(&[delimiter])?;
        }
        let Some(value) = value else { return Ok(()) };
        let is_escaped = self.escape_formulas
            && matches!(style, Style::Text | Style::Json)
            && value.trim_start_matches(' ').starts_with(FORMULA_STARTS);
        self.written.escaped += u64::from(is_escaped);
        let guard = if is_escaped { "'" } else { "" };
        let needs_quotes = value.is_empty()
            || value.bytes().any(|byte| byte == delimiter || matches!(byte, b'"' | b'\n' | b'\r'));
        if needs_quotes {
            write!(self.out, "\"{guard}{}\"", value.replace('"', "\"\""))?;
        } else {
            self.out.write_all(guard.as_bytes())?;
            self.out.write_all(value.as_bytes())?;
        }
        Ok(())
    }

    fn object(&mut self, values: &[Option<&str>]) -> Result<()> {
        self.out.write_all(b"{")?;
        for (position, (value, (name, style))) in values.iter().zip(&self.columns).enumerate() {
            write!(self.out, "{}{name}:", if position > 0 { "," } else { "" })?;
            // JSON has no NaN or infinity, so they become strings.
            let is_json = |text| serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
            match (*value, style) {
                (None, _) => self.out.write_all(b"null")?,
                (Some(text), Style::Bare | Style::Json) if is_json(text) => {
                    self.out.write_all(text.replace(['\n', '\r'], " ").as_bytes())?;
                }
                (Some(text), _) => {
                    serde_json::to_writer(&mut self.out, text).map_err(std::io::Error::from)?;
                }
            }
        }
        Ok(self.out.write_all(b"}")?)
    }
}

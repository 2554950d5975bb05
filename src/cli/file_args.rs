//! The flags of every command that reads a file.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use crate::error::Result;
use crate::files::ReadOptions;

// Each field has the name of its setting, and is a text or a switch.
#[derive(clap::Args, Serialize)]
#[command(next_help_heading = "Reading files")]
pub struct FileArgs {
    /// What to do with a row that has more fields than the header [default: refuse]
    #[arg(long, value_name = "ACTION", value_parser = ["refuse", "drop"])]
    extra_fields: Option<String>,
    /// The character between fields, or `tab` [default: detected]
    #[arg(long, value_name = "CHAR")]
    delimiter: Option<String>,
    /// Such as utf-16le or windows-1251 [default: detected]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// dmy, mdy, excel, or a pattern such as %d/%m/%y [default: detected]
    #[arg(long, value_name = "FORMAT")]
    date_format: Option<String>,
    /// The decimal mark: point or comma [default: detected]
    #[arg(long, value_name = "MARK")]
    decimal: Option<String>,
    /// The line that holds the column names [default: detected]
    #[arg(long, value_name = "LINE")]
    header_row: Option<String>,
    /// How many rows at the end are not data
    #[arg(long, value_name = "COUNT")]
    footer_rows: Option<String>,
    /// The workbook's sheet, by name or number
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// Texts that stand for NULL, separated by commas
    #[arg(long, value_name = "TEXTS", allow_hyphen_values = true)]
    null_values: Option<String>,
    /// Columns to read as text whatever they hold, separated by commas
    #[arg(long, value_name = "COLUMNS")]
    text_columns: Option<String>,
    /// What "" means in a CSV file
    #[arg(long, value_name = "MEANING", value_parser = ["null", "text"])]
    quoted_empty: Option<String>,
    /// Remove the spaces around text
    #[arg(long)]
    trim: bool,
}

impl FileArgs {
    pub fn options(&self) -> Result<ReadOptions> {
        ReadOptions::from_settings(&self.settings())
    }

    /// The flags that were given, as a source's settings.
    pub fn settings(&self) -> BTreeMap<String, String> {
        let Value::Object(flags) = json!(self) else { return BTreeMap::new() };
        let given = flags.into_iter().filter_map(|(name, value)| match value {
            Value::String(text) => Some((name, text)),
            Value::Bool(true) => Some((name, "true".to_owned())),
            _ => None,
        });
        given.collect()
    }
}

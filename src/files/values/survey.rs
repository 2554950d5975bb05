//! The first pass over a column: which spellings fit all of its values.

use chrono::{NaiveTime, Timelike};

use super::number::{DecimalMark, Digits, Number};
use crate::files::engine::is_time_of_day;
use crate::files::grid::{Cell, Form};
use crate::sql::{DataType, TypeKind};
use crate::time::{DateFormat, Order, Stamp, time_of_day};

/// What people and spreadsheets write where they have no value.
const PLACEHOLDERS: [&str; 12] =
    ["n/a", "na", "n.a.", "null", "none", "nil", "nat", "-", "--", "—", "?", "\\n"];

/// A value to show in a message.
#[derive(Clone, Debug, Default)]
pub struct Example {
    pub line: usize,
    pub text: String,
}

/// How one spelling has fared.
#[derive(Clone, Debug, Default)]
pub struct Fit<T> {
    pub misfit: Option<Example>,
    pub fitting: u64,
    /// Some value fits, but would read differently once the column were text.
    pub is_respelt: bool,
    pub facts: T,
}

impl<T> Fit<T> {
    pub fn fits_all(&self) -> bool {
        self.misfit.is_none()
    }

    /// `None` if the value does not fit, else whether it is spelt as an engine would print it.
    fn record(&mut self, is_plain: Option<bool>, example: impl FnOnce() -> Example) {
        match is_plain {
            Some(is_plain) => {
                self.fitting += 1;
                self.is_respelt |= !is_plain;
            }
            None => drop(self.misfit.get_or_insert_with(example)),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct NumberFacts {
    pub digits: Digits,
    /// The least and the greatest whole value, saturating.
    pub range: (i128, i128),
    pub has_fraction: bool,
    /// Some value is written with the decimal mark, in a file where that is a choice.
    pub shows_mark: bool,
    pub is_grouped: bool,
    pub is_float_only: bool,
    pub exceeds_float32: bool,
    pub exceeds_float64: Option<Example>,
}

#[derive(Clone, Debug, Default)]
pub struct StampFacts {
    pub has_time: bool,
    pub is_past_midnight: bool,
    /// Written with `Z` or an offset.
    pub is_zoned: bool,
    pub is_off_utc: bool,
    pub precision: u32,
    pub has_finite: bool,
    /// Some date is not written as in ISO 8601.
    pub is_local: bool,
}

/// The kinds of value that are told apart by spelling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Boolean,
    Number,
    Stamp,
    TimeOfDay,
    Uuid,
}

impl Family {
    pub fn of(data_type: &DataType) -> Option<Self> {
        match data_type.kind() {
            TypeKind::Boolean => Some(Self::Boolean),
            TypeKind::Date | TypeKind::Timestamp { .. } => Some(Self::Stamp),
            TypeKind::Uuid => Some(Self::Uuid),
            _ if data_type.is_number() => Some(Self::Number),
            _ => is_time_of_day(data_type).then_some(Self::TimeOfDay),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Survey {
    /// The type of the table's column, if there is one. Only its spellings are then tried.
    pub known: Option<DataType>,
    family: Option<Family>,
    pub date_format: Option<DateFormat>,
    pub values: u64,
    pub nested: u64,
    pub longest: usize,
    pub placeholder: Option<Example>,
    /// The first text with spaces around it.
    pub padded: Option<Example>,
    pub boolean: Fit<()>,
    /// In the order of [`DecimalMark::BOTH`].
    pub numbers: [Fit<NumberFacts>; 2],
    /// The first value that the two decimal marks read differently.
    pub two_numbers: Option<Example>,
    /// In the order of [`Order::BOTH`].
    pub stamps: [Fit<StampFacts>; 2],
    /// The first value that is a different date in each order.
    pub two_dates: Option<Example>,
    pub time_of_day: Fit<()>,
    /// Some time of day is finer than microseconds.
    pub has_nanoseconds: bool,
    pub uuid: Fit<()>,
}

impl Survey {
    pub fn new(known: Option<&DataType>, date_format: Option<&DateFormat>) -> Self {
        let family = known.and_then(Family::of);
        // Any number could be a serial, so only a column of dates is read as such.
        let applies = |format: &&DateFormat| **format != DateFormat::Serial || family.is_some();
        let date_format = date_format.filter(applies).cloned();
        Self { known: known.cloned(), family, date_format, ..Self::default() }
    }

    /// Whether more values could still make the column something other than text.
    pub fn is_undecided(&self) -> bool {
        let may_be_typed = self.values == 0 || self.numbers.iter().any(Fit::fits_all);
        self.known.is_none() && may_be_typed && self.placeholder.is_none()
    }

    pub fn see(&mut self, cell: &Cell, line: usize) {
        let text = cell.text.trim();
        let example = || Example { line, text: text.to_owned() };
        if cell.text.len() > self.longest {
            self.longest = self.longest.max(cell.text.chars().count());
        }
        if text.len() < cell.text.len() && cell.form == Form::Untyped {
            self.padded.get_or_insert_with(|| Example { line, text: cell.text.clone() });
        }
        if text.is_empty() {
            return;
        }
        self.values += 1;
        self.nested += u64::from(cell.form == Form::Nested);
        if is_placeholder(text) {
            self.placeholder.get_or_insert_with(example);
            return;
        }
        let (is_known, known_family) = (self.known.is_some(), self.family);
        // A new column is text after one misfit; a known one is followed to the end.
        let tries =
            |family, fits_all| if is_known { known_family == Some(family) } else { fits_all };
        let may_be_bare = is_known || cell.form != Form::Text;
        if tries(Family::Boolean, self.boolean.fits_all()) {
            let value = boolean(text, is_known).filter(|_| may_be_bare);
            self.boolean.record(value.map(|value| value.to_string() == text), example);
        }
        if tries(Family::Number, self.numbers.iter().any(Fit::fits_all)) {
            self.see_number(cell, may_be_bare, &example);
        }
        if tries(Family::Stamp, self.stamps.iter().any(Fit::fits_all)) {
            self.see_stamp(text, &example);
        }
        if tries(Family::TimeOfDay, self.time_of_day.fits_all()) {
            let time = time_of_day(text);
            self.time_of_day.record(time.map(|time| time.to_string() == text), example);
            self.has_nanoseconds |= time.is_some_and(|time| time.nanosecond() % 1000 != 0);
        }
        if tries(Family::Uuid, self.uuid.fits_all()) {
            // DuckDB finds them in JSON, but not in CSV.
            let fits = text.len() == 36 && (is_known || cell.form == Form::Text);
            let id = uuid::Uuid::try_parse(text).ok().filter(|_| fits);
            self.uuid.record(id.map(|id| id.to_string() == text), example);
        }
    }

    fn see_number(&mut self, cell: &Cell, may_be_bare: bool, example: &impl Fn() -> Example) {
        let text = cell.text.trim();
        let is_usable = |number: &Number| match &self.known {
            Some(known) => !(number.is_shortened && known.is_integer()),
            None => may_be_bare && !number.is_doubtful,
        };
        let read = DecimalMark::BOTH.map(|mark| number(cell, mark).filter(is_usable));
        if let [Some(one), Some(other)] = &read
            && one.text != other.text
        {
            self.two_numbers.get_or_insert_with(example);
        }
        for (fit, number) in self.numbers.iter_mut().zip(read) {
            fit.record(number.as_ref().map(|number| number.text == text), example);
            if let Some(number) = number {
                fit.facts.include(&number, example);
                fit.facts.shows_mark |=
                    cell.form != Form::Number && number.has_fraction && text.contains(['.', ',']);
            }
        }
    }

    fn see_stamp(&mut self, text: &str, example: &impl Fn() -> Example) {
        if is_infinity(text) {
            return self.stamps.iter_mut().for_each(|fit| fit.record(Some(true), example));
        }
        let read = |order| stamp(text, order, self.date_format.as_ref(), self.known.is_some());
        let day_first = read(Order::DayFirst);
        let starts_with_year = text.as_bytes().get(4) == Some(&b'-') && day_first.is_some();
        let month_first = if starts_with_year { day_first } else { read(Order::MonthFirst) };
        if day_first.zip(month_first).is_some_and(|(one, other)| one != other) {
            self.two_dates.get_or_insert_with(example);
        }
        let is_iso = self.known.is_some() && day_first.is_some_and(|stamp| stamp.text(9) == text);
        for (fit, stamp) in self.stamps.iter_mut().zip([day_first, month_first]) {
            fit.record(stamp.map(|_| is_iso), example);
            if let Some(stamp) = stamp {
                fit.facts.include(&stamp, text);
            }
        }
    }
}

impl NumberFacts {
    fn include(&mut self, number: &Number, example: impl FnOnce() -> Example) {
        self.has_fraction |= number.has_fraction;
        self.is_grouped |= number.is_grouped;
        self.is_float_only |= number.is_float_only;
        if !number.is_float_only {
            self.digits.include(&number.text);
        }
        if !number.is_float_only && !number.text.contains('.') {
            let value = number.text.parse().unwrap_or(i128::MAX);
            self.range = (self.range.0.min(value), self.range.1.max(value));
        }
        let digits = number.significant_digits();
        if !self.exceeds_float32 && (digits > 6 || number.text.len() > 36 || number.is_float_only) {
            let narrow = number.text.parse::<f32>().map(|value| value.to_string());
            let wide = number.text.parse::<f64>().map(|value| value.to_string());
            self.exceeds_float32 = narrow != wide;
        }
        if digits > 15 && self.exceeds_float64.is_none() && !number.is_a_double() {
            self.exceeds_float64 = Some(example());
        }
    }
}

impl StampFacts {
    fn include(&mut self, stamp: &Stamp, text: &str) {
        self.has_finite = true;
        self.is_local |= text.as_bytes().get(4) != Some(&b'-');
        self.has_time |= stamp.time.is_some();
        self.is_past_midnight |= stamp.time.is_some_and(|time| time != NaiveTime::MIN);
        // DuckDB's reader takes a trailing `UTC` for a plain timestamp.
        self.is_zoned |= stamp.offset.is_some() && !text.ends_with("UTC");
        self.is_off_utc |= stamp.offset.is_some_and(|offset| offset.local_minus_utc() != 0);
        self.precision = self.precision.max(stamp.precision());
    }
}

fn is_placeholder(text: &str) -> bool {
    let is_spreadsheet_error = text.starts_with('#')
        && (text.ends_with(['!', '?']) || text == "#N/A" || text.bytes().all(|byte| byte == b'#'));
    is_spreadsheet_error || PLACEHOLDERS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

pub fn is_infinity(text: &str) -> bool {
    text == "infinity" || text == "-infinity"
}

/// DuckDB's spellings, and a few more in a column known to be boolean.
pub fn boolean(text: &str, is_known: bool) -> Option<bool> {
    const PAIRS: [(&str, &str); 7] = [
        ("true", "false"),
        ("t", "f"),
        ("yes", "no"),
        ("y", "n"),
        ("1", "0"),
        ("wahr", "falsch"),
        ("истина", "ложь"),
    ];
    let text = text.to_lowercase();
    let pairs = PAIRS.iter().take(if is_known { PAIRS.len() } else { 3 });
    pairs.into_iter().find(|(yes, no)| *yes == text || *no == text).map(|(yes, _)| *yes == text)
}

pub fn number(cell: &Cell, mark: DecimalMark) -> Option<Number> {
    Number::parse(&cell.text, if cell.form == Form::Number { DecimalMark::Point } else { mark })
}

pub fn stamp(
    text: &str,
    order: Order,
    format: Option<&DateFormat>,
    is_known: bool,
) -> Option<Stamp> {
    let as_told = match format {
        Some(DateFormat::Pattern(pattern)) => Stamp::by_pattern(text, pattern),
        Some(DateFormat::Serial) => Stamp::by_serial(text),
        _ => None,
    };
    let is_compact = is_known && text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_digit());
    as_told
        .or_else(|| Stamp::parse(text, order))
        .or_else(|| is_compact.then(|| Stamp::by_pattern(text, "%Y%m%d"))?)
}

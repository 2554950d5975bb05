//! Settling the spellings that a surveyed column leaves open.

use super::number::{DecimalMark, Digits};
use super::reading::{Plan, Reading};
use super::survey::{Example, Fit, NumberFacts, StampFacts, Survey};
use crate::error::{Error, Result};
use crate::files::excerpt::excerpt;
use crate::files::grid::Grid;
use crate::files::options::{ReadOptions, advice};
use crate::sql::PortableType;
use crate::sql::{DataType, Dialect, TypeKind};
use crate::time::{DateFormat, Order};

/// What the whole file says about spellings that one column leaves open.
pub struct Clues<'a> {
    pub grid: &'a Grid,
    pub options: &'a ReadOptions,
    pub dialect: &'static dyn Dialect,
    pub mark: Option<DecimalMark>,
    order: Option<Order>,
}

impl<'a> Clues<'a> {
    pub fn new(
        grid: &'a Grid,
        options: &'a ReadOptions,
        dialect: &'static dyn Dialect,
        surveys: &[&Survey],
    ) -> Self {
        let marks = surveys.iter().filter_map(|survey| {
            // Between commas, `"1,2"` is as likely a list as a number.
            let counts = grid.delimiter != Some(b',') || survey.known.is_some();
            only_fit(&survey.numbers)
                .filter(|index| survey.numbers[*index].facts.shows_mark && (*index == 0 || counts))
        });
        let orders = surveys.iter().filter_map(|survey| only_fit(&survey.stamps));
        Self {
            grid,
            options,
            dialect,
            mark: agreed(marks).map(|index| DecimalMark::BOTH[index]),
            order: agreed(orders).map(|index| Order::BOTH[index]),
        }
    }
}

pub fn only_fit<T>(fits: &[Fit<T>; 2]) -> Option<usize> {
    (fits[0].fits_all() != fits[1].fits_all()).then(|| usize::from(fits[1].fits_all()))
}

fn agreed(mut votes: impl Iterator<Item = usize>) -> Option<usize> {
    votes.next().filter(|first| votes.all(|vote| vote == *first))
}

/// The spelling that fits every value, or else the most.
fn best_fit<T>(fits: &[Fit<T>; 2]) -> usize {
    usize::from(fits[1].fitting > fits[0].fitting)
}

/// One column whose reading is being settled.
pub struct Settling<'a> {
    pub clues: &'a Clues<'a>,
    pub name: &'a str,
    pub survey: &'a Survey,
}

impl Settling<'_> {
    pub fn text(&self) -> Plan {
        Plan::new(Reading::Text, self.clues.dialect.text_type())
    }

    pub fn typed(&self, reading: Reading, inferred: PortableType) -> Plan {
        Plan::new(reading, self.clues.dialect.type_for(inferred))
    }

    pub fn holds(&self, example: &Example) -> String {
        format!("`{}` holds `{}` on line {}", self.name, excerpt(&example.text), example.line)
    }

    pub fn refusal(&self, example: &Example, problem: &str, way_out: &str) -> Error {
        let message = format!("`{}` in column `{}` {problem}", excerpt(&example.text), self.name);
        let as_text = advice("text_columns", self.name);
        let error = Error::failed(message).hint(way_out);
        self.clues.grid.locate(error.hint(format!("or read it as text: {as_text}")), example.line)
    }

    pub fn time_plan(&self, data_type: DataType) -> Plan {
        let warning = self.survey.has_nanoseconds.then(|| self.cut());
        Plan { reading: Reading::TimeOfDay, data_type, warning }
    }

    fn cut(&self) -> String {
        format!("the times in `{}` are cut to microseconds", self.name)
    }

    pub fn number_plan(&self, mark: DecimalMark, data_type: DataType) -> Plan {
        let rounded = self.survey.numbers[mark as usize].facts.exceeds_float64.as_ref();
        let is_float = matches!(data_type.kind(), TypeKind::Float { .. });
        let warning = rounded.filter(|_| is_float).map(|example| {
            let way_out = advice("text_columns", self.name);
            format!(
                "{}, more digits than {data_type} keeps; to keep all, use {way_out}",
                self.holds(example)
            )
        });
        Plan { reading: Reading::Number(mark), data_type, warning }
    }

    pub fn mark(&self) -> Result<DecimalMark> {
        let (clues, fits) = (self.clues, &self.survey.numbers);
        let is_open = fits.iter().all(Fit::fits_all) && clues.options.decimal.is_none();
        let Some(example) = self.survey.two_numbers.as_ref().filter(|_| is_open) else {
            return Ok(clues.options.decimal.unwrap_or(DecimalMark::BOTH[best_fit(fits)]));
        };
        let is_whole = fits[0].facts.digits.fraction == 0
            && self.survey.known.as_ref().is_some_and(DataType::is_integer);
        let is_usual = match example.text.contains(',') {
            true => is_whole && clues.grid.delimiter == Some(b','),
            false => clues.grid.delimiter != Some(b';'),
        };
        clues.mark.or(is_usual.then_some(DecimalMark::Point)).ok_or_else(|| {
            let problem = "is ambiguous: its separator may mark decimals or thousands";
            let way_out =
                format!("name the decimal mark: {}, or point", advice("decimal", "comma"));
            self.refusal(example, problem, &way_out)
        })
    }

    pub fn order(&self) -> Result<Order> {
        let (survey, fits) = (self.survey, &self.survey.stamps);
        if let Some(order) = survey.date_format.as_ref().and_then(DateFormat::order) {
            return Ok(order);
        }
        let Some(example) = survey.two_dates.as_ref().filter(|_| fits.iter().all(Fit::fits_all))
        else {
            return Ok(Order::BOTH[best_fit(fits)]);
        };
        // No country writes the month first with dots.
        let is_dotted = example.text.chars().take(3).any(|c| c == '.');
        is_dotted.then_some(Order::DayFirst).or(self.clues.order).ok_or_else(|| {
            let way_out = format!("say which: {}, or mdy", advice("date_format", "dmy"));
            self.refusal(example, "is ambiguous: the day or the month may come first", &way_out)
        })
    }

    pub fn not_a_date(&self, misfit: &Example) -> Error {
        let is_serial = misfit.text.parse::<f64>().is_ok();
        let format = advice("date_format", if is_serial { "excel" } else { "%d/%m/%y" });
        let way_out = format!("correct it, or give its format, as in {format}");
        self.refusal(misfit, "cannot be read as a date", &way_out)
    }

    pub fn stamp_plan(&self, order: Order, facts: &StampFacts) -> Plan {
        let known = self.survey.known.as_ref();
        let kept = known.filter(|known| match known.kind() {
            TypeKind::Timestamp { precision, zoned } => {
                (zoned || !facts.is_off_utc) && facts.precision.min(6) <= precision
            }
            _ => !facts.is_past_midnight && !facts.is_off_utc,
        });
        let was_zoned = known.is_some_and(DataType::is_instant);
        let inferred = match facts.has_time {
            true => PortableType::Timestamp { zoned: facts.is_zoned || was_zoned },
            false => PortableType::Date,
        };
        let data_type = kept.cloned().unwrap_or_else(|| self.clues.dialect.type_for(inferred));
        let precision = match data_type.kind() {
            TypeKind::Timestamp { precision, .. } => precision,
            _ => 0,
        };
        let warning = (facts.precision > precision).then(|| self.cut());
        let format = self.survey.date_format.clone();
        Plan { reading: Reading::Stamp { order, format, precision }, data_type, warning }
    }
}

pub fn holds_range(bits: u32, signed: bool, facts: &NumberFacts) -> bool {
    let greatest = i128::MAX >> (128 - bits).saturating_sub(u32::from(!signed));
    let least = if signed { -greatest - 1 } else { 0 };
    let Digits { whole, fraction } = facts.digits;
    fraction == 0 && whole <= 38 && least <= facts.range.0 && facts.range.1 <= greatest
}

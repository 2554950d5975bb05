//! Dates and times as people and spreadsheets spell them.

use chrono::format::{Parsed, StrftimeItems, parse_and_remainder};
use chrono::{Datelike, FixedOffset, Month, NaiveDate, NaiveTime, TimeDelta, Timelike};
use regex::regex;

/// Which of the two comes first in `01/02/2026`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    DayFirst,
    MonthFirst,
}

impl Order {
    pub const BOTH: [Self; 2] = [Self::DayFirst, Self::MonthFirst];
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DateFormat {
    Order(Order),
    /// Days since 1899-12-30, as spreadsheets count.
    Serial,
    /// In `strftime`'s notation.
    Pattern(String),
}

impl DateFormat {
    pub fn parse(text: &str) -> Option<Self> {
        let mut pattern = text.to_owned();
        match text.to_lowercase().as_str() {
            "dmy" => return Some(Self::Order(Order::DayFirst)),
            "mdy" => return Some(Self::Order(Order::MonthFirst)),
            "excel" => return Some(Self::Serial),
            _ if text.contains('%') => {}
            _ => {
                let parts =
                    [("YYYY", "%Y"), ("YY", "%y"), ("MMM", "%b"), ("MM", "%m"), ("DD", "%d")];
                pattern = (parts.iter())
                    .fold(text.to_uppercase(), |pattern, (from, to)| pattern.replace(from, to));
            }
        }
        // A pattern is usable if it reads back a date that it wrote.
        let probe = NaiveDate::from_ymd_opt(2026, 4, 15)?;
        let mut written = String::new();
        probe.and_time(NaiveTime::MIN).and_utc().format(&pattern).write_to(&mut written).ok()?;
        (Stamp::by_pattern(&written, &pattern)?.date == probe).then_some(Self::Pattern(pattern))
    }

    /// The order of the dates that a pattern does not cover.
    pub fn order(&self) -> Option<Order> {
        match self {
            Self::Order(order) => Some(*order),
            Self::Serial => None,
            Self::Pattern(pattern) => match pattern.find("%m")? < pattern.find("%d")? {
                true => Some(Order::MonthFirst),
                false => Some(Order::DayFirst),
            },
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub date: NaiveDate,
    pub time: Option<NaiveTime>,
    pub offset: Option<FixedOffset>,
}

impl Stamp {
    /// A date with a four-digit year, then perhaps a time, then perhaps an offset.
    pub fn parse(text: &str, order: Order) -> Option<Self> {
        let (date, rest) = numeric_date(text, order).or_else(|| named_date(text))?;
        Self::with_clock(date, rest)
    }

    pub fn by_pattern(text: &str, pattern: &str) -> Option<Self> {
        let mut parsed = Parsed::new();
        let rest = parse_and_remainder(&mut parsed, text, StrftimeItems::new(pattern)).ok()?;
        if parsed.timestamp().is_some() {
            let time = parsed.to_naive_datetime_with_offset(0).ok().filter(|_| rest.is_empty())?;
            return Some(Self { date: time.date(), time: Some(time.time()), offset: None });
        }
        // `%Y` would read `26` as a year of the first century.
        let date =
            parsed.to_naive_date().ok().filter(|date| (1000..10_000).contains(&date.year()))?;
        match parsed.to_naive_time() {
            Ok(time) if rest.is_empty() => {
                Some(Self { date, time: Some(time), offset: parsed.to_fixed_offset().ok() })
            }
            _ if parsed.hour_mod_12().is_some() => None,
            _ => Self::with_clock(date, rest),
        }
    }

    pub fn by_serial(text: &str) -> Option<Self> {
        // Spreadsheets disagree about the days before March 1900.
        let days = text.replace(',', ".").parse().ok().filter(|n| (61.0..2_958_466.0).contains(n));
        let days: f64 = days?;
        let since = TimeDelta::try_seconds((days * 86_400.0).round() as i64)?;
        let time = NaiveDate::from_ymd_opt(1899, 12, 30)?.and_time(NaiveTime::MIN) + since;
        let has_time = days.fract() != 0.0;
        Some(Self { date: time.date(), time: has_time.then(|| time.time()), offset: None })
    }

    fn with_clock(date: NaiveDate, rest: &str) -> Option<Self> {
        if rest.is_empty() {
            return Some(Self { date, time: None, offset: None });
        }
        let (time, zone) = clock(rest.strip_prefix(['T', 't', ' ', ','])?.trim_start())?;
        let offset = match zone.trim_start() {
            "" => None,
            "Z" | "z" | "UTC" | "GMT" => FixedOffset::east_opt(0),
            zone => Some(offset(zone)?),
        };
        Some(Self { date, time: Some(time), offset })
    }

    /// How many digits after the second it needs.
    pub fn precision(&self) -> u32 {
        let nanoseconds = self.time.map_or(0, |time| time.nanosecond());
        (0..9).find(|digits| nanoseconds.is_multiple_of(10_u32.pow(9 - digits))).unwrap_or(9)
    }

    /// ISO 8601, cut to `precision` here because one engine would cut and another round.
    pub fn text(&self, precision: u32) -> String {
        let Some(time) = self.time else { return self.date.to_string() };
        let excess = time.nanosecond() % 10_u32.pow(9_u32.saturating_sub(precision));
        let time = time - TimeDelta::nanoseconds(i64::from(excess));
        let offset = self.offset.map(|offset| offset.to_string()).unwrap_or_default();
        format!("{} {time}{offset}", self.date)
    }
}

pub fn time_of_day(text: &str) -> Option<NaiveTime> {
    clock(text).and_then(|(time, rest)| rest.is_empty().then_some(time))
}

fn numeric_date(text: &str, order: Order) -> Option<(NaiveDate, &str)> {
    let pattern = regex!(r"(?i-u)^(\d{1,4})([-/.])(\d{1,2})([-/.])(\d{1,4})");
    let (all, [first, mark, second, same_mark, third]) = pattern.captures(text)?.extract();
    let (year, month, day) = match (first.len(), third.len(), order) {
        _ if mark != same_mark => return None,
        (4, ..=2, _) => (first, second, third),
        (..=2, 4, Order::DayFirst) => (third, second, first),
        (..=2, 4, Order::MonthFirst) => (third, first, second),
        _ => return None,
    };
    Some((date(year, month.parse().ok()?, day)?, &text[all.len()..]))
}

fn named_date(text: &str) -> Option<(NaiveDate, &str)> {
    let day_then_name = regex!(
        r"(?i-u)^(?<day>\d{1,2})(?:st|nd|rd|th)?[ -](?<month>[a-z]{3,9})[.,]?[ -](?<year>\d{4})"
    );
    let name_then_day =
        regex!(r"(?i-u)^(?<month>[a-z]{3,9})\.? (?<day>\d{1,2})(?:st|nd|rd|th)?,? (?<year>\d{4})");
    let parts = day_then_name.captures(text).or_else(|| name_then_day.captures(text))?;
    let month: Month = parts["month"]
        .to_lowercase()
        .replace("sept", "sep")
        .parse()
        .ok()
        .or_else(|| parts["month"].parse().ok())?;
    Some((date(&parts["year"], month.number_from_month(), &parts["day"])?, &text[parts[0].len()..]))
}

fn date(year: &str, month: u32, day: &str) -> Option<NaiveDate> {
    NaiveDate::from_ymd_opt(year.parse().ok().filter(|year| *year > 0)?, month, day.parse().ok()?)
}

fn clock(text: &str) -> Option<(NaiveTime, &str)> {
    let pattern = regex!(r"(?i-u)^(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?(?: ?([ap])m)?");
    let parts = pattern.captures(text)?;
    let number = |group| parts.get(group).map_or(Some(0), |part| part.as_str().parse::<u32>().ok());
    let hour = match parts.get(5).map(|half| half.as_str().eq_ignore_ascii_case("p")) {
        None => number(1)?,
        Some(is_afternoon) => {
            number(1).filter(|hour| *hour <= 12)? % 12 + 12 * u32::from(is_afternoon)
        }
    };
    let unit = 10_u32.pow(9 - parts.get(4).map_or(0, |fraction| fraction.len() as u32));
    let time = NaiveTime::from_hms_nano_opt(hour, number(2)?, number(3)?, number(4)? * unit)?;
    Some((time, &text[parts[0].len()..]))
}

fn offset(text: &str) -> Option<FixedOffset> {
    let parts = regex!(r"(?i-u)^([+-])(\d\d)(?::?([0-5]\d))?(?::([0-5]\d))?$").captures(text)?;
    let number = |group| parts.get(group).map_or(Some(0), |part| part.as_str().parse::<i32>().ok());
    let seconds = number(2).filter(|hours| *hours < 16)? * 3600 + number(3)? * 60 + number(4)?;
    FixedOffset::east_opt(if &parts[1] == "-" { -seconds } else { seconds })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_give_iso_8601() {
        for (written, expected) in [
            ("2026/4/5", "2026-04-05"),
            ("05.04.2026 7:30", "2026-04-05 07:30:00"),
            ("5/4/2026 12:05:09 AM", "2026-04-05 00:05:09"),
            ("5-Apr-2026", "2026-04-05"),
            ("September 5th, 2026, 1:00 pm", "2026-09-05 13:00:00"),
            ("2026-04-05T10:00:00.1234567Z", "2026-04-05 10:00:00.123456+00:00"),
            ("2026-04-05 10:00:00 -0330", "2026-04-05 10:00:00-03:30"),
        ] {
            assert_eq!(Stamp::parse(written, Order::DayFirst).unwrap().text(6), expected);
        }
    }

    #[test]
    fn near_misses_are_not_dates() {
        for written in ["1.2.3", "5/4/26", "2026-02-30", "2026-04-05 (old)", "2026-04/05"] {
            assert_eq!(Stamp::parse(written, Order::DayFirst), None, "{written}");
        }
    }

    #[test]
    fn a_pattern_must_give_a_whole_date() {
        assert_eq!(DateFormat::parse("dd/mm/yy"), Some(DateFormat::Pattern("%d/%m/%y".into())));
        for pattern in ["%d/%m", "%Q", "soon", ""] {
            assert_eq!(DateFormat::parse(pattern), None, "{pattern}");
        }
    }
}

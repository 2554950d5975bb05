//! Times and durations as people type them.

pub mod series;
mod stamp;

use chrono::{DateTime, Months, NaiveDateTime, NaiveTime, TimeDelta, Utc};
use regex::regex;

pub use stamp::{DateFormat, Order, Stamp, time_of_day};

use crate::error::{Error, Result};
use crate::sql::{DataType, Dialect, PortableType, Sql, sql};

/// A time that the user gave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// A date and time of day with no offset.
    Wall(NaiveDateTime),
    Instant(DateTime<Utc>),
}

impl Moment {
    /// A date or time as a file may spell it, `now`, `today`, `yesterday` or `3 days ago`.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_at(text, Utc::now())
    }

    fn parse_at(text: &str, now: DateTime<Utc>) -> Result<Self> {
        let text = text.trim();
        if let Some(moment) = relative(&text.to_lowercase(), now).or_else(|| absolute(text)) {
            return Ok(moment);
        }
        let day_and_month = regex!(r"^\d{1,2}[./-]\d{1,2}[./-]\d{2,4}");
        let problem = match day_and_month.is_match(text) {
            true => "is ambiguous: the day or the month may come first",
            false => "is not a time",
        };
        Err(Error::usage(format!("`{text}` {problem}")).hint(
            "write it as 2026-04-15, '2026-04-15 18:00', 2026-04-15T18:00:00+02:00 or '3 days ago'",
        ))
    }

    /// The instant, taking a time without an offset as UTC.
    pub fn in_utc(self) -> DateTime<Utc> {
        match self {
            Self::Wall(wall) => wall.and_utc(),
            Self::Instant(instant) => instant,
        }
    }

    /// That of [`Moment::to_sql`].
    pub fn data_type(self, dialect: &'static dyn Dialect) -> DataType {
        dialect.type_for(PortableType::Timestamp { zoned: matches!(self, Self::Instant(_)) })
    }

    /// To compare with times of the type `other`.
    pub fn beside(self, dialect: &'static dyn Dialect, other: &DataType) -> Sql {
        dialect.beside(self.to_sql(dialect), &self.data_type(dialect), other)
    }

    pub fn to_sql(self, dialect: &'static dyn Dialect) -> Sql {
        match self {
            Self::Wall(wall) => dialect.wall_literal(&wall_text(wall)),
            Self::Instant(instant) => {
                let text = Sql::literal(&format!("{}+00:00", wall_text(instant.naive_utc())));
                sql!("cast({text} as {})", dialect.instant_type())
            }
        }
    }
}

/// `2026-04-15 18:00:00`, with microseconds if there are any.
pub fn wall_text(time: NaiveDateTime) -> String {
    let text = time.format("%Y-%m-%d %H:%M:%S%.6f").to_string();
    text.strip_suffix(".000000").unwrap_or(&text).to_owned()
}

/// Reads a `timestamp` that an engine cast to text.
pub fn parse_wall(text: &str) -> Result<NaiveDateTime> {
    NaiveDateTime::parse_from_str(text, "%Y-%m-%d %H:%M:%S%.f")
        .map_err(|_| Error::failed(format!("the warehouse gave `{text}` for a timestamp")))
}

/// `None` too where the day or the month may come first.
fn absolute(text: &str) -> Option<Moment> {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ").to_uppercase();
    let stamp = match Order::BOTH.map(|order| Stamp::parse(&text, order)) {
        [Some(one), Some(other)] if one != other => return None,
        [one, other] => one.or(other),
    };
    // These also take one-digit minutes, leap seconds and missing spaces.
    let clocks =
        ["%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M"];
    let zoned = clocks.map(|clock| format!("{clock} %#z"));
    let mut patterns =
        clocks.into_iter().chain(zoned.iter().map(String::as_str)).chain(["%d %B %Y", "%B %d, %Y"]);
    let stamp = stamp
        .or_else(|| patterns.find_map(|it| Stamp::by_pattern(&text.replace("UTC", "Z"), it)))?;
    let wall = stamp.date.and_time(stamp.time.unwrap_or(NaiveTime::MIN));
    Some(match stamp.offset {
        Some(offset) => Moment::Instant(wall.and_local_timezone(offset).single()?.to_utc()),
        None => Moment::Wall(wall),
    })
}

fn relative(text: &str, now: DateTime<Utc>) -> Option<Moment> {
    let midnight = |time: DateTime<Utc>| Moment::Wall(time.date_naive().and_time(NaiveTime::MIN));
    let span = match text {
        "now" => return Some(Moment::Instant(now)),
        "today" => return Some(midnight(now)),
        "yesterday" => return Some(midnight(now - TimeDelta::days(1))),
        _ => text.strip_suffix("ago")?,
    };
    let (count, unit) = count_and_unit(span)?;
    let earlier = match unit {
        "month" | "months" => now.checked_sub_months(Months::new(count)),
        "year" | "years" => now.checked_sub_months(Months::new(count.checked_mul(12)?)),
        _ => now.checked_sub_signed(parse_duration(span).ok()?),
    };
    earlier.map(Moment::Instant)
}

/// `30d`, `12h`, `3 days`, `90 minutes`.
pub fn parse_duration(text: &str) -> Result<TimeDelta> {
    const LONGEST: TimeDelta = TimeDelta::days(1000 * 365);
    let lowercase = text.to_lowercase();
    let duration = count_and_unit(&lowercase).and_then(|(count, unit)| {
        let seconds = match unit {
            "s" | "sec" | "secs" | "second" | "seconds" => 1,
            "m" | "min" | "mins" | "minute" | "minutes" => 60,
            "h" | "hour" | "hours" => 3600,
            "d" | "day" | "days" => 86_400,
            "w" | "week" | "weeks" => 7 * 86_400,
            "y" | "year" | "years" => 365 * 86_400,
            _ => return None,
        };
        TimeDelta::try_seconds(i64::from(count) * seconds).filter(|span| *span <= LONGEST)
    });
    duration.ok_or_else(|| {
        Error::usage(format!("`{text}` is not a duration"))
            .hint("write a whole number and a unit, such as 45s, 30m, 12h, 30d, 2w or 1y")
    })
}

fn count_and_unit(text: &str) -> Option<(u32, &str)> {
    let text = text.trim();
    let (count, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    Some((count.parse().ok()?, unit.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> String {
        let now = parse_wall("2026-03-31 12:00:00").unwrap().and_utc();
        match Moment::parse_at(text, now) {
            Ok(Moment::Wall(wall)) => wall_text(wall),
            Ok(Moment::Instant(instant)) => format!("{} UTC", wall_text(instant.naive_utc())),
            Err(error) => error.message(),
        }
    }

    #[test]
    fn times_are_read_as_people_type_them() {
        assert_eq!(parsed("2026-04-15"), "2026-04-15 00:00:00");
        assert_eq!(parsed("15 April 2026"), "2026-04-15 00:00:00");
        assert_eq!(parsed("2026-04-15 18:00"), "2026-04-15 18:00:00");
        assert_eq!(parsed("2026-04-15T18:00:01.25"), "2026-04-15 18:00:01.250000");
        assert_eq!(parsed("2026-04-15T18:00:00+02:00"), "2026-04-15 16:00:00 UTC");
        assert_eq!(parsed("2026-04-15 18:00:00-03"), "2026-04-15 21:00:00 UTC");
        assert_eq!(parsed("2026-04-15t18:00z"), "2026-04-15 18:00:00 UTC");
        assert_eq!(parsed("2026-04-15 18:00 UTC"), "2026-04-15 18:00:00 UTC");
        for written in [
            "2025/05/06 06:00:00",
            "6 May 2025 06:00:00",
            "May 6, 2025  6:00 AM",
            "6-May-2025 6:00",
            "2025.5.6 6:00",
            "2025-05-06 6:0:0",
        ] {
            assert_eq!(parsed(written), "2025-05-06 06:00:00", "{written}");
        }
        assert_eq!(parsed("15.04.2026 18:00 +02:00"), "2026-04-15 16:00:00 UTC");
        assert_eq!(parsed("3 days ago"), "2026-03-28 12:00:00 UTC");
        assert_eq!(parsed("1 month ago"), "2026-02-28 12:00:00 UTC");
    }

    #[test]
    fn doubtful_times_are_refused() {
        assert!(parsed("01/02/2026").contains("ambiguous"));
        assert!(parsed("01/02/2026 06:00").contains("ambiguous"));
        assert!(parsed("01/02/03").contains("ambiguous"));
        assert!(parsed("2026-02-30").contains("not a time"));
        assert!(parsed("4000000000 years ago").contains("not a time"));
    }
}

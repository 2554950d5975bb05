//! Snowflake's SQL. The session's zone and formats are the account's, so conversions name their own.

use std::fmt::Display;

use super::types;
use crate::sql::tokens::Lexis;
use crate::sql::{
    DataType, Dialect, Ident, PortableType, Respelling, Sql, TypeKind, extreme_of_known, sql,
};

const RESPELLING: Respelling = Respelling {
    lexis: Lexis { name_quote: '"', has_escapes: true, line_comment: Some("//") },
    words: &[],
    names_windows: false,
};
const TIME_FORMAT: &str = "'YYYY-MM-DD HH24:MI:SS.FF9'";

pub struct SnowflakeDialect;

fn is_spatial(data_type: &DataType) -> bool {
    data_type.spelling().starts_with("GEO")
}

impl Dialect for SnowflakeDialect {
    fn name(&self) -> &'static str {
        "snowflake"
    }

    fn title(&self) -> &'static str {
        "Snowflake"
    }

    fn respelling(&self) -> Option<&'static Respelling> {
        Some(&RESPELLING)
    }

    fn quotes_relations(&self) -> bool {
        false
    }

    /// So that a query can name the column without quotes, as after `dbt seed`.
    fn name_for_header(&self, header: &str) -> Ident {
        let is_bare = header.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        self.parse_name(header).filter(|_| is_bare).unwrap_or_else(|| Ident::new(header))
    }

    fn unquoted(&self, written: &str) -> Ident {
        Ident::new(written.to_ascii_uppercase())
    }

    fn longest_name(&self) -> usize {
        255
    }

    fn kind_of(&self, base: &str, arguments: &[i64]) -> TypeKind {
        types::kind_of(base, arguments)
    }

    fn spell(&self, portable: PortableType) -> String {
        types::spell(portable)
    }

    fn meta_text_type(&self, length: u32) -> DataType {
        self.parse_type(&format!("VARCHAR({length})"))
    }

    fn timestamp_with(&self, precision: u32, zoned: bool) -> Option<DataType> {
        let zone = if zoned { "TZ" } else { "NTZ" };
        Some(self.parse_type(&format!("TIMESTAMP_{zone}({precision})")))
    }

    fn literal_for(&self, text: &str, data_type: &DataType) -> Sql {
        let text = Sql::literal(text);
        if data_type.is_text() { text } else { sql!("cast({text} as {data_type})") }
    }

    fn as_text(&self, value: &dyn Display, data_type: &DataType) -> Sql {
        match data_type.kind() {
            // A cast would keep ten digits.
            TypeKind::Float { .. } => sql!("to_char({value}, 'TME')"),
            TypeKind::Date => sql!("to_char({value}, 'YYYY-MM-DD')"),
            TypeKind::Timestamp { .. } => {
                sql!("to_char({}, {TIME_FORMAT})", self.wall_time(value, data_type))
            }
            _ if data_type.spelling().starts_with("TIME(") => {
                sql!("to_char({value}, 'HH24:MI:SS.FF9')")
            }
            _ if data_type.spelling().starts_with("BINARY") => sql!("hex_encode({value})"),
            _ if data_type.spelling().starts_with("VECTOR") => {
                sql!("to_json(cast({value} as array))")
            }
            // A structured value has no cast to text.
            TypeKind::Other if data_type.spelling().ends_with(')') => {
                sql!("to_json(cast({value} as variant))")
            }
            _ if is_spatial(data_type) => sql!("st_asewkt({value})"),
            _ => sql!("cast({value} as varchar)"),
        }
    }

    fn comparable(&self, value: &dyn Display, data_type: &DataType) -> Sql {
        if is_spatial(data_type) { sql!("st_asewkb({value})") } else { sql!("{value}") }
    }

    fn exact(&self, value: &dyn Display, data_type: &DataType) -> Sql {
        if data_type.is_text() {
            sql!("hex_encode({value})")
        } else {
            self.comparable(value, data_type)
        }
    }

    /// `try_cast` takes only text.
    fn narrowed(&self, value: &dyn Display, data_type: &DataType) -> Sql {
        match data_type.kind() {
            TypeKind::Other => sql!("cast({value} as {data_type})"),
            _ => sql!("try_cast(cast({value} as varchar) as {data_type})"),
        }
    }

    fn extreme(&self, function: &str, values: &[Sql]) -> Sql {
        extreme_of_known(function, values)
    }

    fn sha256_hex(&self, text: &Sql) -> Sql {
        sql!("sha2({text}, 256)")
    }

    fn byte_length(&self, text: &Sql) -> Sql {
        sql!("octet_length({text})")
    }

    /// `regexp_like` would anchor the pattern at both ends.
    fn matches_regex(&self, text: &Sql, pattern: &str) -> Sql {
        sql!("(regexp_count({text}, {}) > 0)", Sql::literal(pattern))
    }

    fn bytes_of_hex(&self, text: &Sql) -> Sql {
        sql!("to_binary({text}, 'HEX')")
    }

    fn nested_of_json(&self, text: &Sql, nested: &DataType) -> Sql {
        sql!("cast(parse_json({text}) as {nested})")
    }

    fn json_field(&self, text: &Sql, path: &[&str]) -> Sql {
        sql!("json_extract_path_text({text}, {})", Sql::literal(&path.join(".")))
    }

    fn time_checksum(&self, time: &Sql, data_type: &DataType, _: u64) -> Sql {
        sql!("coalesce(date_part(epoch_microsecond, {}), 1)", self.wall_time(time, data_type))
    }

    fn text_checksum(&self, text: &Sql) -> Sql {
        sql!("to_number(substr(md5({text}), 1, 8), 'XXXXXXXX')")
    }

    fn now(&self) -> Sql {
        sql!("current_timestamp()")
    }

    fn current_zone(&self) -> Sql {
        sql!("'UTC'")
    }

    /// A plain `timestamp` means what the account says.
    fn wall_literal(&self, text: &str) -> Sql {
        self.literal_for(text, &self.timestamp_type())
    }

    fn compares_across_zones(&self) -> bool {
        false
    }

    fn in_utc(&self, instant: &dyn Display) -> Sql {
        sql!("cast(convert_timezone('UTC', {instant}) as {})", self.timestamp_type())
    }

    fn cast_time(&self, value: &dyn Display, from: &DataType, to: &DataType) -> Sql {
        let converted = match from.kind() {
            _ if from.is_instant() && !to.is_instant() => self.in_utc(value),
            TypeKind::Date | TypeKind::Timestamp { zoned: false, .. } if to.is_instant() => {
                self.instant_in(&sql!("{value}"), "UTC")
            }
            _ => sql!("{value}"),
        };
        sql!("cast({converted} as {to})")
    }

    /// A cast would take `wall` to be in the session's zone. A snapshot's is always UTC.
    fn instant_in(&self, wall: &Sql, _: &str) -> Sql {
        let text = sql!("to_char(cast({wall} as {}), {TIME_FORMAT})", self.timestamp_type());
        sql!("cast({text} || '+00:00' as {})", self.instant_type())
    }

    /// Its tables allow no widening in which a zone has a part.
    fn zoned_cast(&self, _: &Sql, _: [&DataType; 2], _: &Sql) -> Option<Sql> {
        None
    }

    fn castable_time(&self, text: &Sql) -> Sql {
        sql!(r"regexp_replace(trim({text}), '\s*UTC$', 'Z')")
    }

    fn seconds_before(&self, time: &Sql, _: &DataType, seconds: i64) -> Sql {
        sql!("dateadd(second, -{seconds}, {time})")
    }

    fn years_after(&self, time: &Sql, _: &DataType, years: u32) -> Sql {
        sql!("dateadd(year, {years}, {time})")
    }

    fn seconds_between(&self, start: &Sql, end: &Sql) -> Sql {
        sql!("(datediff(microsecond, {start}, {end}) / 1000000)")
    }

    fn end_of_time(&self, data_type: &DataType) -> Sql {
        self.literal_for("9999-12-31 23:59:59.999999", data_type)
    }

    fn is_finite(&self, _: &Sql) -> Sql {
        sql!("true")
    }

    /// At least a millisecond later, since an id has no finer time in it.
    fn next_instant(&self, time: &Sql, data_type: &DataType) -> Sql {
        match data_type.kind() {
            TypeKind::Timestamp { precision, .. } => {
                let step = 10_u32.pow(3_u32.saturating_sub(precision));
                sql!("cast(dateadd(millisecond, {step}, {time}) as {data_type})")
            }
            TypeKind::Date => sql!("dateadd(day, 1, {time})"),
            _ => sql!("({time} + 1)"),
        }
    }

    fn parse_time_example(&self, column: &str) -> String {
        format!("to_timestamp_ntz({column}, 'MM/DD/YYYY')")
    }

    fn version(&self) -> Sql {
        sql!("current_version()")
    }

    fn as_read(&self) -> Sql {
        sql!("(order by null)")
    }

    fn says_no_such_column(&self, message: &str) -> bool {
        message.contains("invalid identifier")
    }

    fn materialized(&self) -> Sql {
        Sql::default()
    }
}

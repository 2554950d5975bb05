//! GoogleSQL. It casts between a time with a zone and one without in UTC, and never by itself.

use std::fmt::Display;

use super::types;
use crate::sql::tokens::Lexis;
use crate::sql::{
    DataType, Dialect, Ident, PortableType, Relation, Respelling, Sql, TypeKind, extreme_of_known,
    sql,
};

const RESPELLING: Respelling = Respelling {
    lexis: Lexis { name_quote: '`', has_escapes: true, line_comment: Some("#") },
    words: &[
        ("varchar", "string"),
        ("bigint", "int64"),
        ("except", "except distinct"),
        ("intersect", "intersect distinct"),
        ("hash", "`hash`"),
    ],
    names_windows: true,
};

pub struct BigQueryDialect;

/// The start of the names of the functions for a type of time.
fn family(data_type: &DataType) -> String {
    data_type.spelling().to_lowercase()
}

fn is_compound(data_type: &DataType) -> bool {
    data_type.spelling().ends_with('>') || ["JSON", "GEOGRAPHY"].contains(&data_type.spelling())
}

impl Dialect for BigQueryDialect {
    fn name(&self) -> &'static str {
        "bigquery"
    }

    fn title(&self) -> &'static str {
        "BigQuery"
    }

    fn respelling(&self) -> Option<&'static Respelling> {
        Some(&RESPELLING)
    }

    fn unquoted(&self, written: &str) -> Ident {
        Ident::new(written)
    }

    fn same_name(&self, a: &Ident, b: &Ident) -> bool {
        a.name().to_lowercase() == b.name().to_lowercase()
    }

    /// Unlike those of columns, these names keep their case.
    fn same_table(&self, a: &Relation, b: &Relation) -> bool {
        a.name == b.name && a.schema.iter().zip(&b.schema).all(|(a, b)| a == b)
    }

    fn kind_of(&self, base: &str, _: &[i64]) -> TypeKind {
        types::kind_of(base)
    }

    fn spell(&self, portable: PortableType) -> String {
        types::spell(portable).to_owned()
    }

    fn run_time_type(&self) -> DataType {
        self.instant_type()
    }

    /// An array that is NULL is stored as an empty one.
    fn is_stored_as_given(&self, data_type: &DataType) -> bool {
        !data_type.spelling().contains("ARRAY<")
    }

    fn literal_for(&self, text: &str, data_type: &DataType) -> Sql {
        let text = Sql::literal(text);
        if data_type.is_text() { text } else { sql!("cast({text} as {data_type})") }
    }

    fn as_text(&self, value: &dyn Display, data_type: &DataType) -> Sql {
        match data_type.spelling() {
            "BYTES" => sql!("to_hex({value})"),
            _ if is_compound(data_type) => self.comparable(value, data_type),
            _ => sql!("cast({value} as string)"),
        }
    }

    /// It cannot partition by a float, nor compare most compound values. Adding 0 makes -0 into 0.
    fn comparable(&self, value: &dyn Display, data_type: &DataType) -> Sql {
        match data_type.kind() {
            TypeKind::Float { .. } => sql!("cast({value} + 0 as string)"),
            _ if is_compound(data_type) => {
                sql!("if({value} is null, null, to_json_string({value}))")
            }
            _ => sql!("{value}"),
        }
    }

    fn exact(&self, value: &dyn Display, data_type: &DataType) -> Sql {
        if data_type.is_text() {
            sql!("cast({value} as bytes)")
        } else {
            self.comparable(value, data_type)
        }
    }

    /// An outer join needs an equality between its sides.
    fn not_distinct(&self, a: &Sql, b: &Sql) -> Sql {
        sql!("to_json_string({a}) = to_json_string({b})")
    }

    fn narrowed(&self, value: &dyn Display, data_type: &DataType) -> Sql {
        sql!("safe_cast({value} as {data_type})")
    }

    fn rows_of(&self, values: &[Sql], name: &'static str) -> Sql {
        sql!("unnest([{}]) as {name}", Sql::list(values))
    }

    fn rounded(&self, number: &Sql, _: u32, scale: u32) -> Sql {
        sql!("round(cast({number} as numeric), {scale})")
    }

    fn extreme(&self, function: &str, values: &[Sql]) -> Sql {
        extreme_of_known(function, values)
    }

    fn md5_hex(&self, text: &Sql) -> Sql {
        sql!("to_hex(md5({text}))")
    }

    fn sha256_hex(&self, text: &Sql) -> Sql {
        sql!("to_hex(sha256({text}))")
    }

    fn byte_length(&self, text: &Sql) -> Sql {
        sql!("byte_length({text})")
    }

    fn matches_regex(&self, text: &Sql, pattern: &str) -> Sql {
        sql!("regexp_contains({text}, {})", Sql::literal(pattern))
    }

    fn nested_of_json(&self, text: &Sql, _: &DataType) -> Sql {
        sql!("parse_json({text})")
    }

    fn json_field(&self, text: &Sql, path: &[&str]) -> Sql {
        sql!("json_value({text}, {})", Sql::literal(&format!("$.{}", path.join("."))))
    }

    /// A sum of INT64 would overflow.
    fn time_checksum(&self, time: &Sql, _: &DataType, _: u64) -> Sql {
        sql!("cast(coalesce(unix_micros(cast({time} as timestamp)), 1) as numeric)")
    }

    fn text_checksum(&self, text: &Sql) -> Sql {
        sql!("cast(cast('0x' || substr({}, 1, 8) as int64) as numeric)", self.md5_hex(text))
    }

    fn now(&self) -> Sql {
        sql!("current_timestamp()")
    }

    fn current_zone(&self) -> Sql {
        sql!("'UTC'")
    }

    fn run_time(&self, _: Sql, instant: Sql, _: u32) -> Sql {
        instant
    }

    fn wall_literal(&self, text: &str) -> Sql {
        sql!("datetime {}", Sql::literal(text))
    }

    fn compares_across_zones(&self) -> bool {
        false
    }

    fn in_utc(&self, instant: &dyn Display) -> Sql {
        sql!("datetime({instant}, 'UTC')")
    }

    fn instant_in(&self, wall: &Sql, zone: &str) -> Sql {
        sql!("timestamp(cast({wall} as datetime), {})", Sql::literal(zone))
    }

    /// Its tables allow no widening in which a zone has a part.
    fn zoned_cast(&self, _: &Sql, _: [&DataType; 2], _: &Sql) -> Option<Sql> {
        None
    }

    /// A TIMESTAMP compares with neither a DATE nor a DATETIME.
    fn comparable_time(&self, value: &Sql, data_type: &DataType) -> Sql {
        sql!("cast({value} as {data_type})")
    }

    /// A cast wants the seconds.
    fn castable_time(&self, text: &Sql) -> Sql {
        sql!(r"regexp_replace(trim({text}), '^(.{{11}}\d\d:\d\d)($|[^:])', '\1:00\2')")
    }

    fn seconds_before(&self, time: &Sql, data_type: &DataType, seconds: i64) -> Sql {
        match data_type.is_instant() {
            true => sql!("timestamp_sub({time}, interval {seconds} second)"),
            false => sql!("datetime_sub(cast({time} as datetime), interval {seconds} second)"),
        }
    }

    /// A TIMESTAMP has no years. Past the last day, it is NULL.
    fn years_after(&self, time: &Sql, data_type: &DataType, years: u32) -> Sql {
        sql!("safe.{}_add({time}, interval {} day)", family(data_type), years * 1461 / 4)
    }

    fn seconds_between(&self, start: &Sql, end: &Sql) -> Sql {
        sql!("(cast(datetime_diff({end}, {start}, microsecond) as numeric) / 1000000)")
    }

    fn end_of_time(&self, data_type: &DataType) -> Sql {
        sql!("cast({} as {data_type})", self.wall_literal("9999-12-31 23:59:59.999999"))
    }

    fn is_finite(&self, _: &Sql) -> Sql {
        sql!("true")
    }

    fn next_instant(&self, time: &Sql, data_type: &DataType) -> Sql {
        let unit = match data_type.kind() {
            TypeKind::Timestamp { .. } => "microsecond",
            TypeKind::Date => "day",
            _ => return sql!("({time} + 1)"),
        };
        sql!("{}_add({time}, interval 1 {unit})", family(data_type))
    }

    fn parse_time_example(&self, column: &str) -> String {
        format!("parse_timestamp('%m/%d/%Y', {column})")
    }

    fn epoch_example(&self, column: &str) -> String {
        format!("timestamp_seconds({column})")
    }

    /// It has no releases.
    fn version(&self) -> Sql {
        sql!("''")
    }

    fn says_no_such_column(&self, message: &str) -> bool {
        message.contains("Unrecognized name")
    }

    fn materialized(&self) -> Sql {
        Sql::default()
    }
}

//! Trino's SQL, and the types that its table formats have.

use std::fmt::Display;

use crate::sql::{
    DataType, Dialect, Ident, Nesting, PortableType, Sql, TypeKind, extreme_of_known, sql,
};

/// Parts of nested types that may keep them from being cast to JSON.
const WITHOUT_JSON: [&str; 6] =
    ["varbinary", "uuid", "time(", "with time zone", "map(date", "map(time"];

pub struct TrinoDialect;

fn is_nested(data_type: &DataType) -> bool {
    ["array(", "map(", "row("].iter().any(|start| data_type.spelling().starts_with(start))
}

impl Dialect for TrinoDialect {
    fn name(&self) -> &'static str {
        "trino"
    }

    fn title(&self) -> &'static str {
        "Trino"
    }

    fn quoted(&self, written: &str) -> Ident {
        self.unquoted(written)
    }

    fn unquoted(&self, written: &str) -> Ident {
        Ident::new(written.to_lowercase())
    }

    fn spell(&self, portable: PortableType) -> String {
        let name = match portable {
            PortableType::Boolean => "boolean",
            PortableType::SmallInt | PortableType::Integer => "integer",
            PortableType::BigInt => "bigint",
            PortableType::HugeInt => "decimal(38,0)",
            PortableType::Decimal { digits, scale } => return format!("decimal({digits},{scale})"),
            PortableType::Real => "real",
            PortableType::Double => "double",
            PortableType::Binary => "varbinary",
            PortableType::Date => "date",
            PortableType::Time { zoned: false } => "time(6)",
            // A bare `timestamp` has only milliseconds.
            PortableType::Timestamp { zoned: false } => "timestamp(6)",
            PortableType::Timestamp { zoned: true } => "timestamp(6) with time zone",
            PortableType::Uuid => "uuid",
            PortableType::Text
            | PortableType::Time { zoned: true }
            | PortableType::Interval
            | PortableType::Json => "varchar",
        };
        name.to_owned()
    }

    fn nested_type(&self, nesting: &Nesting) -> DataType {
        self.parse_type(&nesting.spelt(|element| format!("array({element})"), "map", "row"))
    }

    fn literal_for(&self, text: &str, data_type: &DataType) -> Sql {
        let text = Sql::literal(text);
        if data_type.is_text() { text } else { sql!("cast({text} as {data_type})") }
    }

    fn as_text(&self, value: &dyn Display, data_type: &DataType) -> Sql {
        match data_type.spelling() {
            "varbinary" => sql!("to_hex({value})"),
            _ if is_nested(data_type) => sql!("json_format(cast({value} as json))"),
            _ => sql!("cast({value} as varchar)"),
        }
    }

    /// It cannot cast every nested value to text, but it sends each as text.
    fn digestible(&self, value: &dyn Display, data_type: &DataType) -> Sql {
        match data_type.kind() {
            TypeKind::Other => sql!("{value}"),
            _ => self.as_text(value, data_type),
        }
    }

    /// It cannot sort maps, nor arrays and rows that hold a NULL.
    fn comparable(&self, value: &dyn Display, data_type: &DataType) -> Sql {
        let has_json = !WITHOUT_JSON.iter().any(|part| data_type.spelling().contains(part));
        if is_nested(data_type) && has_json {
            self.as_text(value, data_type)
        } else {
            sql!("{value}")
        }
    }

    /// From the bare test it makes a dynamic filter, which can drop rows that match by a NULL.
    fn also_same(&self, a: &Sql, b: &Sql) -> Sql {
        sql!("({a} is not distinct from {b} or ({a} is null and {b} is null))")
    }

    fn extreme(&self, function: &str, values: &[Sql]) -> Sql {
        extreme_of_known(function, values)
    }

    fn md5_hex(&self, text: &Sql) -> Sql {
        sql!("lower(to_hex(md5(to_utf8({text}))))")
    }

    fn sha256_hex(&self, text: &Sql) -> Sql {
        sql!("lower(to_hex(sha256(to_utf8({text}))))")
    }

    fn byte_length(&self, text: &Sql) -> Sql {
        sql!("length(to_utf8({text}))")
    }

    fn matches_regex(&self, text: &Sql, pattern: &str) -> Sql {
        sql!("regexp_like({text}, {})", Sql::literal(pattern))
    }

    fn nested_of_json(&self, text: &Sql, nested: &DataType) -> Sql {
        sql!("cast(json_parse({text}) as {nested})")
    }

    fn json_field(&self, text: &Sql, path: &[&str]) -> Sql {
        sql!("json_extract_scalar({text}, {})", Sql::literal(&format!("$.{}", path.join("."))))
    }

    fn failing(&self, message: &str, _: &Sql) -> Sql {
        sql!("fail({})", Sql::literal(message))
    }

    fn time_checksum(&self, time: &Sql, _: &DataType, _: u64) -> Sql {
        sql!("coalesce(cast(to_unixtime({time}) * 1e6 as decimal(38)), 1)")
    }

    fn text_checksum(&self, text: &Sql) -> Sql {
        sql!("from_base(substr({}, 1, 8), 16)", self.md5_hex(text))
    }

    fn current_zone(&self) -> Sql {
        sql!("current_timezone()")
    }

    /// An instant in the connection's zone, to the millisecond.
    fn run_time(&self, _: Sql, instant: Sql, digits: u32) -> Sql {
        sql!(
            "at_timezone(cast({instant} as timestamp({digits}) with time zone), current_timezone())"
        )
    }

    /// Each instant carries a zone of its own.
    fn cast_time(&self, value: &dyn Display, from: &DataType, to: &DataType) -> Sql {
        match from.is_instant() && !to.is_instant() {
            true => sql!("cast(at_timezone({value}, current_timezone()) as {to})"),
            false => sql!("cast({value} as {to})"),
        }
    }

    fn instant_in(&self, wall: &Sql, zone: &str) -> Sql {
        sql!("with_timezone(cast({wall} as timestamp(6)), {})", Sql::literal(zone))
    }

    /// Its tables allow no widening in which a zone has a part.
    fn zoned_cast(&self, _: &Sql, _: [&DataType; 2], _: &Sql) -> Option<Sql> {
        None
    }

    fn castable_time(&self, text: &Sql) -> Sql {
        sql!(r"regexp_replace(trim({text}), '(\d)T', '$1 ')")
    }

    fn seconds_before(&self, time: &Sql, data_type: &DataType, seconds: i64) -> Sql {
        let is_date = data_type.kind() == TypeKind::Date;
        let time = if is_date { self.wall_time(time, data_type) } else { time.clone() };
        sql!("date_add('second', -{seconds}, {time})")
    }

    fn seconds_between(&self, start: &Sql, end: &Sql) -> Sql {
        sql!("(date_diff('millisecond', {start}, {end}) * 0.001)")
    }

    /// A time with a zone overflows some 70,000 years from now.
    fn end_of_time(&self, data_type: &DataType) -> Sql {
        sql!("cast(date '50000-01-01' as {data_type})")
    }

    fn is_finite(&self, _: &Sql) -> Sql {
        sql!("true")
    }

    fn next_instant(&self, time: &Sql, data_type: &DataType) -> Sql {
        match data_type.kind() {
            TypeKind::Timestamp { precision: 3, .. } => {
                sql!("date_add('millisecond', 1, cast({time} as {data_type}))")
            }
            TypeKind::Timestamp { .. } => next_microsecond(time, data_type),
            TypeKind::Date => sql!("date_add('day', 1, {time})"),
            _ => sql!("({time} + 1)"),
        }
    }

    fn parse_time_example(&self, column: &str) -> String {
        format!("date_parse({column}, '%m/%d/%Y')")
    }

    fn epoch_example(&self, column: &str) -> String {
        format!("from_unixtime({column})")
    }

    fn materialized(&self) -> Sql {
        Sql::default()
    }
}

/// Its arithmetic stops at milliseconds, so the last three digits are counted up in the text.
fn next_microsecond(time: &Sql, data_type: &DataType) -> Sql {
    let in_utc = if data_type.is_instant() { sql!(" at time zone 'UTC'") } else { Sql::default() };
    sql!(
        "
        transform(array[cast(cast({time} as {data_type}){in_utc} as varchar)], t -> date_add(
            'millisecond',
            if(substr(t, 24, 3) = '999', 1, 0),
            cast(substr(t, 1, 23) || substr(cast(cast(substr(t, 24, 3) as integer) + 1001 as varchar), 2) || substr(t, 27) as {data_type})
        ))[1]"
    )
}

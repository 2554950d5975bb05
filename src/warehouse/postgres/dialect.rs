//! PostgreSQL's SQL and types.

use std::fmt::Display;

use crate::sql::{DataType, Dialect, Ident, PortableType, Sql, TypeKind, sql};

/// Types that have no `=`, or one that compares areas.
const INCOMPARABLE: [&str; 10] =
    ["json", "jsonpath", "xml", "point", "line", "lseg", "box", "path", "polygon", "circle"];

pub struct PostgresDialect;

impl Dialect for PostgresDialect {
    fn name(&self) -> &'static str {
        "postgres"
    }

    fn title(&self) -> &'static str {
        "PostgreSQL"
    }

    fn unquoted(&self, written: &str) -> Ident {
        Ident::new(written.to_ascii_lowercase())
    }

    fn longest_name(&self) -> usize {
        63
    }

    fn kind_of(&self, base: &str, arguments: &[i64]) -> TypeKind {
        match base {
            "bpchar" | "name" => TypeKind::standard("text", arguments),
            "jsonb" => TypeKind::Json,
            _ => TypeKind::standard(base, arguments),
        }
    }

    fn spell(&self, portable: PortableType) -> String {
        let name = match portable {
            PortableType::Boolean => "boolean",
            PortableType::SmallInt => "smallint",
            PortableType::Integer => "integer",
            PortableType::BigInt => "bigint",
            PortableType::HugeInt => "numeric",
            PortableType::Decimal { digits, scale } => return format!("numeric({digits},{scale})"),
            PortableType::Real => "real",
            PortableType::Double => "double precision",
            PortableType::Text => "text",
            PortableType::Binary => "bytea",
            PortableType::Date => "date",
            PortableType::Time { zoned: false } => "time without time zone",
            PortableType::Time { zoned: true } => "time with time zone",
            PortableType::Timestamp { zoned: false } => "timestamp without time zone",
            PortableType::Timestamp { zoned: true } => "timestamp with time zone",
            PortableType::Interval => "interval",
            PortableType::Uuid => "uuid",
            PortableType::Json => "jsonb",
        };
        name.to_owned()
    }

    fn timestamp_with(&self, precision: u32, zoned: bool) -> Option<DataType> {
        let digits = if precision == 6 { String::new() } else { format!("({precision})") };
        let with = if zoned { "with" } else { "without" };
        (precision <= 6).then(|| self.parse_type(&format!("timestamp{digits} {with} time zone")))
    }

    fn max_decimal_digits(&self) -> u32 {
        1000
    }

    fn comparable(&self, value: &dyn Display, data_type: &DataType) -> Sql {
        match INCOMPARABLE.contains(&data_type.element().spelling()) {
            true => sql!("cast({value} as text)"),
            false => sql!("{value}"),
        }
    }

    fn exact(&self, value: &dyn Display, data_type: &DataType) -> Sql {
        match data_type.kind() {
            TypeKind::Text { .. }
            | TypeKind::Char { .. }
            | TypeKind::Decimal(None)
            | TypeKind::Other => sql!("cast({value} as text) collate \"C\""),
            _ => self.comparable(value, data_type),
        }
    }

    /// It can only loop over `is not distinct from`, and refuses it in a full join.
    fn not_distinct(&self, a: &Sql, b: &Sql) -> Sql {
        sql!("array[{a}] = array[{b}] and ({a} is null) = ({b} is null)")
    }

    /// [`Dialect::fence`] keeps the rows that would not fit away from it.
    fn narrowed(&self, value: &dyn Display, data_type: &DataType) -> Sql {
        sql!("cast({value} as {data_type})")
    }

    fn sha256_hex(&self, text: &Sql) -> Sql {
        sql!("encode(sha256(convert_to({text}, 'UTF8')), 'hex')")
    }

    fn byte_length(&self, text: &Sql) -> Sql {
        sql!("octet_length(convert_to({text}, 'UTF8'))")
    }

    fn matches_regex(&self, text: &Sql, pattern: &str) -> Sql {
        sql!("({text} ~ {})", Sql::literal(pattern))
    }

    fn bytes_of_hex(&self, text: &Sql) -> Sql {
        sql!("decode({text}, 'hex')")
    }

    fn nested_of_json(&self, text: &Sql, nested: &DataType) -> Sql {
        sql!(
            "case when {text} is not null then \
             cast(array(select jsonb_array_elements_text(cast({text} as jsonb))) as {nested}) end"
        )
    }

    fn json_field(&self, text: &Sql, path: &[&str]) -> Sql {
        let path = Sql::list(path.iter().map(|key| Sql::literal(key)));
        sql!("json_extract_path_text(cast({text} as json), {path})")
    }

    fn time_checksum(&self, time: &Sql, data_type: &DataType, format: u64) -> Sql {
        match (format, data_type.kind()) {
            (1, _) => sql!(
                "cast(greatest(least(date_part('epoch', {time}), 4e11), -4e11) * 1e6 as bigint)"
            ),
            // Hash partitions depend on these functions, so they stay the same in every release.
            (_, TypeKind::Timestamp { zoned: false, .. }) => {
                sql!("coalesce(timestamp_hash({time}), 1)")
            }
            (_, TypeKind::Timestamp { .. }) => {
                sql!("coalesce(timestamp_hash({time} at time zone interval '0'), 1)")
            }
            _ => sql!("coalesce(timestamp_hash(cast({time} as timestamp)), 1)"),
        }
    }

    fn text_checksum(&self, text: &Sql) -> Sql {
        sql!("cast(cast('x' || left(md5({text}), 8) as bit(32)) as bigint)")
    }

    fn row_checksum(&self, alias: &str) -> Option<Sql> {
        Some(sql!("hashtextextended(cast({alias} as text), 0)"))
    }

    fn now(&self) -> Sql {
        sql!("clock_timestamp()")
    }

    fn parse_time_example(&self, column: &str) -> String {
        format!("to_timestamp({column}, 'MM/DD/YYYY')::timestamp")
    }

    fn says_no_such_column(&self, message: &str) -> bool {
        message.starts_with("column ") && message.contains(" does not exist")
    }

    fn fence(&self) -> Sql {
        sql!(" offset 0")
    }

    fn overriding_identity(&self) -> Sql {
        sql!(" overriding system value")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_are_understood() {
        let kind = |spelling| PostgresDialect.parse_type(spelling).kind();
        assert_eq!(kind("numeric(12,4)"), TypeKind::Decimal(Some((12, 4))));
        assert_eq!(kind("numeric"), TypeKind::Decimal(None));
        assert_eq!(kind("numeric(5,-2)"), TypeKind::Other);
        assert_eq!(kind("character varying(16)"), TypeKind::Text { max_length: Some(16) });
        assert_eq!(
            kind("timestamp(3) with time zone"),
            TypeKind::Timestamp { precision: 3, zoned: true }
        );
        assert_eq!(
            kind("integer[]"),
            TypeKind::Array(PostgresDialect.parse_type("integer").into())
        );
        assert_eq!(kind("hugeint"), TypeKind::Other);
    }
}

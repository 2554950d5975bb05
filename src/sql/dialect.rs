//! The SQL that an engine may spell in its own way. Each default is the portable spelling.

use std::fmt::{self, Display};

use super::name::{Ident, Relation};
use super::nesting::Nesting;
use super::respell::Respelling;
use super::sql;
use super::text::Sql;
use super::tokens::Lexis;
use super::types::{DataType, PortableType, TypeKind, base_and_arguments};

pub trait Dialect: Sync {
    /// dbt's name for the adapter.
    fn name(&self) -> &'static str;

    /// The engine's name in messages.
    fn title(&self) -> &'static str;

    // Text

    /// `None` where the engine takes our SQL as it is.
    fn respelling(&self) -> Option<&'static Respelling> {
        None
    }

    fn lexis(&self) -> Lexis {
        self.respelling().map_or(Lexis::STANDARD, |respelling| respelling.lexis)
    }

    /// What is executed or printed.
    fn written(&self, sql: &Sql) -> String {
        self.respelling().map_or_else(|| sql.text(), |respelling| respelling.apply(sql))
    }

    // Names

    /// As a user would write exactly this name.
    fn quote(&self, name: &Ident) -> String {
        self.lexis().name(name.name())
    }

    /// Whether dbt puts the names of tables in quotes, unless the project says otherwise.
    fn quotes_relations(&self) -> bool {
        true
    }

    /// The name of a new column that a file calls `header`.
    fn name_for_header(&self, header: &str) -> Ident {
        Ident::new(header)
    }

    /// The name that the engine gives to something written in quotes.
    fn quoted(&self, written: &str) -> Ident {
        Ident::new(written)
    }

    /// The name that the engine gives to something written without quotes.
    fn unquoted(&self, written: &str) -> Ident;

    fn same_name(&self, a: &Ident, b: &Ident) -> bool {
        self.quoted(a.name()) == self.quoted(b.name())
    }

    /// For tables of one database.
    fn same_table(&self, a: &Relation, b: &Relation) -> bool {
        let mut schemas = a.schema.iter().zip(&b.schema);
        self.same_name(&a.name, &b.name) && schemas.all(|(a, b)| self.same_name(a, b))
    }

    /// The engine cuts a longer name to this many bytes.
    fn longest_name(&self) -> usize {
        usize::MAX
    }

    /// The name that `written` stands for in SQL, if it is one name, quoted or not.
    fn parse_name(&self, written: &str) -> Option<Ident> {
        let written = written.trim();
        if let Some(name) = self.lexis().name_in(written) {
            return Some(self.quoted(&name));
        }
        let is_bare = written.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && written.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '$');
        is_bare.then(|| self.unquoted(written))
    }

    // Types

    /// What a type holds, given its name in lower case and the numbers in its brackets.
    fn kind_of(&self, base: &str, arguments: &[i64]) -> TypeKind {
        TypeKind::standard(base, arguments)
    }

    /// As the engine's catalogue spells it.
    fn spell(&self, portable: PortableType) -> String;

    /// `spelling` comes from an engine's catalogue or from this program, never from a user.
    fn parse_type(&self, spelling: &str) -> DataType {
        let kind = match spelling.strip_suffix("[]") {
            Some(element) => TypeKind::Array(Box::new(self.parse_type(element))),
            None if spelling.ends_with(']') => TypeKind::Other,
            None => {
                let (base, arguments) = base_and_arguments(spelling);
                self.kind_of(&base, &arguments)
            }
        };
        DataType::new(spelling, kind)
    }

    fn type_for(&self, portable: PortableType) -> DataType {
        self.parse_type(&self.spell(portable))
    }

    fn text_type(&self) -> DataType {
        self.type_for(PortableType::Text)
    }

    /// The type that dbt gives `dbt_scd_id` or `dbt_is_deleted`, whose values have up to `length` letters.
    fn meta_text_type(&self, _length: u32) -> DataType {
        self.text_type()
    }

    /// The type of a run's time under dbt.
    fn run_time_type(&self) -> DataType {
        self.timestamp_type()
    }

    fn timestamp_type(&self) -> DataType {
        self.type_for(PortableType::Timestamp { zoned: false })
    }

    fn instant_type(&self) -> DataType {
        self.type_for(PortableType::Timestamp { zoned: true })
    }

    /// `None` where the engine has no such type.
    fn timestamp_with(&self, precision: u32, zoned: bool) -> Option<DataType> {
        (precision <= 6).then(|| self.type_for(PortableType::Timestamp { zoned }))
    }

    /// The widest exact number with a declared precision.
    fn max_decimal_digits(&self) -> u32 {
        38
    }

    /// What a list, struct or map type holds.
    fn nesting_of(&self, data_type: &DataType) -> Option<Nesting> {
        Nesting::parse(data_type.spelling(), &|part| self.parse_type(part))
    }

    fn nested_type(&self, nesting: &Nesting) -> DataType {
        self.parse_type(&nesting.spelt(|element| format!("{element}[]"), "MAP", "STRUCT"))
    }

    /// Whether the engine gives this type to a column of a query that is only ever NULL.
    fn is_guessed_for_null(&self, _data_type: &DataType) -> bool {
        false
    }

    /// Whether a table gives back every value of this type as the query gave it.
    fn is_stored_as_given(&self, _data_type: &DataType) -> bool {
        true
    }

    /// The type as dbt's adapter has it in a column's `dtype`.
    fn dtype<'a>(&self, data_type: &'a DataType) -> &'a str {
        let spelling = data_type.spelling();
        spelling.split('(').next().filter(|_| spelling.ends_with(')')).unwrap_or(spelling)
    }

    // Values

    /// Text that the user gave, to compare with a column.
    fn literal_for(&self, text: &str, _data_type: &DataType) -> Sql {
        Sql::literal(text)
    }

    /// Any value as text.
    fn as_text(&self, value: &dyn Display, _data_type: &DataType) -> Sql {
        sql!("cast({value} as varchar)")
    }

    /// A value in a form that reaches the client as the same text under any settings.
    fn digestible(&self, value: &dyn Display, data_type: &DataType) -> Sql {
        self.as_text(value, data_type)
    }

    /// `value` in a form that can be compared, grouped and sorted.
    fn comparable(&self, value: &dyn Display, _data_type: &DataType) -> Sql {
        sql!("{value}")
    }

    /// [`Dialect::comparable`], in which values differ if they are written differently: `Ann` and
    /// `ANN` whatever the collation, or `1.0` and `1.00`.
    fn exact(&self, value: &dyn Display, data_type: &DataType) -> Sql {
        self.comparable(value, data_type)
    }

    /// Equality under which NULL matches NULL, in a form that a hash join can use.
    fn null_safe_equal(&self, a: &Sql, b: &Sql, data_type: &DataType) -> Sql {
        let filler = match data_type.kind() {
            _ if data_type.is_number() => sql!("0"),
            _ if data_type.is_text() => sql!("''"),
            TypeKind::Date | TypeKind::Timestamp { .. } => {
                self.literal_for("2000-01-01", data_type)
            }
            TypeKind::Uuid => self.literal_for("00000000-0000-0000-0000-000000000000", data_type),
            _ => return self.not_distinct(a, b),
        };
        sql!("coalesce({a}, {filler}) = coalesce({b}, {filler}) and ({a} is null) = ({b} is null)")
    }

    /// [`Dialect::null_safe_equal`] for a type with no value at hand to stand for NULL.
    fn not_distinct(&self, a: &Sql, b: &Sql) -> Sql {
        self.also_same(a, b)
    }

    /// Equality under which NULL matches NULL, for a join that has another condition to hash on.
    fn also_same(&self, a: &Sql, b: &Sql) -> Sql {
        sql!("{a} is not distinct from {b}")
    }

    /// Casts a value back to the narrower type that its column once had. The optimiser may cast
    /// rows that a later step drops, so this must not fail for those.
    fn narrowed(&self, value: &dyn Display, data_type: &DataType) -> Sql {
        sql!("try_cast({value} as {data_type})")
    }

    /// Something to select from, with a row for each of `values` in the column `name`.
    fn rows_of(&self, values: &[Sql], name: &'static str) -> Sql {
        let rows = values.iter().map(|value| sql!("({value})"));
        sql!("(values {}) as given ({name})", Sql::list(rows))
    }

    /// `number`, rounded to `scale` of its `digits`.
    fn rounded(&self, number: &Sql, digits: u32, scale: u32) -> Sql {
        sql!("cast({number} as decimal({digits}, {scale}))")
    }

    /// The `least` or `greatest` of the values that are not NULL.
    fn extreme(&self, function: &str, values: &[Sql]) -> Sql {
        sql!("{function}({})", Sql::list(values))
    }

    fn least(&self, values: &[Sql]) -> Sql {
        self.extreme("least", values)
    }

    fn greatest(&self, values: &[Sql]) -> Sql {
        self.extreme("greatest", values)
    }

    fn md5_hex(&self, text: &Sql) -> Sql {
        sql!("md5({text})")
    }

    fn sha256_hex(&self, text: &Sql) -> Sql {
        sql!("sha256({text})")
    }

    fn byte_length(&self, text: &Sql) -> Sql;

    fn matches_regex(&self, text: &Sql, pattern: &str) -> Sql;

    fn bytes_of_hex(&self, text: &Sql) -> Sql {
        sql!("from_hex({text})")
    }

    /// JSON text as `nested`, which must hold every value in it exactly.
    fn nested_of_json(&self, text: &Sql, nested: &DataType) -> Sql;

    /// The scalar at `path` in JSON text, as text.
    fn json_field(&self, text: &Sql, path: &[&str]) -> Sql;

    /// A number that fails its statement with `message` if it is ever computed. It reads `column`,
    /// which is never NULL, since a constant would be computed while the statement is planned.
    fn failing(&self, message: &str, column: &Sql) -> Sql {
        sql!("cast(case when {column} is not null then {} end as bigint)", Sql::literal(message))
    }

    // Checksums. They are stored, so a spelling may change only with a new `format`.

    /// A whole number that stands for a date or timestamp, NULL and infinities included. It depends
    /// on no setting.
    fn time_checksum(&self, time: &Sql, data_type: &DataType, format: u64) -> Sql;

    /// The first 32 bits of a text's MD5, as a number.
    fn text_checksum(&self, text: &Sql) -> Sql;

    /// A well-mixed 64-bit number for the whole row called `alias`. It may differ between releases.
    fn row_checksum(&self, _alias: &str) -> Option<Sql> {
        None
    }

    // Times

    /// The engine's clock, as an instant.
    fn now(&self) -> Sql {
        sql!("now()")
    }

    /// The connection's zone.
    fn current_zone(&self) -> Sql {
        sql!("current_setting('TimeZone')")
    }

    /// A run's time as dbt has it, which shows in the ids. `digits` is how many the instant needs
    /// after the second: 3 or 6.
    fn run_time(&self, wall: Sql, _instant: Sql, _digits: u32) -> Sql {
        wall
    }

    /// A date and time of day without a zone.
    fn wall_literal(&self, text: &str) -> Sql {
        sql!("timestamp {}", Sql::literal(text))
    }

    /// What clocks in UTC show at `instant`.
    fn in_utc(&self, instant: &dyn Display) -> Sql {
        sql!("{instant} at time zone 'UTC'")
    }

    /// Whether it compares a time that has a zone with one that has none, in the snapshot's zone.
    fn compares_across_zones(&self) -> bool {
        true
    }

    /// `time`, of the type `own`, in a form that compares with a time of the type `other`.
    fn beside(&self, time: Sql, own: &DataType, other: &DataType) -> Sql {
        if self.compares_across_zones() || own.is_instant() == other.is_instant() {
            return time;
        }
        let alike = self.type_for(PortableType::Timestamp { zoned: other.is_instant() });
        self.cast_time(&time, own, &alike)
    }

    /// `cast`, where an instant's date and time of day are those in the connection's zone.
    fn cast_time(&self, value: &dyn Display, _from: &DataType, to: &DataType) -> Sql {
        sql!("cast({value} as {to})")
    }

    /// A time of any type, fit to be compared with one of `data_type`.
    fn comparable_time(&self, value: &Sql, _data_type: &DataType) -> Sql {
        value.clone()
    }

    /// A date or a timestamp as a timestamp without a zone.
    fn wall_time(&self, value: &dyn Display, data_type: &DataType) -> Sql {
        self.cast_time(value, data_type, &self.timestamp_type())
    }

    /// The instant at which clocks in `zone` show `wall`.
    fn instant_in(&self, wall: &Sql, zone: &str) -> Sql {
        sql!("cast({wall} as timestamp) at time zone {}", Sql::literal(zone))
    }

    /// An array with `element`, which reads a value called `element`, in place of each of its own.
    /// Only the default [`Dialect::zoned_cast`] asks for it.
    fn mapped(&self, array: &Sql, element: &Sql) -> Sql {
        sql!(
            "case when {array} is not null then array(select {element} \
            from unnest({array}) with ordinality as elements (element, place) order by place) end"
        )
    }

    /// What a cast gives when the connection's zone is `zone`. `None` where no zone has a part in it.
    fn zoned_cast(&self, value: &Sql, [from, to]: [&DataType; 2], zone: &Sql) -> Option<Sql> {
        let wall = sql!("({value} at time zone {zone})");
        let converted = match (from.kind(), to.kind()) {
            (TypeKind::Array(from), TypeKind::Array(to)) => {
                self.mapped(value, &self.zoned_cast(&sql!("element"), [&from, &to], zone)?)
            }
            _ if from.is_instant() == to.is_instant() => return None,
            (TypeKind::Date | TypeKind::Timestamp { .. }, _) if to.is_instant() => {
                sql!("cast({value} as timestamp) at time zone {zone}")
            }
            (_, TypeKind::Date | TypeKind::Timestamp { .. }) if from.is_instant() => wall,
            _ if to.is_text() => {
                let utc = sql!("({value} at time zone 'UTC')");
                let size = sql!("time '00:00' + (greatest({wall}, {utc}) - least({wall}, {utc}))");
                sql!(
                    "case when isfinite({value}) then cast({wall} as varchar) \
                    || case when {wall} < {utc} then '-' else '+' end \
                    || regexp_replace(cast({size} as varchar), '(:00){{1,2}}$', '') \
                    else cast({value} as varchar) end"
                )
            }
            _ => return None,
        };
        Some(sql!("cast({converted} as {to})"))
    }

    /// ISO 8601 text in a form that `cast` reads.
    fn castable_time(&self, text: &Sql) -> Sql {
        text.clone()
    }

    fn seconds_before(&self, time: &Sql, _data_type: &DataType, seconds: i64) -> Sql {
        sql!("{time} - interval '{seconds} seconds'")
    }

    fn years_after(&self, time: &Sql, _data_type: &DataType, years: u32) -> Sql {
        sql!("{time} + interval '{years}' year")
    }

    /// Between two timestamps without a zone.
    fn seconds_between(&self, start: &Sql, end: &Sql) -> Sql {
        sql!("extract(epoch from {end} - {start})")
    }

    /// A date or timestamp that no other of its type comes after.
    fn end_of_time(&self, data_type: &DataType) -> Sql {
        sql!("cast('infinity' as {data_type})")
    }

    fn is_finite(&self, time: &Sql) -> Sql {
        sql!("isfinite({time})")
    }

    /// The smallest value of a date, timestamp or number type that is greater than `time`.
    fn next_instant(&self, time: &Sql, data_type: &DataType) -> Sql {
        by_interval(time, data_type)
    }

    /// SQL that reads `column` as month/day/year, to show in a hint.
    fn parse_time_example(&self, column: &str) -> String;

    /// SQL that reads `column` as seconds since 1970, to show in a hint.
    fn epoch_example(&self, column: &str) -> String {
        format!("to_timestamp({column})")
    }

    // Statements

    /// The engine's release, as text.
    fn version(&self) -> Sql {
        sql!("version()")
    }

    /// A window in which rows come as they are read.
    fn as_read(&self) -> Sql {
        sql!("()")
    }

    /// Whether an error's message says that a query names a column that is not there.
    fn says_no_such_column(&self, _message: &str) -> bool {
        false
    }

    /// Ends a subquery whose own filters and values must be worked out before any outer ones.
    fn fence(&self) -> Sql {
        Sql::default()
    }

    /// The keyword that makes a common table expression run once.
    fn materialized(&self) -> Sql {
        sql!("materialized ")
    }

    /// Lets an insert give values to identity columns.
    fn overriding_identity(&self) -> Sql {
        Sql::default()
    }
}

/// [`Dialect::extreme`] for an engine where one NULL would make the result NULL.
pub fn extreme_of_known(function: &str, values: &[Sql]) -> Sql {
    let of_two = |a, b| sql!("coalesce({function}({a}, {b}), {a}, {b})");
    values.iter().cloned().reduce(of_two).unwrap_or_default()
}

/// The portable [`Dialect::next_instant`].
pub fn by_interval(time: &Sql, data_type: &DataType) -> Sql {
    let TypeKind::Timestamp { precision, .. } = data_type.kind() else {
        return sql!("({time} + 1)");
    };
    let microseconds = 10_u32.pow(6_u32.saturating_sub(precision));
    sql!("cast({time} + interval '{microseconds} microseconds' as {data_type})")
}

impl PartialEq for dyn Dialect {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl fmt::Debug for dyn Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

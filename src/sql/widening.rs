//! The smallest type that holds every value of two others.

use super::nesting::{Nesting, field};
use super::tokens::Lexis;
use super::tokens::split_list;
use super::{Column, DataType, Dialect, PortableType, Sql, TypeKind, sql};

/// The decimal digits that a double keeps.
const DOUBLE_DIGITS: u32 = 15;

/// `held` itself where it is enough; `None` where any choice would lose something.
pub fn common_type(dialect: &dyn Dialect, held: &DataType, offered: &DataType) -> Option<DataType> {
    use TypeKind::{Array, Char, Date, Decimal, Enum, Float, Integer, Json, Text, Timestamp};
    if held == offered {
        return Some(held.clone());
    }
    // The type of a field that has only ever been NULL.
    if let Some(other) =
        [(held, offered), (offered, held)].into_iter().find(|(it, _)| it.spelling() == "\"NULL\"")
    {
        return Some(other.1.clone());
    }
    let wider = |held_is_enough: bool| Some(if held_is_enough { held } else { offered }.clone());
    match (held.kind(), offered.kind()) {
        (Integer { bits: a, signed: a_signed }, Integer { bits: b, signed: b_signed }) => {
            if a_signed == b_signed {
                return wider(a >= b);
            }
            let bits = if a_signed { a.max(b * 2) } else { b.max(a * 2) };
            let signed = [(16, "SMALLINT"), (32, "INTEGER"), (64, "BIGINT"), (128, "HUGEINT")];
            signed.iter().find(|(size, _)| *size == bits).map(|(_, name)| dialect.parse_type(name))
        }
        (Decimal(None), Integer { .. } | Decimal(_)) => wider(true),
        (Integer { .. } | Decimal(_), Decimal(None)) => wider(false),
        (Integer { .. } | Decimal(_), Integer { .. } | Decimal(_)) => {
            let ((a_whole, a_scale), (b_whole, b_scale)) = (digits(held)?, digits(offered)?);
            let (whole, scale) = (a_whole.max(b_whole), a_scale.max(b_scale));
            (whole + scale <= dialect.max_decimal_digits())
                .then(|| dialect.type_for(PortableType::Decimal { digits: whole + scale, scale }))
        }
        (Float { bits: a }, Float { bits: b }) => wider(a >= b),
        (Float { .. }, Integer { .. } | Decimal(_)) => double_for(dialect, offered),
        (Integer { .. } | Decimal(_), Float { .. }) => double_for(dialect, held),
        (Text { max_length: None }, _) | (Json, Json) | (Timestamp { .. }, Date) => wider(true),
        (Text { max_length: Some(a) }, Text { max_length: Some(b) })
        | (Char { length: a }, Char { length: b }) => wider(a >= b),
        (Text { max_length: Some(a) }, Char { length }) if a >= length => wider(true),
        (Text { .. }, Text { max_length: None }) | (Date, Timestamp { .. }) => wider(false),
        (Text { .. } | Char { .. }, _) | (_, Text { .. } | Char { .. }) | (Enum, Enum) => {
            Some(dialect.text_type())
        }
        (
            Timestamp { precision: a, zoned: a_zoned },
            Timestamp { precision: b, zoned: b_zoned },
        ) => match (a >= b && a_zoned >= b_zoned, b >= a && b_zoned >= a_zoned) {
            (false, false) => dialect.timestamp_with(a.max(b), true),
            (held_is_enough, _) => wider(held_is_enough),
        },
        (Array(a), Array(b)) => {
            common_type(dialect, &a, &b).map(|element| dialect.nested_type(&Nesting::List(element)))
        }
        _ => common_struct(dialect, held, offered).or_else(|| common_map(dialect, held, offered)),
    }
}

/// If `wider` makes instants of `column`'s wall times: true for one that the zone skips.
pub fn skipped_time(column: &Column, wider: &DataType) -> Option<Sql> {
    let Column { name, data_type } = column;
    let is_wall = matches!(data_type.element().kind(), TypeKind::Timestamp { zoned: false, .. });
    (is_wall && wider.element().is_instant())
        .then(|| sql!("cast(cast({name} as {wider}) as {data_type}) is distinct from {name}"))
}

/// `held`'s fields, each widened, and then those that only `offered` has.
fn common_struct(dialect: &dyn Dialect, held: &DataType, offered: &DataType) -> Option<DataType> {
    let mut fields = fields_of(dialect, held)?;
    for (name, data_type) in fields_of(dialect, offered)? {
        let is_same =
            |own: &str| own.trim_matches('"').eq_ignore_ascii_case(name.trim_matches('"'));
        match fields.iter_mut().find(|(own, _)| is_same(own)) {
            Some((_, own)) => *own = common_part(dialect, own, &data_type)?,
            None => fields.push((name, data_type)),
        }
    }
    let fields: Vec<_> =
        fields.iter().map(|(name, own)| format!("{name} {}", own.spelling())).collect();
    Some(dialect.parse_type(&format!("STRUCT({})", fields.join(", "))))
}

/// Each name keeps the engine's own quoting, so that a struct that needs no change is spelt as before.
fn fields_of<'a>(dialect: &dyn Dialect, of: &'a DataType) -> Option<Vec<(&'a str, DataType)>> {
    let inside = of.spelling().strip_prefix("STRUCT(")?.strip_suffix(')')?;
    let typed = |text| field(text).map(|(name, spelling)| (name, dialect.parse_type(spelling)));
    split_list(inside, Lexis::STANDARD).into_iter().map(typed).collect()
}

fn common_map(dialect: &dyn Dialect, held: &DataType, offered: &DataType) -> Option<DataType> {
    let parts = |of: &DataType| dialect.nesting_of(of).filter(|_| of.spelling().starts_with("MAP"));
    let (Nesting::Map(key, value), Nesting::Map(its_key, its_value)) =
        (parts(held)?, parts(offered)?)
    else {
        return None;
    };
    let (key, value) =
        (common_part(dialect, &key, &its_key)?, common_part(dialect, &value, &its_value)?);
    Some(dialect.nested_type(&Nesting::Map(key, value)))
}

/// Inside a struct or a map, a cast that depends on the zone could not be undone in another.
fn common_part(dialect: &dyn Dialect, held: &DataType, offered: &DataType) -> Option<DataType> {
    common_type(dialect, held, offered)
        .filter(|common| common.element().is_instant() == held.element().is_instant())
}

/// Before and after the point.
fn digits(number: &DataType) -> Option<(u32, u32)> {
    match number.kind() {
        TypeKind::Integer { bits, signed } => {
            let largest = u128::MAX >> (128 - bits + u32::from(signed));
            Some((largest.ilog10() + 1, 0))
        }
        TypeKind::Decimal(Some((precision, scale))) => {
            Some((precision.saturating_sub(scale), scale))
        }
        _ => None,
    }
}

fn double_for(dialect: &dyn Dialect, exact: &DataType) -> Option<DataType> {
    let (whole, scale) = digits(exact)?;
    (whole + scale <= DOUBLE_DIGITS).then(|| dialect.type_for(PortableType::Double))
}

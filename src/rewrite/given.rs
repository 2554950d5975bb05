//! Times and values from the command line, in the table's types and without loss.

use super::rewriter::Rewriter;
use crate::error::{Error, Result};
use crate::history::key::KeyValue;
use crate::history::times;
use crate::sql::{Column, DataType, Dialect, Sql, TypeKind, sql};
use crate::time::Moment;

/// `time` as a value of `data_type`, and the test that it is still that time.
fn time_as(dialect: &'static dyn Dialect, time: Moment, data_type: &DataType) -> (Sql, Sql) {
    let value = dialect.cast_time(&time.to_sql(dialect), &time.data_type(dialect), data_type);
    let is_whole = sql!("{value} = {}", time.beside(dialect, data_type));
    (value, is_whole)
}

fn holds(rewriter: &Rewriter<'_>, test: &Sql) -> Result<bool> {
    rewriter.has_any(&sql!("(select one from (select 1 as one) as once where {test})"))
}

/// `time` as the start or end of a row.
pub fn bound(rewriter: &Rewriter<'_>, time: Moment) -> Result<Sql> {
    let (shape, time_type) = (rewriter.shape(), rewriter.shape().time_type());
    let (start, is_whole) = shape.moment(time).map(|_| time_as(shape.dialect, time, &time_type))?;
    let end_type = shape.type_of(&shape.meta.valid_to);
    let is_too_late = shape
        .open_end_values()
        .map(|end| sql!("{start} >= {}", times::decode(shape.dialect, end, &end_type)));
    if holds(rewriter, &Sql::any(is_too_late))? {
        return Err(Error::usage("the portion reaches `dbt_valid_to_current`")
            .hint("leave --to out for a portion without an end"));
    }
    match holds(rewriter, &is_whole)? {
        true => Ok(start),
        false => Err(Error::usage(format!(
            "the table's times are of type {time_type}, which cannot hold that time"
        ))
        .hint("give a coarser time, such as a date")),
    }
}

/// The column that `pair`, one of `all`, names, and its value. An empty value is NULL.
pub fn value_of(
    rewriter: &Rewriter<'_>,
    pair: &KeyValue,
    all: &[KeyValue],
) -> Result<(Column, Sql)> {
    let shape = rewriter.shape();
    let column @ Column { name, data_type } = shape.columns().require(&pair.column, "the table")?;
    let refusal = |problem: &str| Error::usage(format!("cannot set `{}`: {problem}", name.name()));
    if !shape.is_attribute(column) {
        return Err(refusal("it is part of the key, or one of the snapshot's own columns")
            .hint("--from and --to give the times; --delete removes the key for them"));
    }
    if all.iter().filter(|other| shape.columns().find(&other.column) == Some(column)).count() > 1 {
        return Err(refusal("it is named twice").hint("give --set once for each column"));
    }
    if pair.value.is_empty()
        || (!data_type.is_text() && pair.value.trim().eq_ignore_ascii_case("null"))
    {
        return Ok((column.clone(), sql!("cast(null as {data_type})")));
    }
    let text = Sql::literal(&pair.value);
    let cast = sql!("cast({text} as {data_type})");
    // A cast may round a number, or cut a text or a time short.
    let (value, is_whole) = match data_type.kind() {
        TypeKind::Date | TypeKind::Timestamp { .. } => {
            time_as(shape.dialect, Moment::parse(&pair.value)?, data_type)
        }
        TypeKind::Integer { .. } | TypeKind::Decimal(_) => {
            (cast, KeyValue::condition(std::slice::from_ref(pair), shape.columns())?)
        }
        TypeKind::Text { max_length: Some(length) } | TypeKind::Char { length } => {
            (cast, sql!("length({text}) <= {length}"))
        }
        _ => (cast, sql!("true")),
    };
    let kept = sql!(
        "(select 1 as one from (select {value} as {name}) as given where {name} is not null and {is_whole})"
    );
    match rewriter.warehouse.attempt(|| rewriter.has_any(&kept)) {
        Ok(true) => Ok((column.clone(), value)),
        _ => Err(refusal(&format!("its type, {data_type}, cannot hold `{}`", pair.value))
            .hint("give a value of that type, or nothing after the = for NULL")),
    }
}

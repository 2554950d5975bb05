//! dbt's filters, and Jinja's where minijinja's differ.

use std::path::Path;

use minijinja::value::{Rest, ValueKind, ValueOrKwargs};
use minijinja::{Environment, State, Value};

use super::cost::{SEARCHED, charge_printed};
use super::functions::{from_yaml, to_json};
use super::{Arguments, JinjaResult, invalid};

type Filter = fn(&mut State<'_, '_>, &Value, &Arguments<'_>) -> JinjaResult;

pub fn register(environment: &mut Environment<'static>) {
    let filters: [(&str, Filter); 12] = [
        ("as_text", |_, value, _| Ok(value.to_string().into())),
        ("as_native", |_, value, _| Ok(native(value))),
        ("as_bool", |_, value, _| converted(value, ValueKind::Bool, "True or False")),
        ("as_number", |_, value, _| converted(value, ValueKind::Number, "a number")),
        ("int", |_, value, arguments| {
            let whole = number(value).map(|number| match number.is_integer() {
                true => number,
                false => Value::from(f64::try_from(number).unwrap_or(0.0) as i64),
            });
            Ok(whole.or_else(|| arguments.given(0, "default").cloned()).unwrap_or(0.into()))
        }),
        ("float", |_, value, arguments| {
            let real = number(value).and_then(|number| f64::try_from(number).ok()).map(Value::from);
            Ok(real.or_else(|| arguments.given(0, "default").cloned()).unwrap_or(0.0.into()))
        }),
        ("length", length),
        ("count", length),
        ("join", |state, value, arguments| {
            let separator = arguments.optional_text(0, "d").unwrap_or_default();
            let attribute = arguments.optional(1, "attribute");
            let texts = value.try_iter()?.map(|item| {
                state.consume_fuel(1 + separator.len() as u64 / 64)?;
                let text =
                    attribute.map_or(Ok(item.clone()), |name| item.get_item(name))?.to_string();
                state.consume_fuel(text.len() as u64 / 64).map(|()| text)
            });
            Ok(texts.collect::<JinjaResult<Vec<_>>>()?.join(&separator).into())
        }),
        ("tojson", |_, value, _| Ok(to_json(value, true).into())),
        ("wordcount", |_, value, _| Ok(value.to_string().split_whitespace().count().into())),
        ("truncate", |_, value, arguments| truncate(&value.to_string(), arguments)),
    ];
    for (name, filter) in filters {
        let call = move |state: &mut State<'_, '_>, value: &Value, rest: Rest<ValueOrKwargs>| {
            if !["length", "count", "join"].contains(&name) {
                charge_printed(state, value, SEARCHED)?;
            }
            filter(state, value, &Arguments::new(&rest.into_values()))
        };
        environment.add_filter(name, call);
    }
    environment.add_test("callable", |value: &Value| value.kind() == ValueKind::Plain);
    // A relation is a mapping in dbt, and packages check for that.
    environment.add_test("mapping", |value: &Value| {
        value.kind() == ValueKind::Map
            || value.get_attr("metadata").is_ok_and(|it| !it.is_undefined())
    });
    environment.add_filter("is_list", |value: &Value| value.kind() == ValueKind::Seq);
    environment.add_test("sequence", is_collection);
    environment.add_test("iterable", is_collection);
}

fn is_collection(value: &Value) -> bool {
    use ValueKind::{Iterable, Map, Seq, String, Undefined};
    matches!(value.kind(), Seq | Iterable | Map | String | Undefined)
}

fn length(_: &mut State<'_, '_>, value: &Value, _: &Arguments<'_>) -> JinjaResult {
    let counted = || is_collection(value).then(|| value.try_iter().map_or(0, Iterator::count));
    let length = value.len().or_else(counted).map(Value::from);
    length.ok_or_else(|| invalid(format!("`length` cannot measure {}", value.kind())))
}

fn number(value: &Value) -> Option<Value> {
    match value.kind() {
        ValueKind::Number => Some(value.clone()),
        ValueKind::Bool => Some(i64::from(value.is_true()).into()),
        _ => parse_number(value.as_str()?),
    }
}

fn parse_number(text: &str) -> Option<Value> {
    let text = text.trim();
    let real = || text.parse::<f64>().ok().filter(|real| real.is_finite()).map(Value::from);
    text.parse::<i64>().ok().map(Value::from).or_else(real)
}

/// The value that a text spells, or else the text.
fn native(value: &Value) -> Value {
    let Some(text) = value.as_str().map(str::trim) else { return value.clone() };
    let parsed = match text {
        "True" | "true" => Some(true.into()),
        "False" | "false" => Some(false.into()),
        "None" => Some(().into()),
        _ if text.starts_with(['[', '{', '\'', '"']) => from_yaml(text, Path::new("")),
        _ => parse_number(text),
    };
    parsed.unwrap_or_else(|| value.clone())
}

fn converted(value: &Value, kind: ValueKind, wanted: &str) -> JinjaResult {
    let converted = Some(native(value)).filter(|converted| converted.kind() == kind);
    converted.ok_or_else(|| invalid(format!("{value:?} is not {wanted}")))
}

fn truncate(text: &str, arguments: &Arguments<'_>) -> JinjaResult {
    let length = arguments.size(0, "length", 255)?;
    if text.chars().count() <= length.saturating_add(arguments.size(3, "leeway", 5)?) {
        return Ok(text.into());
    }
    let end = arguments.optional_text(2, "end").unwrap_or_else(|| "...".to_owned());
    let kept: String = text.chars().take(length.saturating_sub(end.chars().count())).collect();
    let whole_words = kept.rsplit_once(' ').filter(|_| !arguments.flag(1, "killwords"));
    Ok(format!("{}{end}", whole_words.map_or(kept.as_str(), |(words, _)| words)).into())
}

//! Python's methods on strings, lists and dicts, beyond those of `minijinja-contrib`.

use minijinja::value::{Tuple, ValueKind};
use minijinja::{Output, State, Value, escape_formatter};

use super::collections::index_of;
use super::cost::{SEARCHED, charge, charge_format};
use super::{Arguments, JinjaResult, dict, entries, invalid};

/// Writes `{{ value }}`. Python gives very large and very small numbers an exponent.
pub fn print(output: &mut Output<'_>, state: &mut State<'_, '_>, value: &Value) -> JinjaResult<()> {
    let is_real = value.kind() == ValueKind::Number && !value.is_integer();
    let text = match is_real.then(|| f64::try_from(value.clone())).transpose()? {
        Some(real) if real != 0.0 && !(1e-4..1e16).contains(&real.abs()) => {
            let text = format!("{real:e}").to_lowercase();
            match text.split_once('e').map(|(digits, power)| (digits, power.parse::<i32>())) {
                Some((digits, Ok(power))) => format!("{digits}e{power:+03}"),
                _ => text,
            }
        }
        _ => return escape_formatter(output, state, value),
    };
    escape_formatter(output, state, &Value::from(text))
}

pub fn call_method(
    state: &mut State<'_, '_>,
    value: &Value,
    method: &str,
    values: &[Value],
) -> JinjaResult {
    let arguments = Arguments::new(values);
    match (value.as_str(), method) {
        (Some(pattern), "format") => charge_format(state, pattern, '{', values)?,
        (Some(text), "split" | "rsplit" | "splitlines") => charge(state, text.len(), SEARCHED)?,
        _ => {}
    }
    if let Some(text) = value.as_str()
        && let Some(result) = string_method(state, text, method, &arguments)?
    {
        return Ok(result);
    }
    let items = || value.try_iter().map(Vec::from_iter);
    match (value.kind(), method) {
        (ValueKind::Map, "copy") => Ok(dict(entries(value))),
        (ValueKind::Map, "get") => {
            let found = value.get_item(arguments.required(0, "key")?)?;
            // A value that could not be computed carries the reason, which iterating brings out.
            Value::from(vec![found.clone()])
                .try_iter()?
                .checked()
                .try_for_each(|it| it.map(drop))?;
            Ok(if found.is_undefined() { arguments.or_none(1, "default") } else { found })
        }
        (ValueKind::Seq | ValueKind::Iterable, "copy") => Ok(Value::from(items()?)),
        (ValueKind::Seq | ValueKind::Iterable, "index") => {
            index_of(&items()?, arguments.required(0, "value")?).map(Value::from)
        }
        _ => minijinja_contrib::pycompat::unknown_method_callback(state, value, method, values),
    }
}

fn string_method(
    state: &State<'_, '_>,
    text: &str,
    method: &str,
    arguments: &Arguments<'_>,
) -> JinjaResult<Option<Value>> {
    let part = || arguments.text(0, "sub");
    let padding = |default: &str| -> JinjaResult<(usize, String)> {
        let width = arguments.size(0, "width", 0)?;
        state.consume_fuel(width as u64)?;
        let filler = arguments.optional_text(1, "fillchar").unwrap_or_else(|| default.to_owned());
        Ok((width.saturating_sub(text.chars().count()), filler.chars().take(1).collect()))
    };
    let triple = |parts: [&str; 3]| Value::from(Tuple::from(parts.map(Value::from).to_vec()));
    Ok(Some(match method {
        "casefold" => text.to_lowercase().into(),
        "isdecimal" => (!text.is_empty() && text.chars().all(|c| c.is_ascii_digit())).into(),
        "removeprefix" => text.strip_prefix(&part()?).unwrap_or(text).into(),
        "removesuffix" => text.strip_suffix(&part()?).unwrap_or(text).into(),
        "index" | "rindex" => {
            let part = part()?;
            let found = if method == "index" { text.find(&part) } else { text.rfind(&part) };
            let found = found.ok_or_else(|| invalid(format!("{part:?} is not in the text")))?;
            text[..found].chars().count().into()
        }
        "partition" => {
            let part = part()?;
            triple(text.split_once(&part).map_or([text, "", ""], |(a, b)| [a, &part, b]))
        }
        "rpartition" => {
            let part = part()?;
            triple(text.rsplit_once(&part).map_or(["", "", text], |(a, b)| [a, &part, b]))
        }
        "rsplit" => {
            let limit = arguments.integer(1, "maxsplit")?.and_then(|it| usize::try_from(it).ok());
            let pieces = limit.map_or(usize::MAX, |limit| limit.saturating_add(1));
            let separator = arguments.optional_text(0, "sep");
            let mut parts: Vec<&str> = match &separator {
                Some(separator) => text.rsplitn(pieces, separator.as_str()).collect(),
                None => {
                    let parts = text.trim().rsplitn(pieces, char::is_whitespace);
                    parts.filter(|part| !part.is_empty()).collect()
                }
            };
            parts.reverse();
            parts.into_iter().collect()
        }
        "zfill" => {
            let digits = text.trim_start_matches(['-', '+']);
            let sign = &text[..text.len() - digits.len()];
            format!("{sign}{}{digits}", "0".repeat(padding("0")?.0)).into()
        }
        "ljust" | "rjust" | "center" => {
            let (missing, filler) = padding(" ")?;
            let left = match method {
                "ljust" => 0,
                "rjust" => missing,
                _ => missing / 2 + (missing & (missing + text.chars().count()) & 1),
            };
            format!("{}{text}{}", filler.repeat(left), filler.repeat(missing - left)).into()
        }
        _ => return Ok(None),
    }))
}

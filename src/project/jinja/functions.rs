//! The functions that dbt offers everywhere and that need no project.

use std::path::Path;

use md5::{Digest, Md5};
use minijinja::value::ValueKind;
use minijinja::{Environment, Value};

use super::collections::pairs;
use super::filters::parse_number;
use super::{Arguments, JinjaResult, dict, entries, function, invalid};
use crate::error::Result;
use crate::project::yaml::{self, Kind, Yaml};

pub fn register(environment: &mut Environment<'static>) {
    type Function = fn(&Arguments<'_>) -> JinjaResult;
    let functions: [(&str, Function); 10] = [
        ("dict", |arguments| {
            let given = arguments.positional.first().map(pairs).transpose()?.unwrap_or_default();
            Ok(dict(given.into_iter().chain(arguments.named.clone())))
        }),
        ("tojson", json),
        // JSON is YAML.
        ("toyaml", json),
        ("fromjson", |arguments| {
            let parsed = serde_json::from_str::<Value>(&arguments.text(0, "string")?);
            Ok(parsed.unwrap_or_else(|_| arguments.or_none(1, "default")))
        }),
        ("fromyaml", |arguments| {
            let parsed = from_yaml(&arguments.text(0, "value")?, Path::new("fromyaml"));
            Ok(parsed.unwrap_or_else(|| arguments.or_none(1, "default")))
        }),
        ("set", |arguments| set(arguments).or_else(|_| Ok(arguments.or_none(1, "default")))),
        ("set_strict", set),
        ("zip", |arguments| {
            zip(arguments).or_else(|_| Ok(arguments.or_none(usize::MAX, "default")))
        }),
        ("zip_strict", zip),
        ("local_md5", |arguments| {
            let digest = Md5::digest(arguments.text(0, "value")?);
            Ok(digest.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into())
        }),
    ];
    for (name, body) in functions {
        environment.add_global(name, function(move |_, arguments| body(arguments)));
    }
}

fn items(value: &Value) -> JinjaResult<Vec<Value>> {
    match value.is_none() {
        true => Err(invalid("none has no items")),
        false => Ok(value.try_iter()?.collect()),
    }
}

fn set(arguments: &Arguments<'_>) -> JinjaResult {
    let distinct: indexmap::IndexSet<_> =
        items(arguments.required(0, "value")?)?.into_iter().collect();
    Ok(distinct.into_iter().collect())
}

fn zip(arguments: &Arguments<'_>) -> JinjaResult {
    let lists = arguments.positional.iter().map(items).collect::<JinjaResult<Vec<_>>>()?;
    let length = lists.iter().map(Vec::len).min().unwrap_or(0);
    let row = |index: usize| lists.iter().map(|list| list[index].clone()).collect::<Vec<_>>();
    Ok((0..length).map(|index| minijinja::value::Tuple::from(row(index))).collect())
}

fn json(arguments: &Arguments<'_>) -> JinjaResult {
    Ok(to_json(arguments.required(0, "value")?, arguments.flag(2, "sort_keys")).into())
}

/// Spaced and escaped as Python does, since the text may end up in a hash.
pub fn to_json(value: &Value, sort_keys: bool) -> String {
    let list = |parts: Vec<String>| parts.join(", ");
    match value.kind() {
        ValueKind::None | ValueKind::Undefined => "null".to_owned(),
        ValueKind::Bool | ValueKind::Number => value.to_string().to_lowercase(),
        ValueKind::Seq | ValueKind::Iterable => {
            let items = value.try_iter().into_iter().flatten();
            format!("[{}]", list(items.map(|item| to_json(&item, sort_keys)).collect()))
        }
        ValueKind::Map => {
            let mut entries = entries(value);
            if sort_keys {
                entries.sort_by(|a, b| a.0.cmp(&b.0));
            }
            let entry = |(key, item): &(Value, Value)| {
                format!("{}: {}", json_string(key), to_json(item, sort_keys))
            };
            format!("{{{}}}", list(entries.iter().map(entry).collect()))
        }
        _ => json_string(value),
    }
}

fn json_string(value: &Value) -> String {
    let quoted = serde_json::Value::from(value.to_string()).to_string();
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    quoted.encode_utf16().map(escape).collect()
}

pub fn from_yaml(text: &str, name: &Path) -> Option<Value> {
    Some(yaml::parse(text, name).ok()?.unrendered())
}

impl Yaml {
    /// The value with its Jinja left as written.
    pub fn unrendered(&self) -> Value {
        self.to_value(&|text, _| Ok(text.into())).unwrap_or_default()
    }

    pub fn to_value(&self, text_value: &dyn Fn(&str, &Self) -> Result<Value>) -> Result<Value> {
        Ok(match &self.kind {
            Kind::Null => ().into(),
            Kind::Bool(value, _) => (*value).into(),
            Kind::Number(text) => parse_number(text).unwrap_or_else(|| text.into()),
            Kind::Text(text) => text_value(text, self)?,
            Kind::List(items) => {
                items.iter().map(|item| item.to_value(text_value)).collect::<Result<_>>()?
            }
            Kind::Map(entries) => {
                let entries =
                    entries.iter().map(|(key, item)| Ok((key, item.to_value(text_value)?)));
                dict(entries.collect::<Result<Vec<_>>>()?)
            }
        })
    }
}

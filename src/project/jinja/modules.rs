//! `modules`: the parts of Python's library that dbt exposes.

use std::sync::Arc;

use minijinja::value::{Object, ObjectRepr, Tuple};
use minijinja::{Environment, State, Value};
use regex::{Captures, Regex, RegexBuilder};

use super::cost::{SEARCHED, charge_printed};
use super::{Arguments, JinjaResult, datetime, dict, function, invalid, unknown_method};

const IGNORE_CASE: i64 = 2;
const MULTILINE: i64 = 8;
const DOT_ALL: i64 = 16;

pub fn register(environment: &mut Environment<'static>) {
    let chain = function(|_, arguments| {
        let lists = arguments.positional.iter().map(Value::try_iter);
        Ok(lists.collect::<JinjaResult<Vec<_>>>()?.into_iter().flatten().collect())
    });
    let modules = dict([
        ("datetime", datetime::module()),
        ("pytz", datetime::pytz()),
        ("re", Value::from_object(RegexModule)),
        ("itertools", dict([("chain", chain), ("product", function(product))])),
    ]);
    environment.add_global("modules", modules);
}

fn product(state: &mut State<'_, '_>, arguments: &Arguments<'_>) -> JinjaResult {
    let mut rows = vec![Vec::new()];
    for list in arguments.positional {
        let items: Vec<_> = list.try_iter()?.collect();
        state.consume_fuel((rows.len() * items.len() * arguments.positional.len()) as u64)?;
        let extended = rows.iter().flat_map(|row: &Vec<Value>| {
            items.iter().map(move |item| [row, std::slice::from_ref(item)].concat())
        });
        rows = extended.collect();
    }
    Ok(rows.into_iter().map(Tuple::from).collect())
}

#[derive(Debug)]
struct RegexModule;

#[derive(Debug)]
struct Pattern {
    source: String,
    flags: i64,
}

impl Object for RegexModule {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        match key.as_str()? {
            "I" | "IGNORECASE" => Some(IGNORE_CASE.into()),
            "M" | "MULTILINE" => Some(MULTILINE.into()),
            "S" | "DOTALL" => Some(DOT_ALL.into()),
            _ => None,
        }
    }

    fn call_method(
        self: &Arc<Self>,
        state: &mut State<'_, '_>,
        method: &str,
        values: &[Value],
    ) -> JinjaResult {
        let arguments = Arguments::new(values);
        let source = arguments.text(0, "pattern")?;
        let flags_position = match method {
            "escape" => return Ok(regex::escape(&source).into()),
            "compile" => 1,
            "split" => 3,
            "sub" => 4,
            _ => 2,
        };
        let flags = arguments.integer(flags_position, "flags")?.unwrap_or(0);
        let pattern = Arc::new(Pattern { source, flags });
        match method {
            "compile" => Ok(Value::from_dyn_object(pattern)),
            _ => pattern.call_method(state, method, &values[arguments.positional.len().min(1)..]),
        }
    }
}

impl Pattern {
    fn compile(&self, before: &str, after: &str) -> JinjaResult<Regex> {
        RegexBuilder::new(&format!("{before}(?:{}){after}", self.source.replace(r"\Z", r"\z")))
            .case_insensitive(self.flags & IGNORE_CASE != 0)
            .multi_line(self.flags & MULTILINE != 0)
            .dot_matches_new_line(self.flags & DOT_ALL != 0)
            .build()
            .map_err(|error| invalid(format!("unsupported regular expression: {error}")))
    }
}

impl Object for Pattern {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn call_method(
        self: &Arc<Self>,
        state: &mut State<'_, '_>,
        method: &str,
        values: &[Value],
    ) -> JinjaResult {
        let arguments = Arguments::new(values);
        // Compiling a pattern takes as long as this many instructions.
        state.consume_fuel(200)?;
        let regex = match method {
            "match" => self.compile(r"\A", "")?,
            "fullmatch" => self.compile(r"\A", r"\z")?,
            "search" | "findall" | "split" | "sub" => self.compile("", "")?,
            _ => return Err(unknown_method()),
        };
        let text = arguments.required(usize::from(method == "sub"), "string")?;
        charge_printed(state, text, SEARCHED)?;
        let text = text.to_string();
        Ok(match method {
            "sub" => {
                let replacement = replacement(&arguments.text(0, "repl")?);
                state.consume_fuel((text.len() * replacement.len() / 64) as u64)?;
                regex.replacen(&text, arguments.size(2, "count", 0)?, replacement).into()
            }
            "split" => match arguments.size(1, "maxsplit", 0)? {
                0 => regex.split(&text).collect(),
                limit => regex.splitn(&text, limit.saturating_add(1)).collect(),
            },
            "findall" => regex.captures_iter(&text).map(|found| all_of(&found)).collect(),
            _ => regex.captures(&text).map(|found| match_object(&regex, &found)).into(),
        })
    }
}

/// Python's `\1` and `\g<name>` in the `regex` crate's spelling.
fn replacement(python: &str) -> String {
    let mut translated = String::new();
    let mut characters = python.chars().peekable();
    while let Some(character) = characters.next() {
        let escaped = characters.next_if(|_| character == '\\');
        translated += &match (character, escaped) {
            (_, Some(digit @ '0'..='9')) => format!("${{{digit}}}"),
            (_, Some('g')) => {
                let name: String = characters.by_ref().skip(1).take_while(|c| *c != '>').collect();
                format!("${{{name}}}")
            }
            (_, Some('n')) => "\n".to_owned(),
            (_, Some('t')) => "\t".to_owned(),
            (_, Some('\\')) => "\\".to_owned(),
            (_, other) => {
                [character].into_iter().chain(other).collect::<String>().replace('$', "$$")
            }
        };
    }
    translated
}

/// What `findall` gives for one match.
fn all_of(found: &Captures<'_>) -> Value {
    let mut groups: Vec<Value> =
        found.iter().map(|group| group.map_or("", |group| group.as_str()).into()).collect();
    match groups.len() {
        1 | 2 => groups.pop().unwrap_or_default(),
        _ => Tuple::from(groups.split_off(1)).into(),
    }
}

fn match_object(regex: &Regex, found: &Captures<'_>) -> Value {
    let texts: Vec<Value> = found.iter().map(|group| group.map(|it| it.as_str()).into()).collect();
    let named = regex
        .capture_names()
        .zip(&texts)
        .filter_map(|(name, text)| Some((name?.into(), text.clone())));
    let numbered =
        texts.iter().enumerate().map(|(number, text)| (Value::from(number), text.clone()));
    let by_key: Vec<(Value, Value)> = numbered.chain(named).collect();
    let lookup = dict(by_key.clone());
    let group = function(move |_, arguments| {
        lookup.get_item(arguments.given(0, "group").unwrap_or(&0.into()))
    });
    let groups = function(move |_, _| Ok(Tuple::from(texts[1..].to_vec()).into()));
    dict(by_key.into_iter().chain([("group".into(), group), ("groups".into(), groups)]))
}

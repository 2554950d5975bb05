//! Queries that templates run, and their results in the shape of dbt's tables.

use std::sync::Arc;

use minijinja::value::{Enumerator, Object, ObjectRepr, Tuple};
use minijinja::{State, Value};

use super::Scope;
use crate::error::{Error, Result};
use crate::project::jinja::{
    self, Arguments, JinjaResult, dict, function, invalid, unknown_method,
};
use crate::project::text::{after_comments, after_keyword, user_sql};
use crate::sql::{Column, TypeKind};

const MAX_RESULT_VALUES: usize = 1_000_000;

pub fn function_named(scope: &Arc<Scope>, name: &str) -> Option<Value> {
    let owned = Arc::clone(scope);
    Some(match name {
        "run_query" => scope.bind(|scope, arguments| Ok(run(scope, &arguments.text(0, "sql")?)?)),
        "statement" => function(move |state, arguments| {
            let caller = arguments
                .named("caller")
                .ok_or_else(|| invalid("`statement` needs a {% call %} block"))?;
            if owned.executing().is_some() {
                let table = run(&owned, &caller.call(state, &[])?.to_string())?;
                let result = dict([
                    ("data", table.get_attr("rows")?),
                    ("table", table),
                    ("response", "OK".into()),
                ]);
                owned
                    .seen()
                    .results
                    .extend(arguments.optional_text(0, "name").map(|name| (name, result)));
            }
            Ok("".into())
        }),
        "load_result" => scope.bind(|scope, arguments| {
            Ok(scope.seen().results.get(&arguments.text(0, "name")?).cloned().into())
        }),
        _ => return None,
    })
}

/// `none` while parsing.
pub fn run(scope: &Scope, statement: &str) -> Result<Value> {
    let Some(session) = scope.session()? else { return Ok(().into()) };
    let is_guarded = scope.executing().is_some_and(|context| context.is_guarded);
    if let Some(word) = session.ends_transaction(statement).filter(|_| is_guarded) {
        return Err(Error::usage(format!(
            "a hook's query has `{word}`, but a snapshot is written in one transaction"
        ))
        .hint("remove it, or give the hook `transaction: false`"));
    }
    let statement = &match scope.is_rehearsal() {
        true => session.for_rehearsal(statement)?,
        false => statement.to_owned(),
    };
    let sql = user_sql(statement.trim().trim_end_matches(';'))?;
    let starts_with = |word: &&str| after_keyword(statement, word).is_some();
    let has_rows =
        ["select", "with", "values", "from", "table", "show", "describe"].iter().any(starts_with)
            || after_comments(statement).starts_with('(');
    if !has_rows {
        if !after_comments(statement).is_empty() {
            session.execute(&sql)?;
        }
        return Ok(table(&[], &[]));
    }
    let columns = session.describe(&sql)?;
    let mut rows = Vec::new();
    session.stream(&sql, &mut |row| {
        if rows.len() * columns.len() > MAX_RESULT_VALUES {
            return Err(Error::usage(format!(
                "a template's query gives more than the limit of {MAX_RESULT_VALUES} values"
            )));
        }
        rows.push(
            row.iter()
                .zip(&columns)
                .map(|(text, column)| text.map(|text| typed(text, column)).into())
                .collect(),
        );
        Ok(())
    })?;
    Ok(table(&columns, &rows))
}

fn typed(text: &str, column: &Column) -> Value {
    let real = || text.parse::<f64>().ok().map(Value::from);
    let value = match column.data_type.kind() {
        TypeKind::Boolean => Some((text == "true").into()),
        TypeKind::Float { .. } => real(),
        // A decimal that a float would change stays as text, which prints exactly.
        TypeKind::Integer { .. } | TypeKind::Decimal(_) => {
            text.parse::<i64>().ok().map(Value::from).or_else(|| {
                real().filter(|real| {
                    real.to_string().trim_end_matches('0') == text.trim_end_matches('0')
                })
            })
        }
        TypeKind::Date | TypeKind::Timestamp { .. } => jinja::parse_time(text),
        _ => None,
    };
    value.unwrap_or_else(|| text.into())
}

fn table(columns: &[Column], rows: &[Vec<Value>]) -> Value {
    let names: Arc<[Value]> = columns.iter().map(|column| column.name.name().into()).collect();
    let sequence = |items: Vec<Value>, names: &Arc<[Value]>, attributes| {
        Value::from_object(Sequence { items, names: Arc::clone(names), attributes })
    };
    let unnamed: Arc<[Value]> = Arc::new([]);
    let by_column = names.iter().enumerate().map(|(position, name)| {
        let values =
            rows.iter().map(|row| row.get(position).cloned().unwrap_or_default()).collect();
        sequence(values, &unnamed, vec![("name", name.clone())])
    });
    let by_row: Vec<_> = rows.iter().map(|row| sequence(row.clone(), &names, Vec::new())).collect();
    let attributes = vec![
        ("columns", sequence(by_column.collect(), &names, Vec::new())),
        ("rows", sequence(by_row.clone(), &unnamed, Vec::new())),
        ("column_names", Tuple::from(names.to_vec()).into()),
    ];
    sequence(by_row, &unnamed, attributes)
}

/// A table, its rows or columns, or one of those: items by position, and perhaps by name.
#[derive(Debug)]
struct Sequence {
    items: Vec<Value>,
    names: Arc<[Value]>,
    attributes: Vec<(&'static str, Value)>,
}

impl Object for Sequence {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Seq
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let position = key.as_usize().or_else(|| self.names.iter().position(|name| name == key));
        let attribute = || {
            self.attributes
                .iter()
                .find(|(name, _)| key.as_str() == Some(name))
                .map(|(_, value)| value)
        };
        position.and_then(|position| self.items.get(position)).or_else(attribute).cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Seq(self.items.len())
    }

    fn call_method(
        self: &Arc<Self>,
        _: &mut State<'_, '_>,
        method: &str,
        values: &[Value],
    ) -> JinjaResult {
        let arguments = Arguments::new(values);
        let pairs = || self.names.iter().cloned().zip(self.items.iter().cloned());
        Ok(match method {
            "values" => Tuple::from(self.items.clone()).into(),
            "keys" => Tuple::from(self.names.to_vec()).into(),
            "items" => pairs().map(|(name, item)| Tuple::from(vec![name, item])).collect(),
            "dict" => dict(pairs()),
            "get" => self
                .get_value(arguments.required(0, "key")?)
                .unwrap_or(arguments.or_none(1, "default")),
            // It only draws the table in dbt's log.
            "print_table" => "".into(),
            _ => return Err(unknown_method()),
        })
    }
}

//! Jinja's `adapter` and `api`.

use std::sync::Arc;

use minijinja::value::{Object, ObjectRepr, Tuple};
use minijinja::{State, Value};

use super::{Scope, lazily, query};
use crate::error::{Error, Result};
use crate::project::jinja::{Arguments, JinjaResult, dict, function, invalid};
use crate::project::relation::{Part, TemplateRelation};
use crate::project::text::user_sql;
use crate::sql::{Column, Dialect, TypeKind, sql};
use crate::warehouse::TableKind;

#[derive(Debug)]
pub struct Adapter(pub Arc<Scope>);

impl Adapter {
    fn dialect(&self) -> &'static dyn Dialect {
        self.0.project.target().dialect
    }

    fn get_relation(&self, arguments: &Arguments<'_>) -> Result<Option<TemplateRelation>> {
        let Some(session) = self.0.session()? else { return Ok(None) };
        let mut relation = self.0.project.default_relation("")?;
        for part in Part::ALL {
            relation.set(part, part.argument(arguments));
        }
        Ok(session.table(&relation.exact(self.dialect()))?.map(|table| {
            relation.kind =
                Some(if table.kind == TableKind::View { "view" } else { "table" }.into());
            relation
        }))
    }

    fn columns(&self, relation: &Value) -> Result<Vec<Column>> {
        let Some(session) = self.0.session()? else { return Ok(Vec::new()) };
        let relation = TemplateRelation::of(relation).ok_or_else(|| {
            Error::usage(format!("{relation:?} is not a relation, such as ref() or source() gives"))
        })?;
        match relation.table(self.dialect()) {
            Some(table) => {
                Ok(session.table(&table)?.map(|table| table.columns).unwrap_or_default())
            }
            None if relation.kind.as_deref() == Some("cte") => Ok(Vec::new()),
            None => session.describe(&sql!("select * from {}", user_sql(&relation.to_string())?)),
        }
    }

    fn schema_exists(&self, schema: &str) -> Result<bool> {
        let Some(session) = self.0.session()? else { return Ok(false) };
        let mut relation = self.0.project.default_relation("")?;
        relation.set(Part::Schema, Some(schema.to_owned()));
        session.has_schema(&relation.exact(self.dialect()))
    }
}

impl Object for Adapter {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        (key.as_str()? == "behavior").then(|| Value::from_object(Behavior(Arc::clone(&self.0))))
    }

    fn call_method(
        self: &Arc<Self>,
        _: &mut State<'_, '_>,
        method: &str,
        values: &[Value],
    ) -> JinjaResult {
        let (scope, arguments) = (&self.0, Arguments::new(values));
        Ok(match method {
            "dispatch" => {
                let namespace = arguments.optional_text(1, "macro_namespace");
                Value::from_dyn_object(
                    scope.dispatch(&arguments.text(0, "macro_name")?, namespace.as_deref())?,
                )
            }
            "type" => self.dialect().name().into(),
            "quote" => self.dialect().lexis().name(&arguments.text(0, "identifier")?).into(),
            "get_relation" => self.get_relation(&arguments)?.map(Value::from_object).into(),
            "get_columns_in_relation" => {
                let columns = self.columns(arguments.required(0, "relation")?)?;
                columns.iter().map(|it| column(self.dialect(), it)).collect()
            }
            "check_schema_exists" => self.schema_exists(&arguments.text(1, "schema")?)?.into(),
            "create_schema" => {
                let relation = TemplateRelation::of(arguments.required(0, "relation")?);
                let relation =
                    relation.ok_or_else(|| invalid("`create_schema` takes a relation"))?;
                if let Some(session) = scope.session()?.filter(|_| !scope.is_rehearsal()) {
                    session.ensure_schema(&relation.exact(self.dialect()))?;
                }
                "".into()
            }
            "execute" => {
                Tuple::from(vec!["OK".into(), query::run(scope, &arguments.text(0, "sql")?)?])
                    .into()
            }
            _ => return Err(invalid(format!("dimsnap does not have dbt's `adapter.{method}`"))),
        })
    }
}

/// `adapter.behavior`: the adapters' flags by name.
#[derive(Debug)]
struct Behavior(Arc<Scope>);

impl Object for Behavior {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let is_on = self.0.project.0.flags.is_on_for_adapter(key.as_str()?);
        lazily(is_on.map(|is_on| Some(Value::from_object(BehaviorFlag(is_on)))))
    }
}

#[derive(Debug)]
struct BehaviorFlag(bool);

impl Object for BehaviorFlag {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        matches!(key.as_str()?, "no_warn" | "setting").then(|| self.0.into())
    }

    fn is_true(self: &Arc<Self>) -> bool {
        self.0
    }
}

fn column(dialect: &'static dyn Dialect, column: &Column) -> Value {
    let (name, data_type) = (column.name.name(), &column.data_type);
    let kind = data_type.kind();
    let answer = |answer: bool| function(move |_, _| Ok(answer.into()));
    dict([
        ("name", name.into()),
        ("column", name.into()),
        ("quoted", dialect.quote(&column.name).into()),
        ("dtype", dialect.dtype(data_type).into()),
        ("data_type", data_type.spelling().into()),
        ("is_string", answer(data_type.is_text())),
        ("is_number", answer(data_type.is_number())),
        ("is_numeric", answer(matches!(kind, TypeKind::Decimal(_)))),
        ("is_integer", answer(matches!(kind, TypeKind::Integer { .. }))),
        ("is_float", answer(matches!(kind, TypeKind::Float { .. }))),
    ])
}

pub fn api(dialect: &'static dyn Dialect) -> Value {
    let create = function(move |_, arguments| {
        Ok(Value::from_object(TemplateRelation::from_arguments(dialect, arguments)))
    });
    let translate = function(|_, arguments| {
        let name = arguments.text(0, "dtype")?;
        Ok(if name.eq_ignore_ascii_case("string") { "TEXT".into() } else { name.into() })
    });
    let string = function(|_, arguments| {
        Ok(format!("character varying({})", arguments.text(0, "size")?).into())
    });
    let numeric = function(|_, arguments| {
        let (name, precision, scale) = (
            arguments.text(0, "dtype")?,
            arguments.text(1, "precision")?,
            arguments.text(2, "scale")?,
        );
        Ok(format!("{name}({precision},{scale})").into())
    });
    dict([
        ("Relation", dict([("create", create)])),
        (
            "Column",
            dict([
                ("translate_type", translate),
                ("string_type", string),
                ("numeric_type", numeric),
            ]),
        ),
    ])
}

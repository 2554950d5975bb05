//! A relation as templates see it: names that may or may not be quoted.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use minijinja::value::{DynObject, Object, ObjectRepr};
use minijinja::{State, Value};

use super::jinja::{Arguments, JinjaResult, dict, entries, unknown_method};
use super::setting::Fields;
use crate::error::Result;
use crate::sql::tokens::Lexis;
use crate::sql::{Dialect, Ident, Relation};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Database,
    Schema,
    Identifier,
}

impl Part {
    pub const ALL: [Self; 3] = [Self::Database, Self::Schema, Self::Identifier];

    pub fn name(self) -> &'static str {
        match self {
            Self::Database => "database",
            Self::Schema => "schema",
            Self::Identifier => "identifier",
        }
    }

    /// This part's name in a call that starts with `database`, `schema` and `identifier`.
    pub fn argument(self, arguments: &Arguments<'_>) -> Option<String> {
        arguments.optional_text(self as usize, self.name())
    }
}

#[derive(Clone, Debug)]
struct Name {
    text: Option<String>,
    is_quoted: bool,
    is_included: bool,
}

#[derive(Clone, Debug)]
pub struct TemplateRelation {
    /// In the order of [`Part::ALL`].
    names: [Name; 3],
    /// `table`, `view` or `cte`, if it is known.
    pub kind: Option<String>,
    /// SQL that stands in place of the names.
    replacement: Option<String>,
    lexis: Lexis,
}

impl TemplateRelation {
    /// `names` are the database, the schema and the identifier.
    pub fn new(dialect: &dyn Dialect, names: [Option<String>; 3]) -> Self {
        let is_quoted = dialect.quotes_relations();
        let names = names.map(|text| Name { text, is_quoted, is_included: true });
        Self { names, kind: None, replacement: None, lexis: dialect.lexis() }
    }

    /// Exactly `table`.
    pub fn for_table(dialect: &dyn Dialect, table: &Relation) -> Self {
        let names = [table.database.as_ref(), table.schema.as_ref(), Some(&table.name)];
        let mut relation = Self::new(dialect, names.map(|it| Some(it?.name().to_owned())));
        relation.names.iter_mut().for_each(|name| name.is_quoted = true);
        relation
    }

    /// From the arguments `database`, `schema` and `identifier`.
    pub fn from_arguments(dialect: &dyn Dialect, arguments: &Arguments<'_>) -> Self {
        let mut relation = Self::new(dialect, Part::ALL.map(|part| part.argument(arguments)));
        relation.kind = arguments.optional_text(3, "type");
        relation.change(&entries(&arguments.or_none(usize::MAX, "quote_policy")), |name, on| {
            name.is_quoted = on.is_true()
        });
        relation
    }

    pub fn of(value: &Value) -> Option<&Self> {
        value.downcast_object_ref()
    }

    pub fn database(&self) -> Option<&str> {
        self.names[Part::Database as usize].text.as_deref()
    }

    pub fn schema(&self) -> Option<&str> {
        self.names[Part::Schema as usize].text.as_deref()
    }

    pub fn identifier(&self) -> Option<&str> {
        self.names[Part::Identifier as usize].text.as_deref()
    }

    pub fn set(&mut self, part: Part, text: Option<String>) {
        self.names[part as usize].text = text;
    }

    pub fn apply_quoting(&mut self, quoting: &Fields) -> Result<()> {
        for (part, name) in Part::ALL.into_iter().zip(&mut self.names) {
            name.is_quoted = quoting.flag(part.name())?.unwrap_or(name.is_quoted);
        }
        Ok(())
    }

    pub fn written_as(self, sql: String) -> Self {
        Self { replacement: Some(sql), ..self }
    }

    /// The name of an ephemeral model's common table expression.
    pub fn as_expression_name(&self) -> String {
        let name = format!("__dbt__cte__{}", self.identifier().unwrap_or_default());
        if name.chars().all(|c| c.is_alphanumeric() || c == '_') {
            name
        } else {
            self.lexis.name(&name)
        }
    }

    pub fn ephemeral(&self) -> Self {
        let name = self.as_expression_name();
        let mut relation = Self { kind: Some("cte".into()), ..self.clone() };
        relation.set(Part::Database, None);
        relation.set(Part::Schema, None);
        relation.set(Part::Identifier, Some(name.clone()));
        relation.written_as(name)
    }

    /// The names that the engine will find.
    pub fn exact(&self, dialect: &'static dyn Dialect) -> Relation {
        let [database, schema, name] = self.names.each_ref().map(|name| {
            let text = name.text.as_deref()?;
            Some(
                dialect
                    .parse_name(text)
                    .filter(|_| !name.is_quoted)
                    .unwrap_or_else(|| Ident::new(text)),
            )
        });
        Relation { database, schema, name: name.unwrap_or_else(|| Ident::new("")) }
    }

    /// `None` for a file or an ephemeral model.
    pub fn table(&self, dialect: &'static dyn Dialect) -> Option<Relation> {
        self.replacement.is_none().then(|| self.exact(dialect))
    }

    fn change(&mut self, changes: &[(Value, Value)], apply: fn(&mut Name, &Value)) {
        for (key, value) in changes {
            if let Some(part) = Part::ALL.into_iter().find(|part| key.as_str() == Some(part.name()))
            {
                apply(&mut self.names[part as usize], value);
            }
        }
    }
}

impl fmt::Display for TemplateRelation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let written = |name: &Name| {
            let text = name.text.as_deref().filter(|_| name.is_included)?;
            Some(if name.is_quoted { self.lexis.name(text) } else { text.to_owned() })
        };
        let names = || self.names.iter().filter_map(written).collect::<Vec<_>>().join(".");
        f.write_str(&self.replacement.clone().unwrap_or_else(names))
    }
}

impl Object for TemplateRelation {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        Some(match key.as_str()? {
            "database" => self.database().into(),
            "schema" => self.schema().into(),
            "identifier" | "name" | "table" => self.identifier().into(),
            "type" => self.kind.as_deref().into(),
            test @ ("is_table" | "is_view" | "is_cte") => {
                (self.kind.as_deref() == test.strip_prefix("is_")).into()
            }
            // Packages tell a relation from a string by this.
            "metadata" => dict([("type", "Relation".into())]),
            _ => return None,
        })
    }

    fn call_method(
        self: &Arc<Self>,
        _: &mut State<'_, '_>,
        method: &str,
        values: &[Value],
    ) -> JinjaResult {
        let arguments = Arguments::new(values);
        let given = |part: Part| {
            Some((part.name().into(), arguments.optional(part as usize, part.name())?.clone()))
        };
        let by_part: Vec<_> = Part::ALL.into_iter().filter_map(given).collect();
        let rename: fn(&mut Name, &Value) =
            |name, text| name.text = (!text.is_none()).then(|| text.to_string());
        let mut changed = (**self).clone();
        match method {
            "render" => return Ok(self.to_string().into()),
            "get" => {
                return Ok(self
                    .get_value(arguments.required(0, "key")?)
                    .unwrap_or(arguments.or_none(1, "default")));
            }
            "include" => changed.change(&by_part, |name, on| name.is_included = on.is_true()),
            "quote" => changed.change(&by_part, |name, on| name.is_quoted = on.is_true()),
            "replace_path" => changed.change(&arguments.named, rename),
            "without_identifier" => changed.set(Part::Identifier, None),
            "incorporate" => {
                changed.change(&entries(&arguments.or_none(usize::MAX, "path")), rename);
                changed.kind = arguments.optional_text(usize::MAX, "type").or(changed.kind);
            }
            _ => return Err(unknown_method()),
        }
        Ok(Value::from_object(changed))
    }

    fn custom_cmp(self: &Arc<Self>, other: &DynObject) -> Option<Ordering> {
        Some(self.to_string().cmp(&other.downcast_ref::<Self>()?.to_string()))
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

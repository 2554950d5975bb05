//! The dbt data tests that concern a snapshot.

use std::sync::Arc;

use minijinja::Value;
use minijinja::value::Kwargs;

use super::config::Config;
use super::context::{Phase, Scope};
use super::flags::Flags;
use super::node::Node;
use super::properties::Entry;
use super::relation::TemplateRelation;
use super::setting::{Fields, Setting};
use super::text::{Code, user_sql};
use super::{Project, Reference, RenderContext, Snapshot, jinja};
use crate::error::{Error, Result};
use crate::sql::{Ident, Relation, Sql};

/// Keys that configure a test even where they stand among its arguments.
const CONFIG_KEYS: [&str; 14] = [
    "severity",
    "where",
    "enabled",
    "tags",
    "meta",
    "limit",
    "warn_if",
    "error_if",
    "fail_calc",
    "store_failures",
    "store_failures_as",
    "database",
    "schema",
    "alias",
];

#[derive(Clone, Debug, PartialEq)]
pub struct DataTest {
    pub name: String,
    pub severity: Severity,
    pub kind: TestKind,
    /// The test's `where`. A [`TestKind::Singular`] query has applied it already.
    pub filter: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warn,
}

/// Columns are SQL, as written.
#[derive(Clone, Debug, PartialEq)]
pub enum TestKind {
    NotNull {
        column: String,
    },
    Unique {
        columns: Vec<String>,
    },
    AcceptedValues {
        column: String,
        values: Vec<String>,
        quote: bool,
    },
    Relationships {
        column: String,
        to: Relation,
        field: String,
    },
    /// Each row of the query is a failure. A generic test from a macro is one too.
    Singular {
        query: Sql,
    },
    Unsupported {
        reason: String,
    },
}

/// A generic test as a YAML entry asks for it.
struct Request<'a> {
    entry: Entry<'a>,
    /// Such as `dbt_utils.expression_is_true`.
    test: String,
    name: Option<String>,
    column: Option<String>,
    arguments: Fields,
    config: Config,
}

impl Project {
    pub fn data_tests(
        &self,
        snapshot: &Snapshot,
        context: &RenderContext,
    ) -> Result<Vec<DataTest>> {
        let node = self.node_of(snapshot)?;
        let (mut tests, flags) = (Vec::new(), &self.0.flags);
        for entry in self.entries(node)? {
            let columns = entry
                .list("columns")?
                .into_iter()
                .map(|column| Ok((column, Some(column_sql(column)?))));
            for (owner, column) in columns.chain([Ok((entry, None))]).collect::<Result<Vec<_>>>()? {
                for test in [owner.list("data_tests")?, owner.list("tests")?].concat() {
                    let request = self.request(test, column.clone())?;
                    let name = request.name.clone().unwrap_or_else(|| {
                        let column =
                            request.column.iter().map(|it| format!("_{}", it.trim_matches('"')));
                        format!(
                            "{}_{}{}",
                            request.test.replace('.', "_"),
                            node.name,
                            String::from_iter(column)
                        )
                    });
                    tests.extend(finish(name, flags, Ok(&request.config), || {
                        self.generic(node, &request, context)
                    }));
                }
            }
        }
        let catalog = self.catalog()?;
        let may_mention =
            |test: &&Arc<Node>| test.code().map_or(true, |it| it.text.contains(&node.name));
        for test in catalog.tests.iter().filter(may_mention) {
            let is_to_snapshot =
                |it: &Reference| matches!(it, Reference::Ref { name, .. } if *name == node.name);
            if self.references(test).iter().any(is_to_snapshot) {
                let kind = || Ok(TestKind::Singular { query: self.compile_node(test, context)? });
                tests.extend(finish(test.name.clone(), flags, self.config(test), kind));
            }
        }
        Ok(tests)
    }

    fn request<'a>(&self, entry: Entry<'a>, column: Option<String>) -> Result<Request<'a>> {
        let (test, written) =
            match (entry.yaml.text(), entry.text("test_name")?, entry.yaml.entries().next()) {
                (Some(test), ..) => (test.to_owned(), None),
                (None, Some(test), _) => (test, Some(entry.yaml)),
                (None, None, Some((test, written))) => (test.to_owned(), Some(written)),
                (None, None, None) => return Err(entry.yaml.error("this test has no name")),
            };
        let package = &entry.file.package;
        let mut request = Request {
            entry,
            test,
            name: None,
            column,
            arguments: Fields::default(),
            config: Config::default(),
        };
        for section in ["tests", "data_tests"] {
            request.config.apply_project(package, section, &entry.file.file.fqn(package, &[]))?;
        }
        let written =
            written.map(|it| Fields::from_yaml(it, &entry.file.renderer)).unwrap_or_default();
        let has_nested = !self.0.flags.is_off("require_generic_test_arguments_property");
        let nested = if has_nested { written.fields("arguments")? } else { Fields::default() };
        for setting in written.iter().chain(nested.iter()) {
            match setting.name.as_str() {
                "arguments" if has_nested => {}
                "test_name" | "description" => {}
                "name" => request.name = Some(setting.text()?),
                "column_name" => request.column = Some(setting.text()?),
                "config" => setting.fields()?.iter().try_for_each(|it| request.config.apply(it))?,
                key if CONFIG_KEYS.contains(&key) => request.config.apply(setting)?,
                _ => request.arguments.insert(setting.clone()),
            }
        }
        Ok(request)
    }

    fn generic(
        &self,
        node: &Arc<Node>,
        request: &Request<'_>,
        context: &RenderContext,
    ) -> Result<TestKind> {
        let scope = Scope::of_node(self, node, Phase::Execute(context.clone()));
        let dialect = self.target().dialect;
        let mut arguments = Fields::default();
        for setting in request.arguments.iter() {
            let value = render_argument(&setting.unrendered().value()?, setting, &scope)?;
            arguments.insert(Setting::from_value(&setting.name, value, setting.at.clone()));
        }
        let missing = |name: &str| request.entry.yaml.error(format!("the test has no `{name}`"));
        let argument = |name: &str| arguments.get(name)?.ok_or_else(|| missing(name));
        let column = || request.column.clone().ok_or_else(|| missing("column_name"));
        let (package, test) =
            request.test.split_once('.').map_or((None, &*request.test), |(a, b)| (Some(a), b));
        let name = format!("test_{test}");
        let is_overridden = package.is_none() && scope.find_macro(None, &name)?.is_some();
        Ok(match request.test.trim_start_matches("dbt.") {
            "not_null" if !is_overridden => TestKind::NotNull { column: column()? },
            "unique" if !is_overridden => TestKind::Unique { columns: vec![column()?] },
            "accepted_values" if !is_overridden => TestKind::AcceptedValues {
                column: column()?,
                values: argument("values")?
                    .items()?
                    .iter()
                    .map(|it| Ok(it.value()?.to_string()))
                    .collect::<Result<_>>()?,
                quote: arguments.flag("quote")?.unwrap_or(true),
            },
            "relationships" if !is_overridden => {
                let to = argument("to")?;
                let relation = TemplateRelation::of(&to.value()?).and_then(|it| it.table(dialect));
                let to =
                    relation.ok_or_else(|| to.error("must be the ref or source of a table"))?;
                TestKind::Relationships { column: column()?, to, field: argument("field")?.text()? }
            }
            "dbt_utils.unique_combination_of_columns" => {
                let mut columns = argument("combination_of_columns")?.texts()?;
                if arguments.flag("quote_columns")? == Some(true) {
                    columns = columns.iter().map(|it| dialect.quote(&Ident::new(it))).collect();
                }
                TestKind::Unique { columns }
            }
            _ => {
                let mut model = match &context.this {
                    Some(table) => Value::from_object(TemplateRelation::for_table(dialect, table)),
                    None => scope.relation(&Reference::named(&node.name))?,
                };
                if let Some(filter) = request.config.fields.text("where")? {
                    model = format!("(select * from {model} where {filter}\n) dbt_subquery").into();
                }
                let column =
                    request.column.iter().map(|it| ("column_name".to_owned(), Value::from(it)));
                let all: Kwargs = arguments
                    .lazy_entries()
                    .chain(column)
                    .chain([("model".into(), model)])
                    .collect();
                let query = scope.call(package, &name, &[all.into()])?.to_string();
                TestKind::Singular {
                    query: user_sql(&self.inline_ephemerals(&query, &scope, context)?)?,
                }
            }
        })
    }
}

fn column_sql(column: Entry<'_>) -> Result<String> {
    let is_quoted = column.setting("quote")?.map_or(Ok(false), |quote| quote.flag())?;
    Ok(if is_quoted { Ident::new(column.name()?).to_string() } else { column.name()? })
}

/// In a test's arguments, a call such as `ref('x')` needs no braces.
fn render_argument(value: &Value, setting: &Setting, scope: &Arc<Scope>) -> Result<Value> {
    use minijinja::value::ValueKind;
    let inner = |item: &Value| render_argument(item, setting, scope);
    match (value.as_str(), value.kind()) {
        (Some(text), _) => {
            let function = text.split('(').next().filter(|_| text.trim_end().ends_with(')'));
            let is_call =
                matches!(function.map(str::trim), Some("ref" | "source" | "var" | "env_var"));
            let template = if is_call { format!("{{{{ {text} }}}}") } else { text.to_owned() };
            scope.evaluate(&Code::new(&template, setting.at.clone()))
        }
        (None, ValueKind::Seq) => {
            value.try_iter().into_iter().flatten().map(|item| inner(&item)).collect()
        }
        (None, ValueKind::Map) => {
            let entries =
                jinja::entries(value).into_iter().map(|(key, item)| Ok((key, inner(&item)?)));
            Ok(jinja::dict(entries.collect::<Result<Vec<_>>>()?))
        }
        _ => Ok(value.clone()),
    }
}

/// `None` for a disabled test. One that cannot be prepared is reported, and stops no other.
fn finish(
    name: String,
    flags: &Flags,
    config: Result<&Config>,
    kind: impl FnOnce() -> Result<TestKind>,
) -> Option<DataTest> {
    let prepared = config.and_then(|config| {
        if !config.is_enabled()? {
            return Ok(None);
        }
        let severity = match config.fields.text("severity")? {
            Some(severity) if severity.eq_ignore_ascii_case("warn") => Severity::Warn,
            _ => Severity::Error,
        };
        for (key, defaults) in [
            ("warn_if", ["!=0", ">0"]),
            ("error_if", ["!=0", ">0"]),
            ("fail_calc", ["count(*)"; 2]),
        ] {
            if config
                .fields
                .text(key)?
                .is_some_and(|it| !defaults.contains(&it.replace(' ', "").as_str()))
            {
                return Err(Error::usage(format!("dimsnap does not apply `{key}`")));
            }
        }
        if flags.is_on("require_sql_header_in_test_configs")
            && config.fields.get("sql_header")?.is_some()
        {
            return Err(Error::usage("dimsnap does not apply a test's `sql_header`"));
        }
        let kind = kind()?;
        let filter = config
            .fields
            .read("where", Setting::trimmed)?
            .filter(|_| !matches!(kind, TestKind::Singular { .. }));
        Ok(Some(DataTest { name: name.clone(), severity, kind, filter }))
    });
    prepared.unwrap_or_else(|error| {
        let kind = TestKind::Unsupported { reason: error.message() };
        Some(DataTest { name, severity: Severity::Error, kind, filter: None })
    })
}

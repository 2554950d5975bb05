//! Jinja's `model` and `graph`: nodes with what their YAML says about them.

use std::sync::{Arc, OnceLock};

use minijinja::Value;
use minijinja::value::Object;

use super::lazily;
use crate::error::Result;
use crate::project::jinja::{self, dict};
use crate::project::node::Node;
use crate::project::properties::Entry;
use crate::project::{Project, Reference};

/// Built when a template first looks into it, since that takes parsing every node.
pub struct Graph {
    project: Project,
    nodes: OnceLock<Result<Value>>,
}

impl Graph {
    pub fn of(project: &Project) -> Value {
        Value::from_object(Self { project: project.clone(), nodes: OnceLock::new() })
    }

    fn nodes(&self) -> Result<Value> {
        let project = &self.project;
        let enabled = project.catalog()?.nodes.iter().filter(|node| project.may_be_enabled(node));
        let described =
            |node: &Arc<Node>| (node.unique_id(), lazily(project.describe(node).map(Some)).into());
        Ok(dict(enabled.map(described)))
    }

    fn sources(&self) -> Result<Value> {
        let project = &self.project;
        let mut sources = Vec::new();
        for entry in project.catalog()?.properties.readable("sources") {
            for table in entry.list("tables")? {
                let (package, name, table) = (&entry.file.package, entry.name()?, table.name()?);
                let Ok(source) = project.find_source(&name, &table, package) else { continue };
                let relation = project.source_table(&source)?;
                let id = format!("source.{}.{name}.{table}", package.name);
                let fields = [
                    ("unique_id", Value::from(&id)),
                    ("resource_type", "source".into()),
                    ("package_name", Value::from(&package.name)),
                    ("source_name", name.into()),
                    ("name", table.into()),
                    ("database", relation.database().into()),
                    ("schema", relation.schema().into()),
                    ("identifier", relation.identifier().into()),
                    ("relation_name", relation.to_string().into()),
                    ("tags", source.config.tags()?.into()),
                    ("meta", dict(source.config.meta.lazy_entries())),
                ];
                sources.push((
                    id,
                    dict(fields.into_iter().chain(project.documentation(source.entry())?)),
                ));
            }
        }
        Ok(dict(sources))
    }
}

impl std::fmt::Debug for Graph {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("<graph>")
    }
}

impl Object for Graph {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        lazily(match key.as_str()? {
            "nodes" => self.nodes.get_or_init(|| self.nodes()).clone().map(Some),
            "sources" => self.sources().map(Some),
            other @ ("exposures" | "metrics" | "groups" | "semantic_models" | "saved_queries") => {
                Err(crate::error::Error::usage(format!(
                    "dimsnap does not have dbt's `graph.{other}`"
                )))
            }
            _ => Ok(None),
        })
    }

    fn is_true(self: &Arc<Self>) -> bool {
        true
    }
}

impl Project {
    /// A node once it has been parsed.
    pub(in crate::project) fn describe(&self, node: &Arc<Node>) -> Result<Value> {
        let (nodes, relation) = (&self.catalog()?.nodes, self.node_relation(node)?);
        let source_id = |reference: &Reference| {
            let Reference::Source { source, table } = reference else { return None };
            let found = self.find_source(source, table, &node.package).ok()?;
            Some(format!("source.{}.{source}.{table}", found.entry()?.file.package.name))
        };
        let parents = self.parents(node).iter().map(|parent| nodes[*parent].unique_id());
        let inputs = self.references(node).iter().filter_map(source_id).chain(parents);
        let more = [
            ("relation_name", relation.to_string().into()),
            ("raw_code", Value::from(&node.code()?.text)),
            ("depends_on", dict([("nodes", inputs.collect())])),
        ];
        let more =
            more.into_iter().chain(self.documentation(self.entries(node)?.first().copied())?);
        let basics = jinja::entries(&node.to_value(self.config(node)?, relation));
        Ok(dict(basics.into_iter().chain(more.map(|(name, value)| (name.into(), value)))))
    }

    fn documentation(&self, entry: Option<Entry<'_>>) -> Result<[(&'static str, Value); 2]> {
        let description = |entry: Option<Entry<'_>>| -> Value {
            let text = entry.map_or(Ok(None), |entry| self.description(entry));
            lazily(text.map(|text| Some(text.unwrap_or_default().into()))).into()
        };
        let mut columns = Vec::new();
        for column in entry.map_or(Ok(Vec::new()), |entry| entry.list("columns"))? {
            let mut config = crate::project::config::Config::default();
            config.apply_entry(column)?;
            let fields = [
                ("name", column.name()?.into()),
                ("description", description(Some(column))),
                ("data_type", column.text("data_type")?.into()),
                ("tags", config.tags()?.into()),
                ("meta", dict(config.meta.lazy_entries())),
                ("config", dict([("meta", dict(config.meta.lazy_entries()))])),
            ];
            columns.push((column.name()?, dict(fields)));
        }
        Ok([("description", description(entry)), ("columns", dict(columns))])
    }
}

//! Rendering a node without a warehouse, which reveals its configuration and references.

use std::sync::Arc;

use minijinja::Value;

use super::config::Config;
use super::context::{Phase, Scope};
use super::jinja::blocks;
use super::jinja::lexer::{all_tags, tags};
use super::node::{Node, NodeKind, Parsed};
use super::properties::Entry;
use super::setting::Setting;
use super::text::Code;
use super::{Project, Reference, cached};
use crate::error::{Error, Result};

impl Project {
    /// What the node refers to, in order and without repeats.
    pub(super) fn references<'a>(&self, node: &'a Arc<Node>) -> &'a [Reference] {
        &self.parsed(node).references
    }

    /// Lowest first: its package's `dbt_project.yml`, its YAML entry, `config()`, and for a node of
    /// a package, the root's `dbt_project.yml`.
    pub(super) fn config<'a>(&self, node: &'a Arc<Node>) -> Result<&'a Config> {
        cached(&node.config, || {
            let mut config = Config::default();
            if node.kind == NodeKind::Test {
                config.apply_project(&node.package, "tests", &node.fqn)?;
            }
            config.apply_project(&node.package, node.kind.section(), &node.fqn)?;
            for entry in self.entries(node)? {
                config.apply_entry(entry)?;
            }
            for setting in self.parsed(node).config.as_ref().map_err(Error::clone)? {
                config.apply(setting)?;
            }
            if node.package.name != self.name() {
                config.apply_project(self.root_package(), node.kind.section(), &node.fqn)?;
            }
            Ok(config)
        })
    }

    /// The YAML that describes a node: its entry, then that of its version.
    pub(super) fn entries(&self, node: &Node) -> Result<Vec<Entry<'_>>> {
        let mut entries = self.catalog()?.properties.named(node.kind.section(), &node.name)?;
        entries.retain(|entry| entry.file.package.name == node.package.name);
        // Two snapshots of one name, of which one is disabled, each have their own entry.
        if entries.len() > 1 && node.file.has_extension(&["yml", "yaml"]) {
            let at = node.at();
            entries.retain(|entry| {
                entry.yaml.get("relation").is_none_or(|relation| relation.at() == at)
            });
        }
        if let (Some(version), Some(entry)) = (&node.version, entries.first()) {
            let is_it =
                |it: &Entry<'_>| it.version("v").is_ok_and(|v| v.as_ref() == Some(&version.label));
            entries.extend(entry.list("versions")?.into_iter().find(is_it));
        }
        Ok(entries)
    }

    /// Enabled, or too broken to tell.
    pub(super) fn may_be_enabled(&self, node: &Arc<Node>) -> bool {
        self.config(node).and_then(Config::is_enabled).unwrap_or(true)
    }

    pub(super) fn materialized(&self, node: &Arc<Node>) -> Result<Option<String>> {
        self.config(node)?.fields.text("materialized")
    }

    pub(super) fn is_ephemeral(&self, node: &Arc<Node>) -> Result<bool> {
        Ok(node.kind == NodeKind::Model && self.materialized(node)?.as_deref() == Some("ephemeral"))
    }

    fn parsed<'a>(&self, node: &'a Arc<Node>) -> &'a Parsed {
        node.parsed.get_or_init(|| match node.code() {
            Ok(code) => self.parse(node, code),
            Err(error) => Parsed { config: Err(error), references: self.legible_references(node) },
        })
    }

    /// A model that cannot be rendered still links the snapshots on either side of it.
    fn legible_references(&self, node: &Node) -> Vec<Reference> {
        if node.kind == NodeKind::Snapshot {
            return Vec::new();
        }
        let file = node.package.read_file(&node.file.path);
        if let Err(error) = file.check_legible() {
            self.warn(&error.context(format!("what `{}` refers to is unknown", node.name)));
        }
        Reference::written_in(&file.text)
    }

    fn parse(&self, node: &Arc<Node>, code: &Code) -> Parsed {
        let render = |code: &Code| {
            let scope = Scope::of_node(self, node, Phase::Parse);
            (scope.render(code), scope.take_seen())
        };
        let (mut outcome, mut seen) = render(code);
        let mut references = std::mem::take(&mut seen.references);
        // Only the configuration matters until the query itself is needed, and a model's never is.
        if let Err(error) = &outcome {
            // Its `config()` cannot even be looked for.
            if all_tags(&code.text).is_err() {
                return Parsed { config: Err(error.clone()), references };
            }
            let is_past_a_limit = error.message().contains("over the limit");
            references.extend(Reference::written_in(&code.text));
            let reduced = blocks::config_only(&code.text);
            let made_by_macros = std::mem::take(&mut seen.config);
            (outcome, seen) = render(&Code::new(&reduced, code.at.clone()));
            if made_by_macros.len() > seen.config.len() {
                seen.config = made_by_macros;
            }
            // A macro after the tag that failed may call `config()` too.
            let calls = blocks::unconditional_calls(&code.text);
            for call in calls.into_iter().filter(|_| !is_past_a_limit) {
                for (name, value) in render(&Code::new(call, code.at.clone())).1.config {
                    if seen.config.iter().all(|(known, _)| *known != name) {
                        seen.config.push((name, value));
                    }
                }
            }
        }
        Parsed {
            config: outcome.map(|_| located(seen.config, code)),
            references: indexmap::IndexSet::<_>::from_iter(references).into_iter().collect(),
        }
    }
}

/// Each setting with the place where a `config()` call mentions it.
fn located(settings: Vec<(String, Value)>, code: &Code) -> Vec<Setting> {
    let mut calls = if settings.is_empty() { Vec::new() } else { tags(&code.text) };
    calls.retain(|tag| tag.calls("config").next().is_some());
    let setting = |(name, value): (String, Value)| {
        let key = calls.iter().flat_map(|tag| tag.tokens.windows(2)).find(|pair| {
            pair[0].string().unwrap_or(pair[0].text) == name && matches!(pair[1].text, "=" | ":")
        });
        let at = key.map_or_else(|| code.at.clone(), |pair| code.location_of(pair[0].start));
        Setting::from_value(&name, value, at)
    };
    settings.into_iter().map(setting).collect()
}

//! From a snapshot's configuration to its validated definition.

mod dbt_config;
mod lent;
mod overrides;
mod settings;
mod support;
mod table_options;
mod validated;

use std::path::Path;
use std::sync::Arc;

pub use lent::{Lent, LentNode};
pub use validated::{HookPhase, Snapshot};

use super::catalog::defined_twice;
use super::hooks::Hook;
use super::node::{Node, NodeKind};
use super::{Project, Reference, cached};
use crate::error::{Error, Result};
use crate::sql::Relation;

impl Project {
    /// The enabled snapshots, and those too broken to tell.
    pub fn snapshot_names(&self) -> Result<Vec<String>> {
        let enabled = self.catalog()?.snapshots().filter(|(_, node)| self.may_be_enabled(node));
        let mut names: Vec<_> = enabled.map(|(_, node)| node.name.clone()).collect();
        names.sort();
        names.dedup();
        Ok(names)
    }

    /// The table of each snapshot whose place can be told.
    pub fn snapshot_tables(&self) -> Result<Vec<Relation>> {
        let names = self.snapshot_names()?;
        Ok(names.iter().filter_map(|name| self.resolve(&Reference::named(name)).ok()).collect())
    }

    pub fn snapshot(&self, name: &str) -> Result<Arc<Snapshot>> {
        let catalog = self.catalog()?;
        let mut disabled = None;
        for (position, node) in
            catalog.named(name).filter(|(_, node)| node.kind == NodeKind::Snapshot)
        {
            if self.config(node)?.is_enabled()? {
                return self.snapshot_at(position);
            }
            disabled =
                Some(Error::usage(format!("the snapshot `{name}` is disabled")).at(node.at()));
        }
        self.check_is_project()?;
        catalog.properties.named("snapshots", name)?;
        Err(disabled.unwrap_or_else(|| {
            let error = Error::usage(format!("there is no snapshot `{name}`"))
                .suggest(name, catalog.snapshots().map(|(_, node)| &node.name));
            let flaws = catalog.broken.iter().chain(&catalog.near_misses).map(Error::to_string);
            flaws.fold(error, Error::hint).hint("`dimsnap ls` lists the snapshots")
        }))
    }

    pub(super) fn check_is_project(&self) -> Result<()> {
        if self.root_package().file.is_some() || self.root().join("snapshots").is_dir() {
            return Ok(());
        }
        Err(Error::usage(format!(
            "{} has neither dbt_project.yml nor a snapshots folder",
            self.root().display()
        ))
        .hint("go to the project, give it as --project-dir, or start one with `dimsnap init`"))
    }

    pub(super) fn node_of(&self, snapshot: &Snapshot) -> Result<&Arc<Node>> {
        let node = self
            .catalog()?
            .nodes
            .get(snapshot.position)
            .filter(|it| it.name == snapshot.definition.name);
        node.ok_or_else(|| {
            Error::usage(format!("`{}` belongs to another project", snapshot.definition.name))
        })
    }

    pub(super) fn snapshot_at(&self, position: usize) -> Result<Arc<Snapshot>> {
        let node = &self.catalog()?.nodes[position];
        let define =
            || self.define(position, node).map(Arc::new).map_err(|error| error.at(node.at()));
        cached(&node.snapshot, define).cloned()
    }

    fn define(&self, position: usize, node: &Arc<Node>) -> Result<Snapshot> {
        for (other_position, other) in self.catalog()?.named(&node.name) {
            if other_position != position
                && other.kind == NodeKind::Snapshot
                && self.config(other)?.is_enabled()?
            {
                return Err(defined_twice(other, node));
            }
        }
        let config = self.config(node)?;
        let entries = self.entries(node)?;
        let dbt =
            dbt_config::DbtConfig { name: &node.name, fields: &config.fields, entries: &entries };
        let (strategy_name, _) = dbt.strategy()?;
        let exists = self.check_strategy_exists(node, &strategy_name);
        config
            .fields
            .read("strategy", |setting| exists.map_err(|error| error.at(setting.at.clone())))?;
        let table = self.node_relation(node)?.exact(self.target().dialect);
        let mut definition = dbt.definition(&config.dimsnap, table, node.at())?;
        definition.table_options = self.table_options(config, &entries)?;
        dbt.misspellings(&config.meta).iter().for_each(|warning| self.warn(warning));
        let mut hook_phases = Vec::new();
        for (hooks, inside, outside) in [
            (&config.pre_hooks, HookPhase::Pre, HookPhase::BeforeTransaction),
            (&config.post_hooks, HookPhase::Post, HookPhase::AfterTransaction),
        ] {
            for hook in hooks {
                hook_phases.push(if Hook::read(hook)?.in_transaction { inside } else { outside });
            }
        }
        let compiled_folder = Path::new("compiled").join(&node.package.name).join(&node.file.path);
        Ok(Snapshot {
            unsupported: self.check_support(node, &definition, &strategy_name).err(),
            definition,
            strategy_name,
            is_left_to_dbt: config.dimsnap.flag("enabled")? == Some(false),
            unique_id: node.unique_id(),

            path: node.path(),
            compiled_path: compiled_folder
                .join(format!("{}.sql", node.name.replace(['/', '\\'], "_"))),
            depends_on: self.upstream_snapshots(position)?,
            hook_phases,
            routing: (self.0.profile.adapter.snapshots.routing)(&config.fields)?,
            position,
        })
    }
}

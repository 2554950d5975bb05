//! What dbt builds from some snapshots.

use std::collections::BTreeSet;

use super::Project;
use super::node::NodeKind;
use crate::error::Result;

#[derive(Default)]
pub struct Downstream {
    pub models: BTreeSet<String>,
    /// Some model keeps old rows unless it is rebuilt whole.
    pub has_incremental: bool,
    pub snapshots: BTreeSet<String>,
}

impl Project {
    /// The enabled models and other snapshots that read any of `snapshots`, directly or not.
    pub fn downstream_of(&self, snapshots: &[&str]) -> Result<Downstream> {
        let (nodes, mut found) = (&self.catalog()?.nodes, Downstream::default());
        let descendants = self.descendants(snapshots)?.into_iter().map(|position| &nodes[position]);
        for node in descendants.filter(|node| self.may_be_enabled(node)) {
            let how = self.materialized(node).unwrap_or_default();
            match (node.kind, how.as_deref()) {
                (NodeKind::Snapshot, _) if !snapshots.contains(&node.name.as_str()) => {
                    found.snapshots.insert(node.name.clone());
                }
                (NodeKind::Model, how) if how != Some("ephemeral") => {
                    found.has_incremental |= how == Some("incremental");
                    found.models.insert(node.name.clone());
                }
                _ => {}
            }
        }
        Ok(found)
    }
}

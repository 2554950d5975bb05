//! Models between two snapshots, which dimsnap alone does not build.

use std::sync::Arc;

use super::node::NodeKind;
use super::{Project, Snapshot};
use crate::error::Result;

impl Project {
    /// With its name, a warning for each of `selected` that reads another of them through a model that stores rows.
    pub fn stale_readings(&self, selected: &[Arc<Snapshot>]) -> Result<Vec<(String, String)>> {
        let is_selected = |name: &&String| selected.iter().any(|it| it.definition.name == **name);
        let mut warnings = Vec::new();
        for snapshot in selected.iter().filter(|it| it.depends_on.iter().any(|it| is_selected(&it)))
        {
            for position in self.stored_inputs(snapshot)? {
                let model = &self.catalog()?.nodes[position].name;
                let upstream = self.upstream_snapshots(position)?;
                warnings.extend(upstream.iter().find(is_selected).map(|upstream| {
                    let warning = format!(
                        "snapshot `{}` reads the model `{model}`, which is not rebuilt after \
                        `{upstream}` runs, so it may be stale; `dbt build` runs all three in order, \
                        with dimsnap after `dimsnap init --dbt`",
                        snapshot.definition.name
                    );
                    (snapshot.definition.name.clone(), warning)
                }));
            }
        }
        Ok(warnings)
    }

    /// The models with rows of their own that `snapshot` reads, looking through views.
    fn stored_inputs(&self, snapshot: &Snapshot) -> Result<Vec<usize>> {
        let nodes = &self.catalog()?.nodes;
        let (mut pending, mut seen, mut stored) = (vec![snapshot.position], Vec::new(), Vec::new());
        while let Some(child) = pending.pop() {
            for &parent in self.parents(&nodes[child]) {
                if nodes[parent].kind != NodeKind::Model || seen.contains(&parent) {
                    continue;
                }
                seen.push(parent);
                match self.materialized(&nodes[parent]).as_ref().map(Option::as_deref) {
                    Ok(None | Some("view" | "ephemeral")) => pending.push(parent),
                    _ => stored.push(parent),
                }
            }
        }
        Ok(stored)
    }
}

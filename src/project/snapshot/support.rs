//! What dbt would do differently for a snapshot. It is refused by name, never run another way.

use std::sync::Arc;

use crate::definition::Definition;
use crate::error::{Error, Result};
use crate::project::Project;
use crate::project::context::{Phase, Scope};
use crate::project::node::Node;
use crate::project::profile::Adapter;
use crate::project::setting::Fields;

const STRATEGIES: [&str; 2] = ["timestamp", "check"];

pub const LEAVE_TO_DBT: &str =
    "run this snapshot with dbt alone, by setting `enabled: false` under `meta.dimsnap`";

impl Project {
    /// Refuses a strategy that no macro defines: that is a mistake, not a difference from dbt.
    pub(super) fn check_strategy_exists(&self, node: &Arc<Node>, strategy: &str) -> Result<()> {
        let scope = Scope::of_node(self, node, Phase::Parse);
        let is_custom = strategy.contains('.')
            || scope.find_macro(None, &format!("snapshot_{strategy}_strategy"))?.is_some();
        if is_custom || STRATEGIES.contains(&strategy) {
            return Ok(());
        }
        Err(Error::usage(format!("there is no strategy `{strategy}`"))
            .suggest(strategy, STRATEGIES)
            .hint("use `timestamp` or `check`"))
    }

    pub(super) fn check_support(
        &self,
        node: &Arc<Node>,
        definition: &Definition,
        strategy: &str,
    ) -> Result<()> {
        check_settings(self.0.profile.adapter, definition, &self.config(node)?.fields, strategy)?;
        self.0.flags.check_supported()?;
        self.check_overrides(node, definition, strategy)
    }
}

pub fn check_settings(
    adapter: &Adapter,
    definition: &Definition,
    fields: &Fields,
    strategy: &str,
) -> Result<()> {
    if !STRATEGIES.contains(&strategy) {
        return Err(Error::usage(format!("dimsnap cannot run the custom strategy `{strategy}`"))
            .at(definition.origin.of("strategy"))
            .hint(format!(
                "{LEAVE_TO_DBT}, or leave it out here with --exclude {}",
                definition.name
            )));
    }
    let dialect = adapter.dialect;
    if definition.table.name.name().len() > dialect.longest_name() {
        return Err(Error::usage(format!(
            "the table's name is longer than {}'s {} bytes",
            dialect.title(),
            dialect.longest_name()
        ))
        .at(definition.origin.of("alias"))
        .hint("give the snapshot a shorter `alias`"));
    }
    (adapter.snapshots.check)(definition, fields)?;
    check_table_settings(adapter, fields)
}

/// Settings with which an adapter would create another table than dimsnap does.
fn check_table_settings(adapter: &Adapter, fields: &Fields) -> Result<()> {
    let of_adapter = fields.first_true(adapter.snapshots.refused_settings)?;
    let is_enforced = fields.fields("contract")?.flag("enforced")? == Some(true);
    let contract = fields.get("contract")?.filter(|_| is_enforced);
    match contract.or(of_adapter) {
        None => Ok(()),
        Some(setting) => Err(setting
            .error("changes how dbt creates the table, and dimsnap cannot follow it")
            .hint(format!("remove it, or {LEAVE_TO_DBT}"))),
    }
}

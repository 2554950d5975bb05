//! The macros that dbt calls to write a snapshot. dimsnap calls none, so it refuses an override.

use std::sync::Arc;

use super::support::LEAVE_TO_DBT;
use crate::definition::{Definition, HardDeletes, Strategy};
use crate::error::{Error, Location, Result};
use crate::project::Project;
use crate::project::context::{Phase, Scope};
use crate::project::node::Node;

/// Marks the file of `dimsnap init --dbt`, whose overrides only hand snapshots to dimsnap.
const OUR_MACRO: &str = "dimsnap_is_on";

/// Those whose override could change this snapshot's table. That leaves out the ones that only
/// name or drop the staging table, create the schema or give a warning.
pub fn macros_in_use(
    definition: &Definition,
    has_hooks: bool,
    of_adapter: &'static str,
) -> Vec<&'static str> {
    let options = &definition.table_options;
    let groups = [
        (
            true,
            "statement get_or_create_relation strategy_dispatch build_snapshot_table \
            create_table_as get_snapshot_table_column_names build_snapshot_staging_table \
            snapshot_staging_table snapshot_hash_arguments get_dbt_valid_to_current \
            unique_key_fields unique_key_join_on unique_key_is_null unique_key_is_not_null \
            get_columns_in_relation sql_convert_columns_in_relation alter_column_type \
            create_columns snapshot_merge_sql post_snapshot",
        ),
        (
            definition.strategy.updated_at().is_none()
                || definition.hard_deletes != HardDeletes::Ignore,
            "snapshot_get_time current_timestamp",
        ),
        (
            matches!(definition.strategy, Strategy::Check { .. }),
            "snapshot_check_all_get_existing_columns snapshot_check_column_exists \
            get_columns_in_query get_empty_subquery_sql get_true_sql",
        ),
        (
            definition.hard_deletes == HardDeletes::NewRecord,
            "get_list_of_column_names get_column_schema_from_query get_empty_subquery_sql",
        ),
        (definition.key.len() > 1 || definition.valid_to_current.is_some(), "equals"),
        (has_hooks, "run_hooks"),
        (
            options.grants.is_some(),
            "apply_grants should_revoke copy_grants get_show_grant_sql get_dcl_statement_list \
            call_dcl_statements get_grant_sql get_revoke_sql",
        ),
        (!options.indexes.is_empty(), "create_indexes get_create_index_sql"),
        (
            options.comment.is_some() || !options.column_comments.is_empty(),
            "persist_docs alter_relation_comment alter_column_comment",
        ),
        (!of_adapter.is_empty(), of_adapter),
    ];
    let used = groups.into_iter().filter(|(is_used, _)| *is_used);
    used.flat_map(|(_, names)| names.split(' ')).collect()
}

impl Project {
    pub(super) fn check_overrides(
        &self,
        node: &Arc<Node>,
        definition: &Definition,
        strategy: &str,
    ) -> Result<()> {
        let scope = Scope::of_node(self, node, Phase::Parse);
        let (dialect, dispatch_order) = (self.target().dialect, scope.search_order("dbt")?);
        let adapters = [dialect.name(), "default"];
        let mut wanted = vec![(None, format!("snapshot_{strategy}_strategy"))];
        let of_adapter = self.0.profile.adapter.snapshots.macros_in_use;
        let config = self.config(node)?;
        let has_hooks = !config.pre_hooks.is_empty() || !config.post_hooks.is_empty();
        for name in macros_in_use(definition, has_hooks, of_adapter) {
            wanted.push((None, name.to_owned()));
            // Some of them dispatch without a namespace, which searches as a bare name does.
            for package in dispatch_order.iter().map(|it| Some(it.as_str())).chain([None]) {
                wanted.extend(adapters.map(|adapter| (package, format!("{adapter}__{name}"))));
            }
        }
        let lets_packages_in =
            self.0.flags.is_off("require_explicit_package_overrides_for_builtin_materializations");
        for package in
            self.0.packages.iter().filter(|it| lets_packages_in || it.name == self.name())
        {
            let name = |adapter| format!("materialization_snapshot_{adapter}");
            wanted.extend(adapters.map(|adapter| (Some(package.name.as_str()), name(adapter))));
        }
        let ours = scope.find_macro(Some(self.name()), OUR_MACRO)?.map(|it| it.at.path.clone());
        for (package, name) in wanted {
            let found = scope.find_macro(package, &name)?.filter(|it| !it.is_built_in);
            if let Some(found) = found.filter(|it| Some(&it.at.path) != ours.as_ref()) {
                return Err(cannot_follow(&name, found.at.clone()));
            }
        }
        Ok(())
    }
}

pub fn cannot_follow(name: &str, at: Location) -> Error {
    Error::usage(format!("`{name}` changes how dbt writes snapshots, and dimsnap cannot follow it"))
        .at(at)
        .hint(format!("remove the override, or {LEAVE_TO_DBT}"))
}

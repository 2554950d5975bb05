//! `type: snowflake`, and the settings of a snapshot that only dbt-snowflake knows.

use super::adapter::{Adapter, SnapshotRules};
use super::cloud;
use crate::error::Result;
use crate::project::setting::{Fields, Setting};
use crate::warehouse::SnowflakeDialect;

pub const ADAPTER: Adapter = Adapter {
    public_fields: &["account", "user", "warehouse", "role", "query_tag"],
    macros: include_str!("snowflake.sql"),
    snapshots: SnapshotRules {
        // A policy could hide rows from a run, and would not cover the journal.
        refused_settings: &["catalog", "catalog_name", "external_volume", "row_access_policy"],
        check: |definition, config| cloud::check(&SnowflakeDialect, definition, config),
        table_properties,
        routing: |config| cloud::routing(config, ["query_tag", "snowflake_warehouse"]),
        ..SnapshotRules::PLAIN
    },
    ..cloud::adapter(&SnowflakeDialect)
};

fn table_properties(config: &Fields) -> Result<Vec<(String, String)>> {
    let properties = [
        ("transient", config.flag("transient")?.unwrap_or(true).then(String::new)),
        ("cluster by", cloud::clustering(config)?.map(|parts| format!("({parts})"))),
        ("change_tracking", config.flag("change_tracking")?.map(|is_on| format!("= {is_on}"))),
        ("with tag", config.read("table_tag", Setting::filled)?.map(|tags| format!("({tags})"))),
    ];
    Ok(properties.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect())
}

//! What the profiles and snapshots of the cloud warehouses have in common.

use super::adapter::{Adapter, SnapshotRules};
use crate::definition::{Definition, ScdIdHash};
use crate::error::{Error, Result};
use crate::project::setting::{Fields, Setting};
use crate::sql::Dialect;
use crate::warehouse::Routing;

/// One that only dbt's own adapter connects to.
pub const fn adapter(dialect: &'static dyn Dialect) -> Adapter {
    Adapter {
        dialect,
        url_schemes: &[],
        aliases: &[],
        public_fields: &[],
        default_schema: "public",
        url_fields: |_| Err(needs_dbt()),
        database: |fields| fields.text("database"),
        connection: |_, _| Err(needs_dbt()),
        needs_dbt: |_| Ok(true),
        locate_paths: |_, _| false,
        macros: "",
        snapshots: SnapshotRules::PLAIN,
    }
}

fn needs_dbt() -> Error {
    Error::usage("dimsnap reaches this warehouse through dbt's adapter, and found no dbt")
}

/// Refuses what neither can do.
pub fn check(dialect: &dyn Dialect, definition: &Definition, config: &Fields) -> Result<()> {
    let settings = &definition.settings;
    let (setting, way_out) = if settings.scd_id_hash == ScdIdHash::Blake3 {
        (
            "scd_id_hash",
            "use `md5`, which gives dbt's ids; `blake3` would bring every changed key to this machine",
        )
    } else if settings.timezone.as_ref().is_some_and(|zone| !zone.eq_ignore_ascii_case("UTC")) {
        ("timezone", "remove it; times without a zone are in UTC there, as dbt's clock is")
    } else if definition.table_options.grants.is_some() {
        (
            "grants",
            "run the snapshot inside `dbt build`, which applies them; or grant in a post-hook",
        )
    } else {
        return check_is_native(config);
    };
    Err(unavailable(dialect, setting).at(definition.origin.of(setting)).hint(way_out))
}

pub fn unavailable(dialect: &dyn Dialect, setting: &str) -> Error {
    Error::usage(format!("this `{setting}` is not available on {}", dialect.title()))
}

/// Refuses the table formats and catalogs that are not the warehouse's own.
fn check_is_native(config: &Fields) -> Result<()> {
    let format = config
        .get("table_format")?
        .filter(|it| !it.text().is_ok_and(|name| name.eq_ignore_ascii_case("default")));
    format.map_or(Ok(()), |setting| {
        Err(setting
            .error("asks for another kind of table than the warehouse's own")
            .hint("remove it"))
    })
}

/// `cluster_by`, which is one expression or several.
pub fn clustering(config: &Fields) -> Result<Option<String>> {
    Ok(config.read("cluster_by", Setting::filled_list)?.map(|parts| parts.join(", ")))
}

/// The settings of `names` that the snapshot has.
pub fn routing(config: &Fields, names: [&'static str; 2]) -> Result<Routing> {
    let mut routing = Routing::default();
    for name in names {
        routing.settings.extend(config.text(name)?.map(|value| (name, value)));
    }
    Ok(routing)
}

//! A snapshot that dbt has read and compiled, under `dbt build`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use minijinja::Value;
use serde::Deserialize;

use super::dbt_config::DbtConfig;
use super::overrides::{cannot_follow, macros_in_use};
use super::support::check_settings;
use super::{HookPhase, Snapshot};
use crate::error::{Error, Location, Result};
use crate::project::config::Config;
use crate::project::options::one_line;
use crate::project::profile::adapter_named;
use crate::project::setting::Setting;
use crate::project::text::{after_comments, user_sql};
use crate::project::variables::register_secrets;
use crate::project::{FileInput, Input, Reference};
use crate::sql::tokens::{relation_named, tokenize};
use crate::sql::{Dialect, Relation, Sql};

/// An override of one of them gives the run's time, as `--now` does.
const CLOCKS: [&str; 2] = ["snapshot_get_time", "current_timestamp"];

#[derive(Deserialize)]
pub struct LentNode {
    name: String,
    unique_id: String,
    path: PathBuf,
    adapter: String,
    /// As dbt writes it in SQL.
    pub table: String,
    query: String,
    config: BTreeMap<String, Value>,
    hook_phases: Vec<HookPhase>,
    /// The macros that would take the place of dbt's own of the same name, each with its file.
    overrides: BTreeMap<String, PathBuf>,
    /// What `snapshot_get_time()` renders as.
    clock: String,
    files: Vec<LentFile>,
}

/// A source that the query reads from an `external_location`.
#[derive(Deserialize)]
struct LentFile {
    source: String,
    table: String,
    /// As it stands in the query.
    location: String,
    /// Its `meta.dimsnap`.
    settings: Value,
}

pub struct Lent {
    pub snapshot: Snapshot,
    pub dialect: &'static dyn Dialect,
    pub query: Sql,
    pub header: Option<Sql>,
    /// The project's own expression for the run's time.
    pub clock: Option<Sql>,
    /// The files that dimsnap reads itself, each with its text in the query.
    pub files: Vec<(Input, String)>,
    pub warnings: Vec<String>,
}

impl LentNode {
    /// Grants, comments and indexes are left to dbt.
    pub fn read(&self) -> Result<Lent> {
        register_secrets();
        let (at, mut config) = (Location::new(&self.path, None), Config::default());
        let unknown = |what: &str| Error::usage(format!("dimsnap does not know {what}"));
        let adapter = adapter_named(&self.adapter).ok_or_else(|| unknown(&self.adapter))?;
        for (name, value) in &self.config {
            config.apply(&Setting::from_value(name, value.clone(), at.clone()))?;
        }
        let (fields, dialect) = (&config.fields, adapter.dialect);
        let table = relation_named(&tokenize(&self.table, dialect.lexis())?, dialect);
        let dbt = DbtConfig { name: &self.name, fields, entries: &[] };
        let (table, strategy_name) =
            (table.ok_or_else(|| unknown(&self.table))?, dbt.strategy()?.0);
        let mut definition = dbt.definition(&config.dimsnap, table, at.clone())?;
        definition.table_options.unlogged = fields.flag("unlogged")?.unwrap_or(false);
        definition.table_options.properties = (adapter.snapshots.table_properties)(fields)?;
        check_settings(adapter, &definition, fields, &strategy_name)?;

        let overridden = |name: &str| {
            let names = ["", dialect.name(), "default"]
                .map(|it| if it.is_empty() { name.to_owned() } else { format!("{it}__{name}") });
            names.into_iter().find_map(|name| self.overrides.get_key_value(&name))
        };
        let strategy = format!("snapshot_{strategy_name}_strategy");
        let in_use = macros_in_use(&definition, false, adapter.snapshots.macros_in_use);
        let in_use = in_use.into_iter().chain([&*strategy]).filter(|it| !CLOCKS.contains(it));
        if let Some((name, path)) = in_use.filter_map(overridden).next() {
            return Err(cannot_follow(name, Location::new(path, None)));
        }

        let mut files = Vec::new();
        for LentFile { source, table, location, settings } in &self.files {
            let settings = Setting::from_value("dimsnap", settings.clone(), at.clone()).fields()?;
            // As for dbt, a relative path starts from the working directory.
            let file = FileInput::at(location, &std::env::current_dir()?, &settings)?;
            let reference = Reference::Source { source: source.clone(), table: table.clone() };
            let input =
                Input { reference, relation: Relation::new(None, Some(source), table), file };
            files.extend(input.file.is_some().then(|| (input, location.clone())));
        }
        let header = fields.text("sql_header")?.filter(|it| !after_comments(it).is_empty());
        let has_clock = CLOCKS.iter().any(|name| overridden(name).is_some());
        Ok(Lent {
            dialect,
            files,
            query: user_sql(self.query.trim().trim_end_matches(';'))?,
            header: header.as_deref().map(user_sql).transpose()?,
            clock: has_clock.then(|| Sql::expression(self.clock.trim())),
            warnings: dbt.misspellings(&config.meta).iter().map(one_line).collect(),
            snapshot: Snapshot {
                unique_id: self.unique_id.clone(),
                path: self.path.clone(),
                hook_phases: self.hook_phases.clone(),
                ..Snapshot::of(definition)
            },
        })
    }
}

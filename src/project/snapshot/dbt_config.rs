//! dbt's own snapshot settings.

use super::settings;
use crate::definition::{
    CheckColumns, Definition, HardDeletes, MetaColumnNames, Origin, Strategy, TableOptions,
};
use crate::error::{Error, Location, Result};
use crate::project::properties::Entry;
use crate::project::setting::{Fields, Setting};
use crate::sql::Relation;

/// The settings that dbt knows for a snapshot, whether or not they matter here.
const KNOWN: [&str; 40] = [
    "strategy",
    "unique_key",
    "updated_at",
    "check_cols",
    "hard_deletes",
    "invalidate_hard_deletes",
    "dbt_valid_to_current",
    "snapshot_meta_column_names",
    "target_schema",
    "target_database",
    "schema",
    "database",
    "alias",
    "enabled",
    "materialized",
    "sql_header",
    "persist_docs",
    "indexes",
    "unlogged",
    "properties",
    "file_format",
    "table_format",
    "storage_uri",
    "client_tags",
    "http_headers",
    "grants",
    "pre_hook",
    "post_hook",
    "tags",
    "meta",
    "quoting",
    "docs",
    "group",
    "full_refresh",
    "on_schema_change",
    "event_time",
    "contract",
    "column_types",
    "table_properties",
    "catalog_name",
];

pub struct DbtConfig<'a> {
    pub name: &'a str,
    pub fields: &'a Fields,
    pub entries: &'a [Entry<'a>],
}

fn is_near(written: &str, known: &str) -> bool {
    let allowed = if known.len() < 8 {
        1
    } else if known.len() < 10 {
        2
    } else {
        3
    };
    strsim::damerau_levenshtein(&written.to_lowercase(), known) <= allowed
}

impl DbtConfig<'_> {
    fn unknown(&self) -> impl Iterator<Item = &Setting> {
        self.fields.iter().filter(|setting| !KNOWN.contains(&setting.name.as_str()))
    }

    fn required(&self, name: &str, example: &str) -> Result<Setting> {
        if let Some(setting) = self.fields.get(name)? {
            return Ok(setting);
        }
        let is_meant = |it: &&Setting| {
            is_near(&it.name, name) || (name == "check_cols" && it.name == "check_columns")
        };
        if let Some(misspelt) = self.unknown().find(is_meant) {
            return Err(misspelt.error("is not a setting").hint(format!("did you mean `{name}`?")));
        }
        let error = Error::usage(format!("the snapshot `{}` has no `{name}`", self.name));
        let mut beside = self.entries.iter().flat_map(|entry| entry.yaml.entries());
        let is_near_config = |key| key != "config" && is_near(key, "config");
        Err(match beside.find(|(key, _)| *key == name || is_near_config(*key)) {
            Some((key, misplaced)) if key == name => {
                error.at(misplaced.at()).hint("move it under `config:`")
            }
            Some((key, misspelt)) => {
                error.at(misspelt.at()).hint(format!("write `config` for `{key}`"))
            }
            None => error.hint(format!("add it to the config, as in `{name}: {example}`")),
        })
    }

    /// With no table options yet. `ours` is `meta.dimsnap`.
    pub fn definition(&self, ours: &Fields, table: Relation, at: Location) -> Result<Definition> {
        let (strategy, hard_deletes) = (self.strategy()?.1, self.hard_deletes()?);
        let places =
            self.fields.iter().chain(ours.iter()).map(|it| (it.name.clone(), it.at.clone()));
        Ok(Definition {
            name: self.name.to_owned(),
            table,
            key: self.required("unique_key", "id")?.filled_list()?,
            settings: settings::read(ours, &strategy, hard_deletes)?,
            strategy,
            hard_deletes,
            valid_to_current: self
                .fields
                .read("dbt_valid_to_current", settings::time_expression)?,
            meta_columns: self.meta_columns()?,
            table_options: TableOptions::default(),
            origin: Origin { snapshot: at, settings: places.collect() },
        })
    }

    /// The strategy's name too, since a custom one has only a placeholder.
    pub fn strategy(&self) -> Result<(String, Strategy)> {
        self.fields.choice("materialized", &[("snapshot", ())])?;
        let name = self.required("strategy", "check")?.filled()?;
        let strategy = match name.as_str() {
            "timestamp" => {
                if let Some(columns) = self.fields.first_true(&["check_cols"])? {
                    return Err(columns
                        .error("has no effect under the `timestamp` strategy")
                        .hint("remove it, or use `strategy: check`"));
                }
                Strategy::Timestamp {
                    updated_at: self.required("updated_at", "updated_at")?.filled()?,
                }
            }
            "check" => {
                let updated_at = self.fields.read("updated_at", Setting::trimmed)?;
                let columns = check_columns(&self.required("check_cols", "all")?)?;
                Strategy::Check { columns, updated_at: updated_at.filter(|it| !it.is_empty()) }
            }
            _ => Strategy::Check { columns: CheckColumns::All, updated_at: None },
        };
        Ok((name, strategy))
    }

    fn hard_deletes(&self) -> Result<HardDeletes> {
        let modes = [HardDeletes::Ignore, HardDeletes::Invalidate, HardDeletes::NewRecord];
        let mode = self.fields.choice("hard_deletes", &modes.map(|mode| (mode.name(), mode)))?;
        match (mode, self.fields.get("invalidate_hard_deletes")?) {
            (Some(_), Some(legacy)) => {
                Err(legacy.error("cannot be set together with `hard_deletes`").hint("remove it"))
            }
            (None, Some(legacy)) if legacy.flag()? => Ok(HardDeletes::Invalidate),
            (mode, _) => Ok(mode.unwrap_or_default()),
        }
    }

    fn meta_columns(&self) -> Result<MetaColumnNames> {
        let mut names = MetaColumnNames::default();
        let Some(setting) = self.fields.get("snapshot_meta_column_names")? else {
            return Ok(names);
        };
        let given = setting.fields()?;
        let MetaColumnNames { scd_id, updated_at, valid_from, valid_to, is_deleted } = &mut names;
        let mut columns = [scd_id, updated_at, valid_from, valid_to, is_deleted];
        given.allow_only(
            &columns.each_ref().map(|it| it.as_str()),
            "`snapshot_meta_column_names`",
        )?;
        for column in &mut columns {
            if let Some(name) = given.read(column, Setting::filled)? {
                **column = name;
            }
        }
        let repeated = (1..columns.len())
            .find(|&at| columns[..at].iter().any(|it| it.eq_ignore_ascii_case(columns[at])));
        match repeated {
            Some(at) => Err(setting.error(format!("gives two columns the name `{}`", columns[at]))),
            None => Ok(names),
        }
    }

    /// dbt ignores a setting that it does not know, so a slip of the pen goes unnoticed there.
    pub fn misspellings(&self, meta: &Fields) -> Vec<Error> {
        let ignored = |setting: &Setting| setting.error("is not a setting, so it is ignored");
        let mut warnings = Vec::new();
        for setting in self.unknown() {
            if let Some(known) = KNOWN.iter().find(|known| is_near(&setting.name, known)) {
                warnings.push(ignored(setting).hint(format!("did you mean `{known}`?")));
            } else if setting.name == "dimsnap" || settings::NAMES.contains(&setting.name.as_str())
            {
                warnings.push(
                    ignored(setting).hint("dimsnap's settings go under `meta: {dimsnap: {...}}`"),
                );
            }
        }
        let near_ours =
            meta.iter().filter(|it| it.name != "dimsnap" && is_near(&it.name, "dimsnap"));
        warnings.extend(near_ours.map(|setting| ignored(setting).hint("did you mean `dimsnap`?")));
        warnings
    }
}

fn check_columns(setting: &Setting) -> Result<CheckColumns> {
    if setting.is_list()? {
        return setting.filled_list().map(CheckColumns::Listed);
    }
    match setting.filled()?.as_str() {
        "all" => Ok(CheckColumns::All),
        other => Err(setting
            .error(format!("must be `all` or a list, not `{other}`"))
            .hint(format!("write [{other}]"))),
    }
}

//! A resource's configuration, gathered layer by layer as dbt does.

use minijinja::Value;

use super::jinja::dict;
use super::package::Package;
use super::properties::Entry;
use super::setting::{Fields, Setting};
use super::yaml::Yaml;
use crate::error::{Error, Result};

#[derive(Clone, Debug, Default)]
pub struct Config {
    /// A later layer replaces these.
    pub fields: Fields,
    /// A later layer replaces these two key by key.
    pub meta: Fields,
    pub dimsnap: Fields,
    /// Every layer adds to these.
    pub tags: Vec<Setting>,
    pub pre_hooks: Vec<Setting>,
    pub post_hooks: Vec<Setting>,
    pub grants: Vec<Setting>,
}

impl Config {
    pub fn apply(&mut self, setting: &Setting) -> Result<()> {
        match setting.name.as_str() {
            "tags" => self.tags.push(setting.clone()),
            "pre_hook" | "pre-hook" => self.pre_hooks.extend(hooks(setting)?),
            "post_hook" | "post-hook" => self.post_hooks.extend(hooks(setting)?),
            "grants" => self.grants.push(setting.clone()),
            "meta" => {
                for entry in setting.fields()?.iter() {
                    if entry.name == "dimsnap" {
                        entry.fields()?.iter().for_each(|ours| self.dimsnap.insert(ours.clone()));
                    }
                    self.meta.insert(entry.clone());
                }
            }
            _ => self.fields.insert(setting.clone()),
        }
        Ok(())
    }

    /// Applies a section of `dbt_project.yml`, from its top down to the resource at `fqn`.
    pub fn apply_project(
        &mut self,
        package: &Package,
        section: &str,
        fqn: &[String],
    ) -> Result<()> {
        let mut level = package.yaml(section);
        let mut parts = fqn.iter();
        while let Some(current) = level {
            for (key, value) in current.entries() {
                if is_setting(key, value) {
                    let name = key.trim_start_matches('+').trim();
                    self.apply(&Setting::from_yaml(name, value, &package.renderer))?;
                }
            }
            level = parts.next().and_then(|part| current.get(part));
        }
        Ok(())
    }

    /// Applies an entry's `config`, and its `meta` and `tags`, which may stand beside that.
    pub fn apply_entry(&mut self, entry: Entry<'_>) -> Result<()> {
        let beside = entry.yaml.entries().filter(|(key, _)| matches!(*key, "meta" | "tags"));
        let within = entry.yaml.map("config")?.into_iter().flat_map(Yaml::entries);
        beside.chain(within).try_for_each(|(key, value)| {
            self.apply(&Setting::from_yaml(key, value, &entry.file.renderer))
        })
    }

    pub fn is_enabled(&self) -> Result<bool> {
        Ok(self.fields.flag("enabled")?.unwrap_or(true))
    }

    pub fn tags(&self) -> Result<Vec<String>> {
        let mut tags = indexmap::IndexSet::new();
        for layer in &self.tags {
            for tag in layer.present()?.map_or(Ok(Vec::new()), |layer| layer.items())? {
                tags.insert(tag.text()?);
            }
        }
        Ok(tags.into_iter().collect())
    }

    /// As templates see it in `node.config`.
    pub fn to_value(&self, materialized: &str) -> Value {
        let unset = ["schema", "database", "alias", "target_schema", "target_database"];
        let defaults = unset.map(|name| (name, Value::from(()))).into_iter().chain([
            ("enabled", true.into()),
            ("materialized", materialized.into()),
            ("tags", self.tags().unwrap_or_default().into()),
            ("meta", dict(self.meta.lazy_entries())),
        ]);
        dict(
            defaults
                .map(|(name, value)| (name.to_owned(), value))
                .chain(self.fields.lazy_entries()),
        )
    }
}

/// In `dbt_project.yml`, a mapping without `+` is a package, folder or resource.
fn is_setting(key: &str, value: &Yaml) -> bool {
    key.starts_with('+') || value.as_map().is_none()
}

/// Warnings about the levels of a section of `dbt_project.yml` that none of `fqns` is under.
pub fn unused_levels(level: &Yaml, fqns: &[&[String]]) -> Vec<Error> {
    let mut warnings = Vec::new();
    for (key, inner) in level.entries().filter(|(key, value)| !is_setting(key, value)) {
        let heads = || fqns.iter().filter_map(|fqn| fqn.split_first());
        let under: Vec<_> =
            heads().filter(|(head, _)| *head == key).map(|(_, rest)| rest).collect();
        if under.is_empty() {
            let warning = inner.error(format!("what is under `{key}` applies to no snapshot"));
            let warning = warning.suggest(key, heads().map(|(head, _)| head));
            warnings.push(warning.hint(format!("if it is a setting, write `+{key}`")));
        } else {
            warnings.extend(unused_levels(inner, &under));
        }
    }
    warnings
}

fn hooks(setting: &Setting) -> Result<Vec<Setting>> {
    setting.unrendered().present()?.map_or(Ok(Vec::new()), |hooks| hooks.items())
}

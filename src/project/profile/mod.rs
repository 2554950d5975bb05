//! Which warehouse to use: a target of `profiles.yml`, `--url`, or the default file.

mod adapter;
mod address;
mod bigquery;
mod borrowing;
mod cloud;
mod duckdb;
mod postgres;
mod snowflake;
mod trino;
mod trino_snapshot;

use std::path::{Path, PathBuf};

use minijinja::Value;

pub use self::adapter::Adapter;
use super::LoadOptions;
use super::jinja::dict;
use super::package::Package;
use super::setting::{Fields, Setting};
use super::variables::{Renderer, env_var};
use super::yaml::{self, Yaml};
use crate::error::{Error, Location, Result, listed};
use crate::sql::Dialect;

const PROFILES_FILE: &str = "profiles.yml";
const DEFAULT_WAREHOUSE: &str = "warehouse.duckdb";
const ADAPTERS: [&Adapter; 5] = [
    &duckdb::ADAPTER,
    &postgres::ADAPTER,
    &trino::ADAPTER,
    &snowflake::ADAPTER,
    &bigquery::ADAPTER,
];

#[derive(Clone, Debug)]
pub struct Target {
    pub name: String,
    pub database: Option<String>,
    pub schema: String,
    pub threads: usize,
    pub dialect: &'static dyn Dialect,
    /// `None` without a profile.
    pub profile_path: Option<PathBuf>,
}

pub struct Profile {
    pub target: Target,
    /// The file's `config`, where dbt's flags used to be.
    pub former_flags: Option<Yaml>,
    name: String,
    pub adapter: &'static Adapter,
    fields: Fields,
}

impl Profile {
    pub fn load(options: &LoadOptions, project: &Package, renderer: &Renderer) -> Result<Self> {
        if let Some(url) = &options.url {
            return Self::from_url(url, options);
        }
        let name = options
            .profile
            .clone()
            .map_or_else(|| project.text("profile"), |name| Ok(Some(name)))?;
        let Some(name) = name else {
            let has_profiles =
                options.profiles_dir.is_some() || project.folder.join("profiles.yml").is_file();
            if has_profiles && options.target.is_some() {
                return Err(
                    Error::usage("the project names no profile").hint("choose one with --profile")
                );
            }
            return Self::from_url(
                &project.folder.join(DEFAULT_WAREHOUSE).to_string_lossy(),
                options,
            );
        };
        let path = find_profiles(options, &project.folder, &name)?;
        let profiles = yaml::load(&path)?;
        let renderer = renderer.with("env_var", env_var(true));
        let profile = named(&profiles, &name, "profile")
            .map_err(|error| error.at(Location::new(&path, None)))?;
        let target = match &options.target {
            Some(target) => target.clone(),
            None => Setting::text_under(profile, "target", &renderer)?.unwrap_or("default".into()),
        };
        let outputs = profile
            .map("outputs")?
            .ok_or_else(|| profile.error(format!("the profile `{name}` has no `outputs`")))?;
        let output = named(outputs, &target, "target").map_err(|error| error.at(outputs.at()))?;
        let fields = Fields::from_yaml(output, &renderer);
        let kind = fields
            .get("type")?
            .ok_or_else(|| output.error(format!("the target `{target}` has no `type`")))?;
        let written = kind.text()?;
        let Some(adapter) = adapter_named(&written) else {
            let known = ADAPTERS.map(|adapter| adapter.dialect.name());
            return Err(kind
                .error(format!("is `{written}`, which dimsnap has no adapter for"))
                .suggest(&written, known)
                .hint(format!("it has {}; choose another target with --target", listed(known))));
        };
        let former_flags = profiles.get("config").filter(|_| name != "config").cloned();
        Ok(Self { former_flags, ..Self::new(adapter, &fields, name, target, Some(path))? })
    }

    fn from_url(url: &str, options: &LoadOptions) -> Result<Self> {
        let scheme = url.split_once("://").map(|(scheme, _)| scheme.to_lowercase());
        let adapter = match &scheme {
            // Not echoed, since it may hold a password.
            None if looks_like_a_server(url) => {
                return Err(Error::usage("--url looks like a server's address, but has no scheme")
                    .hint(
                        "write postgres://user@host:port/database, or the path of a DuckDB file",
                    ));
            }
            None => &duckdb::ADAPTER,
            Some(scheme) => ADAPTERS
                .into_iter()
                .find(|it| it.url_schemes.contains(&&**scheme))
                .ok_or_else(|| {
                    Error::usage(format!("--url cannot start with `{scheme}://`"))
                        .hint("give the path of a DuckDB file, or a postgres:// or trino:// URL")
                })?,
        };
        let setting = |(name, value): (String, String)| {
            Setting::from_value(&name, value.into(), Location::new("--url", None))
        };
        let fields = (adapter.url_fields)(url)?.into_iter().map(setting).collect();
        let target = options.target.clone().unwrap_or("default".into());
        Self::new(adapter, &fields, "default".into(), target, None)
    }

    fn new(
        adapter: &'static Adapter,
        written: &Fields,
        name: String,
        target: String,
        path: Option<PathBuf>,
    ) -> Result<Self> {
        let mut fields = Fields::default();
        for mut setting in written.iter().cloned() {
            if let Some((_, name)) =
                adapter.aliases.iter().find(|(alias, _)| *alias == setting.name)
            {
                setting.name = (*name).to_owned();
            }
            fields.insert(setting);
        }
        let target = Target {
            name: target,
            database: (adapter.database)(&fields)?,
            schema: fields
                .read("schema", Setting::filled)?
                .unwrap_or(adapter.default_schema.into()),
            threads: fields.read("threads", Setting::number)?.unwrap_or(1_usize).max(1),
            dialect: adapter.dialect,
            profile_path: path,
        };
        Ok(Self { target, former_flags: None, name, adapter, fields })
    }

    /// Jinja's `target`.
    pub fn jinja_target(&self) -> Value {
        let target = &self.target;
        let public =
            self.fields.iter().filter(|it| self.adapter.public_fields.contains(&&*it.name));
        let public = public.map(|setting| (setting.name.as_str(), setting.lazy_value()));
        let aliases = self.adapter.aliases.iter().filter_map(|&(alias, name)| match name {
            "database" => Some((alias, target.database.as_deref().into())),
            "schema" => Some((alias, Value::from(&target.schema))),
            _ => None,
        });
        dict(public.chain(aliases).chain([
            ("name", Value::from(&target.name)),
            ("target_name", Value::from(&target.name)),
            ("profile_name", Value::from(&self.name)),
            ("type", target.dialect.name().into()),
            ("database", target.database.as_deref().into()),
            ("catalog", target.database.as_deref().into()),
            ("dbname", target.database.as_deref().into()),
            ("schema", Value::from(&target.schema)),
            ("threads", target.threads.into()),
        ]))
    }
}

pub fn adapter_named(name: &str) -> Option<&'static Adapter> {
    ADAPTERS.into_iter().find(|adapter| adapter.dialect.name() == name)
}

fn named<'a>(mapping: &'a Yaml, name: &str, noun: &str) -> Result<&'a Yaml> {
    let known = || mapping.entries().map(|(key, _)| key).filter(|key| *key != "config");
    mapping.get(name).ok_or_else(|| {
        Error::usage(format!("there is no {noun} `{name}`"))
            .suggest(name, known().filter(|key| *key != name))
            .hint(format!("the {noun}s here are {}", listed(known())))
    })
}

/// dbt's places in dbt's order, with the project's folder before the home directory.
fn find_profiles(options: &LoadOptions, root: &Path, profile: &str) -> Result<PathBuf> {
    let mut folders = match &options.profiles_dir {
        Some(folder) => vec![folder.clone()],
        None => {
            let home = std::env::home_dir().map(|home| home.join(".dbt"));
            std::env::current_dir().into_iter().chain([root.to_owned()]).chain(home).collect()
        }
    };
    folders.dedup();
    let found = folders.iter().map(|folder| folder.join(PROFILES_FILE)).find(|path| path.is_file());
    found.ok_or_else(|| {
        let searched = listed(folders.iter().map(|folder| folder.to_string_lossy()));
        Error::usage(format!(
            "the profile `{profile}` needs a {PROFILES_FILE}, and there is none in {searched}"
        ))
        .hint("give its folder with --profiles-dir, or the warehouse itself with --url")
    })
}

/// libpq's `host=.. dbname=..`, or `user:password@host` with its scheme mistyped.
fn looks_like_a_server(url: &str) -> bool {
    let has_setting =
        |word: &str| ["host=", "dbname=", "password="].iter().any(|name| word.starts_with(name));
    url.split(' ').any(has_setting)
        || url
            .split('/')
            .any(|part| part.split_once('@').is_some_and(|(user, _)| user.contains(':')))
}

//! `type: duckdb`, and a path given as `--url`.

use std::path::Path;

use minijinja::value::ValueKind;

use super::adapter::{Adapter, SnapshotRules};
use super::address::{UrlFields, is_secret, locate, register_credentials};
use crate::error::{Error, Result};
use crate::project::jinja::dict;
use crate::project::setting::{Fields, Setting};
use crate::secrets;
use crate::sql::{Ident, Sql, sql};
use crate::warehouse::{AdapterConfig, ConnectionConfig, DuckDbConfig, DuckDialect};

const IN_MEMORY: &str = ":memory:";
const FILE_TYPES: [&str; 2] = ["duckdb", "sqlite"];
const DBTS_FIELDS: [&str; 5] =
    ["plugins", "filesystems", "remote", "motherduck_token", "extension_repositories"];
/// Their extensions may not exist for the embedded DuckDB's version.
const DBTS_SCHEMES: [&str; 3] = ["md:", "motherduck:", "ducklake:"];

pub const ADAPTER: Adapter = Adapter {
    dialect: &DuckDialect,
    url_schemes: &["duckdb"],
    aliases: &[("catalog", "database")],
    public_fields: &["path", "external_root"],
    default_schema: "main",
    url_fields,
    database,
    connection,
    needs_dbt,
    locate_paths,
    macros: include_str!("duckdb.sql"),
    snapshots: SnapshotRules {
        knows_external_sources: true,
        macros_in_use: "create_table_options get_create_table_options",
        refused_settings: &["table_properties"],
        ..SnapshotRules::PLAIN
    },
};

fn url_fields(url: &str) -> Result<UrlFields> {
    let url = url.strip_prefix("duckdb://").unwrap_or(url);
    let (path, schema) =
        url.rsplit_once("?schema=").map_or((url, None), |(path, schema)| (path, Some(schema)));
    if path.is_empty() {
        return Err(Error::usage("--url is empty")
            .hint("give the path of a DuckDB file, or a postgres:// URL"));
    }
    let path = if path == IN_MEMORY || has_scheme(path) {
        path.into()
    } else {
        std::path::absolute(path)?
    };
    let path = ("path".to_owned(), path.to_string_lossy().into_owned());
    Ok([path].into_iter().chain(schema.map(|schema| ("schema".into(), schema.into()))).collect())
}

/// `md:db`, `s3://bucket/db` or `postgres:dbname=x`, but not `C:\db`.
fn has_scheme(path: &str) -> bool {
    path.split_once(':')
        .is_some_and(|(scheme, _)| scheme.len() > 1 && scheme.chars().all(char::is_alphanumeric))
}

fn file(fields: &Fields) -> Result<Option<String>> {
    let path = fields.text("path")?.filter(|path| !path.is_empty() && path != IN_MEMORY);
    path.iter().for_each(|path| register_credentials(path));
    Ok(path)
}

/// DuckDB names a database after its file, up to the first dot.
fn database_name(path: &str) -> String {
    let name = path.split('?').next().and_then(|it| it.rsplit(['/', '\\', ':']).next());
    let name =
        name.and_then(|name| name.split('.').find(|part| !part.is_empty())).unwrap_or("memory");
    if ["main", "temp", "system"].contains(&name) { format!("{name}_db") } else { name.to_owned() }
}

fn database(fields: &Fields) -> Result<Option<String>> {
    let from_path = database_name(&file(fields)?.unwrap_or_default());
    Ok(Some(fields.text("database")?.unwrap_or(from_path)))
}

fn attaches_dbts_scheme(fields: &Fields) -> Result<bool> {
    let path = |attachment: &Setting| attachment.fields()?.text("path");
    let paths = fields.items("attach")?.iter().map(path).collect::<Result<Vec<_>>>()?;
    Ok(paths.iter().flatten().any(|path| DBTS_SCHEMES.iter().any(|it| path.starts_with(it))))
}

fn needs_dbt(fields: &Fields) -> Result<bool> {
    Ok(fields.first_true(&DBTS_FIELDS)?.is_some()
        || file(fields)?.as_deref().is_some_and(has_scheme)
        || attaches_dbts_scheme(fields)?)
}

/// A DuckLake may remember a relative path to its data, so its catalogue's folder decides.
fn locate_paths(target: &mut serde_json::Value, root: &Path) -> bool {
    let mut has_lake_here = false;
    let mut locate_in = |database: &mut serde_json::Value| {
        let lake = database["path"].as_str().and_then(|path| path.strip_prefix("ducklake:"));
        let catalogue = lake.and_then(|lake| lake.rsplit(':').next()).map(Path::new);
        has_lake_here |= catalogue.is_some_and(|file| file.is_relative() && file.is_file());
        let is_file = database["type"].as_str().is_none_or(|kind| FILE_TYPES.contains(&kind));
        let path = database["path"].as_str().filter(|path| is_file && is_local(path));
        if let Some(path) = path.map(|path| locate(path, root)) {
            database["path"] = path.to_string_lossy().into();
        }
    };
    locate_in(target);
    let attachments = target.get_mut("attach").and_then(serde_json::Value::as_array_mut);
    attachments.into_iter().flatten().for_each(locate_in);
    !has_lake_here
}

fn is_local(path: &str) -> bool {
    !path.is_empty() && !has_scheme(path) && !path.starts_with(IN_MEMORY)
}

fn connection(fields: &Fields, root: &Path) -> Result<ConnectionConfig> {
    if let Some(setting) = fields.first_true(&DBTS_FIELDS)? {
        return Err(setting.error("needs dbt-duckdb's Python code, and no dbt was found"));
    }
    let path = file(fields)?;
    if let Some(setting) = fields.get("path")?.filter(|_| path.as_deref().is_some_and(has_scheme)) {
        return Err(setting
            .error("must be a local file or `:memory:`, since no dbt was found")
            .hint("list any other database under `attach`"));
    }
    let mut config =
        DuckDbConfig { path: path.map(|path| locate(&path, root)), ..DuckDbConfig::default() };
    config.way_out = attaches_dbts_scheme(fields)?.then(|| AdapterConfig::way_out(&DuckDialect));
    for option in fields.fields("config_options")?.iter() {
        config.config_options.push((option.name.clone(), masked(option)?));
    }
    for extension in fields.items("extensions")? {
        config.database_setup.push(load(&extension)?);
    }
    let mut secrets = fields.items("secrets")?;
    secrets.extend(fields.read("use_credential_provider", provided_secret)?);
    for (position, secret) in secrets.iter().enumerate() {
        config.database_setup.push(create_secret(position, secret)?);
    }
    for attachment in fields.items("attach")? {
        attach(&attachment, root, &mut config)?;
    }
    // So that a relative `external_location` means the same from any working directory.
    if let Some(root) = root.to_str().filter(|root| !root.contains(',')) {
        config.session_setup.push(sql!("set file_search_path = {}", Sql::literal(root)));
    }
    for setting in fields.fields("settings")?.iter() {
        config.session_setup.push(sql!(
            "set {} = {}",
            Ident::new(&setting.name),
            Sql::literal(&masked(setting)?)
        ));
    }
    Ok(ConnectionConfig::DuckDb(config))
}

/// The setting's text, which is kept out of messages if its name suggests a secret.
fn masked(setting: &Setting) -> Result<String> {
    let text = if setting.is_list()? { setting.value()?.to_string() } else { setting.printed()? };
    if is_secret(&setting.name) {
        secrets::register_password(&text);
    }
    Ok(text)
}

fn required(fields: &Fields, name: &str, owner: &Setting) -> Result<String> {
    fields.text(name)?.ok_or_else(|| owner.error(format!("has an item without `{name}`")))
}

fn load(extension: &Setting) -> Result<Sql> {
    let (name, repository) = match extension.is_mapping()? {
        true => {
            (required(&extension.fields()?, "name", extension)?, extension.fields()?.text("repo")?)
        }
        false => (extension.text()?, None),
    };
    // Installing would go to the network even for what the library has built in.
    if ["json", "parquet", "icu"].contains(&name.as_str()) {
        return Ok(sql!("load {}", Ident::new(name)));
    }
    let origin =
        repository.map_or_else(Sql::default, |repository| match repository.contains(['/', ':']) {
            true => sql!(" from {}", Sql::literal(&repository)),
            false => sql!(" from {}", Ident::new(repository)),
        });
    let name = Sql::literal(&name);
    Ok(sql!("install {name}{origin}; load {name}"))
}

fn option(setting: &Setting) -> Result<Sql> {
    let literals = |settings: &[Setting]| {
        settings.iter().map(|it| Ok(Sql::literal(&masked(it)?))).collect::<Result<Vec<_>>>()
    };
    let value = match setting.value()?.kind() {
        ValueKind::Map => {
            let entries: Vec<_> = setting.fields()?.iter().cloned().collect();
            entries.iter().try_for_each(|entry| {
                entry.printed().map(|text| secrets::register_password(&text))
            })?;
            let keys = Sql::list(entries.iter().map(|entry| Sql::literal(&entry.name)));
            sql!("map([{keys}], [{}])", Sql::list(literals(&entries)?))
        }
        ValueKind::Seq => sql!("[{}]", Sql::list(literals(&setting.items()?)?)),
        ValueKind::Bool => sql!("{}", setting.flag()?),
        _ if setting.name == "secret" => Sql::literal(&setting.text()?),
        _ => Sql::literal(unquoted(&masked(setting)?)),
    };
    Ok(sql!("{} {value}", Ident::new(setting.name.to_lowercase())))
}

/// dbt-duckdb puts a value that has quotes of its own into SQL as it is.
fn unquoted(text: &str) -> &str {
    let within = |quote| text.trim().strip_prefix(quote)?.strip_suffix(quote);
    within('\'').or_else(|| within('"')).unwrap_or(text)
}

fn options<'a>(settings: impl Iterator<Item = &'a Setting>) -> Result<Vec<Sql>> {
    settings
        .filter_map(|setting| setting.present().transpose())
        .map(|setting| option(&setting?))
        .collect()
}

fn provided_secret(provider: &Setting) -> Result<Setting> {
    provider.choice(&[("aws", ())])?;
    let secret = dict([("type", "s3".into()), ("provider", "credential_chain".into())]);
    Ok(Setting::from_value(&provider.name, secret, provider.at.clone()))
}

fn create_secret(position: usize, secret: &Setting) -> Result<Sql> {
    let fields = secret.fields()?;
    required(&fields, "type", secret)?;
    fields.read("secret", masked)?;
    let name =
        Ident::new(fields.text("name")?.unwrap_or_else(|| format!("_dbt_secret_{}", position + 1)));
    let lifetime =
        if fields.flag("persistent")? == Some(true) { sql!("persistent ") } else { Sql::default() };
    let options = options(fields.iter().filter(|it| !matches!(&*it.name, "name" | "persistent")))?;
    Ok(sql!("create or replace {lifetime}secret {name} ({})", Sql::list(options)))
}

fn attach(attachment: &Setting, root: &Path, config: &mut DuckDbConfig) -> Result<()> {
    let fields = attachment.fields()?;
    let mut path = required(&fields, "path", attachment)?;
    register_credentials(&path);
    let more = fields.fields("options")?;
    let kind = fields.text("type")?.or(more.text("type")?).map(|kind| kind.to_lowercase());
    let is_file = kind.as_deref().is_none_or(|kind| FILE_TYPES.contains(&kind)) && is_local(&path);
    let file = is_file.then(|| locate(&path, root));
    path = file.as_ref().map_or(path, |file| file.to_string_lossy().into_owned());
    let alias = fields.text("alias")?.map(|alias| Ident::new(alias.trim_matches('"')));
    let direct = fields.iter().filter(|it| matches!(&*it.name, "type" | "secret"));
    let mut options = options(direct.chain(more.iter()))?;
    let is_read_only = fields.flag("read_only")? == Some(true);
    options.extend(is_read_only.then(|| sql!("read_only")));
    let options =
        if options.is_empty() { Sql::default() } else { sql!(" ({})", Sql::list(options)) };
    let naming = alias.as_ref().map(|alias| sql!(" as {alias}")).unwrap_or_default();
    let is_created = !is_read_only && more.flag("read_only")? != Some(true);
    let name = alias.unwrap_or_else(|| Ident::new(database_name(&path)));
    let statement = sql!("attach if not exists {}{naming}{options}", Sql::literal(&path));
    config.attach(statement, file.filter(|_| is_created).map(|file| (file, name)));
    Ok(())
}

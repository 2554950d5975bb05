//! `type: postgres` and `postgres://`.

use std::collections::BTreeMap;
use std::path::Path;

use super::adapter::{Adapter, SnapshotRules};
use super::address::{UrlFields, decoded, invalid_url, locate, register_credentials};
use crate::error::{Error, Result};
use crate::project::setting::{Fields, Setting};
use crate::warehouse::{ConnectionConfig, PostgresConfig, PostgresDialect};

pub const ADAPTER: Adapter = Adapter {
    dialect: &PostgresDialect,
    url_schemes: &["postgres", "postgresql"],
    aliases: &[("dbname", "database"), ("pass", "password")],
    public_fields: &[
        "host",
        "port",
        "user",
        "role",
        "search_path",
        "connect_timeout",
        "keepalives_idle",
        "sslmode",
        "sslcert",
        "sslkey",
        "sslrootcert",
        "application_name",
        "autocommit",
        "retries",
    ],
    default_schema: "public",
    url_fields,
    database: |fields| fields.text("database"),
    connection,
    needs_dbt: |_| Ok(false),
    locate_paths: |_, _| false,
    macros: "",
    snapshots: SnapshotRules::PLAIN,
};

/// What dbt hands to libpq. It ignores a profile's other fields, even those that libpq knows.
const PROFILE_PARAMETERS: [&str; 12] = [
    "host",
    "port",
    "user",
    "password",
    "dbname",
    "connect_timeout",
    "keepalives_idle",
    "sslmode",
    "sslcert",
    "sslkey",
    "sslrootcert",
    "application_name",
];

const URL_EXAMPLE: &str = "postgres://user:password@host:port/database";

/// What a URL takes besides libpq's parameters.
const OWN_PARAMETERS: [&str; 5] = ["schema", "threads", "role", "search_path", "retries"];

fn connection(fields: &Fields, root: &Path) -> Result<ConnectionConfig> {
    let is_profile = fields.get("type")?.is_some();
    let mut parameters = BTreeMap::new();
    for (name, _) in PostgresConfig::PARAMETERS {
        if is_profile && !PROFILE_PARAMETERS.contains(&name) {
            continue;
        }
        let field = if name == "dbname" { "database" } else { name };
        parameters.extend(fields.read(field, |it| value(it, root))?.map(|value| (name, value)));
    }
    let filled = |name| Ok::<_, Error>(fields.text(name)?.filter(|text| !text.is_empty()));
    let search_path = filled("search_path")?;
    if is_profile {
        parameters.retain(|name, value| !(*name == "sslmode" && value.is_empty()));
        // dbt always gives a timeout, and gives a search path as the only `options`. So neither is
        // left to the environment.
        parameters.entry("connect_timeout").or_default();
        parameters.extend(search_path.as_ref().map(|_| ("options", String::new())));
    }
    Ok(ConnectionConfig::Postgres(PostgresConfig {
        parameters,
        role: filled("role")?,
        search_path,
        retries: fields.read("retries", Setting::number)?.unwrap_or(1),
    }))
}

fn value(setting: &Setting, root: &Path) -> Result<String> {
    let text = setting.text()?;
    Ok(match setting.name.as_str() {
        _ if text.is_empty() => text,
        "password" => {
            crate::secrets::register_password(&text);
            text
        }
        "sslrootcert" if text == "system" => text,
        "sslrootcert" | "sslcert" | "sslkey" => locate(&text, root).to_string_lossy().into_owned(),
        "port" if !text.contains(',') => setting.number::<u16>()?.to_string(),
        "connect_timeout" | "keepalives_idle" => setting.number::<i32>()?.to_string(),
        _ => text,
    })
}

/// libpq's URLs are not the web's: they may have several hosts or none, and `+` is no space.
fn url_fields(url: &str) -> Result<UrlFields> {
    register_credentials(url);
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let (credentials, rest) = split_credentials(rest);
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (servers, database) = rest.split_once('/').unwrap_or((rest, ""));
    let servers: Vec<_> = servers.split(',').map(host_and_port).collect::<Result<_>>()?;
    let (hosts, ports): (Vec<_>, Vec<_>) = servers.into_iter().unzip();
    let parts = [
        ("host", &*hosts.join(",")),
        ("port", &*ports.join(",")),
        ("user", user),
        ("password", password),
        ("dbname", database),
    ]
    .map(|(name, value)| (name.to_owned(), decoded(value)));
    let given = parts.into_iter().filter(|(_, value)| !value.is_empty()).map(Ok);
    given.chain(query.split('&').filter(|pair| !pair.is_empty()).map(url_parameter)).collect()
}

/// A password may hold `@` and `?`, and so may the value of a parameter.
fn split_credentials(text: &str) -> (&str, &str) {
    let starts_query = |at: &usize| {
        text[at + 1..].split_once('=').is_some_and(|(name, _)| known().any(|it| it == name))
    };
    let query = text.match_indices('?').map(|(at, _)| at).find(starts_query);
    let end = query.into_iter().chain(text.find('/')).min().unwrap_or(text.len());
    text[..end].rfind('@').map_or(("", text), |at| (&text[..at], &text[at + 1..]))
}

fn host_and_port(server: &str) -> Result<(&str, &str)> {
    let (host, port) = match server.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((address, rest)) => (address, rest.strip_prefix(':').unwrap_or(rest)),
        None => server.split_once(':').unwrap_or((server, "")),
    };
    if port.is_empty() || port.parse::<u16>().is_ok() {
        return Ok((host, port));
    }
    // Not echoed, since it may be the start of a password.
    Err(invalid_url("invalid port number", URL_EXAMPLE))
}

fn url_parameter(pair: &str) -> Result<(String, String)> {
    let (name, value) =
        pair.split_once('=').ok_or_else(|| invalid_url("a parameter has no value", URL_EXAMPLE))?;
    let (name, value) = (decoded(name), decoded(value));
    match (name.as_str(), value.as_str()) {
        ("ssl", "true") | ("requiressl", "1") => Ok(("sslmode".into(), "require".into())),
        ("requiressl", "0") => Ok(("sslmode".into(), "prefer".into())),
        _ if known().any(|it| it == name) => Ok((name, value)),
        _ => Err(Error::usage(format!("--url has an unknown parameter `{name}`"))
            .suggest(&name, known())
            .hint(format!("it takes those of libpq 17, and {}", OWN_PARAMETERS.join(", ")))),
    }
}

fn known() -> impl Iterator<Item = &'static str> {
    PostgresConfig::PARAMETERS.into_iter().map(|(name, _)| name).chain(OWN_PARAMETERS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_split_as_libpq_splits_it() {
        for (url, expected) in [
            ("postgres://", ""),
            ("postgres://me@/live?host=/run/db", "user=me dbname=live host=/run/db"),
            ("postgres://%2Frun%2FDB:7/live", "host=/run/DB port=7 dbname=live"),
            ("postgres://a:1,[::1]:2,c/live", "host=a,::1,c port=1,2, dbname=live"),
            ("postgres://me:odd?#@word@db", "host=db user=me password=odd?#@word"),
            (
                "postgres://db?user=me@shop&options=-c%20a=+1",
                "host=db user=me@shop options=-c a=+1",
            ),
            ("postgres://db?ssl=true", "host=db sslmode=require"),
        ] {
            let fields = url_fields(url).unwrap().into_iter();
            let found: Vec<_> = fields.map(|(name, value)| format!("{name}={value}")).collect();
            assert_eq!(found.join(" "), expected);
        }
    }
}

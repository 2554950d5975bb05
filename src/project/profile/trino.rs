//! `type: trino` and `trino://`.

use std::net::IpAddr;
use std::path::Path;

use minijinja::value::ValueKind;
use url::Url;

use super::adapter::Adapter;
use super::address::{UrlFields, decoded, invalid_url, locate, register_credentials};
use super::trino_snapshot::{RULES, routing};
use crate::error::{Error, Result, listed};
use crate::project::setting::{Fields, Setting};
use crate::secrets::register_password;
use crate::warehouse::{ConnectionConfig, TrinoConfig, TrinoDialect, TrinoLogin, TrinoTrust};

pub const ADAPTER: Adapter = Adapter {
    dialect: &TrinoDialect,
    url_schemes: &["trino"],
    aliases: &[("catalog", "database"), ("pass", "password")],
    public_fields: &["method", "host", "port", "user", "cert", "prepared_statements_enabled"],
    default_schema: "default",
    url_fields,
    database: |fields| fields.text("database"),
    connection,
    needs_dbt: |fields| Ok(fields.text("method")?.is_some_and(|it| DBTS_METHODS.contains(&&*it))),
    locate_paths: |_, _| false,
    macros: include_str!("trino.sql"),
    snapshots: RULES,
};

const URL_PARAMETERS: [&str; 9] = [
    "schema",
    "threads",
    "user",
    "password",
    "jwt_token",
    "http_scheme",
    "cert",
    "timezone",
    "retries",
];

const DBTS_METHODS: [&str; 5] = ["kerberos", "gssapi", "certificate", "oauth", "oauth_console"];

const TLS_PORTS: [u16; 2] = [443, 8443];
const PLAIN_PORTS: [u16; 2] = [80, 8080];

#[derive(Clone, Copy, PartialEq)]
enum Method {
    None,
    Password,
    Token,
}

fn url_fields(text: &str) -> Result<UrlFields> {
    register_credentials(text);
    let url = Url::parse(text)
        .map_err(|error| invalid_url(error, "trino://user:password@host:port/catalog/schema"))?;
    let path = decoded(url.path().trim_start_matches('/'));
    let (catalog, schema) = path.split_once('/').unwrap_or((&path, ""));
    let parts = [
        ("host", decoded(url.host_str().unwrap_or_default().trim_matches(['[', ']']))),
        ("port", url.port().map(|port| port.to_string()).unwrap_or_default()),
        ("user", decoded(url.username())),
        ("password", decoded(url.password().unwrap_or_default())),
    ];
    let given = parts.into_iter().filter(|(_, value)| !value.is_empty());
    let mut fields: UrlFields = given.map(|(name, value)| (name.to_owned(), value)).collect();
    fields.extend((!path.is_empty()).then(|| ("database".to_owned(), catalog.to_owned())));
    for (name, value) in url.query_pairs() {
        if !URL_PARAMETERS.contains(&&*name) {
            return Err(Error::usage(format!("--url has an unknown parameter `{name}`"))
                .suggest(&name, URL_PARAMETERS)
                .hint(format!("it takes {}", listed(URL_PARAMETERS))));
        }
        fields.push((name.into(), value.into()));
    }
    fields.extend((!schema.is_empty()).then(|| ("schema".to_owned(), schema.to_owned())));
    let has = |wanted| fields.iter().any(|(name, value)| name == wanted && !value.is_empty());
    let method = [("jwt_token", "jwt"), ("password", "ldap")].into_iter().find(|it| has(it.0));
    fields.extend(method.map(|(_, method)| ("method".to_owned(), method.to_owned())));
    Ok(fields)
}

fn connection(fields: &Fields, root: &Path) -> Result<ConnectionConfig> {
    let methods = [("none", Method::None), ("ldap", Method::Password), ("jwt", Method::Token)];
    let method = given(fields, "method")?.map(|it| it.choice(&methods)).transpose()?;
    let (login, routing) = (login(fields, method)?, routing(fields)?);
    let Address { host, port, https } = address(fields)?;
    let has_secret = routing.has_secret_header || !matches!(login, TrinoLogin::None);
    let https = https.unwrap_or(
        matches!(method, Some(Method::Password | Method::Token))
            || (routing.has_secret_header && !is_local(&host))
            || (has_secret && port.is_none_or(|port| is_likely_tls(&host, port))),
    );
    let user = user(fields, method)?;
    Ok(ConnectionConfig::Trino(TrinoConfig {
        host,
        port: port.unwrap_or(if https { 443 } else { 8080 }),
        https,
        trust: trust(fields, root)?,
        user: match login {
            TrinoLogin::None => user.or_else(|| whoami::username().ok()),
            _ => user,
        },
        login,
        waits_to_log_in: method.is_none(),
        catalog: required(fields, "database")?,
        schema: fields.read("schema", Setting::filled)?.unwrap_or(ADAPTER.default_schema.into()),
        timezone: given(fields, "timezone")?.map(|it| it.filled()).transpose()?,
        session_properties: pairs(fields, "session_properties")?,
        roles: pairs(fields, "roles")?,
        routing,
        retries: fields.read("retries", Setting::number)?.unwrap_or(3),
    }))
}

/// For a profile with a secret, but no `method` or `http_scheme`. dbt would try HTTP.
fn is_likely_tls(host: &str, port: u16) -> bool {
    TLS_PORTS.contains(&port) || !(is_local(host) || PLAIN_PORTS.contains(&port))
}

fn is_local(host: &str) -> bool {
    host == "localhost" || host.parse().is_ok_and(|it: IpAddr| it.is_loopback())
}

/// The setting, unless it is absent or empty, as `env_var('NAME', '')` leaves it.
fn given(fields: &Fields, name: &str) -> Result<Option<Setting>> {
    let Some(setting) = fields.get(name)? else { return Ok(None) };
    Ok((!setting.text()?.is_empty()).then_some(setting))
}

fn required(fields: &Fields, name: &str) -> Result<String> {
    fields.read(name, Setting::filled)?.ok_or_else(|| missing(name))
}

fn missing(name: &str) -> Error {
    Error::usage(format!("the Trino target has no `{name}`")).hint(
        "a profile needs `host` and `database`; a URL is trino://user@host:port/catalog/schema",
    )
}

/// YAML's `yes` and `off` are flags, which Trino takes only as `true` and `false`.
fn pairs(fields: &Fields, name: &str) -> Result<Vec<(String, String)>> {
    let pair = |setting: &Setting| {
        let text = match setting.value()?.kind() {
            ValueKind::Bool => setting.flag()?.to_string(),
            _ => setting.text()?,
        };
        Ok((setting.name.clone(), text))
    };
    fields.fields(name)?.iter().map(pair).collect()
}

struct Address {
    host: String,
    port: Option<u16>,
    https: Option<bool>,
}

/// A scheme or a port in `host` outranks `http_scheme` and `port`, as in dbt.
fn address(fields: &Fields) -> Result<Address> {
    let host = required(fields, "host")?;
    let port = fields.read("port", Setting::number)?;
    let https = fields.choice("http_scheme", &[("http", false), ("https", true)])?;
    let Some((scheme, rest)) = host.split_once("://") else {
        return Ok(Address { host, port, https });
    };
    // Under its own scheme, a URL forgets a port that is the scheme's default.
    let url = Url::parse(&format!("trino://{rest}")).ok().filter(|it| it.path().len() <= 1);
    match (scheme.to_lowercase().as_str(), url) {
        (scheme @ ("http" | "https"), Some(url)) => Ok(Address {
            host: url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_owned(),
            port: url.port().or(port),
            https: Some(scheme == "https"),
        }),
        _ => Err(Error::usage("`host` is a URL that does not name a Trino coordinator")
            .hint("write the host's name alone, or https://name:port without a path")),
    }
}

/// Without `method`, whichever secret is given decides.
fn login(fields: &Fields, method: Option<Method>) -> Result<TrinoLogin> {
    let method = match method {
        Some(method) => method,
        None if given(fields, "jwt_token")?.is_some() => Method::Token,
        None if given(fields, "password")?.is_some() => Method::Password,
        None => Method::None,
    };
    let secret = |secret: Result<String>| secret.inspect(|secret| register_password(secret));
    Ok(match method {
        Method::None => TrinoLogin::None,
        Method::Password => TrinoLogin::Password {
            password: secret(fields.text("password")?.ok_or_else(|| missing("password")))?,
            user: required(fields, "user")?,
        },
        Method::Token => TrinoLogin::Token(secret(required(fields, "jwt_token"))?),
    })
}

/// Another user may see other rows, so `impersonation_user` is neither dropped nor used unlike dbt.
fn user(fields: &Fields, method: Option<Method>) -> Result<Option<String>> {
    let user = given(fields, "user")?.map(|it| it.text()).transpose()?;
    let Some(other) = given(fields, "impersonation_user")? else { return Ok(user) };
    let name = Some(other.text()?);
    if method != Some(Method::Password) && name != user {
        return Err(other
            .error("counts only with `method: ldap`, and dbt ignores it here")
            .hint("remove it, and name whom statements run as in `user`"));
    }
    Ok(name)
}

fn trust(fields: &Fields, root: &Path) -> Result<TrinoTrust> {
    let Some(cert) = given(fields, "cert")? else { return Ok(TrinoTrust::System) };
    Ok(match cert.flag() {
        Ok(true) => TrinoTrust::System,
        Ok(false) => TrinoTrust::Anyone,
        Err(_) => TrinoTrust::File(locate(&cert.filled()?, root)),
    })
}

//! `type: trino` and `trino://`.

use std::path::Path;

use super::{Adapter, locate, server_url_fields};
use crate::error::{Error, Result};
use crate::project::setting::{Fields, Setting};
use crate::secrets::register_password;
use crate::sql::Dialect;
use crate::warehouse::{ConnectionConfig, TrinoConfig, TrinoLogin, TrinoTrust};

pub const ADAPTER: Adapter = Adapter {
    dialect: Dialect::Trino,
    url_schemes: &["trino"],
    aliases: &[("catalog", "database"), ("pass", "password")],
    public_fields: &["method", "host", "port", "user", "cert"],
    default_schema: "default",
    url_fields: |url| {
        let mut fields = server_url_fields(
            url,
            "trino://user:password@host:port/catalog/schema",
            &URL_PARAMETERS,
        )?;
        let path = fields.iter_mut().find(|(name, _)| name == "database");
        if let Some((_, path)) = path
            && let Some((catalog, schema)) = path.clone().split_once('/')
        {
            catalog.clone_into(path);
            fields.extend((!schema.is_empty()).then(|| ("schema".to_owned(), schema.to_owned())));
        }
        Ok(fields)
    },
    database: |fields| fields.text("database"),
    connection,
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

#[derive(Clone, Copy)]
enum Method {
    None,
    Password,
    Token,
}

fn connection(fields: &Fields, root: &Path) -> Result<ConnectionConfig> {
    let login = login(fields)?;
    let scheme = fields.read("http_scheme", |it| it.choice(&[("http", false), ("https", true)]))?;
    let user = fields.text("impersonation_user")?.or(fields.text("user")?);
    let pairs = |name| -> Result<Vec<_>> {
        fields.fields(name)?.iter().map(|it| Ok((it.name.clone(), it.text()?))).collect()
    };
    let headers = pairs("http_headers")?;
    let secret_headers: Vec<_> = headers.iter().filter(|(name, _)| is_credential(name)).collect();
    secret_headers.iter().for_each(|(_, value)| register_password(value));
    let has_secret_header = !secret_headers.is_empty();
    let https = scheme.unwrap_or(has_secret_header || !matches!(login, TrinoLogin::None));
    Ok(ConnectionConfig::Trino(TrinoConfig {
        host: required(fields, "host")?,
        port: fields.read("port", Setting::number)?.unwrap_or(if https { 443 } else { 8080 }),
        https,
        trust: trust(fields, root)?,
        user: match login {
            TrinoLogin::None => user.or_else(|| whoami::username().ok()),
            _ => user,
        },
        login,
        catalog: required(fields, "database")?,
        schema: fields.read("schema", Setting::filled)?.unwrap_or(ADAPTER.default_schema.into()),
        timezone: fields.read("timezone", Setting::filled)?,
        session_properties: pairs("session_properties")?,
        roles: pairs("roles")?,
        client_tags: fields.read("client_tags", Setting::texts)?.unwrap_or_default(),
        headers,
        has_secret_header,
        retries: fields.read("retries", Setting::number)?.unwrap_or(3),
    }))
}

fn is_credential(header: &str) -> bool {
    super::is_secret(header) || header.to_lowercase().contains("auth")
}

fn required(fields: &Fields, name: &str) -> Result<String> {
    fields.read(name, Setting::filled)?.ok_or_else(|| {
        Error::usage(format!("the Trino target has no `{name}`")).hint(
            "a profile needs `host` and `database`; a URL is trino://user@host:port/catalog/schema",
        )
    })
}

/// Without `method`, whichever secret is given decides.
fn login(fields: &Fields) -> Result<TrinoLogin> {
    let methods = [("none", Method::None), ("ldap", Method::Password), ("jwt", Method::Token)];
    let method = match fields.read("method", |it| it.choice(&methods))? {
        Some(method) => method,
        None if fields.get("jwt_token")?.is_some() => Method::Token,
        None if fields.get("password")?.is_some() => Method::Password,
        None => Method::None,
    };
    let secret = |name| required(fields, name).inspect(|secret| register_password(secret));
    Ok(match method {
        Method::None => TrinoLogin::None,
        Method::Password => {
            TrinoLogin::Password { password: secret("password")?, user: required(fields, "user")? }
        }
        Method::Token => TrinoLogin::Token(secret("jwt_token")?),
    })
}

fn trust(fields: &Fields, root: &Path) -> Result<TrinoTrust> {
    let Some(cert) = fields.get("cert")? else { return Ok(TrinoTrust::System) };
    Ok(match cert.flag() {
        Ok(true) => TrinoTrust::System,
        Ok(false) => TrinoTrust::Anyone,
        Err(_) => TrinoTrust::File(locate(&cert.filled()?, root)),
    })
}

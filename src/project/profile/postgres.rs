//! `type: postgres` and `postgres://`.

use std::path::Path;
use std::time::Duration;

use super::{Adapter, locate, server_url_fields};
use crate::error::{Error, Result};
use crate::project::setting::{Fields, Setting};
use crate::sql::Dialect;
use crate::warehouse::{ConnectionConfig, PostgresConfig};

pub const ADAPTER: Adapter = Adapter {
    dialect: Dialect::Postgres,
    url_schemes: &["postgres", "postgresql"],
    aliases: &[("dbname", "database"), ("pass", "password")],
    public_fields: &["host", "port", "user", "role", "search_path", "sslmode"],
    default_schema: "public",
    url_fields: |url| {
        server_url_fields(url, "postgres://user:password@host:port/database", &URL_PARAMETERS)
    },
    database: |fields| fields.text("database"),
    connection,
};

const URL_PARAMETERS: [&str; 16] = [
    "schema",
    "threads",
    "host",
    "port",
    "user",
    "password",
    "dbname",
    "sslmode",
    "sslrootcert",
    "sslcert",
    "sslkey",
    "application_name",
    "role",
    "search_path",
    "connect_timeout",
    "retries",
];

fn connection(fields: &Fields, root: &Path) -> Result<ConnectionConfig> {
    let password = fields.text("password")?;
    password.iter().for_each(|password| crate::secrets::register_password(password));
    let text = |name| Ok::<_, Error>(fields.text(name)?.filter(|text| !text.is_empty()));
    let path = |name| Ok::<_, Error>(text(name)?.map(|path| locate(&path, root)));
    Ok(ConnectionConfig::Postgres(PostgresConfig {
        host: text("host")?,
        port: fields.read("port", Setting::number)?,
        user: text("user")?,
        password,
        database: text("database")?,
        ssl_mode: text("sslmode")?,
        ssl_root_cert: path("sslrootcert")?,
        ssl_cert: path("sslcert")?,
        ssl_key: path("sslkey")?,
        application_name: text("application_name")?,
        role: text("role")?,
        search_path: text("search_path")?,
        connect_timeout: fields
            .read("connect_timeout", Setting::number::<u32>)?
            .map(|it| Duration::from_secs(it.into())),
        retries: fields.read("retries", Setting::number)?.unwrap_or(1),
    }))
}

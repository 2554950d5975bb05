//! Reaching a PostgreSQL server and preparing the session.

use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgSslMode};
use sqlx::{ConnectOptions as _, PgConnection};

use super::failure;
use crate::error::{Error, Result};
use crate::sql::{Sql, sql};
use crate::warehouse::{ConnectOptions, PostgresConfig, check_cancelled};

const DEFAULT_CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub fn driver_options(config: &PostgresConfig) -> Result<PgConnectOptions> {
    let mut options = PgConnectOptions::new_without_pgpass()
        .application_name(config.application_name.as_deref().unwrap_or("dimsnap"))
        .statement_cache_capacity(0);
    type Setter = fn(PgConnectOptions, &str) -> PgConnectOptions;
    for (value, set) in [
        (&config.host, PgConnectOptions::host as Setter),
        (&config.user, PgConnectOptions::username),
        (&config.database, PgConnectOptions::database),
    ] {
        if let Some(value) = value {
            options = set(options, value);
        }
    }
    if let Some(port) = config.port {
        options = options.port(port);
    }
    match config.password.as_deref().filter(|password| !password.is_empty()) {
        Some(password) => options = options.password(password),
        // sqlx consults `~/.pgpass` only while it parses a URL.
        None => {
            let url = options.to_url_lossy();
            let found = PgConnectOptions::from_url(&url).ok().map(|found| found.to_url_lossy());
            if let Some(password) = found.as_ref().and_then(url::Url::password) {
                let password = percent_encoding::percent_decode_str(password).decode_utf8_lossy();
                crate::secrets::register_password(&password);
                options = options.password(&password);
            }
        }
    }
    if let Some(mode) = &config.ssl_mode {
        options = options.ssl_mode(mode.parse::<PgSslMode>().map_err(|_| {
            Error::usage(format!("`{mode}` is not an sslmode"))
                .hint("use disable, allow, prefer, require, verify-ca or verify-full")
        })?);
    }
    if let Some(path) = &config.ssl_root_cert {
        options = options.ssl_root_cert(path);
    }
    if let Some(path) = &config.ssl_cert {
        options = options.ssl_client_cert(path);
    }
    if let Some(path) = &config.ssl_key {
        options = options.ssl_client_key(path);
    }
    Ok(options)
}

pub async fn connect(options: &PgConnectOptions, config: &PostgresConfig) -> Result<PgConnection> {
    let timeout =
        config.connect_timeout.filter(|limit| !limit.is_zero()).unwrap_or(DEFAULT_CONNECT_TIMEOUT);
    let mut retries_left = config.retries;
    loop {
        let (error, may_pass) = match tokio::time::timeout(timeout, options.connect()).await {
            Ok(Ok(connection)) => return Ok(connection),
            Ok(Err(error)) => {
                let may_pass = is_transient(&error);
                (failure(error), may_pass)
            }
            Err(_) => (Error::failed(format!("no answer in {} s", timeout.as_secs())), true),
        };
        check_cancelled()?;
        if !may_pass || retries_left == 0 {
            let server = format!("{}:{}", options.get_host(), options.get_port());
            return Err(error
                .context(format!("cannot connect to PostgreSQL at {server}"))
                .hint("check the host, port, user, password, dbname and sslmode"));
        }
        retries_left -= 1;
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

/// The network, a server that is starting, or one that is out of connections.
fn is_transient(error: &sqlx::Error) -> bool {
    match error {
        sqlx::Error::Io(_) => true,
        sqlx::Error::Database(error) => matches!(error.code().as_deref(), Some("57P03" | "53300")),
        _ => false,
    }
}

pub fn session_setup(config: &PostgresConfig, options: &ConnectOptions) -> Sql {
    let set = |name: &str, value: &str| {
        sql!("select set_config({}, {}, false)", Sql::literal(name), Sql::literal(value))
    };
    // To the server a timeout of 0 means none.
    let lock_timeout = options.lock_timeout.as_millis().clamp(1, i32::MAX as u128);
    let mut statements = vec![
        sql!("set standard_conforming_strings = on"),
        // Digests hash values as text, which must not depend on the server's settings.
        sql!("set intervalstyle = postgres; set bytea_output = hex"),
        sql!("set lock_timeout = {lock_timeout}"),
        // Compiling costs more than it saves on statements that run once.
        sql!("set jit = off"),
        sql!(
            "select set_config('work_mem', '256MB', false) from pg_settings where name = 'work_mem' and setting::bigint < 262144"
        ),
        sql!("set temp_buffers = '256MB'"),
    ];
    statements.extend(config.role.as_deref().map(|role| set("role", role)));
    statements.extend(config.search_path.as_deref().map(|path| set("search_path", path)));
    Sql::join(statements, ";\n")
}

//! How to reach a warehouse.

use std::path::PathBuf;
use std::time::Duration;

use crate::sql::{Dialect, Sql};

#[derive(Clone)]
pub enum ConnectionConfig {
    DuckDb(DuckDbConfig),
    Postgres(PostgresConfig),
}

impl ConnectionConfig {
    pub fn dialect(&self) -> Dialect {
        match self {
            Self::DuckDb(_) => Dialect::DuckDb,
            Self::Postgres(_) => Dialect::Postgres,
        }
    }
}

#[derive(Clone, Default)]
pub struct DuckDbConfig {
    /// `None` is an in-memory database.
    pub path: Option<PathBuf>,
    /// Options that DuckDB takes only while opening a database.
    pub config_options: Vec<(String, String)>,
    /// Run once after opening: extensions, secrets, attached databases.
    pub database_setup: Vec<Sql>,
    /// Run on each connection: settings.
    pub session_setup: Vec<Sql>,
}

/// Whatever is `None` is left to the `PG*` variables and `~/.pgpass`, as in libpq.
#[derive(Clone, Default)]
pub struct PostgresConfig {
    pub host: Option<String>,
    pub port: Option<u16>,
    pub user: Option<String>,
    pub password: Option<String>,
    pub database: Option<String>,
    pub ssl_mode: Option<String>,
    pub ssl_root_cert: Option<PathBuf>,
    pub ssl_cert: Option<PathBuf>,
    pub ssl_key: Option<PathBuf>,
    pub application_name: Option<String>,
    pub role: Option<String>,
    pub search_path: Option<String>,
    pub connect_timeout: Option<Duration>,
    /// Further attempts after a failure to connect.
    pub retries: u32,
}

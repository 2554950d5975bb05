//! How to reach a warehouse.

use std::path::PathBuf;
use std::time::Duration;

use crate::sql::{Dialect, Sql};

#[derive(Clone)]
pub enum ConnectionConfig {
    DuckDb(DuckDbConfig),
    Postgres(PostgresConfig),
    Trino(TrinoConfig),
}

impl ConnectionConfig {
    pub fn dialect(&self) -> Dialect {
        match self {
            Self::DuckDb(_) => Dialect::DuckDb,
            Self::Postgres(_) => Dialect::Postgres,
            Self::Trino(_) => Dialect::Trino,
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

#[derive(Clone)]
pub struct TrinoConfig {
    pub host: String,
    pub port: u16,
    pub https: bool,
    pub trust: TrinoTrust,
    pub login: TrinoLogin,
    /// Whom statements run as, if not whoever logs in.
    pub user: Option<String>,
    pub catalog: String,
    pub schema: String,
    /// `None` is this machine's.
    pub timezone: Option<String>,
    pub session_properties: Vec<(String, String)>,
    /// Catalog and role.
    pub roles: Vec<(String, String)>,
    pub client_tags: Vec<String>,
    pub headers: Vec<(String, String)>,
    /// One of `headers` holds a credential.
    pub has_secret_header: bool,
    /// Further attempts after a request gets no answer.
    pub retries: u32,
}

#[derive(Clone)]
pub enum TrinoLogin {
    None,
    Password { user: String, password: String },
    Token(String),
}

/// Whose certificates are accepted.
#[derive(Clone)]
pub enum TrinoTrust {
    System,
    File(PathBuf),
    Anyone,
}

//! PostgreSQL: a database of its own for each test.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use sqlx::postgres::PgRow;
use sqlx::{AssertSqlSafe, Column, Connection, Executor, PgConnection, Row as _, TypeInfo};
use tokio::runtime::Runtime;

use super::engine::{Database, Session};
use super::{Cluster, Row, literal, quoted};

pub struct Scratch {
    cluster: Arc<Cluster>,
    name: String,
}

impl Scratch {
    pub fn create(cluster: Arc<Cluster>) -> Self {
        static CREATED: AtomicU64 = AtomicU64::new(0);
        let name = format!("test_{}", CREATED.fetch_add(1, Ordering::Relaxed));
        let mut admin = Client::connect(&cluster.url("postgres")).unwrap();
        admin.execute(&format!("create database {name} template template0"));
        Self { cluster, name }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Ok(mut admin) = Client::connect(&self.cluster.url("postgres")) {
            let _ = admin.try_execute(&format!("drop database {} with (force)", self.name));
        }
    }
}

impl Database for Scratch {
    fn connect(&self) -> Box<dyn Session> {
        Box::new(Client::connect(&self.url()).unwrap())
    }

    fn profile(&self) -> serde_json::Value {
        serde_json::json!({
            "type": "postgres",
            "host": "127.0.0.1",
            "port": self.cluster.port,
            "user": "postgres",
            "password": self.cluster.password,
            "dbname": self.name,
        })
    }

    fn url(&self) -> String {
        self.cluster.url(&self.name)
    }

    fn is_exclusive(&self) -> bool {
        false
    }

    fn columns_query(&self, schema: &str, table: &str) -> String {
        format!(
            "select attname, format_type(atttypid, atttypmod) from pg_attribute
            where attrelid = to_regclass({}) and attnum > 0 and not attisdropped order by attnum",
            literal(&format!("{}.{}", quoted(schema), quoted(table)))
        )
    }
}

struct Client {
    // Before the runtime, which must outlive it.
    connection: PgConnection,
    runtime: Runtime,
}

impl Client {
    fn connect(url: &str) -> Result<Self, sqlx::Error> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let url = format!("{url}?application_name=suite&sslmode=disable");
        Ok(Self { connection: runtime.block_on(PgConnection::connect(&url))?, runtime })
    }
}

impl Session for Client {
    fn try_execute(&mut self, statements: &str) -> Result<(), String> {
        self.try_query(statements).map(drop)
    }

    fn try_query(&mut self, query: &str) -> Result<Vec<Row>, String> {
        let rows = self.connection.fetch_all(sqlx::raw_sql(AssertSqlSafe(query.to_owned())));
        let rows = self.runtime.block_on(rows).map_err(|error| error.to_string())?;
        Ok(rows.iter().map(texts).collect())
    }
}

fn texts(row: &PgRow) -> Row {
    let text = |column: &sqlx::postgres::PgColumn| {
        let value: Option<String> = row.try_get_unchecked(column.ordinal()).unwrap();
        match column.type_info().name() {
            "BOOL" => value.map(|value| (value == "t").to_string()),
            _ => value,
        }
    };
    row.columns().iter().map(text).collect()
}

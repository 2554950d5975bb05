//! DuckDB: a file in the project's folder.

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use duckdb::{Config, Connection};

use super::engine::{Database, Session};
use super::{Row, literal};

const FILE_NAME: &str = "warehouse.duckdb";

thread_local! {
    /// Starting DuckDB takes far longer than attaching a file to it. It is never closed:
    /// that uses DuckDB's own thread-locals, which an ending thread may have freed already.
    static INSTANCE: ManuallyDrop<Connection> = ManuallyDrop::new(
        Connection::open_in_memory_with_flags(Config::default().threads(1).unwrap()).unwrap(),
    );
}

pub struct File(PathBuf);

impl File {
    pub fn in_project(project: &Path) -> Self {
        Self(project.join(FILE_NAME))
    }
}

impl Database for File {
    fn connect(&self) -> Box<dyn Session> {
        let mut session = Attached(INSTANCE.with(|instance| instance.try_clone()).unwrap());
        let path = literal(&self.url());
        session
            .execute(&format!("attach {path} as warehouse; use warehouse; set TimeZone = 'UTC'"));
        Box::new(session)
    }

    fn profile(&self) -> serde_json::Value {
        serde_json::json!({"type": "duckdb", "path": FILE_NAME})
    }

    fn url(&self) -> String {
        self.0.display().to_string()
    }

    fn is_exclusive(&self) -> bool {
        true
    }

    fn columns_query(&self, schema: &str, table: &str) -> String {
        format!(
            "select column_name, data_type from duckdb_columns()
            where schema_name = {} and table_name = {} order by column_index",
            literal(schema),
            literal(table)
        )
    }
}

struct Attached(Connection);

impl Drop for Attached {
    fn drop(&mut self) {
        let _ = self.try_execute("use memory; detach warehouse");
    }
}

impl Session for Attached {
    fn try_execute(&mut self, statements: &str) -> Result<(), String> {
        self.0.execute_batch(statements).map_err(|error| error.to_string())
    }

    fn try_query(&mut self, query: &str) -> Result<Vec<Row>, String> {
        let read = || -> duckdb::Result<Vec<Row>> {
            let as_text = format!("select cast(columns(*) as varchar) from ({query}\n)");
            let texts = |row: &duckdb::Row| -> duckdb::Result<Row> {
                (0..row.as_ref().column_count()).map(|index| row.get(index)).collect()
            };
            self.0.prepare(&as_text)?.query_map([], texts)?.collect()
        };
        read().map_err(|error| error.to_string())
    }
}

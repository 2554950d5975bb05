//! DuckDB: a file in the project's folder.

use std::path::{Path, PathBuf};

use duckdb::{Config, Connection};

use super::engine::{Database, Session};
use super::{Row, literal};

const FILE_NAME: &str = "warehouse.duckdb";

pub struct File(PathBuf);

impl File {
    pub fn in_project(project: &Path) -> Self {
        Self(project.join(FILE_NAME))
    }
}

impl Database for File {
    fn connect(&self) -> Box<dyn Session> {
        let config = Config::default().threads(1).unwrap();
        let connection = Connection::open_with_flags(&self.0, config).unwrap();
        connection.execute_batch("set TimeZone = 'UTC'").unwrap();
        Box::new(connection)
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

impl Session for Connection {
    fn try_execute(&mut self, statements: &str) -> Result<(), String> {
        self.execute_batch(statements).map_err(|error| error.to_string())
    }

    fn try_query(&mut self, query: &str) -> Result<Vec<Row>, String> {
        let read = || -> duckdb::Result<Vec<Row>> {
            let as_text = format!("select cast(columns(*) as varchar) from ({query}\n)");
            let texts = |row: &duckdb::Row| -> duckdb::Result<Row> {
                (0..row.as_ref().column_count()).map(|index| row.get(index)).collect()
            };
            self.prepare(&as_text)?.query_map([], texts)?.collect()
        };
        read().map_err(|error| error.to_string())
    }
}

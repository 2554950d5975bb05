//! Statements and requests on a cloud warehouse's borrowed connection.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::error::Result;
use crate::sql::{Dialect, Relation, Sql};
use crate::warehouse::bridge::{Answer, Fault, Loan};
use crate::warehouse::cancel::check_cancelled;
use crate::warehouse::session::{Row, RowSink, owned};

pub struct Link {
    pub loan: Arc<Loan>,
    pub dialect: &'static dyn Dialect,
    pub trace: Option<fn(&str)>,
}

impl Link {
    pub fn run(&self, statement: &Sql, sink: Option<&mut RowSink<'_>>) -> Result<Answer, Fault> {
        self.loan.run(&self.traced(statement), true, sink)
    }

    /// The driver's description of a query's columns, and its rows.
    pub fn fetch(&self, query: &Sql) -> Result<(Value, Vec<Row>), Fault> {
        let mut rows = Vec::new();
        let mut keep = |row: &[Option<&str>]| {
            rows.push(owned(row));
            Ok(())
        };
        Ok((self.run(query, Some(&mut keep))?.columns, rows))
    }

    /// Runs even after an interrupt.
    pub fn run_anyway(&self, statement: &Sql) -> Result<()> {
        Ok(self.loan.run(&self.traced(statement), false, None).map(drop)?)
    }

    /// The driver's description of each of a query's columns. The query is compiled, and not run.
    pub fn describe(&self, query: &Sql) -> Result<Vec<Value>, Fault> {
        check_cancelled()?;
        let text = self.dialect.written(query);
        self.trace.iter().for_each(|trace| trace(&format!("-- described, not run\n{text}")));
        self.loan.ask("describe", json!({"sql": text}))
    }

    /// For the driver's requests that are about one table, or its schema.
    pub fn ask_about<T: DeserializeOwned>(
        &self,
        what: &str,
        table: &Relation,
        mut request: Value,
    ) -> Result<T> {
        request["table"] =
            json!({"database": table.database, "schema": table.schema, "name": table.name});
        Ok(self.loan.ask(what, request)?)
    }

    fn traced(&self, statement: &Sql) -> String {
        let text = self.dialect.written(statement);
        self.trace.iter().for_each(|trace| trace(&text));
        text
    }
}

//! How BigQuery describes, stages and commits. It needs no session, so a kill leaves none open.

use serde::Deserialize;
use serde_json::{Value, json};

use super::dialect::BigQueryDialect;
use super::types;
use crate::definition::TableOptions;
use crate::error::Result;
use crate::sql::{Column, DataType, Dialect, Relation, Sql, sql};
use crate::warehouse::cancel::check_cancelled;
use crate::warehouse::catalog::{Table, TableKind};
use crate::warehouse::cloud::{Link, Service};
use crate::warehouse::ddl::Comment;
use crate::warehouse::session::Write;

/// Before the position of a write, in the error that a script raises.
const MISSED: &str = "dimsnap: other rows than planned in write ";
/// How it says that another transaction has changed the same table.
const CONFLICTS: [&str; 2] = ["concurrent update", "Could not serialize access"];
/// They follow the table's name in this order. All other properties are options.
const CLAUSES: [&str; 2] = ["partition by", "cluster by"];

pub struct BigQuery;

#[derive(Deserialize)]
struct Found {
    kind: String,
    fields: Vec<Value>,
}

impl Service for BigQuery {
    fn dialect(&self) -> &'static dyn Dialect {
        &BigQueryDialect
    }

    fn column(&self, described: &Value) -> Column {
        let data_type = BigQueryDialect.parse_type(&types::spelling(described));
        Column::new(described["name"].as_str().unwrap_or_default(), data_type)
    }

    fn table(&self, link: &Link, table: &Relation) -> Result<Option<Table>> {
        check_cancelled()?;
        let found = link.ask_about("table", table, json!({}))?;
        let Some(Found { kind, fields }) = found else { return Ok(None) };
        let kind = if kind == "TABLE" { TableKind::Partitioned } else { TableKind::View };
        Ok(Some(Table::new(fields.iter().map(|field| self.column(field)).collect(), kind)))
    }

    fn has_schema(&self, link: &Link, table: &Relation) -> Result<bool> {
        link.ask_about("has_dataset", table, json!({}))
    }

    fn list(&self, link: &Link, beside: &Relation, _: &str) -> Result<Vec<String>> {
        link.ask_about("tables", beside, json!({}))
    }

    /// One script. An error in it, or its end without `commit`, rolls it back.
    fn transact(&self, link: &Link, writes: &[Write]) -> Result<Option<usize>> {
        let checked = writes.iter().enumerate().map(|(position, (statement, planned))| {
            let message = Sql::literal(&format!("{MISSED}{position}"));
            let check = planned.map(|rows| {
                sql!("\nif @@row_count <> {rows} then raise using message = {message}; end if;")
            });
            sql!("{statement};{}", check.unwrap_or_default())
        });
        let script = sql!("begin transaction;\n{}\ncommit transaction", Sql::join(checked, "\n"));
        let Err(fault) = link.run(&script, None) else { return Ok(None) };
        let message = fault.error.message();
        let after = message
            .split_once(MISSED)
            .and_then(|(_, rest)| rest.split(|c: char| !c.is_ascii_digit()).next());
        let is_conflict = CONFLICTS.iter().any(|words| message.contains(words));
        after
            .and_then(|digits| digits.parse().ok())
            .or(is_conflict.then_some(0))
            .map(Some)
            .ok_or(fault.error)
    }

    fn staging(&self, table: &Relation, query: &Sql) -> Sql {
        sql!(
            "
            create or replace table {table}
            options (expiration_timestamp = timestamp_add(current_timestamp(), interval 12 hour)) as
            {query}"
        )
    }

    fn discard(&self, link: &Link, table: &Relation) {
        drop(link.ask_about::<Value>("drop", table, json!({})));
    }

    fn cells(&self, json: &str, width: usize) -> Sql {
        let cells =
            (0..width).map(|at| sql!("json_value(_dimsnap_cells, '$[{at}]') as c{}", at + 1));
        sql!(
            "select {}\nfrom unnest(json_query_array({})) as _dimsnap_cells",
            Sql::list(cells),
            Sql::literal(json)
        )
    }

    fn creation(&self, table: &Relation, options: &TableOptions) -> (Sql, Vec<Sql>) {
        let (clauses, options): (Vec<_>, Vec<_>) =
            options.properties.iter().partition(|(name, _)| CLAUSES.contains(&&**name));
        let clauses = clauses.iter().map(|(name, value)| sql!("\n{name} {}", Sql::raw(value)));
        let listed =
            Sql::list(options.iter().map(|(name, value)| sql!("{name} = {}", Sql::raw(value))));
        let options = (!options.is_empty()).then(|| sql!("\noptions ({listed})"));
        (sql!("create table {table}{}", Sql::join(clauses.chain(options), "")), Vec::new())
    }

    fn between_additions(&self) -> &'static str {
        ", add column "
    }

    fn widens(&self, narrow: &DataType, wide: &DataType) -> bool {
        types::widens(narrow, wide)
    }

    fn moves_between_schemas(&self) -> bool {
        false
    }

    /// In one request, since a table may be altered only five times in ten seconds.
    fn comment(&self, link: &Link, table: &Relation, comments: &[Comment]) -> Result<()> {
        link.ask_about("comment", table, json!({"comments": comments}))
    }
}

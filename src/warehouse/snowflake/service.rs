//! How Snowflake describes, stages and commits.

use serde_json::Value;

use super::dialect::SnowflakeDialect;
use super::types;
use crate::definition::TableOptions;
use crate::error::Result;
use crate::sql::{Column, DataType, Dialect, Relation, Sql, sql};
use crate::warehouse::bridge::Fault;
use crate::warehouse::catalog::{Table, TableKind};
use crate::warehouse::cloud::{Link, Service};
use crate::warehouse::ddl::{Comment, commenting};
use crate::warehouse::session::{Write, first_missed};

/// The codes of "does not exist or not authorized", and of `show` in a schema that is not there.
const MISSING: [&str; 2] = ["2003", "2043"];

pub struct Snowflake;

impl Service for Snowflake {
    fn dialect(&self) -> &'static dyn Dialect {
        &SnowflakeDialect
    }

    fn column(&self, described: &Value) -> Column {
        let data_type = SnowflakeDialect.parse_type(&types::spelling(described));
        Column::new(described["name"].as_str().unwrap_or_default(), data_type)
    }

    /// Compiling a query needs no running warehouse, as the information schema does. It does not
    /// tell a view from a table.
    fn table(&self, link: &Link, table: &Relation) -> Result<Option<Table>> {
        let described = unless_missing(link.describe(&sql!("select * from {table}")))?;
        let columns = described.map(|all| all.iter().map(|it| self.column(it)).collect());
        Ok(columns.map(|columns| Table::new(columns, TableKind::Partitioned)))
    }

    fn has_schema(&self, link: &Link, table: &Relation) -> Result<bool> {
        shown(link, table, "_dimsnap_none").map(|names| names.is_some())
    }

    fn list(&self, link: &Link, beside: &Relation, prefix: &str) -> Result<Vec<String>> {
        shown(link, beside, prefix).map(Option::unwrap_or_default)
    }

    /// A failed statement leaves the transaction open.
    fn transact(&self, link: &Link, writes: &[Write]) -> Result<Option<usize>> {
        let run = |statement: &Sql| Ok(link.run(statement, None)?.affected);
        let missed = run(&sql!("begin transaction")).and_then(|_| first_missed(writes, run));
        let ending = if matches!(missed, Ok(None)) { sql!("commit") } else { sql!("rollback") };
        let ended = link.run_anyway(&ending);
        missed.and_then(|missed| ended.map(|()| missed))
    }

    fn staging(&self, table: &Relation, query: &Sql) -> Sql {
        sql!("create or replace temporary table {table} as\n{query}")
    }

    /// It goes with the session, or when the next run takes its name.
    fn discard(&self, _: &Link, _: &Relation) {}

    fn cells(&self, json: &str, width: usize) -> Sql {
        let cells =
            (0..width).map(|at| sql!("cast(_dimsnap_cells.value[{at}] as varchar) as c{}", at + 1));
        sql!(
            "select {}\nfrom table(flatten(input => parse_json({}))) as _dimsnap_cells",
            Sql::list(cells),
            Sql::literal(json)
        )
    }

    /// A clustering key in the first statement would need a list of columns.
    fn creation(&self, table: &Relation, options: &TableOptions) -> (Sql, Vec<Sql>) {
        let (mut kind, mut clauses, mut later) = ("", Vec::new(), Vec::new());
        for (name, value) in &options.properties {
            let clause = sql!("{name} {}", Sql::raw(value));
            match name.as_str() {
                "transient" => kind = "transient ",
                "cluster by" => later.push(sql!("alter table {table} {clause}")),
                _ => clauses.push(sql!("\n{clause}")),
            }
        }
        (sql!("create {kind}table {table}{}", Sql::join(clauses, "")), later)
    }

    fn between_additions(&self) -> &'static str {
        ", "
    }

    fn widens(&self, narrow: &DataType, wide: &DataType) -> bool {
        types::widens(narrow, wide)
    }

    fn moves_between_schemas(&self) -> bool {
        true
    }

    fn comment(&self, link: &Link, table: &Relation, comments: &[Comment]) -> Result<()> {
        comments.iter().try_for_each(|it| Ok(link.run(&commenting(table, it), None).map(drop)?))
    }
}

/// `None` if there is no such schema.
fn shown(link: &Link, beside: &Relation, prefix: &str) -> Result<Option<Vec<String>>> {
    let pattern = Sql::literal(&format!("{prefix}%"));
    let show = sql!("show terse tables like {pattern} in schema {}", beside.schema_path());
    let Some((_, rows)) = unless_missing(link.fetch(&show))? else { return Ok(None) };
    // The name comes after `created_on`.
    Ok(Some(rows.iter().filter_map(|row| row.get(1)?.clone()).collect()))
}

fn unless_missing<T>(outcome: Result<T, Fault>) -> Result<Option<T>> {
    match outcome {
        Ok(found) => Ok(Some(found)),
        Err(fault) if MISSING.contains(&&*fault.code) => Ok(None),
        Err(fault) => Err(fault.error),
    }
}

//! Making and altering DuckDB's schemas and tables.

use std::sync::Mutex;

use super::catalog::in_schema_of;
use super::dialect::DuckDialect;
use super::session::DuckDb;
use crate::definition::Index;
use crate::error::{Error, Result};
use crate::sql::tokens::Lexis;
use crate::sql::tokens::{tokenize, with_name_replaced};
use crate::sql::{Column, Ident, Relation, Sql, sql};
use crate::warehouse::cancel::locked;
use crate::warehouse::ddl::{Ddl, column_renaming, commenting, index_creation};
use crate::warehouse::session::{Row, Session};

/// Two connections that create one schema at once conflict.
static SCHEMA_CREATION: Mutex<()> = Mutex::new(());

impl Ddl for DuckDb {
    fn ensure_schema(&self, table: &Relation) -> Result<()> {
        let _one_at_a_time = locked(&SCHEMA_CREATION);
        self.execute(&sql!("create schema if not exists {}", table.schema_path()))
    }

    fn drop_schema(&self, table: &Relation) -> Result<()> {
        self.release(&sql!("drop schema if exists {} cascade", table.schema_path()))
    }

    fn widen(&self, table: &Relation, column: &Column, value: &Sql) -> Result<()> {
        let Column { name, data_type } = column;
        let alter = sql!("alter table {table} alter column {name} type {data_type} using {value}");
        alter_indexed(self, table, &alter, &|keys| keys.to_owned())
    }

    fn rename_column(&self, table: &Relation, old: &Ident, new: Option<&Ident>) -> Result<()> {
        let in_index = |keys: &str| with_name_replaced(keys, &DuckDialect, old, new.unwrap_or(old));
        alter_indexed(self, table, &column_renaming(table, old, new), &in_index)
    }

    /// It has no statement that moves a table to another schema.
    fn move_table(&self, from: &Relation, to: &Relation) -> Result<()> {
        match from.schema == to.schema && listed(self, from, "sql", "duckdb_indexes")?.is_empty() {
            true => self.execute(&sql!("alter table {from} rename to {}", to.name)),
            false => remake(self, [from, to], None, &|keys| keys.to_owned()),
        }
    }

    fn create_index(&self, table: &Relation, index: &Index) -> Result<()> {
        self.execute(&index_creation(table, index, &Sql::default()))
    }
}

fn listed(session: &DuckDb, table: &Relation, values: &str, catalog: &str) -> Result<Vec<Row>> {
    let (schema, name) = (in_schema_of(table), Sql::literal(table.name.name()));
    session.rows(&sql!(
        "select {values} from {catalog}() where {schema} and lower(table_name) = lower({name})"
    ))
}

/// Turns the bracket that lists an index's columns into the one that it is to have.
type InIndex<'a> = &'a dyn Fn(&str) -> String;

/// DuckDB refuses to alter a table that has an index, and a dropped index lasts until the commit.
fn alter_indexed(session: &DuckDb, table: &Relation, alter: &Sql, keys: InIndex<'_>) -> Result<()> {
    match listed(session, table, "sql", "duckdb_indexes")?.is_empty() {
        true => session.execute(alter),
        false => remake(session, [table, table], Some(alter), keys),
    }
}

/// Makes a table anew from its own definition, with its rows, comments and indexes.
fn remake(
    session: &DuckDb,
    [from, to]: [&Relation; 2],
    alter: Option<&Sql>,
    keys: InIndex<'_>,
) -> Result<()> {
    let bracket = |statement: &Option<String>| {
        let statement = statement.as_deref().unwrap_or_default();
        let start = tokenize(statement, Lexis::STANDARD)?
            .iter()
            .find(|it| it.is("("))
            .map(|it| it.range.start);
        Ok::<_, Error>(statement[start.unwrap_or_default()..].to_owned())
    };
    let rows = session.stage("remade", &sql!("select * from {from}"))?;
    let mut statements = vec![sql!("drop table {from}")];
    for definition in listed(session, from, "sql", "duckdb_tables")?.iter().flatten() {
        statements.push(sql!("create table {to} {}", Sql::raw(&bracket(definition)?)));
    }
    statements.push(sql!("insert into {to} select * from {rows}"));
    let of_table = listed(session, from, "null, comment", "duckdb_tables")?;
    for row in [of_table, listed(session, from, "column_name, comment", "duckdb_columns")?].concat()
    {
        let [column, Some(comment)] = row.as_slice() else { continue };
        statements.push(commenting(to, &(column.as_ref().map(Ident::new), comment.clone())));
    }
    statements.extend(alter.cloned());
    for row in listed(session, from, "index_name, is_unique, sql", "duckdb_indexes")? {
        let [Some(name), is_unique, definition] = row.as_slice() else { continue };
        let unique = if is_unique.as_deref() == Some("true") { "unique " } else { "" };
        let (name, keys) = (Ident::new(name), Sql::raw(&keys(&bracket(definition)?)));
        statements.push(sql!("create {unique}index {name} on {to} {keys}"));
    }
    statements.iter().try_for_each(|statement| session.execute(statement))
}

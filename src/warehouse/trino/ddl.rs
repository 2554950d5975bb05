//! Making and altering Trino's schemas and tables.

use super::connection::Trino;
use super::scratch::{self, Name};
use crate::definition::TableOptions;
use crate::error::Result;
use crate::sql::{DataType, Ident, Relation, Sql, sql};
use crate::warehouse::cancel::locked;
use crate::warehouse::ddl::Ddl;
use crate::warehouse::formats::TableFormats;
use crate::warehouse::session::Session;

impl Trino {
    /// Runs the statement that creates a scratch table, making its schema if need be.
    pub(super) fn create_in_schema(
        &self,
        table: &Relation,
        statement: &Sql,
        optional: &[(String, &str)],
    ) -> Result<()> {
        self.format(table)?;
        let create = || {
            self.with_optional(optional, |properties| {
                self.finish(self.submit(&statement.text(), properties)?, &mut |_| Ok(())).map(drop)
            })
        };
        match create() {
            Err(fault) if fault.code.ends_with("NOT_FOUND") && !self.lists_schema(table)? => {
                self.ensure_schema(table)?;
                Ok(create()?)
            }
            created => Ok(created?),
        }
    }

    fn lists_schema(&self, table: &Relation) -> Result<bool> {
        let schemas =
            self.rows(&sql!("show schemas from {}", Ident::new(self.catalog_of(table))))?;
        Ok(schemas.contains(&vec![Some(self.schema_of(table))]))
    }

    /// `definition` follows the name in `create table`. Under a lock, the table goes beside it.
    pub(super) fn create_staged(&self, purpose: &str, definition: &Sql) -> Result<Relation> {
        let table = {
            let mut held = locked(&self.held);
            held.tables_made += 1;
            let (scope, beside) = match held.leases.last() {
                Some((lease, _)) => (lease.scope.as_str(), &lease.table),
                None => (scratch::UNLOCKED, &self.home),
            };
            let purpose = &format!("{purpose}_{}", held.tables_made);
            let table = Name { scope, connection: &self.id, purpose }.beside(beside);
            held.staged.push(table.clone());
            table
        };
        let statistics = match self.is_iceberg(&table)? {
            true => "collect_extended_statistics_on_write",
            false => "extended_statistics_collect_on_write",
        };
        let statistics = format!("{}.{statistics}", self.catalog_of(&table));
        let statement = sql!("create table {table} {definition}");
        self.create_in_schema(&table, &statement, &[(statistics, "false")])?;
        Ok(table)
    }
}

impl Ddl for Trino {
    fn ensure_schema(&self, table: &Relation) -> Result<()> {
        self.format(table)?;
        // Even `if not exists` needs the right to create schemas, and races with itself.
        if self.lists_schema(table)? {
            return Ok(());
        }
        let [catalog, schema] = [self.catalog_of(table), self.schema_of(table)].map(Ident::new);
        match self.execute(&sql!("create schema if not exists {catalog}.{schema}")) {
            Err(_) if self.lists_schema(table)? => Ok(()),
            created => created,
        }
    }

    fn drop_schema(&self, table: &Relation) -> Result<()> {
        let [catalog, schema] = [self.catalog_of(table), self.schema_of(table)].map(Ident::new);
        Ok(self
            .client
            .unconditionally(&sql!("drop schema if exists {catalog}.{schema} cascade"))?)
    }

    fn cannot_widen(
        &self,
        table: &Relation,
        [narrow, wide]: [&DataType; 2],
    ) -> Result<Option<&'static str>> {
        let format = self.format(table)?;
        Ok((!(format.widens)(narrow, wide)).then_some(format.name))
    }

    fn creation(&self, table: &Relation, options: &TableOptions) -> Sql {
        let property =
            |(name, value): &(String, String)| sql!("{} = {}", Ident::new(name), Sql::raw(value));
        if options.properties.is_empty() {
            return sql!("create table {table}");
        }
        sql!("create table {table} with ({})", Sql::list(options.properties.iter().map(property)))
    }
}

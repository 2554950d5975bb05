//! Questions about tables. Each statement is slow, so many are asked in one.

use super::client::is_missing_table;
use super::connection::Trino;
use super::dialect::TrinoDialect;
use super::iceberg;
use super::scratch::Name;
use crate::error::{ErrorKind, Result};
use crate::sql::{Column, Columns, Dialect, Relation, Sql, sql};
use crate::warehouse::cancel::locked;
use crate::warehouse::catalog::{Catalog, Look, Seen, Table, TableKind, one_by_one};
use crate::warehouse::formats::TableFormats;
use crate::warehouse::session::{Row, Session, owned};
use crate::warehouse::side_by_side::{marked, split};

/// Views are not told from tables: they show by having no snapshots.
const KIND: TableKind = TableKind::Partitioned;

fn no_rows_of(rows: &dyn std::fmt::Display) -> Sql {
    sql!("select * from {rows} limit 0")
}

impl Trino {
    /// Whether `table` exists, if the lease's listing of its schema still tells.
    fn is_listed(&self, table: &Relation) -> Option<bool> {
        let held = Some(locked(&self.held)).filter(|_| Name::of(table).is_none())?;
        let (_, tables) =
            held.listing.as_ref().filter(|(schema, _)| *schema == table.sibling(""))?;
        Some(tables.iter().any(|listed| TrinoDialect.same_name(&listed.name, &table.name)))
    }

    /// Each query's columns and rows.
    fn side_by_side(&self, queries: &[Sql]) -> Result<Vec<(Vec<Column>, Vec<Row>)>> {
        let parts = queries.iter().enumerate().map(|(number, query)| {
            let condition = if number == 0 { "" } else { " on false" };
            sql!("{} as part_{number}{condition}", marked(number, query))
        });
        let (query, mut rows) =
            (sql!("select *\nfrom {}", Sql::join(parts, "\nfull join ")), vec![]);
        let columns = self.run(&query.text(), &mut |row| {
            rows.push(owned(row));
            Ok(())
        })?;
        Ok(split(&columns, &rows))
    }

    /// `None` if it cannot be done, as when a table is missing.
    fn look_at_once(&self, look: &Look) -> Result<Option<Seen>> {
        let present = || look.tables.iter().filter(|table| self.is_listed(table) != Some(false));
        let queries: Vec<_> =
            present().map(|table| no_rows_of(table)).chain(look.queries.iter().cloned()).collect();
        if queries.len() < 2 {
            return Ok(None);
        }
        let mut answers = match self.side_by_side(&queries) {
            Ok(answers) if answers.len() == queries.len() => answers.into_iter(),
            Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
            _ => return Ok(None),
        };
        let table = |table| match self.is_listed(table) {
            Some(false) => None,
            _ => answers.next().map(|(columns, _)| Table::new(columns, KIND)),
        };
        let tables = look.tables.iter().map(table).collect();
        Ok(Some(Seen { tables, rows: answers.map(|(_, rows)| rows).collect() }))
    }
}

impl Catalog for Trino {
    fn table(&self, relation: &Relation) -> Result<Option<Table>> {
        if self.is_listed(relation) == Some(false) {
            return Ok(None);
        }
        match self.run(&no_rows_of(relation).text(), &mut |_| Ok(())) {
            Ok(columns) => Ok(Some(Table::new(columns, KIND))),
            Err(fault) if is_missing_table(&fault) => Ok(None),
            Err(fault) if fault.code == "PERMISSION_DENIED" => {
                Ok(Some(Table { readable: false, ..Table::new(Vec::new(), KIND) }))
            }
            Err(fault) => Err(fault.error),
        }
    }

    fn look(&self, look: &Look) -> Result<Seen> {
        self.look_at_once(look)?.map_or_else(|| one_by_one(self, look), Ok)
    }

    fn kinds(&self, relations: &[Relation]) -> Result<Vec<Option<TableKind>>> {
        let kind = |table| match self.is_listed(table) {
            Some(exists) => Ok(exists.then_some(KIND)),
            None => Ok(self.table(table)?.map(|found| found.kind)),
        };
        relations.iter().map(kind).collect()
    }

    fn formats(&self) -> Option<&dyn TableFormats> {
        Some(self)
    }

    fn may_hold_still(&self, _: &Relation) -> Result<bool> {
        Ok(true)
    }

    fn held_still(&self, table: &Relation, columns: &[Column]) -> Result<Option<Sql>> {
        iceberg::pinned(self, table, columns)
    }

    /// A table format changes some types, and a time's number of digits shows in the ids.
    fn copied(&self, rows: &Sql) -> Result<(Sql, Vec<Column>)> {
        let copy = sql!("{}", self.stage("source", &sql!("select * from {rows} as source"))?);
        let mut answers = self.side_by_side(&[no_rows_of(&copy), no_rows_of(rows)])?;
        let [own, stored] = [(); 2].map(|()| answers.pop().unwrap_or_default().0);
        Ok((Columns::new(&TrinoDialect, &stored).conform(&copy, &own), stored))
    }

    fn tables_named(&self, beside: &Relation, prefix: &str) -> Result<Vec<Relation>> {
        let mut tables = self.list(beside)?;
        tables.retain(|table| table.name.name().starts_with(prefix));
        Ok(tables)
    }
}

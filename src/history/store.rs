//! The tables that hold one snapshot's history, and the one way to write to them.

use super::lake::merge_row;
use super::{Shape, View};
use crate::definition::Definition;
use crate::error::{Error, Result};
use crate::sql::{Column, DataType, Relation, Sql, sql};
use crate::warehouse::{Table, TableKind, Warehouse};

/// PostgreSQL cuts names at 63 bytes; this leaves room for the longest prefix.
const LONGEST_SUFFIX: usize = 44;
const ROWS_PREFIX: &str = "_dimsnap_v";

#[derive(Clone, Copy)]
pub struct Store<'a> {
    pub warehouse: &'a dyn Warehouse,
    pub definition: &'a Definition,
    /// Every write is skipped.
    pub dry_run: bool,
}

impl Store<'_> {
    pub fn table(&self) -> &Relation {
        &self.definition.table
    }

    pub fn log_table(&self) -> Relation {
        self.beside("_dimsnap_log")
    }

    pub fn journal_table(&self) -> Relation {
        self.beside("_dimsnap_journal")
    }

    pub fn refs_table(&self) -> Relation {
        self.beside("_dimsnap_refs")
    }

    /// The rows that a commit on a branch wrote.
    pub fn branch_table(&self, version: u64) -> Relation {
        self.beside(&format!("{ROWS_PREFIX}{version}"))
    }

    /// All the rows of a version, kept for a tag.
    pub fn copy_table(&self, version: u64) -> Relation {
        self.beside(&format!("{ROWS_PREFIX}{version}c"))
    }

    /// Every branch table and copy that exists.
    pub fn row_tables(&self) -> Result<Vec<Relation>> {
        let suffix = format!("_{}", self.suffix());
        let is_ours = |table: &Relation| {
            let name = table.name.name();
            let version =
                name.strip_prefix(ROWS_PREFIX).and_then(|rest| rest.strip_suffix(&suffix));
            version.is_some_and(|version| version.trim_end_matches('c').parse::<u64>().is_ok())
        };
        let mut tables = self.warehouse.tables_named(self.table(), ROWS_PREFIX)?;
        tables.retain(is_ours);
        Ok(tables)
    }

    pub(super) fn beside(&self, prefix: &str) -> Relation {
        self.table().sibling(&format!("{prefix}_{}", self.suffix()))
    }

    fn suffix(&self) -> String {
        let name = self.warehouse.dialect().quoted(self.table().name.name());
        let name = name.name();
        if name.len() <= LONGEST_SUFFIX {
            return name.to_owned();
        }
        let hash = blake3::hash(name.as_bytes()).to_hex();
        format!("{}_{}", &name[..name.floor_char_boundary(LONGEST_SUFFIX - 13)], &hash[..12])
    }

    pub fn write(&self, statement: &Sql) -> Result<()> {
        if self.dry_run { Ok(()) } else { self.warehouse.execute(statement) }
    }

    /// The snapshot table, if it exists.
    pub fn describe(&self) -> Result<Option<Table>> {
        match self.warehouse.table(self.table())? {
            Some(table) if table.kind == TableKind::View => {
                Err(Error::failed(format!("{} exists but is not a table", self.table().label()))
                    .hint("drop it, or give the snapshot another `alias` or `schema`"))
            }
            table => Ok(table),
        }
    }

    /// The snapshot table as it is now.
    pub fn view(&self, columns: &[Column], earlier: Option<&Shape>) -> Result<View> {
        let shape = Shape::of_table(self.warehouse.dialect(), self.definition, columns, earlier)?;
        Ok(View { shape, rows: sql!("{}", self.table()) })
    }

    pub fn no_table(&self) -> Error {
        Error::failed(format!("the table {} does not exist", self.table().label()))
            .hint(format!("`dimsnap snapshot -s {}` creates it", self.definition.name))
    }

    /// `create table` for one of our own, from names and types.
    pub(super) fn create(&self, table: &Relation, columns: &[(&str, &str)]) -> Result<()> {
        let columns =
            columns.iter().map(|(name, spelling)| sql!("\"{name}\" {}", self.own_type(spelling)));
        self.write(&sql!("create table if not exists {table} (\n    {:4}\n)", Sql::lines(columns)))
    }

    fn own_type(&self, spelling: &str) -> DataType {
        match spelling {
            "timestamp" => self.warehouse.dialect().timestamp_type(),
            _ => DataType::new(spelling),
        }
    }

    pub(super) fn values(&self, columns: &[(&str, &str)], row: &[Option<String>]) -> Vec<Sql> {
        let typed = |((_, spelling), value): (&(&str, &str), &Option<String>)| {
            sql!("cast({} as {})", Sql::optional_literal(value.as_deref()), self.own_type(spelling))
        };
        columns.iter().zip(row).map(typed).collect()
    }

    /// Adds a row whose value in the column `key` is new.
    pub(super) fn insert(
        &self,
        table: &Relation,
        columns: &[(&str, &str)],
        row: &[Option<String>],
        key: &str,
    ) -> Result<()> {
        let values = self.values(columns, row);
        self.write(&match self.warehouse.lake() {
            // A lock there can be lost.
            Some(_) => merge_row(
                table,
                columns,
                &values,
                key,
                Some("another command has written the log meanwhile"),
            ),
            None => {
                sql!("insert into {table} ({})\nvalues ({})", names(columns), Sql::list(values))
            }
        })
    }

    /// Adds a row in place of any with its value in the column `key`.
    pub(super) fn replace(
        &self,
        table: &Relation,
        columns: &[(&str, &str)],
        row: &[Option<String>],
        key: &str,
    ) -> Result<()> {
        let values = self.values(columns, row);
        if self.warehouse.lake().is_some() {
            return self.write(&merge_row(table, columns, &values, key, None));
        }
        for (_, value) in columns.iter().zip(&values).filter(|((name, _), _)| *name == key) {
            self.write(&sql!("delete from {table} where \"{key}\" = {value}"))?;
        }
        self.insert(table, columns, row, key)
    }
}

pub(super) fn names(columns: &[(&str, &str)]) -> Sql {
    Sql::list(columns.iter().map(|(name, _)| crate::sql::Ident::new(*name)))
}

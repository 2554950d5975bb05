//! The tables that hold one snapshot's history, and the one way to write to them.

use super::{Shape, View};
use crate::definition::Definition;
use crate::error::{Error, Result};
use crate::sql::{Column, Relation, Sql, sql};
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

    fn beside(&self, prefix: &str) -> Relation {
        self.table().sibling(&format!("{prefix}_{}", self.suffix()))
    }

    fn suffix(&self) -> String {
        let name = self.table().name.name();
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

    pub fn avoid_nested_loops(&self, avoid: bool) -> Result<()> {
        let statement = self.warehouse.dialect().avoid_nested_loops(avoid);
        statement.map_or(Ok(()), |statement| self.warehouse.execute(&statement))
    }

    /// `create table` for one of our own, from names and types.
    pub(super) fn create(&self, table: &Relation, columns: &[(&str, &str)]) -> Result<()> {
        let columns =
            columns.iter().map(|(name, spelling)| Sql::raw(&format!("\"{name}\" {spelling}")));
        self.write(&sql!("create table if not exists {table} (\n    {:4}\n)", Sql::lines(columns)))
    }

    pub(super) fn insert(
        &self,
        table: &Relation,
        columns: &[(&str, &str)],
        row: &[Option<String>],
    ) -> Result<()> {
        let values = columns.iter().zip(row).map(|((_, spelling), value)| {
            sql!("cast({} as {})", Sql::optional_literal(value.as_deref()), Sql::raw(spelling))
        });
        self.write(&sql!(
            "insert into {table} ({})\nvalues ({})",
            names(columns),
            Sql::list(values)
        ))
    }
}

pub(super) fn names(columns: &[(&str, &str)]) -> Sql {
    Sql::list(columns.iter().map(|(name, _)| crate::sql::Ident::new(*name)))
}

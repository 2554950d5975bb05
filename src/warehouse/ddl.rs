//! Making, altering and dropping schemas and tables.

use std::collections::BTreeMap;

use super::session::Session;
use crate::definition::{Index, TableOptions};
use crate::error::Result;
use crate::sql::{Column, DataType, Ident, Relation, Sql, sql};

/// The description of a column, or else of its table.
pub type Comment = (Option<Ident>, String);

pub trait Ddl: Session {
    /// Creates `table`'s schema if it is missing, safely beside other writers doing the same.
    fn ensure_schema(&self, table: &Relation) -> Result<()>;

    /// Drops `table`'s schema with all that it holds, even after an interrupt. For scratch schemas.
    fn drop_schema(&self, table: &Relation) -> Result<()>;

    /// The statements that add columns, each of which is `declared` by its name and type.
    fn additions(&self, table: &Relation, declared: &[Sql]) -> Vec<Sql> {
        declared.iter().map(|column| sql!("alter table {table} add column {column}")).collect()
    }

    /// What has no way to [`Ddl::widen`] a column so, by name. `None` if it can be done.
    fn cannot_widen(
        &self,
        _table: &Relation,
        _types: [&DataType; 2],
    ) -> Result<Option<&'static str>> {
        Ok(None)
    }

    /// Gives a column a type that holds all of its values, keeping its collation and the table's
    /// indexes. `value` computes the new value from the old, for an engine that must be told.
    fn widen(&self, table: &Relation, column: &Column, _value: &Sql) -> Result<()> {
        let Column { name, data_type } = column;
        self.execute(&sql!("alter table {table} alter column {name} set data type {data_type}"))
    }

    /// Without a `new` name, the column is dropped.
    fn rename_column(&self, table: &Relation, old: &Ident, new: Option<&Ident>) -> Result<()> {
        self.execute(&column_renaming(table, old, new))
    }

    /// Whether [`Ddl::move_table`] can take a table to another schema.
    fn moves_between_schemas(&self) -> bool {
        true
    }

    /// Gives a table another name or schema in its database, with its indexes and grants.
    fn move_table(&self, from: &Relation, to: &Relation) -> Result<()> {
        self.execute(&sql!("alter table {from} rename to {to}"))
    }

    /// What comes before `as` in the statement that makes `table` from a query.
    fn creation(&self, table: &Relation, _options: &TableOptions) -> Sql {
        sql!("create table {table}")
    }

    /// The statements that give a new table the rest of its `options`.
    fn after_creation(&self, _table: &Relation, _options: &TableOptions) -> Vec<Sql> {
        Vec::new()
    }

    fn comment(&self, table: &Relation, comments: &[Comment]) -> Result<()> {
        comments.iter().try_for_each(|comment| self.queue(&commenting(table, comment)))
    }

    /// Does nothing where there are no indexes, as in dbt.
    fn create_index(&self, _table: &Relation, _index: &Index) -> Result<()> {
        Ok(())
    }

    /// Leaves exactly these privileges with these grantees, besides the user's own. Does nothing
    /// where there are no users.
    fn set_grants(&self, _table: &Relation, _wanted: &BTreeMap<String, Vec<String>>) -> Result<()> {
        Ok(())
    }

    /// Lets rows of a table without a key be updated and deleted, if the engine would not.
    fn allow_changes(&self, _table: &Relation) -> Result<()> {
        Ok(())
    }
}

pub fn commenting(table: &Relation, (column, text): &Comment) -> Sql {
    let subject =
        column.as_ref().map_or(sql!("table {table}"), |name| sql!("column {table}.{name}"));
    sql!("comment on {subject} is {}", Sql::literal(text))
}

pub fn column_renaming(table: &Relation, old: &Ident, new: Option<&Ident>) -> Sql {
    match new {
        Some(new) => sql!("alter table {table} rename column {old} to {new}"),
        None => sql!("alter table {table} drop column {old}"),
    }
}

/// `method` goes between the table and its columns.
pub fn index_creation(table: &Relation, index: &Index, method: &Sql) -> Sql {
    // A renamed table keeps its indexes' names, so a name that followed from the table could be taken.
    let name = Ident::new(uuid::Uuid::new_v4().simple().to_string());
    let unique = if index.unique { sql!("unique ") } else { Sql::default() };
    let columns = Sql::list(index.columns.iter().map(|column| Sql::raw(column)));
    sql!("create {unique}index {name} on {table}{method} ({columns})")
}

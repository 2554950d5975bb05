//! Making and altering a cloud warehouse's schemas and tables.

use super::session::Cloud;
use crate::definition::TableOptions;
use crate::error::Result;
use crate::sql::{DataType, Relation, Sql, sql};
use crate::warehouse::cancel::locked;
use crate::warehouse::ddl::{Comment, Ddl};
use crate::warehouse::session::Session;

impl Ddl for Cloud {
    fn ensure_schema(&self, table: &Relation) -> Result<()> {
        // Even `if not exists` needs the right to create schemas.
        if self.service.has_schema(&self.link, table)? {
            return Ok(());
        }
        self.execute(&sql!("create schema if not exists {}", table.schema_path()))
    }

    fn drop_schema(&self, table: &Relation) -> Result<()> {
        locked(&self.known).clear();
        self.link.run_anyway(&sql!("drop schema if exists {} cascade", table.schema_path()))
    }

    fn cannot_widen(
        &self,
        _: &Relation,
        [narrow, wide]: [&DataType; 2],
    ) -> Result<Option<&'static str>> {
        Ok((!self.service.widens(narrow, wide)).then(|| self.dialect().title()))
    }

    /// All in one, since a table may be altered only so often.
    fn additions(&self, table: &Relation, declared: &[Sql]) -> Vec<Sql> {
        let columns = Sql::join(declared, self.service.between_additions());
        Vec::from_iter(
            (!declared.is_empty()).then(|| sql!("alter table {table} add column {columns}")),
        )
    }

    fn moves_between_schemas(&self) -> bool {
        self.service.moves_between_schemas()
    }

    fn move_table(&self, from: &Relation, to: &Relation) -> Result<()> {
        let name = if self.moves_between_schemas() { sql!("{to}") } else { sql!("{}", to.name) };
        self.execute(&sql!("alter table {from} rename to {name}"))
    }

    fn creation(&self, table: &Relation, options: &TableOptions) -> Sql {
        self.service.creation(table, options).0
    }

    fn after_creation(&self, table: &Relation, options: &TableOptions) -> Vec<Sql> {
        self.service.creation(table, options).1
    }

    fn comment(&self, table: &Relation, comments: &[Comment]) -> Result<()> {
        self.service.comment(&self.link, table, comments)
    }
}

//! Questions about a cloud warehouse's tables.

use super::session::Cloud;
use crate::error::Result;
use crate::sql::{Column, Relation, Sql, sql};
use crate::warehouse::cancel::locked;
use crate::warehouse::catalog::{Catalog, Look, Seen, Table, TableKind, one_by_one};
use crate::warehouse::session::{Row, Session};
use crate::warehouse::side_by_side::{PART, marked, split};

impl Cloud {
    /// Each query's rows, from one statement.
    fn side_by_side(&self, queries: &[Sql]) -> Result<Vec<Vec<Row>>> {
        let numbers: Vec<_> = (0..queries.len()).map(|number| sql!("{number}")).collect();
        // An outer join needs an equality between its sides.
        let parts = queries.iter().enumerate().map(|(n, query)| {
            sql!("left join {} as part_{n} on {PART}_{n} = _dimsnap_asked", marked(n, query))
        });
        let asked = self.dialect().rows_of(&numbers, "_dimsnap_asked");
        let query = sql!("select *\nfrom {asked}\n{}", Sql::join(parts, "\n"));
        let (described, rows) = self.link.fetch(&query)?;
        let described = described.as_array().into_iter().flatten();
        let columns: Vec<Column> = described.map(|it| self.service.column(it)).collect();
        Ok(split(&columns, &rows).into_iter().map(|(_, rows)| rows).collect())
    }
}

impl Catalog for Cloud {
    fn table(&self, relation: &Relation) -> Result<Option<Table>> {
        if let Some(known) = locked(&self.known).get(relation) {
            return Ok(known.clone());
        }
        let found = self.service.table(&self.link, relation)?;
        locked(&self.known).insert(relation.clone(), found.clone());
        Ok(found)
    }

    fn look(&self, look: &Look) -> Result<Seen> {
        if look.queries.len() < 2 {
            return one_by_one(self, look);
        }
        let tables = look.tables.iter().map(|table| self.table(table)).collect::<Result<_>>()?;
        Ok(Seen { tables, rows: self.side_by_side(&look.queries)? })
    }

    /// Not remembered: a writer asks this before it reads the head, and another may commit in between.
    fn kinds(&self, relations: &[Relation]) -> Result<Vec<Option<TableKind>>> {
        relations
            .iter()
            .map(|table| Ok(self.service.table(&self.link, table)?.map(|found| found.kind)))
            .collect()
    }

    fn has_schema(&self, table: &Relation) -> Result<bool> {
        self.service.has_schema(&self.link, table)
    }

    fn proof(&self) -> Option<Relation> {
        let version = env!("CARGO_PKG_VERSION").replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        Some(
            self.home
                .sibling(self.dialect().unquoted(&format!("_dimsnap_selftest_{version}")).name()),
        )
    }

    fn may_hold_still(&self, _: &Relation) -> Result<bool> {
        Ok(false)
    }

    fn tables_named(&self, beside: &Relation, prefix: &str) -> Result<Vec<Relation>> {
        let prefix = self.dialect().unquoted(prefix);
        let names = self.service.list(&self.link, beside, prefix.name())?;
        Ok(names
            .iter()
            .filter(|name| name.starts_with(prefix.name()))
            .map(|name| beside.sibling(name))
            .collect())
    }
}

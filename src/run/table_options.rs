//! Grants, comments and indexes, in dbt's order.

use std::collections::BTreeMap;

use crate::definition::{Definition, Index};
use crate::error::{Error, Result};
use crate::sql::{Columns, Dialect, Ident, Relation, Sql, sql};
use crate::warehouse::Warehouse;

pub fn apply(warehouse: &dyn Warehouse, definition: &Definition, table_is_new: bool) -> Result<()> {
    let (table, options) = (&definition.table, &definition.table_options);
    let about = |setting: &'static str| {
        move |error: Error| {
            error.context(format!("in `{setting}`")).at(definition.origin.of(setting))
        }
    };
    // DuckDB has no users.
    if let (Some(grants), Dialect::Postgres) = (&options.grants, warehouse.dialect()) {
        grant(warehouse, table, grants).map_err(about("grants"))?;
    }
    if let Some(comment) = &options.comment {
        warehouse.execute(&sql!("comment on table {table} is {}", Sql::literal(comment)))?;
    }
    if !options.column_comments.is_empty() {
        let columns = warehouse.table(table)?.map(|table| table.columns).unwrap_or_default();
        for (name, comment) in &options.column_comments {
            let Some(column) = Columns::new(warehouse.dialect(), &columns).find(name) else {
                continue;
            };
            warehouse.execute(&sql!(
                "comment on column {table}.{} is {}",
                column.name,
                Sql::literal(comment)
            ))?;
        }
    }
    // Trino has none, and dbt passes over them there.
    let mut indexes =
        options.indexes.iter().filter(|_| table_is_new && warehouse.dialect() != Dialect::Trino);
    indexes
        .try_for_each(|index| warehouse.execute(&create_index(warehouse.dialect(), table, index)))
        .map_err(about("indexes"))
}

/// Leaves exactly the configured grants, besides the user's own.
fn grant(
    warehouse: &dyn Warehouse,
    table: &Relation,
    wanted: &BTreeMap<String, Vec<String>>,
) -> Result<()> {
    if wanted.is_empty() {
        return Ok(());
    }
    let held = warehouse.rows(&sql!(
        "
        select lower(privilege_type), case when grantee = 0 then 'public' else pg_get_userbyid(grantee) end
        from pg_class, aclexplode(relacl)
        where oid = to_regclass({}) and grantee <> relowner and pg_has_role(grantor, 'usage')",
        Sql::literal(&sql!("{table}").text())
    ))?;
    let held: Vec<_> = held
        .iter()
        .filter_map(|row| Some((row.first()?.clone()?, Ident::new(row.get(1)?.clone()?))))
        .collect();
    let role =
        |written: &String| Dialect::Postgres.parse_name(written).unwrap_or(Ident::new(written));
    let wanted: Vec<_> = wanted
        .iter()
        .flat_map(|(privilege, roles)| {
            roles.iter().map(|written| (privilege.to_lowercase(), role(written)))
        })
        .collect();
    for (privilege, role) in held.iter().filter(|grant| !wanted.contains(grant)) {
        warehouse.execute(&sql!("revoke {} on {table} from {role}", Sql::raw(privilege)))?;
    }
    for (privilege, role) in wanted.iter().filter(|grant| !held.contains(grant)) {
        warehouse.execute(&sql!("grant {} on {table} to {role}", Sql::raw(privilege)))?;
    }
    Ok(())
}

fn create_index(dialect: Dialect, table: &Relation, index: &Index) -> Sql {
    // A renamed table keeps its indexes' names, so a name that followed from the table could be taken.
    let name = Ident::new(uuid::Uuid::new_v4().simple().to_string());
    let unique = if index.unique { sql!("unique ") } else { Sql::default() };
    let method = index.method.as_deref().filter(|_| dialect == Dialect::Postgres);
    let method =
        method.map(|method| sql!(" using {}", dialect.unquoted(method))).unwrap_or_default();
    let columns = Sql::list(index.columns.iter().map(|column| Sql::raw(column)));
    sql!("create {unique}index {name} on {table}{method} ({columns})")
}

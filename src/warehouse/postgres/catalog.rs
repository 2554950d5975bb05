//! Questions to PostgreSQL's catalogue.

use sqlx::Column as _;
use sqlx::postgres::PgColumn;

use crate::error::Result;
use crate::sql::{Column, DataType, Ident, Relation, Sql, sql};
use crate::warehouse::{Table, TableKind, Warehouse};

pub fn table(session: &dyn Warehouse, relation: &Relation) -> Result<Option<Table>> {
    let rows = session.rows(&sql!(
        "
        select c.relkind = 'r' and not c.relhassubclass, c.relkind in ('r', 'p'),
            has_table_privilege(c.oid, 'select'), a.attname, {}
        from pg_class as c
        join pg_attribute as a on a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
        where c.oid = to_regclass({}) and c.relkind in ('r', 'p', 'v', 'm', 'f')
        order by a.attnum",
        spelling("a.atttypid", "a.atttypmod"),
        Sql::literal(&sql!("{relation}").text())
    ))?;
    let Some(first) = rows.first() else { return Ok(None) };
    let holds =
        |index: usize| first.get(index).is_some_and(|value| value.as_deref() == Some("true"));
    let kind = match (holds(0), holds(1)) {
        (true, _) => TableKind::Plain,
        (false, true) => TableKind::Partitioned,
        (false, false) => TableKind::View,
    };
    let columns = rows.iter().filter_map(|row| {
        Some(Column::new(row.get(3)?.as_ref()?, DataType::new(row.get(4)?.clone()?)))
    });
    Ok(Some(Table { columns: columns.collect(), kind, readable: holds(2) }))
}

/// A domain is spelt as the type underneath it, which can also hold the NULLs of the journal.
fn spelling(type_id: &'static str, modifier: &'static str) -> Sql {
    sql!(
        "
        (
            with recursive types (id, modifier, depth) as (
                select {type_id}, {modifier}, 0
                union all
                select typbasetype, typtypmod, depth + 1 from types join pg_type on oid = id where typtype = 'd'
            )
            select format_type(id, modifier) from types order by depth desc limit 1
        )"
    )
}

pub fn computed_columns(session: &dyn Warehouse, table: &Relation) -> Result<Vec<Ident>> {
    let rows = session.rows(&sql!(
        "select attname from pg_attribute where attrelid = to_regclass({}) and attgenerated <> ''",
        Sql::literal(&sql!("{table}").text())
    ))?;
    Ok(rows.into_iter().flatten().flatten().map(Ident::new).collect())
}

pub fn tables_named(
    session: &dyn Warehouse,
    beside: &Relation,
    prefix: &str,
) -> Result<Vec<Relation>> {
    let schema = beside
        .schema
        .as_ref()
        .map_or(sql!("current_schema()"), |schema| Sql::literal(schema.name()));
    let rows = session.rows(&sql!(
        "select tablename from pg_tables where schemaname = {schema} and starts_with(tablename, {})",
        Sql::literal(prefix)
    ))?;
    Ok(rows.iter().flatten().flatten().map(|name| beside.sibling(name)).collect())
}

/// Spells out a prepared statement's column types. sqlx drops type modifiers, so they are taken
/// from the table column that a result column repeats, if there is one.
pub fn result_columns(session: &dyn Warehouse, columns: &[PgColumn]) -> Result<Vec<Column>> {
    if columns.is_empty() {
        return Ok(Vec::new());
    }
    let described = Sql::list(columns.iter().enumerate().map(|(position, column)| {
        let type_id = column.type_info().oid().map_or(0, |oid| oid.0);
        let table_id = column.relation_id().map_or(0, |oid| oid.0);
        sql!(
            "({position}, {type_id}::oid, {table_id}::oid, {})",
            column.relation_attribute_no().unwrap_or(0)
        )
    }));
    let spellings = session.rows(&sql!(
        "
        select {}
        from (values {described}) as d (position, type_id, table_id, attribute)
        left join pg_attribute as a on a.attrelid = d.table_id and a.attnum = d.attribute
        order by d.position",
        spelling("coalesce(a.atttypid, d.type_id)", "coalesce(a.atttypmod, -1)")
    ))?;
    let spellings = spellings.into_iter().flatten().map(Option::unwrap_or_default);
    Ok(columns
        .iter()
        .zip(spellings)
        .map(|(column, spelling)| Column::new(column.name(), DataType::new(spelling)))
        .collect())
}

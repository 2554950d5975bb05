//! The dbt data tests attached to a snapshot, run on any version of its rows.

use super::{Check, Status};
use crate::error::{Result, counted};
use crate::history::View;
use crate::project::{DataTest, Reference, RenderContext, Severity, Snapshot, TestKind};
use crate::run::Templates;
use crate::sql::{Sql, sql};
use crate::warehouse::{Connection, Warehouse};

pub fn run(
    project: &dyn Templates,
    snapshot: &Snapshot,
    session: &Connection,
    view: &View,
) -> Result<Vec<Check>> {
    let (warehouse, table) = (session.as_ref(), &snapshot.definition.table);
    let mut context = RenderContext { is_rehearsal: true, ..RenderContext::with_session(session) };
    let mut tests = project.data_tests(snapshot, &context)?;
    let is_singular = |test: &DataTest| matches!(test.kind, TestKind::Singular { .. });
    if view.rows != sql!("{table}") && tests.iter().any(is_singular) {
        let staged = warehouse.stage("tested", &sql!("select * from {} as tested", view.rows))?;
        context.stand_ins.push((Reference::named(&snapshot.definition.name), staged));
        tests = project.data_tests(snapshot, &context)?;
    }
    let check = |test: &DataTest| {
        let attempt = warehouse.attempt(|| outcome(warehouse, snapshot, view, test));
        attempt.or_else(|error| Check::broken(&test.name, error.context("cannot run the test")))
    };
    tests.iter().map(check).collect()
}

fn outcome(
    warehouse: &dyn Warehouse,
    snapshot: &Snapshot,
    view: &View,
    test: &DataTest,
) -> Result<Check> {
    let (columns, key) = (view.shape.columns(), view.shape.key());
    let filter = test.filter.as_deref().map_or(sql!("true"), Sql::expression);
    let rows = sql!("(select *, {} from {} as snapshot where {filter})", key.computed(), view.rows);
    let failing = |condition: Sql| sql!("(select * from {rows} as tested where {condition})");
    let status = if test.severity == Severity::Warn { Status::Warn } else { Status::Fail };
    let judged = |count: u64, detail: String| match count {
        0 => Check::passed(&test.name),
        _ => Check::found(&test.name, status, count, detail),
    };
    let offending = match &test.kind {
        TestKind::Unsupported { reason } => {
            return Ok(Check::found(&test.name, Status::Skipped, 0, reason.clone()));
        }
        TestKind::Singular { query } => {
            let count = warehouse.count_rows(&query.parenthesized())?;
            return Ok(judged(count, format!("returns {}", counted(count, "row"))));
        }
        TestKind::NotNull { column } => failing(sql!("{} is null", columns.expression(column))),
        TestKind::Unique { columns: written } => {
            let values: Vec<_> = written.iter().map(|column| columns.expression(column)).collect();
            // dbt's test of one column passes over NULLs; that of a combination does not.
            let counts = match values.as_slice() {
                [value] => value.clone(),
                _ => sql!("*"),
            };
            let copies = sql!("count({counts}) over (partition by {})", Sql::list(&values));
            sql!(
                "(select * from (select *, {copies} as _dimsnap_copies from {rows} as t) as t where _dimsnap_copies > 1)"
            )
        }
        TestKind::AcceptedValues { column, values, quote } => {
            let values = values
                .iter()
                .map(|value| if *quote { Sql::literal(value) } else { Sql::expression(value) });
            failing(sql!("{} not in ({})", columns.expression(column), Sql::list(values)))
        }
        TestKind::Relationships { column, to, field } => {
            let parents =
                if *to == snapshot.definition.table { view.rows.clone() } else { sql!("{to}") };
            let parents = sql!(
                "(select {} as _dimsnap_parent from {parents} as parents)",
                Sql::expression(field)
            );
            let value = columns.expression(column);
            failing(sql!(
                "{value} is not null and not exists (select 1 from {parents} as parents where _dimsnap_parent = {value})"
            ))
        }
    };
    let keys = key.sample(warehouse, &offending)?;
    Ok(judged(keys.keys, format!("fails for {keys}")))
}

//! Commits on an engine with transactions: journal, table and log change in one.

use super::merge::merge;
use super::protocol::Protocol;
use super::script::{Script, check_affected};
use super::standing::Standing;
use super::tally::Tally;
use crate::error::Result;
use crate::history::columns::{ADDRESS, NEW_END};
use crate::history::edit::{Closings, Edit, Replacement, RowCounts};
use crate::history::fingerprint::Fingerprint;
use crate::history::log::{Commit, FORMAT, Operation, State};
use crate::history::past::Entries;
use crate::history::store::{Store, intercepted};
use crate::history::token::Token;
use crate::sql::{Column, Ident, Sql, sql};
use crate::warehouse::Work;

pub struct Transactional;

impl Protocol for Transactional {
    fn is_final(&self) -> bool {
        false
    }

    fn create(
        &self,
        standing: &mut Standing<'_>,
        commit: &mut Commit,
        statement: &Sql,
        _: &Sql,
    ) -> Result<()> {
        let (store, warehouse) = (standing.store, standing.store.warehouse);
        match commit.operation {
            Operation::Create => {
                warehouse.tuned_for(Work::FirstLoad, || warehouse.queue(statement))
            }
            // A published branch is read with joins, which may not fit in shared memory.
            _ => warehouse.queue(statement),
        }?;
        let table = store.holding(&commit.state.shape);
        let (sums, live_rows) = Fingerprint::measure(warehouse, &table, FORMAT)?;
        check_affected(store.table(), live_rows, commit.counts.inserted)?;
        standing.token = Some(Token::Scanned(sums, None));
        standing.stamp(commit)
    }

    fn edit(
        &self,
        standing: &mut Standing<'_>,
        commit: &mut Commit,
        edit: &Edit,
        script: &mut Script<'_>,
    ) -> Result<()> {
        let (store, table) = (standing.store, standing.store.holding(&commit.state.shape));
        let measure = || Fingerprint::measure(store.warehouse, &table, FORMAT).map(|it| it.0);
        let is_unaltered = standing.table.iter().any(|held| held.columns == table.shape.columns);
        let before = match standing.token {
            Some(Token::Scanned(sums, _)) if is_unaltered && sums.format == FORMAT => sums,
            _ => measure()?,
        };
        let tally = Tally::of(store.warehouse, edit, &table)?;
        let entries = Entries::undoing(edit, &table);
        if let Some(journal) = &standing.journal
            && let Some(insert) =
                journal.recording(table.shape.dialect, commit.version, &entries, None)
        {
            script.change(&journal.table, insert, tally.counts.total());
        }
        // A trigger can report a row as written and write another, or write one that it does not report.
        let is_screened = standing.table.iter().any(|held| held.is_screened);
        match store.warehouse.capabilities().bills_by_use {
            true => {
                merge(store.table(), &table.shape, edit, &commit.state.unsourced, &sql!("true"))
                    .into_iter()
                    .for_each(|merge| script.change(store.table(), merge, tally.counts.total()))
            }
            false => write(store, &commit.state, edit, tally.counts, is_screened, script)?,
        }
        let planned = tally.applied_to(before);
        if is_screened {
            script.send()?;
            if measure()? != planned || !is_restored(store, &commit.state, edit)? {
                let label = store.table().label();
                return Err(intercepted(format!(
                    "{label} does not hold the rows that were written to it"
                )));
            }
        }
        standing.token = Some(Token::Scanned(planned, None));
        standing.stamp(commit)
    }
}

/// If the table `is_screened`, a trigger may send new rows to a partition, so they are not counted.
fn write(
    store: Store<'_>,
    state: &State,
    edit: &Edit,
    counts: RowCounts,
    is_screened: bool,
    script: &mut Script<'_>,
) -> Result<()> {
    let (table, shape, end) = (store.table(), &state.shape, &state.shape.meta.valid_to);
    let open = |script: &mut Script<'_>, rows: &Sql, left_out: &[Ident], planned| {
        let columns = shape.columns.iter().map(|column| &column.name);
        let columns = Sql::list(columns.filter(|name| !left_out.contains(name)));
        let insert = sql!(
            "insert into {table} ({columns}){}\nselect {columns}\nfrom {rows} as opened",
            shape.dialect.overriding_identity()
        );
        if is_screened { script.unchecked(insert) } else { script.change(table, insert, planned) }
    };
    if let Some(replaced) = &edit.replaced {
        let doomed = replaced.dooms(shape, "existing");
        script.change(
            table,
            sql!("delete from {table} as existing\nwhere {doomed}"),
            counts.removed,
        );
        open(script, &replaced.rows, &store.warehouse.computed_columns(table)?, counts.added);
    }
    if let Some(Closings { rows, by_address }) = &edit.closed {
        let update = |same_row: Sql| {
            sql!(
                "
                update {table} as existing
                set {end} = closing.{NEW_END}
                from {rows} as closing
                where {same_row}"
            )
        };
        match store.warehouse.capabilities().row_address.filter(|_| *by_address) {
            Some(address) => script.tuned_for(Work::ByAddress, |script| {
                let same_row = sql!("existing.{address} = closing.{ADDRESS}");
                script.change(table, update(same_row), counts.closed);
            }),
            None => {
                let same_row = shape.same_row(&shape.identity(), "closing", "existing");
                script.change(table, update(same_row), counts.closed);
            }
        }
    }
    edit.opened.iter().for_each(|rows| open(script, rows, &state.unsourced, counts.opened));
    Ok(())
}

/// Whether the table has the replacement's rows, in every column that comes from a source.
fn is_restored(store: Store<'_>, state: &State, edit: &Edit) -> Result<bool> {
    let Some(Replacement { rows, .. }) = &edit.replaced else { return Ok(true) };
    let (shape, computed) = (&state.shape, store.warehouse.computed_columns(store.table())?);
    let is_given =
        |it: &&Column| !computed.contains(&it.name) && !state.unsourced.contains(&it.name);
    let exact = |it: &Column| shape.dialect.exact(&it.name, &it.data_type);
    let values = Sql::list(shape.columns.iter().filter(is_given).map(exact));
    let missing = sql!(
        "select {values} from {rows} as given\nexcept\nselect {values} from {}",
        store.table()
    );
    Ok(store.warehouse.count_rows(&missing.parenthesized())? == 0)
}

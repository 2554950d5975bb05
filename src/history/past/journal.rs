//! What each commit on main did to rows, and the query that undoes it.
//!
//! The journal has the table's own columns. An entry fills only those that undoing it needs, but
//! all are there from the start, so that SQL printed today can read the entries of later commits.

use std::ops::RangeInclusive;

use crate::history::edit::{Closings, Edit};
use crate::history::shape::Shape;
use crate::history::store::Store;
use crate::history::view::View;
use crate::sql::{Column, Columns, Dialect, Relation, Sql, sql};
use crate::warehouse::Table;

#[derive(Clone, Copy)]
pub enum Action {
    /// Has the row's identity.
    Opened,
    /// Has its identity and the end that it had before.
    Closed,
    /// Has the whole row.
    Removed,
}

impl Action {
    pub fn literal(self) -> Sql {
        Sql::literal(match self {
            Self::Opened => "opened",
            Self::Closed => "closed",
            Self::Removed => "removed",
        })
    }
}

/// For each action, some columns of each of some rows.
pub struct Entries(pub Vec<(Action, Vec<Column>, Sql)>);

impl Entries {
    /// What undoes `edit`, which `table` has not had yet.
    pub fn undoing(edit: &Edit, table: &View) -> Self {
        let (shape, identity, mut entries) = (&table.shape, table.shape.identity(), Vec::new());
        if let Some((replaced, removed)) = edit.replaced.as_ref().zip(edit.removed_rows(table)) {
            entries.push((Action::Removed, shape.columns.clone(), removed));
            entries.push((Action::Opened, identity.clone(), replaced.rows.clone()));
        }
        if let Some(closed) = &edit.closed {
            entries.push((Action::Closed, Closings::columns(shape), closed.rows.clone()));
        }
        entries.extend(edit.opened.clone().map(|rows| (Action::Opened, identity, rows)));
        Self(entries)
    }
}

#[derive(Clone)]
pub struct Journal {
    pub table: Relation,
    pub columns: Vec<Column>,
}

impl Journal {
    pub fn of(store: Store<'_>, found: Option<Table>) -> Option<Self> {
        found.map(|found| Self { table: store.journal_table(), columns: found.columns })
    }

    /// The statement that adds `entries`, if there are any. It fails unless `guard` holds.
    pub fn recording(
        &self,
        dialect: &'static dyn Dialect,
        version: u64,
        Entries(entries): &Entries,
        guard: Option<&Sql>,
    ) -> Option<Sql> {
        let is_given = |column: &&Column| {
            entries.iter().any(|(_, given, _)| Columns::new(dialect, given).has(&column.name))
        };
        let columns: Vec<_> = self.columns.iter().filter(is_given).cloned().collect();
        let guard = guard.map(|guard| sql!("\nwhere {guard}")).unwrap_or_default();
        let parts = entries.iter().map(|(action, given, rows)| {
            let given = Columns::new(dialect, given);
            let values = Sql::list(columns.iter().map(|column| given.value_for(column)));
            sql!(
                "select {version}, {}, {values}\nfrom {rows} as journaled{guard}",
                action.literal()
            )
        });
        let statement = sql!(
            "insert into {} (_dimsnap_version, _dimsnap_action, {})\n{}",
            self.table,
            Columns::new(dialect, &columns).list(),
            Sql::union_all(parts)
        );
        (!entries.is_empty()).then_some(statement)
    }

    /// The entries of some versions, with `_dimsnap_version`, `_dimsnap_action` and `columns`.
    pub fn entries(
        &self,
        shape: &Shape,
        columns: &[Column],
        versions: &RangeInclusive<u64>,
    ) -> Sql {
        let own = Columns::new(shape.dialect, &self.columns);
        let values = columns.iter().map(|column| {
            match own.named(&column.name).filter(|held| held.data_type != column.data_type) {
                Some(held) => shape.dialect.narrowed(&held.name, &column.data_type),
                None => own.value_for(column),
            }
            .named(&column.name)
        });
        sql!(
            "
            select _dimsnap_version, _dimsnap_action, {}
            from {}
            where _dimsnap_version between {} and {}",
            Sql::list(values),
            self.table,
            versions.start(),
            versions.end()
        )
        .parenthesized()
    }

    /// `after` as it was before `versions`, all of whose entries identify rows by `identity`.
    ///
    /// A row's earliest entry decides: if it was opened it did not exist, if removed it comes
    /// back whole, and if closed it gets its old end back.
    pub fn undo(&self, after: &View, identity: &[Column], versions: &RangeInclusive<u64>) -> Sql {
        let View { shape, rows } = after;
        let (closed, removed) = (Action::Closed.literal(), Action::Removed.literal());
        let (columns, end) = (shape.columns().list(), &shape.meta.valid_to);
        let entries = self.entries(shape, &shape.columns, versions);
        let row = Sql::list(identity.iter().map(|it| shape.comparable(it)));
        let restored = Sql::lines(shape.columns.iter().map(|Column { name, .. }| match name == end {
            true => sql!("case when entry._dimsnap_version is null then kept.{end} else entry.{end} end as {end}"),
            false => sql!("kept.{name}"),
        }));
        let same_row = shape.same_row(identity, "entry", "kept");
        sql!(
            "
            with _dimsnap_entries as (
                select *,
                    min(case when _dimsnap_action <> {closed} then _dimsnap_version end)
                        over (partition by {row}) as _dimsnap_replaced_in
                from {entries:4} as journal
            ),
            _dimsnap_kept as (
                select {columns} from {rows:4} as kept
                where not exists (
                    select 1 from _dimsnap_entries as entry
                    where entry._dimsnap_replaced_in is not null and {same_row}
                )
                union all
                select {columns} from _dimsnap_entries
                where _dimsnap_action = {removed} and _dimsnap_version = _dimsnap_replaced_in
            ),
            _dimsnap_reopened as (
                select * from _dimsnap_entries
                where _dimsnap_action = {closed}
                    and coalesce(_dimsnap_version < _dimsnap_replaced_in, true)
            )
            select
                {restored:4}
            from _dimsnap_kept as kept
            left join _dimsnap_reopened as entry on {same_row}"
        )
        .parenthesized()
    }
}

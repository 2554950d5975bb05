//! Building the table as it was at a version.

use std::fmt::Display;

use super::format;
use super::versions::{Version, Versions};
use crate::history::columns::REMOVED;
use crate::history::edit::Replacement;
use crate::history::log::Commit;
use crate::history::shape::Shape;
use crate::history::view::View;
use crate::sql::{Column, Sql, sql};

impl Versions<'_> {
    pub fn view(&self, version: Version<'_>) -> View {
        let Version { commit, from_copy } = version;
        if from_copy {
            let rows =
                self.stored_rows(&self.store.copy_table(commit.version), &commit.state.shape);
            return View { shape: commit.state.shape.clone(), rows };
        }
        self.rebuild(commit, &sql!("{}", self.store.table()))
    }

    /// [`Versions::view`], which is right only for the keys whose rows of today `part` has.
    pub fn view_from(&self, version: Version<'_>, part: &Sql) -> View {
        if version.from_copy { self.view(version) } else { self.rebuild(version.commit, part) }
    }

    /// The rows at `commit`, starting from `table`: today's table, or the part of it that matters.
    pub(in crate::history) fn rebuild(&self, commit: &Commit, table: &Sql) -> View {
        let mut view = self.base(commit).zip(self.head()).map(|(base, head)| {
            let today = View { shape: head.state.shape.clone(), rows: table.clone() };
            // A column that gave way to a renamed one is only in the journal.
            let lost =
                base.state.shape.columns.iter().filter(|it| !today.shape.columns().has(&it.name));
            let columns = today.shape.columns.iter().chain(lost).cloned().collect();
            let today = today.conformed(&today.shape.with_columns(columns));
            format::rows_at(self, base)
                .unwrap_or_else(|| self.narrowed(&self.undo_after(base, today), base))
        });
        let on_branch: Vec<_> = self.off_main(commit).collect();
        for commit in on_branch.into_iter().rev() {
            let shape = &commit.state.shape;
            let table = self.store.branch_table(commit.version);
            let doomed = self.stored_rows(&table, shape);
            let rows = match commit.particulars.removes_rows {
                true => {
                    self.stored_rows(&sql!("(select * from {table} where not {REMOVED})"), shape)
                }
                false => doomed.clone(),
            };
            view = Some(match view {
                None => View { shape: shape.clone(), rows },
                Some(below) => Replacement { on: identity_in(shape, commit), doomed, rows }
                    .applied_to(&below.conformed(shape)),
            });
        }
        view.unwrap_or_else(|| self.store.holding(&commit.state.shape))
    }

    pub(super) fn undo_after(&self, base: &Commit, mut view: View) -> View {
        let Some(journal) = &self.journal else { return view };
        let later: Vec<_> = self.main_after(base.version).collect();
        let mut end = i64::MAX.cast_unsigned();
        if later.is_empty() && (self.moves_on || self.is_kept) {
            view.rows =
                journal.undo(&view, &identity_in(&view.shape, base), &(base.version + 1..=end));
        }
        for stretch in later.chunk_by(|a, b| a.identity == b.identity).rev() {
            let first = stretch[0];
            view.rows =
                journal.undo(&view, &identity_in(&view.shape, first), &(first.version..=end));
            end = first.version - 1;
        }
        view
    }

    /// `view`, which has the head's columns, with those of `base`.
    fn narrowed(&self, view: &View, base: &Commit) -> View {
        let shape = &base.state.shape;
        if view.shape.columns == shape.columns {
            return View { shape: shape.clone(), rows: view.rows.clone() };
        }
        let values = shape.columns.iter().map(|old| view.shape.narrowed(old).named(&old.name));
        let rows = sql!(
            "select\n    {:4}\nfrom (select * from {} as undone{}) as undone",
            Sql::lines(values),
            view.rows,
            shape.dialect.fence()
        );
        View { shape: shape.clone(), rows: rows.parenthesized() }
    }

    /// Whether a query for the head can undo commits that are still to come.
    pub fn can_last(&self) -> bool {
        self.journal.is_some() || self.travelled().is_some()
    }

    /// A query for the id of every row in which two versions may differ, if that is known.
    pub(in crate::history) fn ids_between(&self, a: Version<'_>, b: Version<'_>) -> Option<Sql> {
        let (base_a, base_b) = (self.base(a.commit)?.version, self.base(b.commit)?.version);
        let versions = base_a.min(base_b) + 1..=base_a.max(base_b);
        let is_unjournaled = |c: &Commit| versions.contains(&c.version) && c.altered_by_hooks;
        if a.from_copy
            || b.from_copy
            || self.travelled().is_some()
            || self.main().any(is_unjournaled)
        {
            return None;
        }
        let shape = &self.head()?.state.shape;
        let id = shape.id_column();
        let journaled =
            self.journal.iter().map(|j| j.entries(shape, std::slice::from_ref(&id), &versions));
        let on_branches = self.off_main(a.commit).chain(self.off_main(b.commit));
        let on_branches = on_branches.map(|it| sql!("{}", self.store.branch_table(it.version)));
        let mut ids: Vec<_> = journaled
            .chain(on_branches)
            .map(|rows| sql!("select {} from {rows} as written", id.name))
            .collect();
        if ids.is_empty() {
            ids.push(sql!("select cast(null as {}) as {} limit 0", id.data_type, id.name));
        }
        Some(Sql::union_all(ids).parenthesized())
    }

    /// At least the key's columns of each row that the commits from `before` to `after` wrote, if the
    /// journal knows them.
    pub fn rows_written(
        &self,
        before: Version<'_>,
        after: Version<'_>,
        shape: &Shape,
    ) -> Option<Sql> {
        let versions = before.commit.version + 1..=after.commit.version;
        let identity: Vec<_> = shape.identity().into_iter().map(|column| column.name).collect();
        let mut between = self.main().filter(|commit| versions.contains(&commit.version));
        let is_known =
            before.commit.is_on_main() && between.all(|commit| commit.identity == identity);
        let journal =
            self.ids_between(before, after).and(self.journal.as_ref()).filter(|_| is_known)?;
        Some(journal.entries(shape, &shape.identity(), &versions))
    }

    /// The rows of a branch's table or a tag's copy, in `shape`'s types.
    pub(in crate::history) fn stored_rows(&self, table: &dyn Display, shape: &Shape) -> Sql {
        if self.retyped.is_empty() {
            return sql!("{table}");
        }
        let values = shape.columns.iter().map(|Column { name, data_type }| {
            match self.retyped.contains(name) {
                true => sql!("cast({name} as {data_type}) as {name}"),
                false => sql!("{name}"),
            }
        });
        sql!("(select {} from {table} as stored)", Sql::list(values))
    }
}

/// The columns of `shape` by which `commit` identified rows.
pub fn identity_in(shape: &Shape, commit: &Commit) -> Vec<Column> {
    commit.identity.iter().filter_map(|name| shape.columns().named(name)).cloned().collect()
}

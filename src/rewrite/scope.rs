//! The keys that are being rewritten, and the edit that gives them their new rows.

use super::observations::Observations;
use super::rewriter::Rewriter;
use crate::error::Result;
use crate::history::{Counts, Edit, Replacement, Version, Versions, View, invariants};
use crate::sql::{Column, Sql, sql};

pub struct Scope<'a> {
    pub rewriter: &'a Rewriter<'a>,
    keys: Sql,
    /// All their rows, annotated and staged.
    held: Sql,
}

#[derive(Default)]
pub struct Rewrite {
    pub edit: Edit,
    /// A key counts as inserted or deleted if it gains or loses its current row, and as updated if
    /// its rows change in any other way.
    pub counts: Counts,
    /// How many fewer rows the table then has.
    pub rows_saved: i64,
    /// Events for the commit to remember.
    pub remembered: Option<Sql>,
}

impl<'a> Scope<'a> {
    /// `keys` have key parts, and may repeat. A key whose history is damaged is refused.
    pub fn of(rewriter: &'a Rewriter<'a>, keys: &Sql) -> Result<Self> {
        let (shape, key) = (rewriter.shape(), rewriter.shape().key());
        let keys = rewriter
            .stage("keys", &sql!("(select distinct {} from {keys} as keys)", key.list()))?;
        let held = rewriter.stage("held", &rewriter.among(&rewriter.table.annotated(), &keys))?;
        let flagged = sql!("{} as flagged", invariants::flagged(shape, &held));
        invariants::refuse_damage(rewriter.warehouse, &rewriter.definition.name, &key, &flagged)?;
        Ok(Self { rewriter, keys, held })
    }

    /// Those of `rows`, which have key parts, that are of these keys.
    pub fn among(&self, rows: &Sql) -> Sql {
        self.rewriter.among(rows, &self.keys)
    }

    /// Annotated rows, without those of an earlier `unique_key`, which stay as they are.
    fn rewritable(&self, annotated: &Sql) -> Sql {
        let is_older = invariants::predates_key(self.rewriter.shape());
        sql!("select * from {annotated} as held where not {is_older}").step("rewritable")
    }

    /// The rows that may change.
    pub fn rows(&self) -> View {
        self.view_of(&self.rewritable(&self.held))
    }

    fn view_of(&self, rows: &Sql) -> View {
        let shape = self.rewriter.shape().clone();
        View { rows: sql!("(select {} from {rows} as held)", shape.columns().list()), shape }
    }

    pub fn observations(&self) -> Observations {
        Observations::of_rows(self.rewriter, &self.rewritable(&self.held))
    }

    /// Those that the table had at a version.
    pub fn observations_at(
        &self,
        versions: &Versions<'_>,
        version: Version<'_>,
    ) -> Result<Observations> {
        let then = versions.view_from(version, &self.view_of(&self.held).rows);
        let rows = self.among(&then.conformed(self.rewriter.shape()).annotated());
        Observations::of_rows(self.rewriter, &self.rewritable(&rows)).staged(self.rewriter)
    }

    /// What makes `rows` the rows of these keys. It has only the rows that differ.
    pub fn rewrite_to(&self, rows: &Sql) -> Result<Rewrite> {
        let (rewriter, shape) = (self.rewriter, self.rewriter.shape());
        let (before, after) = (self.rows().rows, rewriter.stage("rebuilt", rows)?);
        // No row is there twice, so it is enough to ask whether the other side has it.
        let same = shape.columns.iter().map(|Column { name, data_type }| {
            let side = |table| shape.dialect.exact(&sql!("{table}.{name}"), data_type);
            shape.dialect.also_same(&side("own"), &side("other"))
        });
        let same = Sql::all(
            [shape.same_row(&[shape.id_column()], "own", "other")].into_iter().chain(same),
        );
        let only_in = |side: i32, own: &Sql, other: &Sql| {
            sql!(
                "select *, {side} as _dimsnap_side from {own} as own\nwhere not exists (select 1 from {other} as other where {same})"
            )
        };
        let differing = Sql::union_all([only_in(-1, &before, &after), only_in(1, &after, &before)]);
        let differing = rewriter.stage("differing", &differing.parenthesized())?;
        let live = |side| {
            sql!("max(case when _dimsnap_side = {side} and {} then 1 else 0 end)", shape.is_live())
        };
        let found = rewriter.warehouse.counts(&sql!(
            "
            select count(case when is_live > was_live then 1 end), count(case when is_live = was_live then 1 end),
                count(case when is_live < was_live then 1 end), sum(removed), sum(added)
            from (
                select {} as was_live, {} as is_live,
                    count(case when _dimsnap_side < 0 then 1 end) as removed,
                    count(case when _dimsnap_side > 0 then 1 end) as added
                from (select *, {} from {differing} as differing) as differing
                group by {}
            ) as keys",
            live(-1),
            live(1),
            shape.key().computed(),
            shape.key().list()
        ))?;
        let [inserted, updated, deleted, removed, added] =
            [0, 1, 2, 3, 4].map(|index| found.get(index).copied().unwrap_or_default());
        let side = |test| {
            self.view_of(&sql!("(select * from {differing} where _dimsnap_side {test} 0)")).rows
        };
        let replacement = Replacement { on: shape.identity(), doomed: side("<"), rows: side(">") };
        let edit = Edit { removed: Some(side("<")), ..Edit::replacing(replacement) };
        Ok(Rewrite {
            edit: if removed + added > 0 { edit } else { Edit::default() },
            counts: Counts { inserted, updated, deleted },
            rows_saved: removed.cast_signed() - added.cast_signed(),
            remembered: None,
        })
    }
}

impl Rewrite {
    pub fn changes_rows(&self) -> bool {
        self.edit.replaced.is_some()
    }
}

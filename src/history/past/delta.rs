//! The net difference between two states of a table.

use super::steps::COMMIT;
use super::versions::{Version, Versions};
use crate::error::Result;
use crate::history::{Commit, Counts, Replacement, Shape, View};
use crate::sql::{Sql, sql};
use crate::warehouse::Warehouse;

/// `insert`, `delete`, `update_before` or `update_after`.
pub const CHANGE_COLUMN: &str = "_change";

/// Differences in one shape.
pub struct Delta {
    pub shape: Shape,
    sides: Sides,
}

enum Sides {
    /// Either state may leave out rows that are the same in both. `shared` is what both read, as
    /// the head of a `with` clause.
    Two { before: Sql, after: Sql, shared: Sql },
    /// What many commits took away and added, each row with [`COMMIT`].
    Stepwise(Sql),
}

impl Delta {
    /// With no `before`, every row is new.
    pub fn of_views(before: Option<&View>, after: &View) -> Self {
        Self::sharing(Sql::default(), before, after)
    }

    fn sharing(shared: Sql, before: Option<&View>, after: &View) -> Self {
        let shape =
            before.map_or_else(|| after.shape.clone(), |view| after.shape.merged(&view.shape));
        let after = after.conformed(&shape).rows;
        let nothing = || sql!("(select * from {after} as nothing where false)");
        let before = before.map_or_else(nothing, |view| view.conformed(&shape).rows);
        Self { shape, sides: Sides::Two { before, after, shared } }
    }

    /// The difference that each commit has made, of some [plain steps](Versions::is_plain_step) in a row.
    pub fn stepwise(versions: &Versions<'_>, first: &Commit, last: &Commit) -> Option<Self> {
        let View { shape, rows } = versions.sides_of(first, last)?;
        Some(Self { shape, sides: Sides::Stepwise(rows) })
    }

    /// `values`, after what keeps commits apart.
    fn within_commit(&self, values: impl std::fmt::Display) -> Sql {
        match self.sides {
            Sides::Two { .. } => sql!("{values}"),
            Sides::Stepwise(_) => sql!("{COMMIT}, {values}"),
        }
    }

    /// Reads only the rows that the journal says may differ.
    pub fn between(versions: &Versions<'_>, from: Option<Version<'_>>, to: Version<'_>) -> Self {
        let ids = from.and_then(|from| versions.ids_between(from, to));
        let (Some(from), Some(doomed), Some(head)) = (from, ids, versions.head()) else {
            return Self::of_views(
                from.map(|from| versions.view(from)).as_ref(),
                &versions.view(to),
            );
        };
        let today = versions.store.holding(&head.state.shape);
        let touched =
            Replacement::removing(vec![today.shape.id_column()], doomed).matches_in(&today);
        let [from, to] =
            [from, to].map(|end| versions.rebuild(end.commit, &sql!("_dimsnap_touched")));
        let shared = sql!("_dimsnap_touched as {}{touched},\n", today.shape.dialect.materialized());
        Self::sharing(shared, Some(&from), &to)
    }

    /// The rows of either side, among those that `filter` keeps, that the other side lacks or has
    /// fewer copies of.
    /// `_dimsnap_side` is -1 before and 1 after.
    fn differing(&self, filter: &Sql) -> Sql {
        let (shape, columns) = (&self.shape, self.shape.columns().list());
        let exact = shape.columns.iter().map(|c| shape.dialect.exact(&c.name, &c.data_type));
        let values = self.within_commit(Sql::list(exact));
        let (shared, sides) = match &self.sides {
            Sides::Two { before, after, shared } => {
                let sides = Sql::union_all([
                    sql!(
                        "select {columns}, -1 as _dimsnap_side from {before} as earlier where {filter}"
                    ),
                    sql!("select {columns}, 1 from {after} as later where {filter}"),
                ]);
                (shared.clone(), sides)
            }
            Sides::Stepwise(rows) => {
                (Sql::default(), sql!("select * from {rows} as sides where {filter}"))
            }
        };
        sql!(
            "
            with {shared}_dimsnap_sides as (
                {sides:4}
            )
            select * from (
                select *,
                    sum(_dimsnap_side) over of_row as _dimsnap_balance,
                    row_number() over (of_row order by _dimsnap_side) as _dimsnap_place,
                    count(*) over of_row as _dimsnap_copies
                from _dimsnap_sides
                window of_row as (partition by {values})
            ) as weighed
            where _dimsnap_place <= -_dimsnap_balance
                or _dimsnap_place > _dimsnap_copies - _dimsnap_balance"
        )
        .parenthesized()
    }

    /// Whole rows that differ, closed ones too.
    pub fn differing_rows(&self) -> Sql {
        self.differing(&sql!("true"))
    }

    /// The current rows that differ, with their key parts, `_dimsnap_side` and `_dimsnap_change`.
    pub fn changes(&self) -> Sql {
        let (key, differing) = (self.shape.key(), self.differing(&self.shape.is_live()));
        let (parts, computed) = (self.within_commit(Sql::list(key.parts())), key.computed());
        sql!(
            "
            select *, {computed},
                case
                    when max(_dimsnap_side) over of_key < 0 then 'delete'
                    when min(_dimsnap_side) over of_key > 0 then 'insert'
                    when _dimsnap_side < 0 then 'update_before'
                    else 'update_after'
                end as _dimsnap_change
            from {differing} as differing
            window of_key as (partition by {parts})"
        )
        .parenthesized()
    }

    /// For each of its commits, or else for `version`: how many keys have lost a closed row, or
    /// gained one other than by closing their current row. Those with none are left out.
    pub fn keys_with_another_past(
        &self,
        warehouse: &dyn Warehouse,
        version: u64,
    ) -> Result<Vec<[u64; 2]>> {
        let (shape, key) = (&self.shape, self.shape.key());
        let but_end = shape.columns.iter().filter(|column| column.name != shape.meta.valid_to);
        let values = Sql::list(but_end.map(|it| shape.dialect.exact(&it.name, &it.data_type)));
        let is_current = shape.is_current();
        let counts = warehouse.counts(&sql!(
            "
            select version, count(*) from (
                select distinct version, {} from (
                    select {} as version, {}, {is_current} as is_current, _dimsnap_side,
                        max(case when _dimsnap_side < 0 and {is_current} then 1 else 0 end)
                            over (partition by {}) as was_current
                    from {:8} as differing
                ) as differing
                where not is_current and (_dimsnap_side < 0 or was_current = 0)
            ) as keys
            group by version
            order by version",
            key.list(),
            self.version_or(version),
            key.computed(),
            self.within_commit(values),
            self.differing_rows()
        ))?;
        Ok(counts.as_chunks().0.to_vec())
    }

    /// The version that a row of [`Delta::changes`] is from, which is `version` unless it has several.
    pub fn version_or(&self, version: u64) -> Sql {
        match self.sides {
            Sides::Two { .. } => sql!("cast({version} as bigint)"),
            Sides::Stepwise(_) => sql!("cast({COMMIT} as bigint)"),
        }
    }

    /// The order in which [`Delta::changes`] are replayed.
    pub fn order(&self) -> Sql {
        self.within_commit(sql!("{}, _dimsnap_side", self.shape.key().list()))
    }

    pub fn counts(&self, warehouse: &dyn Warehouse) -> Result<Counts> {
        let count =
            |change| sql!("count(case when _dimsnap_change = {} then 1 end)", Sql::literal(change));
        let counts = Sql::list(["insert", "update_after", "delete"].map(count));
        let counts =
            warehouse.counts(&sql!("select {counts}\nfrom {} as changes", self.changes()))?;
        let count = |index: usize| counts.get(index).copied().unwrap_or_default();
        Ok(Counts { inserted: count(0), updated: count(1), deleted: count(2) })
    }
}

impl Replacement {
    /// What it would do to the current rows of `view`.
    pub fn counts(&self, warehouse: &dyn Warehouse, view: &View) -> Result<Counts> {
        let side = |rows| View { shape: view.shape.clone(), rows };
        Delta::of_views(Some(&side(self.matches_in(view))), &side(self.rows.clone()))
            .counts(warehouse)
    }
}

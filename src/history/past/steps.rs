//! What each of many commits did to rows, from one pass over the journal.
//!
//! Between two entries that open and remove it, a stored row has one life. It is closed at most
//! once in that life. So a window over each row's entries gives every state that it has had.

use super::journal::{Action, Journal};
use super::rebuild::identity_in;
use super::versions::Versions;
use crate::error::Result;
use crate::history::edit::Replacement;
use crate::history::log::Commit;
use crate::history::shape::Shape;
use crate::history::view::View;
use crate::sql::{Column, Sql, sql};

/// The version that a row came or went in.
pub const COMMIT: &str = "_dimsnap_commit";

impl Versions<'_> {
    /// Whether the journal has all that `commit` did, to rows that are read as its parent's are.
    pub fn is_plain_step(&self, commit: &Commit) -> Result<bool> {
        let Some(parent) = self.parent(commit) else { return Ok(false) };
        let ends = [self.readable(parent)?, self.readable(commit)?];
        let (before, after) = (&parent.state.shape, &commit.state.shape);
        let keeps_columns = self.head().is_some_and(|head| {
            before
                .columns
                .iter()
                .all(|it| after.columns().has(&it.name) && head.state.shape.columns().has(&it.name))
        });
        Ok(commit.is_on_main()
            && self.journal.is_some()
            && self.ids_between(ends[0], ends[1]).is_some()
            && keeps_columns
            && (&parent.identity, &before.key, &before.meta, &before.open_ends)
                == (&commit.identity, &after.key, &after.meta, &after.open_ends))
    }

    /// The rows that each of some plain steps in a row has taken away and added, in the last one's
    /// shape. Each has [`COMMIT`], and `_dimsnap_side`, which is -1 or 1.
    pub(super) fn sides_of(&self, first: &Commit, last: &Commit) -> Option<View> {
        let (journal, head) = (self.journal.as_ref()?, self.head()?);
        let (today, versions) =
            (self.store.holding(&head.state.shape), first.version..=last.version);
        let (shape, id) = (&today.shape, today.shape.id_column());
        let doomed = journal.entries(shape, std::slice::from_ref(&id), &versions);
        let touched = Replacement::removing(vec![id], doomed).matches_in(&today);
        let after = self.undo_after(last, View { shape: shape.clone(), rows: touched }).rows;
        let states = states(journal, shape, [first, last], &after);
        let values =
            last.state.shape.columns.iter().map(|old| shape.narrowed(old).named(&old.name));
        let rows =
            sql!("select {}, {COMMIT}, _dimsnap_side\nfrom {states} as states", Sql::list(values));
        Some(View { shape: last.state.shape.clone(), rows: rows.parenthesized() })
    }
}

/// `after` has the rows as `last` left them, which count as removed by the next version. A life has
/// up to four events: the row comes; it goes as it was before it was closed, and comes as after; it goes.
fn states(journal: &Journal, shape: &Shape, [first, last]: [&Commit; 2], after: &Sql) -> Sql {
    let [opened, closed, removed] =
        [Action::Opened, Action::Closed, Action::Removed].map(Action::literal);
    let (end, identity) = (&shape.meta.valid_to, identity_in(shape, first));
    let row = Sql::list(identity.iter().map(|it| shape.comparable(it)));
    let values = shape.columns.iter().map(|Column { name, .. }| match name == end {
        true => sql!("case when _dimsnap_event < 3 and _dimsnap_closed_in is not null then _dimsnap_open_end else {end} end as {end}"),
        false => sql!("{name}"),
    });
    sql!(
        "
        select * from (
            select {},
                case _dimsnap_event when 1 then _dimsnap_opened_in when 4 then _dimsnap_version else _dimsnap_closed_in end as {COMMIT},
                case when _dimsnap_event in (1, 3) then 1 else -1 end as _dimsnap_side
            from (
                select *,
                    max(case when _dimsnap_action = {opened} then _dimsnap_version end) over of_row as _dimsnap_opened_in,
                    lag(case when _dimsnap_action = {closed} then _dimsnap_version end) over of_row as _dimsnap_closed_in,
                    lag({end}) over of_row as _dimsnap_open_end
                from (
                    select * from {:12} as journal
                    union all
                    select {}, {removed}, {} from {after:12} as kept
                ) as entries
                window of_row as (
                    partition by {row}
                    order by _dimsnap_version, case _dimsnap_action when {removed} then 1 when {opened} then 2 else 3 end
                )
            ) as lives
            cross join {}
            where _dimsnap_action = {removed}
        ) as states
        where {COMMIT} <= {}{}",
        Sql::list(values),
        journal.entries(shape, &shape.columns, &(first.version..=last.version)),
        last.version + 1,
        shape.columns().list(),
        shape.dialect.rows_of(&[1, 2, 3, 4].map(|event| sql!("{event}")), "_dimsnap_event"),
        last.version,
        shape.dialect.fence()
    )
    .parenthesized()
}

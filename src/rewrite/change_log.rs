//! A source of events. A key's rows follow from all the events ever seen for it: those that are
//! versions in the table, those that are remembered beside it, and the new ones.

use super::observations::{
    FOLLOWS, HELD, KIND, LOOSE, MARKER, Observations, RANK, VERSION, first_seen, set, updated_at,
};
use super::rewriter::{Compared, Rewriter};
use super::scope::{Rewrite, Scope};
use super::timeline::REPEAT;
use crate::definition::Strategy;
use crate::error::{Error, Result};
use crate::history::columns::{AT, START};
use crate::history::events::{Events, FATE, Fate, same_event};
use crate::history::{Counts, Edit, State};
use crate::sql::{Column, Sql, sql};
use crate::time::Moment;

// Where an event comes from, as its rank.
/// A deletion as the table shows it, without the values of its event.
pub(super) const SHOWN: u8 = 0;
const NEW: u8 = 1;
pub(super) const REMEMBERED: u8 = 2;
const IN_TABLE: u8 = 3;

const LOST: &str = "_dimsnap_lost";

pub struct ChangeLog<'a> {
    pub rewriter: &'a Rewriter<'a>,
    pub events: &'a Events,
    /// What was in force before.
    pub state: &'a State,
    pub compared: &'a Compared,
}

/// What some events come to.
struct Settled {
    rows: Sql,
    /// Those that count at their time.
    winners: Observations,
    /// Those that have no row, and are not remembered yet.
    remembered: Option<Sql>,
}

/// Of rows with the table's columns, key parts and [`AT`].
pub fn new_events(rewriter: &Rewriter<'_>, rows: &Sql, is_deletion: &Sql) -> Observations {
    Observations::of_new(rewriter, rows, is_deletion, sql!("{NEW}"))
}

impl ChangeLog<'_> {
    /// Those of `incoming`, which have key parts, [`AT`] and `columns`, that have never been seen.
    pub fn unseen(&self, incoming: &Sql, columns: &[Column]) -> Sql {
        let shape = self.rewriter.shape();
        let time = first_seen(self.rewriter);
        let annotated = self.rewriter.table.annotated();
        let versions = sql!(
            "select *, {time} as {AT} from {annotated} as annotated where not {}",
            shape.is_marker()
        );
        let same = same_event(shape, columns.iter(), "known", "incoming");
        let remembered = self.events.known(shape, self.state);
        let known = [versions.step("versions")].into_iter().chain(remembered);
        let is_unseen =
            known.map(|rows| sql!("not exists (select 1 from {rows:4} as known where {same})"));
        sql!("select * from {incoming} as incoming\nwhere {}", Sql::join(is_unseen, "\nand "))
            .step("unseen")
    }

    /// For a table that does not exist yet. Without `has_deletions`, no event is one.
    pub fn first(&self, events: &Observations, has_deletions: bool) -> Result<Rewrite> {
        let (rewriter, shape) = (self.rewriter, self.rewriter.shape());
        let Settled { rows, winners, remembered } = self.settle(events, has_deletions)?;
        let key = shape.key().list();
        let live = sql!(
            "select {key} from {} as events group by {key} having max({AT}) = max(case when {KIND} = {VERSION} then {AT} end)",
            winners.rows
        );
        let inserted =
            rewriter.warehouse.count(&sql!("select count(*) from ({live}) as live").in_steps())?;
        let edit = Edit { opened: Some(rows), ..Edit::default() };
        Ok(Rewrite {
            edit,
            counts: Counts { inserted, ..Counts::default() },
            remembered,
            rows_saved: 0,
        })
    }

    /// `new` events are staged.
    pub fn apply(&self, new: &Observations) -> Result<Rewrite> {
        let scope = Scope::of(self.rewriter, &new.rows)?;
        self.rebuild(&scope, &self.known(&scope, scope.observations(), self.state).and(new))
    }

    /// The events of `scope` in the table's `observations`, and those remembered under `state`.
    pub(super) fn known(
        &self,
        scope: &Scope<'_>,
        observations: Observations,
        state: &State,
    ) -> Observations {
        let rank = sql!("case when {KIND} = {VERSION} then {IN_TABLE} else {SHOWN} end");
        let mut shown = observations.with([set(RANK, rank), set(LOOSE, sql!("true"))]);
        // A version that today's checks would not have made differs in something else, and stays.
        if let Strategy::Check { .. } = self.rewriter.definition.strategy {
            shown =
                shown.judged(Some(&self.compared.checks)).with([set(LOOSE, sql!("not {REPEAT}"))]);
        }
        let Some(remembered) = self.events.known(self.rewriter.shape(), state) else {
            return shown;
        };
        let counting = sql!(
            "(select * from {} as remembered where {FATE} <> {})",
            scope.among(&remembered),
            Fate::Overruled.literal()
        );
        let is_deletion = sql!("{FATE} = {}", Fate::Deletion.literal());
        shown.and(&Observations::of_new(
            self.rewriter,
            &counting,
            &is_deletion,
            sql!("{REMEMBERED}"),
        ))
    }

    /// Gives the keys of `scope` the rows of `events`.
    pub(super) fn rebuild(&self, scope: &Scope<'_>, events: &Observations) -> Result<Rewrite> {
        let (rewriter, shape) = (self.rewriter, self.rewriter.shape());
        let horizon =
            self.state.pruned_before.map(|time| shape.moment(Moment::Wall(time))).transpose()?;
        let events = match &horizon {
            None => events.clone(),
            // What came before the last that is known of the pruned time stays pruned.
            Some(horizon) => {
                let is_firm = sql!(
                    "{AT} < {horizon} and ({HELD} or ({RANK} = {REMEMBERED} and {KIND} <> {VERSION}))"
                );
                let floor = sql!(
                    "max(case when {is_firm} then {AT} end) over (partition by {}) as _dimsnap_floor",
                    shape.key().list()
                );
                events
                    .beside([floor])
                    .filter(&sql!("coalesce({AT} >= _dimsnap_floor, true)"))
                    .with([])
            }
        };
        let events = events.staged(rewriter)?;
        let has_deletions = rewriter.has_any(&events.filter(&sql!("{KIND} <> {VERSION}")).rows)?;
        let Settled { mut rows, remembered, .. } = self.settle(&events, has_deletions)?;
        if let Some(horizon) = horizon {
            rows = sql!(
                "(select * from {rows} as unpruned where coalesce({} >= {horizon}, true))",
                shape.end()
            );
        }
        Ok(Rewrite { remembered, ..scope.rewrite_to(&rows)? })
    }

    fn settle(&self, events: &Observations, has_deletions: bool) -> Result<Settled> {
        let (rewriter, shape) = (self.rewriter, self.rewriter.shape());
        let key = shape.key().list();
        let ties = sql!(
            "(select 1 as tie from {} as events group by {key}, {AT} having count(*) > 1)",
            events.rows
        );
        let ranked = if rewriter.has_any(&ties)? { Some(self.ranked(events)?) } else { None };
        let winners =
            ranked.as_ref().map_or(events.clone(), |it| it.filter(&sql!("not {LOST}")).with([]));
        let is_check = matches!(rewriter.definition.strategy, Strategy::Check { .. });
        let mut unrowed =
            Vec::from_iter(ranked.map(|it| it.filter(&sql!("{LOST} and {RANK} <> {SHOWN}"))));
        let judged = match is_check || has_deletions {
            true => {
                let judged =
                    winners.judged(is_check.then_some(&self.compared.checks)).staged(rewriter)?;
                unrowed.push(
                    judged.filter(&sql!("{REPEAT} or ({KIND} <> {VERSION} and {RANK} = {NEW})")),
                );
                judged
            }
            false => winners.beside([sql!("false as {REPEAT}")]),
        };
        let unrowed = unrowed.into_iter().reduce(|a, b| a.and(&b));
        let fate = sql!(
            "case when {KIND} = {VERSION} then {} else {} end",
            Fate::Passed.literal(),
            Fate::Deletion.literal()
        );
        let remembered = unrowed
            .map(|it| entries(self.rewriter, &it.filter(&sql!("{RANK} <> {REMEMBERED}")), &fate));
        Ok(Settled { rows: judged.clone().into_rows(rewriter)?, winners: judged, remembered })
    }

    /// Each distinct event, with whether it has [`LOST`] to another of its key and time.
    fn ranked(&self, events: &Observations) -> Result<Observations> {
        let (rewriter, shape) = (self.rewriter, self.rewriter.shape());
        let (key, is_version) = (shape.key().list(), sql!("{KIND} = {VERSION}"));
        // Neither a corrected row nor a marker whose version is pruned is an event that could lose.
        let is_firm = sql!(
            "coalesce(({is_version} and {AT} > {}) or ({KIND} = {MARKER} and {HELD} and {FOLLOWS} is null), false)",
            updated_at(shape)
        );
        let values = shape.data_columns().map(|it| shape.comparable(it));
        let same: Vec<_> =
            [sql!("{AT}"), is_version.clone(), is_firm.clone()].into_iter().chain(values).collect();
        let distinct = events.first_by(&same, &sql!("{RANK} desc"));
        // An event that was seen before a column was added, or since it has left, lacks its value.
        let added = shape.columns.iter().skip_while(|it| it.name != shape.meta.valid_to);
        let is_patchy = |column: &&Column| {
            self.state.unsourced.contains(&column.name) || added.clone().any(|it| it == *column)
        };
        let steady = shape.data_columns().filter(|it| !is_patchy(it));
        let steady = steady.map(|it| shape.comparable(it));
        let fuller =
            shape.data_columns().filter(is_patchy).map(|it| sql!("({} is not null) desc", it.name));
        let distinct = distinct.beside([sql!(
            "rank() over (partition by {} order by {}) as _dimsnap_thinness",
            Sql::list([key.clone(), sql!("{AT}"), is_version.clone()].into_iter().chain(steady)),
            Sql::list(fuller.chain([sql!("{AT}")]))
        )]);
        let chosen = self.compared.order_by.iter().map(|value| sql!("{value} desc nulls last"));
        let order = Sql::list(
            [sql!("{is_firm} desc"), sql!("({RANK} > {SHOWN}) desc")]
                .into_iter()
                .chain(chosen)
                .chain([sql!("_dimsnap_thinness")]),
        );
        let ranked = distinct.beside([
            sql!("rank() over (partition by {key}, {AT} order by {order}) = 1 as _dimsnap_is_best"),
            sql!("row_number() over (partition by {key}, {AT} order by {order}, {RANK} desc) > 1 as {LOST}"),
        ]);
        let ranked = ranked.staged(rewriter)?;
        let tied = sql!(
            "(select {key} from {} as ranked where _dimsnap_is_best group by {key}, {AT} having count(*) > 1 and count(case when {is_version} then 1 end) > 0)",
            ranked.rows
        );
        shape.key().refuse(rewriter.warehouse, &tied, |keys| {
            let error = Error::failed(format!("there are different events of one time for {keys}"));
            match self.compared.order_by.is_empty() {
                true => error.hint("set `order_by` to a column that tells which came last, such as a sequence number"),
                false => error.hint("they also tie on `order_by`; add a column that breaks the tie"),
            }
        })?;
        Ok(ranked)
    }
}

/// `events` as they are remembered: each starts at its time, and has an id only if that is this time's.
pub(super) fn entries(rewriter: &Rewriter<'_>, events: &Observations, fate: &Sql) -> Sql {
    let (shape, meta) = (rewriter.shape(), &rewriter.shape().meta);
    let values = shape.columns.iter().map(|Column { name, data_type }| {
        match name {
            _ if *name == meta.scd_id => sql!("case when {START} = {AT} then {name} end"),
            _ if *name == meta.valid_from => {
                sql!("case when {START} = {AT} then {name} else cast({AT} as {data_type}) end")
            }
            _ => sql!("{name}"),
        }
        .named(name)
    });
    sql!("(select {}, {fate} as {FATE} from {} as events)", Sql::list(values), events.rows)
}

//! Giving the time between two runs another content: what held before it, or what a dump shows.
//!
//! What the next run saw is then observed again at its time, so the rest of the history stands.

use super::observations::{ALIKE, KIND, LOOSE, Observations, VERSION, set, updated_at};
use super::rewriter::{Comparing, Rewriter};
use super::runs::{Origin, Run};
use super::scope::{Rewrite, Scope};
use super::undo::{UNDONE, Undo};
use crate::definition::{CheckColumns, Definition, HardDeletes, OnNewColumn, Strategy};
use crate::error::Result;
use crate::history::columns::AT;
use crate::history::{Rules, State};
use crate::sql::{Sql, sql};

pub struct Overlay<'a> {
    pub undo: &'a Undo<'a>,
    pub scope: &'a Scope<'a>,
    /// Today's observations, with [`UNDONE`].
    pub marked: &'a Observations,
    pub previous: Option<&'a Run<'a>>,
    pub next: Option<&'a Run<'a>>,
    pub comparing: Comparing,
}

impl Overlay<'_> {
    /// The rewrite that leaves out what is undone, and takes in `added`, at most one for each key.
    pub fn rewrite(&self, added: Option<&Observations>) -> Result<Rewrite> {
        let nothing = self.marked.filter(&sql!("false")).with([]);
        let added = added.unwrap_or(&nothing);
        let both = Sql::union_all([
            sql!(
                "select *, false as _dimsnap_added from {} as marked",
                self.marked.keeping(&[UNDONE], []).rows
            ),
            sql!("select *, false, true from {} as added", added.with([]).rows),
        ]);
        let follows_change = sql!(
            "coalesce(lag({UNDONE} or _dimsnap_added) over in_order, false) as _dimsnap_follows_change"
        );
        let kept = self
            .marked
            .like(both.step("both"))
            .beside([follows_change])
            .filter(&sql!("not {UNDONE}"));
        let may_merge = self.may_merge();
        let mut all = kept.with([set(
            LOOSE,
            sql!("_dimsnap_follows_change and not _dimsnap_added and {may_merge}"),
        )]);
        if let Some(next) = self.next {
            all = all.and(&self.seen_again(next, added)?);
        }
        let mut all = all.winners();
        if self.undo.is_source_dated {
            all = self.undo.dated_anew(self.scope, &all)?;
        }
        self.scope.rewrite_to(&all.judged(Some(&self.compared()?)).into_rows(self.undo.rewriter)?)
    }

    /// What was in force at the next run, or else is today.
    fn next_state(&self) -> Option<&State> {
        let commit = self.next.map(|run| run.commit).or(self.undo.runs.standing.last().copied());
        commit.map(|commit| &commit.state)
    }

    fn is_timestamp(&self) -> bool {
        self.next_state().is_some_and(|state| state.rules.strategy == "timestamp")
    }

    /// What must be equal for the next run to have made no version.
    fn compared(&self) -> Result<Vec<Sql>> {
        let (rewriter, shape) = (self.undo.rewriter, self.undo.rewriter.shape());
        let Some(state) = self.next_state().filter(|_| !self.is_timestamp()) else {
            let values = shape.data_columns().map(|it| shape.comparable(it));
            return Ok(values.chain([updated_at(shape)]).collect());
        };
        let definition = under(rewriter.definition, &state.rules);
        Ok((self.comparing)(rewriter.warehouse, &definition, state, &rewriter.table)?.checks)
    }

    /// Not if the next run had a column that the one before lacked, and so gave every key a version.
    fn may_merge(&self) -> bool {
        let (Some(previous), Some(next)) = (self.previous, self.next) else { return true };
        let (before, state) = (&previous.commit.state, &next.commit.state);
        let mut sourced =
            state.shape.data_columns().filter(|it| !state.unsourced.contains(&it.name));
        let has_new = sourced.any(|it| before.lacks(&it.name));
        let checks_all = !self.is_timestamp() && state.rules.check_cols.is_none();
        !(has_new
            && checks_all
            && self.undo.rewriter.definition.settings.on_new_column == OnNewColumn::VersionAll)
    }

    /// Each key's last observation after `run`, as far as it can be told.
    pub fn seen_by(&self, run: &Run<'_>) -> Result<Observations> {
        let Undo { rewriter, versions, is_source_dated, .. } = *self.undo;
        let is_its_version = run.origin == Origin::InOrder || run.origin == Origin::Quiet;
        match self.undo.readable(run.version).ok().filter(|_| is_source_dated && is_its_version) {
            Some(version) => Ok(self.scope.observations_at(versions, version)?.latest()),
            None if rewriter.shape().time_type().is_number() => {
                Ok(self.marked.filter(&sql!("false")))
            }
            None => Ok(self.marked.standing_at(&run.time_in(rewriter.shape()))),
        }
    }

    /// What `next` saw, where that is no longer what holds by then.
    fn seen_again(&self, next: &Run<'_>, added: &Observations) -> Result<Observations> {
        let (rewriter, shape) = (self.undo.rewriter, self.undo.rewriter.shape());
        let (time, seen) = (next.time_in(shape), self.seen_by(next)?.staged(rewriter)?);
        if shape.time_type().is_number() {
            return Ok(seen.filter(&sql!("false")));
        }
        let sooner = added.filter(&sql!("{AT} < {time}"));
        let met = seen
            .meeting("_dimsnap_kept", &self.marked.filter(&sql!("not {UNDONE}")), ALIKE)
            .meeting("_dimsnap_last_added", &sooner, &[])
            .meeting("_dimsnap_last_gone", &sooner.filter(&sql!("{KIND} <> {VERSION}")), &[]);
        let (is_kept, is_covered) =
            (sql!("(_dimsnap_kept is not null)"), sql!("_dimsnap_last_added >= {AT}"));
        let is_needed = match self.is_timestamp() {
            // The next run may have seen a later row, and taken it for a late one.
            true => sql!(
                "case when {KIND} = {VERSION} then {is_kept} and _dimsnap_last_gone >= {AT} else not {is_kept} or {is_covered} end"
            ),
            false => sql!("(not {is_kept} or {is_covered})"),
        };
        let (meta, unsourced) = (&shape.meta, &next.commit.state.unsourced);
        let own_time = sql!("{KIND} = {VERSION} and {}", self.undo.is_source_dated);
        let dated = sql!(
            "case when {own_time} then {} else cast({time} as {}) end",
            meta.updated_at,
            shape.type_of(&meta.updated_at)
        );
        let lacked = shape.data_columns().filter(|it| {
            unsourced.contains(&it.name) || !next.commit.state.shape.columns().has(&it.name)
        });
        let lacked = lacked.filter(|_| next.origin != Origin::Foreign);
        let emptied = lacked.map(|it| set(&it.name, sql!("cast(null as {})", it.data_type)));
        let assignments =
            [set(&meta.updated_at, dated), set(LOOSE, sql!("true"))].into_iter().chain(emptied);
        let again = met.filter(&is_needed).moved_to(&time).with(assignments);
        if next.commit.state.rules.hard_deletes == HardDeletes::Ignore.name() {
            return Ok(again);
        }
        let is_unseen = sql!(
            "{AT} < {time} and {} and not {}",
            in_delete_scope(rewriter),
            seen.any(&sql!("true"))
        );
        Ok(again.and(&added.filter(&is_unseen).gone_at(rewriter, &time)))
    }
}

/// `definition` with the checked columns of `rules`.
fn under(definition: &Definition, rules: &Rules) -> Definition {
    let columns = rules.check_cols.clone().map_or(CheckColumns::All, CheckColumns::Listed);
    Definition { strategy: Strategy::Check { columns, updated_at: None }, ..definition.clone() }
}

pub fn in_delete_scope(rewriter: &Rewriter<'_>) -> Sql {
    let scope = rewriter.definition.settings.delete_scope.as_deref();
    scope.map_or(sql!("true"), |scope| rewriter.shape().columns().expression(scope))
}

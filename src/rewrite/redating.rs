//! The clock rule, once the rows that it had made way for are gone.

use super::observations::{
    FOLLOWS, HELD, KIND, LOOSE, Observations, VERSION, is_dated_by_a_run, set, updated_at,
};
use super::runs::Origin;
use super::scope::Scope;
use super::timeline::REPEAT;
use super::undo::Undo;
use crate::error::Result;
use crate::history::columns::AT;
use crate::sql::{Sql, sql};

impl Undo<'_> {
    /// Applies the clock rule again: a start that was put off for a row that has gone moves back.
    pub fn dated_anew(&self, scope: &Scope<'_>, all: &Observations) -> Result<Observations> {
        let all = all.judged(None).filter(&sql!("not {REPEAT}")).with([]).staged(self.rewriter)?;
        let all = self.brought_back_from_the_future(scope, &all)?;
        let wanted = updated_at(self.rewriter.shape());
        let has_room = sql!(
            "coalesce({wanted} > lag({AT}) over in_order, not ({HELD} and {FOLLOWS} is null))"
        );
        let time = sql!(
            "case when {KIND} = {VERSION} and {wanted} < {AT} and {has_room} then {wanted} else {AT} end"
        );
        Ok(all.beside([time.named("_dimsnap_anew")]).with([set(AT, sql!("_dimsnap_anew"))]))
    }

    /// After a version from the future, each change is dated an instant after the one before. Once
    /// that version has gone, such a change takes the time of the run that made it.
    fn brought_back_from_the_future(
        &self,
        scope: &Scope<'_>,
        all: &Observations,
    ) -> Result<Observations> {
        let (rewriter, shape) = (self.rewriter, self.rewriter.shape());
        let is_next_instant =
            sql!("{AT} = {}", shape.dialect.next_instant(&sql!("{FOLLOWS}"), &shape.time_type()));
        let is_pushed =
            sql!("coalesce({HELD} and {is_next_instant} and {}, false)", is_dated_by_a_run(shape));
        let since = self.undone.last().filter(|_| !shape.time_type().is_number());
        let Some(since) = since else { return Ok(all.clone()) };
        if !rewriter.has_any(&all.filter(&is_pushed).rows)? {
            return Ok(all.clone());
        }
        let (key, mut sightings) = (shape.key().list(), Vec::new());
        for run in
            self.runs.counting().filter(|it| it.time > since.time && it.origin == Origin::InOrder)
        {
            let then = scope.observations_at(self.versions, self.readable(run.version)?)?;
            sightings.push(sql!(
                "select {key}, {AT}, {} as seen from {} as later",
                run.time_in(shape),
                then.rows
            ));
        }
        if sightings.is_empty() {
            return Ok(all.clone());
        }
        let first = sql!(
            "select {key}, {AT}, min(seen) as seen from {} as sightings group by {key}, {AT}",
            Sql::union_all(sightings).parenthesized()
        );
        let rows = sql!(
            "select observed.*, first.seen as _dimsnap_seen\nfrom {} as observed\nleft join {} as first on {} and first.{AT} = observed.{AT}",
            all.rows,
            first.step("sighted"),
            shape.same_key("first", "observed")
        );
        let earlier = sql!(
            "max(case when not {is_pushed} then {AT} end) over (in_order rows unbounded preceding)"
        );
        let fits = sql!(
            "{is_pushed} and _dimsnap_seen < {AT} and coalesce(_dimsnap_seen > {earlier}, true)"
        );
        let time = sql!("case when {fits} then _dimsnap_seen else {AT} end as _dimsnap_anew");
        let flags = [
            set(HELD, sql!("{HELD} and _dimsnap_anew = {AT}")),
            set(LOOSE, sql!("{LOOSE} or _dimsnap_anew <> {AT}")),
        ];
        let timed = all.like(rows.step("seen")).beside([time]);
        Ok(timed.with(all.redating().into_iter().chain(flags)))
    }
}

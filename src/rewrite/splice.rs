//! Putting a dump inside the history, as if it had been loaded in its turn.

use chrono::NaiveDateTime;

use super::observations::{
    GAP, KIND, Observations, RANK, VERSION, first_seen, is_dated_by_a_run, set, updated_at,
};
use super::overlay::{Overlay, in_delete_scope};
use super::revert::check_not_pruned;
use super::rewriter::{Comparing, Rewriter};
use super::runs::{Origin, Runs};
use super::scope::{Rewrite, Scope};
use super::undo::{UNDONE, Undo};
use crate::definition::{HardDeletes, Strategy};
use crate::error::{Error, Result};
use crate::history::columns::{AT, END};
use crate::history::{Operation, Period, Versions};
use crate::sql::{Sql, sql};
use crate::time::wall_text;

pub struct Dump {
    /// In the snapshot's zone.
    pub time: NaiveDateTime,
    /// That time, to compare with starts.
    pub now: Sql,
    /// One for each of its keys, at the time that it would like to have.
    pub rows: Observations,
    /// Under `check`, what makes a version if it differs.
    pub checks: Vec<Sql>,
    /// It has a new column, for which every key gets a version.
    pub versions_all: bool,
}

pub struct Spliced {
    pub rewrite: Rewrite,
    /// How many keys it deletes at its own time.
    pub deleted: u64,
    pub period: Period,
    pub warnings: Vec<String>,
}

/// A run of the same time gives way to it. `None` if that run has made the same rows.
pub fn splice(
    rewriter: &Rewriter<'_>,
    versions: &Versions<'_>,
    mut dump: Dump,
    comparing: Comparing,
) -> Result<Option<Spliced>> {
    let (runs, definition) = (&Runs::of(versions)?, rewriter.definition);
    let is_source_dated = definition.strategy.updated_at().is_some();
    let (previous, next) = (runs.before(dump.time), runs.after(dump.time, rewriter)?);
    rewriter.check_after_new_key(dump.time)?;
    check_not_pruned(runs, dump.time)?;
    let is_foreign = runs.foreign_between(dump.time, next.map(|run| run.time)).is_some();
    if is_foreign && is_source_dated && definition.hard_deletes != HardDeletes::Ignore {
        return Err(Error::failed(
            "another tool wrote the table then, and `updated_at` does not show when it next ran",
        )
        .hint(
            "splice it under `hard_deletes: ignore`, which adds its versions and deletes nothing",
        ));
    }
    let replaced = runs.at(dump.time).copied();
    let foreign = || runs.foreign_at(dump.time).filter(|_| !is_source_dated);
    let undone = Vec::from_iter(replaced.or_else(foreign));
    let undo = &Undo { rewriter, versions, runs, undone: &undone, is_source_dated };
    undo.check_times()?;
    undo.check_not_put_off()?;

    dump.rows = dump.rows.staged(rewriter)?;
    let scope =
        &Scope::of(rewriter, &rewriter.keys_of([dump.differing(rewriter), undo.touched()?]))?;
    let until = next.map(|run| run.time);
    undo.check_not_mended(scope, 0, |commit| {
        let is_after_the_run = commit.version > undo.first_version();
        match (commit.operation, commit.particulars.period) {
            _ if is_source_dated && is_after_the_run => true,
            (Operation::Correct, Some((from, to))) => {
                until.is_none_or(|it| from < it) && to.is_none_or(|to| dump.time < to)
            }
            (Operation::Compact, _) => is_source_dated && commit.run_time > Some(dump.time),
            _ => false,
        }
    })?;
    let marked = &undo.marked(scope)?;
    let overlay = Overlay { undo, scope, marked, previous, next: next.as_ref(), comparing };
    let (kept, mut warnings) = (marked.filter(&sql!("not {UNDONE}")).with([]), Vec::new());
    let mut added = dump.changes(rewriter, &kept, &dump.rows.like(scope.among(&dump.rows.rows)));
    if definition.hard_deletes != HardDeletes::Ignore {
        added = added.and(&dump.deletions(&overlay, &kept, &mut warnings)?);
    }
    let added = added.staged(rewriter)?;
    let gone = sql!("select count(*) from {} as added where {KIND} <> {VERSION}", added.rows);
    let (deleted, rewrite) = (rewriter.warehouse.count(&gone)?, overlay.rewrite(Some(&added))?);
    if replaced.is_some() && !rewrite.changes_rows() {
        return Ok(None);
    }
    let repeat = next.filter(|run| run.origin == Origin::Quiet && replaced.is_some());
    warnings.extend(repeat.map(|run| {
        format!(
            "the run of {} changed nothing, so it saw what the dump replaces, and is kept; splice a dump for its time too",
            wall_text(run.time)
        )
    }));
    Ok(Some(Spliced { rewrite, deleted, period: (dump.time, until), warnings }))
}

impl Dump {
    /// What must be equal for one of its rows to be a version that the table has.
    fn compared(&self, rewriter: &Rewriter<'_>) -> Vec<Sql> {
        match rewriter.definition.strategy {
            Strategy::Timestamp { .. } => vec![updated_at(rewriter.shape())],
            Strategy::Check { .. } => self.checks.clone(),
        }
    }

    /// `rows` with the compared values under names of their own, and those names.
    fn carrying(&self, rewriter: &Rewriter<'_>, rows: &Sql) -> (Sql, Vec<Sql>) {
        let compared = self.compared(rewriter);
        let names: Vec<_> = (1..=compared.len()).map(|n| sql!("_dimsnap_value_{n}")).collect();
        let values =
            compared.into_iter().zip(&names).map(|(value, name)| sql!(", {value} as {name}"));
        (
            sql!("select *{} from {rows} as uncompared", Sql::join(values, "")).step("compared"),
            names,
        )
    }

    /// The keys for which it differs from the rows that were valid at its time.
    fn differing(&self, rewriter: &Rewriter<'_>) -> Sql {
        let (shape, now) = (rewriter.shape(), &self.now);
        let start = first_seen(rewriter);
        let is_valid = shape.unmarked(sql!("{start} <= {now} and coalesce({END} > {now}, true)"));
        let valid =
            sql!("(select * from {} as annotated where {is_valid})", rewriter.table.annotated());
        let ((held, names), (own, _)) =
            (self.carrying(rewriter, &valid), self.carrying(rewriter, &self.rows.rows));
        let same = |name| shape.dialect.also_same(&sql!("held.{name}"), &sql!("dump.{name}"));
        let same = names.iter().map(same);
        let is_plain = sql!("dump.{KIND} = {VERSION} and not {}", self.versions_all);
        let same = Sql::all([shape.same_key("held", "dump"), is_plain].into_iter().chain(same));
        rewriter.keys_of([
            sql!("(select * from {own} as dump where not exists (select 1 from {held} as held where {same}))"),
            sql!("(select * from {valid} as held where not {})", rewriter.has_key_in("held", &self.rows.rows)),
        ])
    }

    /// Those of its `rows` that say something new, dated by the clock rule.
    fn changes(
        &self,
        rewriter: &Rewriter<'_>,
        kept: &Observations,
        rows: &Observations,
    ) -> Observations {
        let (shape, now) = (rewriter.shape(), &self.now);
        let was_put_off = sql!("{} and {AT} <= {now}", is_dated_by_a_run(shape));
        let kept = kept.beside([was_put_off.named("_dimsnap_put_off")]);
        let ((held, names), (own, _)) =
            (self.carrying(rewriter, &kept.rows), self.carrying(rewriter, &rows.rows));
        let differs = match (&rewriter.definition.strategy, names.first()) {
            (Strategy::Timestamp { .. }, Some(time)) => {
                sql!("coalesce(dump.{time} > held.{time}, held.{time} is null)")
            }
            _ if self.versions_all => sql!("true"),
            _ => {
                Sql::any(names.iter().map(|name| sql!("dump.{name} is distinct from held.{name}")))
            }
        };
        let was_live = sql!("coalesce(held.{KIND} = {VERSION}, false)");
        let after_it = shape
            .dialect
            .next_instant(&sql!("cast(held.{AT} as {})", shape.time_type()), &shape.time_type());
        let time = Sql::case([
            (
                sql!(
                    "held.{AT} is null or dump.{AT} > held.{AT} or (dump.{AT} = held.{AT} and held.{KIND} = {GAP})"
                ),
                sql!("dump.{AT}"),
            ),
            (sql!("{now} > held.{AT}"), now.clone()),
            (sql!("true"), after_it),
        ]);
        // The observation that each follows: the last before its own time, or one that a run has dated since.
        let joined = sql!(
            "
            select dump.*, {time:4} as _dimsnap_anew,
                case when dump.{KIND} = {VERSION} then not {was_live} or {differs} else {was_live} end as _dimsnap_is_news,
                row_number() over (partition by {} order by held.{AT} desc) as _dimsnap_age
            from {own} as dump
            left join {held} as held on {} and (held.{AT} <= dump.{AT} or held._dimsnap_put_off)",
            shape.key().list_of("dump"),
            shape.same_key("held", "dump")
        );
        let news = rows
            .like(joined.step("followed"))
            .filter(&sql!("_dimsnap_age = 1 and _dimsnap_is_news"));
        news.with(news.redating().into_iter().chain([set(RANK, sql!("2"))]))
    }

    /// For the keys that the run before it saw, and that it lacks.
    fn deletions(
        &self,
        overlay: &Overlay<'_>,
        kept: &Observations,
        warnings: &mut Vec<String>,
    ) -> Result<Observations> {
        let (rewriter, shape) = (overlay.undo.rewriter, overlay.undo.rewriter.shape());
        let is_lacking = sql!(
            "{KIND} = {VERSION} and {} and not {}",
            in_delete_scope(rewriter),
            rewriter.has_key_in("observed", &self.rows.rows)
        );
        let mut lacking = kept.standing_at(&self.now).filter(&is_lacking).staged(rewriter)?;
        // With `updated_at`, a row that was valid then may not have been in the source yet.
        if overlay.undo.is_source_dated && overlay.previous.is_some() {
            let seen =
                self.seen_before(overlay)?.filter(&sql!("{KIND} = {VERSION}")).staged(rewriter)?;
            let is_later = lacking.filter(&seen.any(&sql!("other.{AT} < observed.{AT}")));
            let keys = shape.key().sample(rewriter.warehouse, &is_later.rows)?;
            warnings.extend((keys.keys > 0).then(|| {
                format!("the dump lacks {keys}, but a later run has dated a version before it; they are not deleted")
            }));
            lacking = lacking.filter(&seen.any(&sql!("other.{AT} >= observed.{AT}")));
        }
        Ok(lacking
            .filter(&sql!("{AT} < {}", self.now))
            .gone_at(rewriter, &self.now)
            .with([set(RANK, sql!("2"))]))
    }

    /// Each key's last observation that a run before the dump is known to have made.
    fn seen_before(&self, overlay: &Overlay<'_>) -> Result<Observations> {
        let (Overlay { undo, scope, .. }, mut seen) = (overlay, Vec::new());
        for run in undo.runs.counting().rev().filter(|run| run.time < self.time) {
            if run.origin != Origin::Inserted {
                seen.push(overlay.seen_by(run)?);
                break;
            }
            // Its version also has what later runs saw, so only what it added tells.
            let at = |version| scope.observations_at(undo.versions, undo.readable(version)?);
            let (before, after) = (at(run.commit.parent.unwrap_or_default())?, at(run.version)?);
            seen.push(after.filter(&sql!("{AT} < {} and not {}", self.now, before.has_it())));
        }
        let nothing = overlay.marked.filter(&sql!("false"));
        Ok(seen.iter().fold(nothing, |all, more| all.and(more)).latest())
    }
}

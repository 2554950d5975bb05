//! Telling which observations some runs have made.
//!
//! Where runs date the rows, their times tell. Where the source does, only the versions before and
//! after them can.

use super::observations::{
    ALIKE, FOLLOWS, KIND, Observations, VERSION, first_seen, is_dated_by_a_run, set, updated_at,
};
use super::rewriter::Rewriter;
use super::runs::{Origin, Run, Runs};
use super::scope::Scope;
use crate::error::{Error, Result};
use crate::history::columns::{AT, END, START};
use crate::history::{Commit, Delta, Operation, Ref, Version, Versions, View};
use crate::sql::{Sql, TypeKind, sql};
use crate::time::wall_text;

pub const UNDONE: &str = "_dimsnap_undone";

pub struct Undo<'a> {
    pub rewriter: &'a Rewriter<'a>,
    pub versions: &'a Versions<'a>,
    pub runs: &'a Runs<'a>,
    /// By time. There may be none.
    pub undone: &'a [Run<'a>],
    /// `updated_at` dates the rows.
    pub is_source_dated: bool,
}

/// The versions before and after some commits.
pub type Span<'a> = (Option<Version<'a>>, Version<'a>);

impl<'a> Undo<'a> {
    /// True if `time` is that of one of the runs.
    fn is_their_time(&self, time: &dyn std::fmt::Display) -> Sql {
        let shape = self.rewriter.shape();
        if self.undone.is_empty() || shape.time_type().is_number() {
            return sql!("false");
        }
        // Where ends are finer than starts, a deleted row ends at the time of day.
        let end_type = shape.end_type();
        let is_finer = end_type != shape.time_type();
        let spellings = self.undone.iter().flat_map(|run| {
            let exact = sql!("cast({} as {end_type})", run.moment(shape).to_sql(shape.dialect));
            [Some(run.time_in(shape)), is_finer.then_some(exact)]
        });
        sql!("coalesce({time} in ({}), false)", Sql::list(spellings.flatten()))
    }

    /// Around the runs, and those just before them that were reverted. `None` if they made no commit.
    pub fn span(&self) -> Result<Option<Span<'a>>> {
        let (Some(first), Some(last)) = (self.undone.first(), self.undone.last()) else {
            return Ok(None);
        };
        let earlier = self.runs.all.iter().rev().skip_while(|run| run.time >= first.time);
        // What they made may have been kept because these runs saw it too.
        let reverted = earlier.take_while(|run| run.is_undone);
        let committed: Vec<_> =
            self.undone.iter().chain(reverted).filter(|run| run.origin != Origin::Quiet).collect();
        if let Some(dump) = committed.iter().find(|run| run.origin == Origin::Inserted) {
            return Err(Error::failed(format!(
                "version {} put a dump among rows that `updated_at` dates, and they cannot be told apart",
                dump.version
            ))
            .hint(format!("roll back to a version before {}", dump.version)));
        }
        let Some(oldest) = committed.iter().map(|run| run.version).min() else { return Ok(None) };
        let before = self.versions.parent(self.versions.find(&Ref::Version(oldest))?);
        let before =
            before.filter(|_| self.runs.standing.first().is_some_and(|it| it.version < oldest));
        let before = before.map(|commit| self.versions.readable(commit)).transpose()?;
        Ok(Some((before, self.readable(last.version)?)))
    }

    /// The oldest version among the runs.
    pub fn first_version(&self) -> u64 {
        self.undone.iter().map(|run| run.version).min().unwrap_or(u64::MAX)
    }

    pub fn readable(&self, version: u64) -> Result<Version<'a>> {
        self.versions.readable(self.versions.find(&Ref::Version(version))?)
    }

    /// The annotated rows in which two versions differ, with `_dimsnap_side`.
    fn differing(&self, (before, after): Span<'_>) -> Sql {
        let (delta, shape) = (Delta::between(self.versions, before, after), self.rewriter.shape());
        let values = shape.values_from(&delta.shape.columns);
        let rows = sql!(
            "(select {}, _dimsnap_side from {} as differing)",
            Sql::list(values),
            delta.differing_rows()
        );
        View { shape: shape.clone(), rows }.annotated()
    }

    /// Rows of at least the keys that the runs have changed.
    pub fn touched(&self) -> Result<Sql> {
        let at_their_times = sql!(
            "(select * from {} as annotated where {} or {})",
            self.rewriter.table.annotated(),
            self.is_their_time(&first_seen(self.rewriter)),
            self.is_their_time(&END)
        );
        let span = if self.is_source_dated { self.span()? } else { None };
        Ok(self
            .rewriter
            .keys_of(span.map(|span| self.written(span)).into_iter().chain([at_their_times])))
    }

    /// Rows with the key parts of at least each key that was written between two versions.
    pub fn written(&self, span @ (before, after): Span<'_>) -> Sql {
        let shape = self.rewriter.shape();
        match before.and_then(|before| self.versions.rows_written(before, after, shape)) {
            Some(rows) => sql!("(select {} from {rows} as written)", shape.key().computed()),
            None => self.differing(span),
        }
    }

    /// Today's observations with [`UNDONE`], and any gaps that the runs have filled.
    pub fn marked(&self, scope: &Scope<'_>) -> Result<Observations> {
        let (shape, today) = (self.rewriter.shape(), scope.observations());
        let at_their_time = self.is_their_time(&AT);
        let Some((before, after)) = (if self.is_source_dated { self.span()? } else { None }) else {
            let is_run_dated = match self.is_source_dated {
                true => is_dated_by_a_run(shape),
                false => sql!("true"),
            };
            let is_undone = sql!("coalesce({at_their_time} and {is_run_dated}, false) as {UNDONE}");
            return today.beside([is_undone]).staged(self.rewriter);
        };
        let after = scope.observations_at(self.versions, after)?;
        let before = before.map(|it| scope.observations_at(self.versions, it)).transpose()?;
        let mut before = before.unwrap_or_else(|| after.filter(&sql!("false")));
        if self.rewriter.first_start.is_some() {
            // A first row that they ended before it was seen is observed at its start from then on.
            let firsts = after.filter(&sql!("{FOLLOWS} is null"));
            let start = sql!("case when _dimsnap_cut_short is null then {AT} else {START} end");
            before = before
                .meeting("_dimsnap_cut_short", &firsts, &[(AT, START)])
                .with([set(AT, start)]);
        }
        let made = after.filter(&sql!("not {}", before.has_it()));
        let made =
            made.beside([updated_at(shape).named("_dimsnap_wanted")]).staged(self.rewriter)?;
        // An earlier revert may have moved it to one of their times, or to its own `updated_at`.
        let today = today
            .meeting("_dimsnap_made", &made, ALIKE)
            .meeting("_dimsnap_at_its_own", &made, &[("_dimsnap_wanted", AT)])
            .meeting("_dimsnap_before", &before, ALIKE);
        let is_made = Sql::any([
            sql!("_dimsnap_made is not null"),
            sql!("{at_their_time} and {}", is_dated_by_a_run(shape)),
            sql!(
                "{KIND} = {VERSION} and {AT} = {} and _dimsnap_at_its_own is not null",
                updated_at(shape)
            ),
        ]);
        let is_undone = sql!("coalesce(_dimsnap_before is null and {is_made}, false) as {UNDONE}");
        let marked = today.beside([is_undone]).staged(self.rewriter)?;
        let is_filled = marked.any(&sql!("other.{AT} = observed.{AT} and other.{UNDONE}"));
        let filled = before.filter(&sql!("{KIND} <> {VERSION} and {is_filled}"));
        let both = Sql::union_all([
            sql!("select * from {} as marked", marked.keeping(&[UNDONE], []).rows),
            sql!("select *, false from {} as filled", filled.with([]).rows),
        ]);
        marked.like(both.parenthesized()).staged(self.rewriter)
    }

    /// Refuses what would make runs of one time pass for each other.
    pub fn check_times(&self) -> Result<()> {
        if self.is_source_dated {
            return Ok(());
        }
        if self.rewriter.shape().time_type().kind() == TypeKind::Date {
            return Err(Error::failed(
                "the table's times are dates, which do not tell the runs of a day apart",
            )
            .hint("use `rollback`, or `correct` for single keys"));
        }
        let committed = || self.runs.counting().filter(|run| run.origin == Origin::InOrder);
        for run in self.undone.iter().filter(|run| run.origin == Origin::InOrder) {
            let is_out_of_step = |other: &&Run<'_>| {
                other.version != run.version
                    && other.version.cmp(&run.version) != other.time.cmp(&run.time)
            };
            if let Some(other) = committed().find(is_out_of_step) {
                return Err(Error::failed(format!(
                    "versions {} and {} ran at {} and {}, so the rows' times do not tell them apart",
                    run.version,
                    other.version,
                    wall_text(run.time),
                    wall_text(other.time)
                ))
                .hint("use `rollback`, or `correct` for single keys"));
            }
        }
        Ok(())
    }

    /// Refuses keys whose rows these runs had to start after a correction that reached past them.
    pub fn check_not_put_off(&self) -> Result<()> {
        let is_corrected = self.runs.standing.iter().any(|it| it.operation == Operation::Correct);
        if self.is_source_dated || !is_corrected {
            return Ok(());
        }
        let (shape, rows) = (self.rewriter.shape(), self.rewriter.table.annotated());
        let put_off = sql!(
            "(select * from {rows} as own where {} and exists (select 1 from {rows} as other where {} and own.{START} = {}))",
            self.is_their_time(&updated_at(shape)),
            shape.same_key("own", "other"),
            shape.dialect.next_instant(&sql!("other.{START}"), &shape.time_type())
        );
        shape.key().refuse(self.rewriter.warehouse, &put_off, |keys| {
            Error::failed(format!("a `correct` has put off the rows of that run for {keys}"))
                .hint("use `rollback`, or `correct` for single keys")
        })
    }

    /// Refuses keys that a commit after version `since` has mended by hand, if that `has_bearing`.
    pub fn check_not_mended(
        &self,
        scope: &Scope<'_>,
        since: u64,
        has_bearing: impl Fn(&Commit) -> bool,
    ) -> Result<()> {
        let mends = [Operation::Correct, Operation::Compact, Operation::Repair, Operation::Prune];
        let later = self
            .runs
            .standing
            .iter()
            .filter(|it| it.version > since && mends.contains(&it.operation));
        for commit in later.filter(|commit| has_bearing(commit)) {
            let (version, operation) = (commit.version, commit.operation.name());
            let cannot_tell = |error: Error| {
                error.context(format!("cannot tell which keys the later `{operation}` has changed"))
            };
            let readable = |version| self.readable(version).map_err(cannot_tell);
            let span = (commit.parent.map(readable).transpose()?, readable(version)?);
            let shared = scope.among(&self.differing(span));
            self.rewriter.shape().key().refuse(self.rewriter.warehouse, &shared, |keys| {
                Error::failed(format!("version {version}, a `{operation}`, has since rewritten {keys}"))
                    .hint(format!("roll back to before version {version}, or use `correct` for the keys that are wrong"))
            })?;
        }
        Ok(())
    }
}

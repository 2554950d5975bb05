//! The times at which a history saw its source, from the log and the record of runs.

use chrono::NaiveDateTime;

use super::rewriter::Rewriter;
use crate::error::Result;
use crate::history::columns::{END, START};
use crate::history::{Commit, Operation, Shape, Versions};
use crate::sql::{Sql, sql};
use crate::time::{Moment, parse_wall};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// Its commit followed those of all earlier runs.
    InOrder,
    /// It changed nothing, and made no commit.
    Quiet,
    /// A dump that was put in front of the history, or into it.
    Inserted,
    /// Another tool made it. Only the table's times show it.
    Foreign,
}

#[derive(Clone, Copy)]
pub struct Run<'c> {
    /// In the snapshot's zone.
    pub time: NaiveDateTime,
    pub utc: Option<NaiveDateTime>,
    pub origin: Origin,
    /// Its own, or else the one that the table was at.
    pub commit: &'c Commit,
    /// The version that `revert` names it by, and that its rows first reached the table in.
    pub version: u64,
    /// It was reverted, or a corrected dump took its place.
    pub is_undone: bool,
}

pub struct Runs<'c> {
    /// By time.
    pub(super) all: Vec<Run<'c>>,
    /// The commits whose work is in the table, oldest first.
    pub(super) standing: Vec<&'c Commit>,
    /// Between which runs another tool has written the table.
    foreign: Vec<[Option<NaiveDateTime>; 2]>,
}

impl Run<'_> {
    /// To compare with starts.
    pub fn time_in(&self, shape: &Shape) -> Sql {
        sql!("cast({} as {})", self.moment(shape).to_sql(shape.dialect), shape.time_type())
    }

    pub fn moment(&self, shape: &Shape) -> Moment {
        match self.utc.filter(|_| shape.time_type().is_instant()) {
            Some(utc) => Moment::Instant(utc.and_utc()),
            None => Moment::Wall(self.time),
        }
    }
}

impl<'c> Runs<'c> {
    pub fn of(versions: &'c Versions<'_>) -> Result<Self> {
        let (standing, mut sightings) = (versions.standing(), versions.sightings()?);
        sightings.sort();
        let mut runs = Self { all: Vec::new(), standing: standing.clone(), foreign: Vec::new() };
        for (index, &commit) in standing.iter().enumerate() {
            let published = standing[index..].iter().find(|it| it.is_on_main()).unwrap_or(&commit);
            runs.take_up(versions.parent(commit), commit, published.version);
            for &(time, version) in sightings.iter().filter(|it| it.1 == commit.version) {
                if runs.at(time).is_none() {
                    let origin = Origin::Quiet;
                    runs.push(Run { time, utc: None, origin, commit, version, is_undone: false });
                }
            }
        }
        runs.all.sort_by_key(|run| run.time);
        Ok(runs)
    }

    fn take_up(&mut self, parent: Option<&Commit>, commit: &'c Commit, version: u64) {
        let run = |time, utc, origin| Run { time, utc, origin, commit, version, is_undone: false };
        let horizon = commit.state.observed_from;
        // A commit that records what hooks did has its parent's time.
        let is_new = commit.counts != Default::default()
            || parent.is_none_or(|parent| parent.run_time != commit.run_time);
        let own = commit.run_time.filter(|_| is_new);
        let own = own.map(|time| run(time, commit.state.run_instant, Origin::InOrder));
        let found = match (commit.operation, commit.particulars.period) {
            (Operation::Adopt | Operation::External, _) => {
                self.foreign.push([self.counting().map(|run| run.time).max(), None]);
                None
            }
            (Operation::Revert, Some((from, until))) => {
                let is_within =
                    |run: &&mut Run<'_>| from <= run.time && until.is_none_or(|it| run.time < it);
                self.all.iter_mut().filter(is_within).for_each(|run| run.is_undone = true);
                None
            }
            (Operation::Backfill, Some((time, _))) => {
                self.all.iter_mut().filter(|it| it.time == time).for_each(|it| it.is_undone = true);
                Some(run(time, None, Origin::Inserted))
            }
            (Operation::Backfill, None)
                if parent.is_some_and(|it| it.state.observed_from != horizon) =>
            {
                horizon.map(|time| run(time, None, Origin::Inserted))
            }
            (Operation::Create | Operation::Snapshot | Operation::Backfill, _) => own,
            // Format 1 does not say which commits were published.
            (Operation::Publish, _) if commit.particulars.source_version.is_none() => own,
            _ => None,
        };
        found.into_iter().for_each(|run| self.push(run));
    }

    fn push(&mut self, run: Run<'c>) {
        for [_, until] in self.foreign.iter_mut().filter(|_| run.origin != Origin::Inserted) {
            until.get_or_insert(run.time);
        }
        // A dump that was appended has replaced what such runs saw.
        let is_overtaken = |it: &Run<'_>| it.origin == Origin::Quiet && it.time > run.time;
        self.all.retain(|it| run.origin != Origin::InOrder || !is_overtaken(it));
        self.all.push(run);
    }

    /// Those that are not undone.
    pub(super) fn counting(&self) -> impl DoubleEndedIterator<Item = &Run<'c>> + Clone {
        self.all.iter().filter(|run| !run.is_undone)
    }

    pub(super) fn at(&self, time: NaiveDateTime) -> Option<&Run<'c>> {
        self.counting().rfind(|run| run.time == time)
    }

    pub fn last_time(&self) -> Option<NaiveDateTime> {
        self.counting().next_back().map(|run| run.time)
    }

    /// The time of the latest dump that was put in front of the history, or into it.
    pub fn last_inserted(&self) -> Option<NaiveDateTime> {
        self.counting().rfind(|run| run.origin == Origin::Inserted).map(|run| run.time)
    }

    pub fn has_dump_at(&self, time: NaiveDateTime) -> bool {
        self.at(time).is_some_and(|run| run.commit.operation == Operation::Backfill)
    }

    /// The run that another tool may have made at `time`.
    pub(super) fn foreign_at(&self, time: NaiveDateTime) -> Option<Run<'c>> {
        self.foreign_between(time, Some(time)).and_then(|_| self.foreign_run(time))
    }

    fn foreign_run(&self, time: NaiveDateTime) -> Option<Run<'c>> {
        let (commit, origin) = (*self.standing.last()?, Origin::Foreign);
        Some(Run { time, utc: None, origin, commit, version: commit.version, is_undone: false })
    }

    /// Whether a dump with this digest is part of the history, and no other writer has come since.
    pub fn has_dump(&self, digest: &str) -> bool {
        let is_external = |commit: &&&Commit| commit.operation == Operation::External;
        let since = self.standing.iter().rfind(is_external).map(|commit| commit.version);
        let mut own = self.counting().filter(|run| run.origin != Origin::Quiet);
        own.any(|run| Some(run.version) > since && run.commit.dump.as_deref() == Some(digest))
    }

    pub(super) fn before(&self, time: NaiveDateTime) -> Option<&Run<'c>> {
        self.counting().rfind(|run| run.time < time)
    }

    /// From when another tool may have run the snapshot between two times.
    pub(super) fn foreign_between(
        &self,
        from: NaiveDateTime,
        until: Option<NaiveDateTime>,
    ) -> Option<NaiveDateTime> {
        let overlaps = |[start, end]: &&[Option<NaiveDateTime>; 2]| {
            end.is_none_or(|end| from < end) && until.is_none_or(|until| *start < Some(until))
        };
        self.foreign.iter().find(overlaps).map(|[start, _]| start.map_or(from, |it| it.max(from)))
    }

    /// The first run after `time`. Where runs date the rows, those of other tools are found too.
    pub(super) fn after(
        &self,
        time: NaiveDateTime,
        rewriter: &Rewriter<'_>,
    ) -> Result<Option<Run<'c>>> {
        let known = self.counting().find(|run| run.time > time).copied();
        let since = self.foreign_between(time, known.map(|run| run.time));
        let (Some(since), Some(&commit)) = (since, self.standing.last()) else { return Ok(known) };
        if commit.state.rules.updated_at.is_some() {
            return Ok(known);
        }
        let (shape, time_type) = (rewriter.shape(), rewriter.shape().time_type());
        let since = sql!("cast({} as {time_type})", shape.moment(Moment::Wall(since))?);
        let first = [START, END].map(|time| {
            sql!("min(case when {time} > {since} then cast({time} as {time_type}) end)")
        });
        let found = rewriter.warehouse.value(&sql!(
            "select {} from {} as annotated",
            shape.dialect.wall_time(&shape.dialect.least(&first), &time_type),
            rewriter.table.annotated()
        ))?;
        let found = found.as_deref().map(parse_wall).transpose()?;
        let found = found.filter(|found| known.is_none_or(|known| *found < known.time));
        Ok(found.and_then(|time| self.foreign_run(time)).or(known))
    }
}

//! Undoing some runs, and keeping the later ones.

use chrono::NaiveDateTime;

use super::overlay::Overlay;
use super::revert_events::revert_events;
use super::rewriter::{Comparing, Rewriter};
use super::runs::{Origin, Run, Runs};
use super::scope::Scope;
use super::undo::Undo;
use crate::definition::OnNewColumn;
use crate::error::{Error, Result, listed};
use crate::history::{Commit, Entry, Operation, Ref, State, Versions, Writer};
use crate::sql::Ident;
use crate::time::wall_text;

/// `7` or `7..9`.
#[derive(Clone, Copy, Debug)]
pub struct VersionRange {
    first: u64,
    last: u64,
}

impl VersionRange {
    pub fn parse(text: &str) -> Result<Self> {
        let (first, last) = text.split_once("..").unwrap_or((text, text));
        match first.trim().parse().ok().zip(last.trim().parse().ok()) {
            Some((first, last)) if first <= last => Ok(Self { first, last }),
            _ => Err(Error::usage(format!("`{text}` is neither a version nor a range of them"))
                .hint(
                    "write 42, or 42..44 with the older first; `dimsnap log` lists the versions",
                )),
        }
    }

    /// The versions that an invocation's runs made. `None` if they are all undone, or on a branch.
    pub fn of_run(versions: &Versions<'_>, run_id: &str) -> Result<Option<Self>> {
        let (runs, is_own) =
            (Runs::of(versions)?, |it: &Commit| it.run_id.as_deref() == Some(run_id));
        let is_its = |run: &&Run<'_>| {
            let is_published = versions.find(&Ref::Version(run.version)).is_ok_and(is_own);
            run.origin != Origin::Quiet && (is_own(run.commit) || is_published)
        };
        let numbers = || runs.counting().filter(is_its).map(|run| run.version);
        // What catching up or a hook recorded is no run, and no reason to refuse.
        let passive = [Operation::Adopt, Operation::External, Operation::Snapshot];
        let other = runs.standing.iter().find(|it| is_own(it) && !passive.contains(&it.operation));
        match other.filter(|_| !runs.all.iter().any(|run| is_its(&run))) {
            Some(commit) => Err(why_no_run(&runs, commit)
                .context(format!("cannot revert version {}", commit.version))),
            None => {
                Ok(numbers().min().zip(numbers().max()).map(|(first, last)| Self { first, last }))
            }
        }
    }

    fn contains(self, version: u64) -> bool {
        (self.first..=self.last).contains(&version)
    }
}

impl std::fmt::Display for VersionRange {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.first == self.last {
            true => write!(f, "version {}", self.first),
            false => write!(f, "versions {} to {}", self.first, self.last),
        }
    }
}

pub struct Reverted {
    pub range: VersionRange,
    /// Also the runs right after them that changed nothing, and so saw the same source.
    pub with_repeats: bool,
}

pub fn revert(
    writer: &mut Writer<'_>,
    reverted: &Reverted,
    comparing: Comparing,
) -> Result<Option<Commit>> {
    let (versions, range) = (&writer.versions()?, reverted.range);
    let (rewriter, runs) = (&Rewriter::of(writer)?.dating_first_versions()?, &Runs::of(versions)?);
    let about = |error: Error| error.context(format!("cannot revert {range}"));
    let undone = chosen_runs(versions, runs, reverted).map_err(about)?;
    let (Some(first), Some(last)) = (undone.first(), undone.last()) else { return Ok(None) };
    let (previous, next) = (runs.before(first.time), runs.after(last.time, rewriter)?);
    let rules = || undone.iter().chain(&next).map(|run| &run.commit.state.rules);
    let is_source_dated = rules().any(|rules| rules.updated_at.is_some());
    let undo = &Undo { rewriter, versions, runs, undone: &undone, is_source_dated };
    let head = versions.find(&Ref::main())?;
    let rewrite = check(undo, first.time, head).and_then(|()| {
        if first.commit.state.rules.change_log {
            return revert_events(undo, &writer.events()?, comparing);
        }
        let scope = &Scope::of(rewriter, &undo.touched()?)?;
        let is_within =
            |time: NaiveDateTime| first.time <= time && next.is_none_or(|next| time <= next.time);
        undo.check_not_mended(scope, undo.first_version(), |commit| {
            let period = commit.particulars.period;
            is_source_dated
                || period.is_some_and(|(from, to)| is_within(from) || to.is_some_and(is_within))
        })?;
        let marked = &undo.marked(scope)?;
        Overlay { undo, scope, marked, previous, next: next.as_ref(), comparing }.rewrite(None)
    });
    let rewrite = rewrite.map_err(about)?;

    let mut entry = Entry::following(head, Operation::Revert);
    (entry.message, entry.counts) = (Some(format!("revert {range}")), rewrite.counts);
    entry.particulars.period = Some((first.time, next.map(|run| run.time)));
    (entry.remembered, entry.state.mark) = (rewrite.remembered, None);
    entry.state.shape.open_ends.clone_from(&rewriter.shape().open_ends);
    if previous.is_none() && entry.state.observed_from.is_some() {
        entry.state.observed_from = next.map(|run| run.time);
    }
    match next {
        None => as_after(&mut entry, previous),
        Some(next) if next.origin == Origin::Quiet && !first.commit.state.rules.change_log => writer.warn(format!(
            "the run of {} changed nothing, so it saw the same source and is kept; to revert such runs too, roll back to version {} and add --with-repeats",
            wall_text(next.time),
            head.version
        )),
        Some(_) => {}
    }
    let filled = filled_columns(rewriter, previous, last);
    if !filled.is_empty() {
        writer.warn(format!(
            "values that `on_new_column: fill` has put into {} of older rows stay; `correct` changes them",
            listed(filled)
        ));
    }
    writer.commit(entry, rewrite.edit, None)
}

/// Those that came after `previous`, up to `last`, and may have been written into rows in place.
fn filled_columns<'c>(
    rewriter: &Rewriter<'_>,
    previous: Option<&Run<'_>>,
    last: &Run<'c>,
) -> Vec<&'c str> {
    let fills = rewriter.definition.settings.on_new_column == OnNewColumn::Fill;
    let Some(before) = previous.filter(|_| fills).map(|run| &run.commit.state) else {
        return Vec::new();
    };
    let names = last.commit.state.shape.data_columns().map(|column| &column.name);
    names.filter(|name| before.lacks(name)).map(Ident::name).collect()
}

/// No run is left after `previous`, so the next one follows it.
fn as_after(entry: &mut Entry, previous: Option<&Run<'_>>) {
    let Some(previous) = previous else { return };
    let (then, State { shape, dormant, .. }) = (&previous.commit.state, &mut entry.state);
    *dormant = shape.data_columns().map(|it| it.name.clone()).filter(|it| then.lacks(it)).collect();
    entry.state.unsourced.clone_from(&then.unsourced);
    entry.run_time = Some(previous.time);
    entry.state.run_instant = previous.utc.or(then.run_instant);
}

/// By time, with the runs between them that changed nothing.
fn chosen_runs<'c>(
    versions: &Versions<'_>,
    runs: &Runs<'c>,
    reverted: &Reverted,
) -> Result<Vec<Run<'c>>> {
    let range = reverted.range;
    let ends =
        [versions.find(&Ref::Version(range.first))?, versions.find(&Ref::Version(range.last))?];
    let is_named = |run: &&Run<'_>| range.contains(run.version) && run.origin != Origin::Quiet;
    let named = || runs.counting().filter(is_named);
    let (Some(first), Some(last)) = (named().next(), named().next_back()) else {
        return Err(why_no_run(runs, ends[0]));
    };
    let repeats = runs.counting().skip_while(|run| run.time <= last.time);
    let repeats = repeats.take_while(|run| reverted.with_repeats && run.origin == Origin::Quiet);
    let between = runs.counting().filter(|run| first.time <= run.time && run.time <= last.time);
    let chosen: Vec<_> = between.chain(repeats).copied().collect();
    let one_by_one = "revert them one at a time";
    if let Some(other) = chosen.iter().find(|run| run.origin != Origin::Quiet && !is_named(run)) {
        let reason = format!(
            "the run of version {}, at {}, is not before or after them",
            other.version,
            wall_text(other.time)
        );
        return Err(Error::failed(reason).hint(format!("include it, or {one_by_one}")));
    }
    if first.time < last.time && runs.foreign_between(first.time, Some(last.time)).is_some() {
        return Err(
            Error::failed("another tool has written the table between them").hint(one_by_one)
        );
    }
    if chosen
        .iter()
        .any(|run| run.commit.state.rules.change_log != first.commit.state.rules.change_log)
    {
        return Err(Error::failed("only some of them read a change log").hint(one_by_one));
    }
    Ok(chosen)
}

fn why_no_run(runs: &Runs<'_>, commit: &Commit) -> Error {
    let (version, operation) = (commit.version, commit.operation.name());
    let published =
        runs.all.iter().find(|run| run.commit.version == version && !commit.is_on_main());
    let was_run = runs.all.iter().any(|run| run.version == version && run.origin != Origin::Quiet);
    match published {
        Some(run) => Error::failed("it is a branch's")
            .hint(format!("revert version {}, which published it", run.version)),
        None if !commit.is_on_main() => {
            Error::failed(format!("it is on the branch `{}`", commit.branch))
                .hint("drop the branch")
        }
        None if runs.standing.iter().all(|it| it.version != version) => {
            Error::failed("it was rolled back, or the table was made anew since")
                .hint("`dimsnap log` shows what followed it")
        }
        None if was_run => {
            Error::failed("it has been reverted already, or a dump has taken its place")
                .hint("`dimsnap log` shows a later `revert` or `backfill`")
        }
        None if commit.operation == Operation::Forget => {
            Error::failed("its operation is `forget`, and only runs can be reverted")
                .hint("nothing brings an erased key back")
        }
        None => {
            Error::failed(format!("its operation is `{operation}`, and only runs can be reverted"))
                .hint("`rollback` undoes any commit, together with all after it")
        }
    }
}

/// `since` is the time of the first run that is undone.
fn check(undo: &Undo<'_>, since: NaiveDateTime, head: &Commit) -> Result<()> {
    let mut earlier = undo.runs.before(since).into_iter().chain(undo.undone);
    if earlier.any(|run| !run.commit.state.shape.has_key_of(&head.state.shape)) {
        return Err(Error::failed("`unique_key` has changed since the run before it")
            .hint("use `rollback`, or `correct` for single keys"));
    }
    check_not_pruned(undo.runs, since)?;
    undo.check_times()?;
    undo.check_not_put_off()
}

/// Refuses if rows that ended at `time` or later have been pruned.
pub fn check_not_pruned(runs: &Runs<'_>, time: NaiveDateTime) -> Result<()> {
    let reaches = |commit: &&&Commit| {
        commit.operation == Operation::Prune
            && commit.state.pruned_before.is_none_or(|horizon| horizon > time)
    };
    match runs.standing.iter().find(reaches) {
        None => Ok(()),
        Some(commit) => {
            Err(Error::failed(format!("version {} has pruned rows of that time", commit.version))
                .hint(format!("roll back to before version {}", commit.version)))
        }
    }
}

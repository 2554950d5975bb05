//! Changing or deleting one key for a portion of time, as SQL's `FOR PORTION OF` does.

use super::change_log::entries;
use super::given::{bound, value_of};
use super::observations::{HELD, KIND, Observations, VERSION, set};
use super::rewriter::Rewriter;
use super::scope::Scope;
use crate::error::{Error, Result, listed};
use crate::history::columns::AT;
use crate::history::events::{FATE, Fate};
use crate::history::key::KeyValue;
use crate::history::{Commit, Entry, Operation, State, View, Writer, times};
use crate::sql::{Column, Sql, sql};
use crate::time::{Moment, wall_text};

pub struct Correction<'a> {
    pub key: &'a [KeyValue],
    pub from: Moment,
    pub to: Option<Moment>,
    pub mend: Mend<'a>,
}

pub enum Mend<'a> {
    Set(&'a [KeyValue]),
    Delete,
}

/// Whether a run would change one of `keys`, which have key parts, if these were its rows.
pub type WouldChange<'a> = &'a dyn Fn(&State, &View, &Sql) -> Result<bool>;

/// `None` if the key's rows say so already.
pub fn correct(
    writer: &mut Writer<'_>,
    correction: &Correction<'_>,
    would_change: WouldChange<'_>,
) -> Result<Option<Commit>> {
    let (head, rewriter) = (writer.current()?.0.clone(), &Rewriter::of(writer)?);
    let (shape, warehouse) = (rewriter.shape(), rewriter.warehouse);
    let period = (
        times::wall(warehouse, correction.from)?,
        correction.to.map(|it| times::wall(warehouse, it)).transpose()?,
    );
    let from = bound(rewriter, correction.from)?;
    let to = correction.to.map(|it| bound(rewriter, it)).transpose()?;
    if period.1.is_some_and(|to| to <= period.0) {
        return Err(Error::usage("--to is not after --from")
            .hint("the portion includes --from, and ends just before --to"));
    }
    rewriter.check_after_new_key(period.0)?;
    let own_rows = rows_of_key(rewriter, correction.key)?;
    let scope = Scope::of(rewriter, &own_rows)?;
    let held = scope.observations().staged(rewriter)?;
    let is_before_end = to.as_ref().map_or(sql!("true"), |to| sql!("{AT} < {to}"));
    let is_within = sql!("{AT} >= {from} and {is_before_end}");
    let at_bound = |time: &Sql| {
        held.standing_at(time).filter(&sql!("{KIND} = {VERSION} and {AT} < {time}")).moved_to(time)
    };
    let first = at_bound(&from);
    if !rewriter
        .has_any(&held.filter(&sql!("{is_within} and {KIND} = {VERSION}")).and(&first).rows)?
    {
        return Err(Error::failed("the key has no version in that time").hint(format!(
            "`dimsnap history {} --key ..` shows when it has",
            rewriter.definition.name
        )));
    }
    let last = to.as_ref().map_or(held.filter(&sql!("false")), at_bound);
    let corrected = match correction.mend {
        Mend::Delete => {
            let last = to.as_ref().map_or(last, |to| held.standing_at(to).moved_to(to));
            let gone = held.latest().gone_at(rewriter, &from);
            held.filter(&sql!("not ({is_within})")).and(&gone).and(&last)
        }
        Mend::Set(values) => {
            let values = values
                .iter()
                .map(|pair| value_of(rewriter, pair, values))
                .collect::<Result<Vec<_>>>()?;
            let differs = Sql::any(values.iter().map(|(Column { name, data_type }, value)| {
                let [old, new] =
                    [&sql!("{name}"), value].map(|it| shape.dialect.exact(it, data_type));
                sql!("{old} is distinct from {new}")
            }));
            let is_wrong = sql!("({is_within} and {KIND} = {VERSION} and {differs})");
            let assignments = values.into_iter().map(|(column, value)| set(column.name, value));
            let wrong = held.and(&first).filter(&is_wrong);
            let mended = wrong.with(assignments.chain([set(HELD, sql!("false"))]));
            held.filter(&sql!("not {is_wrong}")).and(&mended).and(&last.filter(&differs))
        }
    };
    let rows =
        rewriter.stage("corrected", &corrected.winners().judged(None).into_rows(rewriter)?)?;
    let rewrite = scope.rewrite_to(&rows)?;
    let Some(replacement) = &rewrite.edit.replaced else { return Ok(None) };

    let mut entry = Entry::following(&head, Operation::Correct);
    entry.state.shape.open_ends.clone_from(&shape.open_ends);
    if head.state.rules.change_log {
        entry.remembered = Some(overruled(writer, &scope, &held, &is_within, &head.state)?);
    } else if rewriter.has_any(&sql!(
        "(select * from {} as old where {})",
        replacement.doomed,
        shape.is_live()
    ))? {
        let view = View { shape: shape.clone(), rows };
        match warehouse.attempt(|| would_change(&entry.state, &view, &own_rows)) {
            Ok(false) => {}
            Ok(true) => writer.warn("the source disagrees, so the next run would undo the correction from its own time on; mend the source too".to_owned()),
            Err(error) => writer.warn(format!("the next run undoes the correction unless the source agrees, which could not be checked: {}", error.message())),
        }
    }
    // The log outlasts `forget`, so it names neither key nor values.
    let what = match correction.mend {
        Mend::Set(values) => format!("set {} of", listed(values.iter().map(|pair| &pair.column))),
        Mend::Delete => "deleted".to_owned(),
    };
    let until = period.1.map(|to| format!(" to {}", wall_text(to))).unwrap_or_default();
    entry.message = Some(format!("{what} one key from {}{until}", wall_text(period.0)));
    (entry.counts, entry.particulars.period) = (rewrite.counts, Some(period));
    writer.commit(entry, rewrite.edit, None)
}

/// Annotated rows. There is at least one.
fn rows_of_key(rewriter: &Rewriter<'_>, key: &[KeyValue]) -> Result<Sql> {
    let shape = rewriter.shape();
    shape.key_named_by(key)?;
    let rows = sql!(
        "(select * from {} as annotated where {})",
        rewriter.table.annotated(),
        shape.has_key(key)?
    );
    let rows = rewriter.stage("own", &rows)?;
    let keys = sql!("(select distinct {} from {rows} as own)", shape.key().list());
    match rewriter.warehouse.count_rows(&keys)? {
        0 => Err(Error::failed("no row has that key").hint("look for it with `query --all --key`")),
        1 => Ok(rows),
        count => Err(Error::failed(format!(
            "those values name {count} keys, as an empty one stands for both NULL and empty text"
        ))
        .hint("splice in a dump that has the right rows, with `backfill --splice`")),
    }
}

/// The events that a correction stands in for, so that the log cannot bring them back.
fn overruled(
    writer: &Writer<'_>,
    scope: &Scope<'_>,
    held: &Observations,
    is_within: &Sql,
    state: &State,
) -> Result<Sql> {
    let rewriter = scope.rewriter;
    let mut events = held.filter(&sql!("{KIND} = {VERSION}"));
    if let Some(remembered) = writer.events()?.known(rewriter.shape(), state) {
        let passed = sql!(
            "(select * from {} as remembered where {FATE} = {})",
            scope.among(&remembered),
            Fate::Passed.literal()
        );
        events = events.and(&Observations::of_new(rewriter, &passed, &sql!("false"), sql!("1")));
    }
    Ok(entries(rewriter, &events.filter(is_within), &Fate::Overruled.literal()))
}

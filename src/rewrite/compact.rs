//! Merging touching versions that are equal in what is checked today.

use super::change_log::ChangeLog;
use super::observations::{KIND, LOOSE, Observations, VERSION, set};
use super::rewriter::{Compared, Comparing, Rewriter};
use super::scope::{Rewrite, Scope};
use super::timeline::REPEAT;
use crate::definition::Strategy;
use crate::error::{Error, Result, counted, listed};
use crate::history::{Commit, Entry, Operation, State, Writer, invariants};
use crate::sql::{Column, Ident, Sql, sql};

/// `None` if no two versions can be merged.
pub fn compact(
    writer: &mut Writer<'_>,
    ignored: &[String],
    comparing: Comparing,
) -> Result<Option<Commit>> {
    let (head, rewriter) = (writer.current()?.0.clone(), &Rewriter::of(writer)?);
    let (shape, definition) = (rewriter.shape(), rewriter.definition);
    let ignored = ignored_columns(rewriter, ignored)?;
    let checked = comparing(rewriter.warehouse, definition, &head.state, &rewriter.table)?;
    let Merging { compared, still_read } = Merging::of(rewriter, &head.state, &checked, &ignored);

    let is_recent = sql!("not {}", invariants::predates_key(shape));
    let all = sql!("(select * from {} as annotated where {is_recent})", rewriter.table.annotated());
    let judged = |all: Observations| all.with([set(LOOSE, sql!("true"))]).judged(Some(&compared));
    let repeats = judged(Observations::of_rows(rewriter, &all))
        .filter(&sql!("{REPEAT} and {KIND} = {VERSION}"));
    let rewrite = if definition.settings.change_log {
        if !still_read.is_empty() {
            return Err(Error::failed("a change log would bring the merged versions back").hint(
                "use `strategy: check`, and leave the noisy columns out of its `check_cols`",
            ));
        }
        let rewriter = &Rewriter::of(writer)?.dating_first_versions()?;
        let (scope, events) = (Scope::of(rewriter, &repeats.rows)?, &writer.events()?);
        let log = ChangeLog { rewriter, events, state: &head.state, compared: &checked };
        let known = log.known(&scope, scope.observations(), &head.state);
        log.rebuild(&scope, &known.with([set(LOOSE, sql!("true"))]))?
    } else {
        let scope = Scope::of(rewriter, &repeats.rows)?;
        let rows = judged(scope.observations()).into_rows(rewriter)?;
        scope.rewrite_to(&with_latest_values(&scope, &rows, &still_read))?
    };
    if !rewrite.changes_rows() {
        return Ok(None);
    }
    let Rewrite { edit, counts, rows_saved, remembered } = rewrite;
    let noisy: Vec<_> =
        still_read.iter().filter(|name| ignored.iter().any(|it| it.name == **name)).collect();
    if !noisy.is_empty() {
        writer.warn(format!(
            "runs still check {}, so current rows keep their latest values there, and new versions will follow; `check_exclude_cols` stops that",
            listed(noisy.iter().map(|name| name.name()))
        ));
    }
    let mut entry = Entry::following(&head, Operation::Compact);
    entry.message =
        Some(format!("merged away {}", counted(rows_saved.max(0).cast_unsigned(), "row")));
    (entry.counts, entry.remembered) = (counts, remembered);
    entry.state.shape.open_ends.clone_from(&shape.open_ends);
    writer.commit(entry, edit, None)
}

fn ignored_columns(rewriter: &Rewriter<'_>, written: &[String]) -> Result<Vec<Column>> {
    let shape = rewriter.shape();
    let found = written.iter().filter(|it| !it.trim().is_empty()).map(|written| {
        let column = shape.columns().require(written.trim(), "the table")?;
        match shape.is_attribute(column) {
            true => Ok(column.clone()),
            false => Err(Error::usage(format!(
                "`{written}` is part of the key, or one of the snapshot's own columns"
            ))
            .hint("--ignore-columns takes the columns whose changes do not matter")),
        }
    });
    found.collect()
}

struct Merging {
    compared: Vec<Sql>,
    /// Columns that are not compared, but that the next run will compare with the source.
    still_read: Vec<Ident>,
}

impl Merging {
    fn of(rewriter: &Rewriter<'_>, state: &State, checked: &Compared, ignored: &[Column]) -> Self {
        let shape = rewriter.shape();
        if let Strategy::Timestamp { updated_at } = &rewriter.definition.strategy {
            let dating = shape.columns().mentioned(updated_at);
            let is_compared = |it: &&Column| {
                !dating.contains(it) && !ignored.contains(it) && !state.unsourced.contains(&it.name)
            };
            let compared = shape.data_columns().filter(is_compared).map(|it| shape.comparable(it));
            return Self {
                compared: compared.collect(),
                still_read: vec![shape.meta.updated_at.clone()],
            };
        }
        let read_by = |check: &Sql| shape.columns().mentioned(&shape.dialect.written(check));
        let (dropped, mut compared): (Vec<_>, Vec<_>) = checked
            .checks
            .iter()
            .cloned()
            .partition(|check| read_by(check).iter().any(|it| ignored.contains(it)));
        let read: Vec<_> = dropped.iter().flat_map(read_by).collect();
        let (still_read, heeded): (Vec<_>, Vec<_>) = shape
            .data_columns()
            .filter(|it| read.contains(it))
            .partition(|it| ignored.contains(it));
        // The other columns of an expression that reads an ignored one still count.
        compared.extend(heeded.iter().map(|it| shape.comparable(it)));
        let still_read = still_read.into_iter().map(|it| it.name.clone());
        Self { compared, still_read: still_read.collect() }
    }
}

/// `rows`, in which each live one has its key's present values in `columns`.
fn with_latest_values(scope: &Scope<'_>, rows: &Sql, columns: &[Ident]) -> Sql {
    let shape = scope.rewriter.shape();
    if columns.is_empty() {
        return rows.clone();
    }
    let (key, is_live) = (shape.key().computed(), shape.is_live());
    let values = shape.columns.iter().map(|Column { name, .. }| match columns.contains(name) {
        true => sql!(
            "case when merged._dimsnap_live then latest.{name} else merged.{name} end as {name}"
        ),
        false => sql!("merged.{name}"),
    });
    sql!(
        "
        select {}
        from (select *, {key}, {is_live} as _dimsnap_live from {rows:4} as merged) as merged
        left join (select *, {key} from {} as held where {is_live}) as latest on {}",
        Sql::list(values),
        scope.rows().rows,
        shape.same_key("merged", "latest")
    )
    .parenthesized()
}

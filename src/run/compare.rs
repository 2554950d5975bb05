//! Finding the keys that something happens to.

use std::collections::HashMap;

use super::classify::{Keys, classify};
use super::context::Context;
use super::duplicates;
use super::method::Method;
use crate::definition::OnLate;
use crate::error::{Error, Result};
use crate::history::{Counts, View};
use crate::sql::{Sql, sql};
use crate::warehouse::{Steering, parse_count};

/// What happens to a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// It has no current row.
    Insert,
    /// Its current row is a deletion marker.
    Return,
    Update,
    /// It has left the source.
    Delete,
    /// Its source row says that it is deleted.
    Retire,
    /// It has a marker, from before `new_record` was switched to `invalidate`.
    Unmark,
    /// Its current row only gets the new columns' values.
    Fill,
    /// Its source row is older than its current row; values are not compared yet.
    Early,
    Late,
    /// The source row has no key.
    Keyless,
}

impl Kind {
    pub fn literal(self) -> Sql {
        Sql::literal(&self.name())
    }

    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// True for a row of one of these kinds.
    pub fn among(kinds: &[Self]) -> Sql {
        sql!("_dimsnap_kind in ({})", Sql::list(kinds.iter().map(|kind| kind.literal())))
    }
}

/// The kinds that get a new version with the source's values.
pub const OPENING: [Kind; 3] = [Kind::Insert, Kind::Return, Kind::Update];
pub const DELETING: [Kind; 2] = [Kind::Delete, Kind::Retire];

/// A staged table of key parts and `_dimsnap_kind`.
pub struct Touched {
    pub rows: Sql,
    counts: HashMap<String, u64>,
    /// Some key has a NULL part.
    has_null_key: bool,
}

impl Touched {
    /// `parts` has at least one query.
    fn stage(context: &Context<'_>, parts: impl IntoIterator<Item = Sql>) -> Result<Self> {
        let mut parts = parts.into_iter();
        let rows = context.stage("touched", &parts.next().unwrap_or_default())?;
        for part in parts {
            context
                .warehouse
                .execute(&sql!("insert into {rows}\nselect * from {part} as touched"))?;
        }
        let mut touched = Self { rows, counts: HashMap::new(), has_null_key: false };
        let query = sql!(
            "select _dimsnap_kind, count(*), count(case when not {} then 1 end) from {} as touched group by _dimsnap_kind",
            context.key.has_null_part("touched"),
            touched.rows
        );
        for row in context.warehouse.rows(&query)? {
            let [Some(kind), count, with_key] = row.as_slice() else { continue };
            touched.counts.insert(kind.clone(), parse_count(count.as_deref())?);
            touched.has_null_key |= count != with_key;
        }
        Ok(touched)
    }

    pub fn count(&self, kinds: &[Kind]) -> u64 {
        kinds.iter().filter_map(|kind| self.counts.get(&kind.name())).sum()
    }

    pub fn of(&self, kinds: &[Kind]) -> Sql {
        sql!("(select * from {} where {})", self.rows, Kind::among(kinds))
    }

    pub fn counts(&self) -> Counts {
        Counts {
            inserted: self.count(&[Kind::Insert, Kind::Return]),
            updated: self.count(&[Kind::Update]),
            deleted: self.count(&DELETING),
        }
    }
}

/// `table` already has the columns of the run's shape.
pub fn compare(context: &mut Context<'_>, table: &View, method: &Method) -> Result<Touched> {
    let query = |keys| classify(context, table, keys);
    let mut touched = match method {
        Method::OneJoin => Touched::stage(context, [query(Keys::All)]),
        Method::Ranges(ranges) => {
            Touched::stage(context, ranges.iter().map(Keys::Range).map(query))
        }
        Method::Workers => context
            .warehouse
            .steered(Steering::ToWorkers, || Touched::stage(context, [query(Keys::AbsentApart)])),
    }?;
    if touched.has_null_key {
        let must_repeat = context.misses_null_parts();
        context.match_null_keys()?;
        if must_repeat {
            return compare(context, table, method);
        }
    }
    if touched.count(&[Kind::Keyless]) > 0 {
        return Err(duplicates::keyless(context));
    }
    if touched.count(&[Kind::Early]) > 0 {
        touched = with_late_found(context, table, &touched)?;
    }
    report_late(context, &touched).map(|()| touched)
}

fn with_late_found(context: &Context<'_>, table: &View, touched: &Touched) -> Result<Touched> {
    // Telling late rows from merely old ones needs every column, so only their keys are read.
    let early = touched.of(&[Kind::Early]);
    let settled = Sql::union_all([
        sql!("select * from {} where not {}", touched.rows, Kind::among(&[Kind::Early])),
        sql!("select * from {} as early", classify(context, table, Keys::Early(&early))),
    ]);
    let settled = sql!("(select distinct * from {} as settled)", settled.parenthesized());
    Touched::stage(context, [settled])
}

fn report_late(context: &Context<'_>, touched: &Touched) -> Result<()> {
    if touched.count(&[Kind::Late]) == 0 {
        return Ok(());
    }
    let late = context.key.sample(context.warehouse, &touched.of(&[Kind::Late]))?;
    let finding =
        format!("late rows for {late}: other values, with an earlier or NULL `updated_at`");
    if context.settings.on_late == OnLate::Fail {
        return Err(
            Error::failed(finding).hint("mend the source, or set `on_late` to `version` or `warn`")
        );
    }
    context.warn(format!("ignored {finding}; `on_late: version` would keep them"));
    Ok(())
}

//! What an edit is to do, in numbers, so that each write can be checked against it.

use crate::error::Result;
use crate::history::columns::NEW_END;
use crate::history::edit::{Edit, RowCounts};
use crate::history::fingerprint::{Fingerprint, sums, term};
use crate::history::log::FORMAT;
use crate::history::view::View;
use crate::sql::{Sql, sql};
use crate::warehouse::Warehouse;

pub struct Tally {
    pub counts: RowCounts,
    /// What the edit adds to the table's fingerprint.
    shift: Fingerprint,
}

/// The rows of one part of an edit, and the sums of their times. Closing moves no start, so that
/// part has its old ends in `starts`.
struct Part {
    rows: i128,
    starts: i128,
    ends: i128,
}

impl Tally {
    /// `table` already has the columns that `edit` writes.
    pub fn of(warehouse: &dyn Warehouse, edit: &Edit, table: &View) -> Result<Self> {
        let (shape, meta) = (&table.shape, &table.shape.meta);
        let (start, end) = (&meta.valid_from, &meta.valid_to);
        let (starts, ends) = (term(shape, start, start, FORMAT), term(shape, end, end, FORMAT));
        let new_ends = term(shape, &shape.dialect.unquoted(NEW_END), end, FORMAT);
        let replaced = edit.replaced.as_ref();
        let parts = [
            (edit.removed_rows(table), [&starts, &ends]),
            (replaced.map(|it| it.rows.clone()), [&starts, &ends]),
            (edit.closed.as_ref().map(|it| it.rows.clone()), [&ends, &new_ends]),
            (edit.opened.clone(), [&starts, &ends]),
        ];
        let asked = parts.iter().zip(1..).filter_map(|((rows, [a, b]), n)| {
            let sums = sql!("count(*) as n{n}, sum({a}) as a{n}, sum({b}) as b{n}");
            Some(sql!("(select {sums} from {} as tallied) as part_{n}", rows.as_ref()?))
        });
        let asked: Vec<_> = asked.collect();
        let answer = match asked.is_empty() {
            true => Vec::new(),
            false => {
                warehouse.rows(&sql!("select *\nfrom {}", Sql::join(asked, "\ncross join ")))?
            }
        };
        let mut found = sums::<12>(&answer)?.into_iter();
        let [removed, added, closed, opened] = parts.map(|(rows, _)| {
            let mut next = || rows.as_ref().and_then(|_| found.next()).unwrap_or_default();
            Part { rows: next(), starts: next(), ends: next() }
        });
        let (old_ends, new_ends) = (closed.starts, closed.ends);
        let shift = Fingerprint {
            format: FORMAT,
            rows: added.rows + opened.rows - removed.rows,
            starts: added.starts + opened.starts - removed.starts,
            ends: added.ends + opened.ends - removed.ends + new_ends - old_ends,
        };
        let [removed, added, closed, opened] =
            [removed, added, closed, opened].map(|it| u64::try_from(it.rows).unwrap_or_default());
        Ok(Self { counts: RowCounts { removed, added, closed, opened }, shift })
    }

    /// The fingerprint that a table should have after the edit.
    pub fn applied_to(&self, before: Fingerprint) -> Fingerprint {
        Fingerprint {
            format: FORMAT,
            rows: before.rows + self.shift.rows,
            starts: before.starts + self.shift.starts,
            ends: before.ends + self.shift.ends,
        }
    }
}

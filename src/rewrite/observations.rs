//! What was known of a key at a time: that it had these values, or that it was gone.

use std::fmt::Display;

use super::rewriter::Rewriter;
use crate::definition::HardDeletes;
use crate::error::Result;
use crate::history::Shape;
use crate::history::columns::{AT, END, START};
use crate::sql::{Column, Sql, sql};

pub const KIND: &str = "_dimsnap_kind";
/// It is a row of the table, or the end of one, with the values that it has there.
pub const HELD: &str = "_dimsnap_held";
/// The start of the row before it in the table.
pub const FOLLOWS: &str = "_dimsnap_follows";
/// Of several observations of one key and time, the greatest counts.
pub const RANK: &str = "_dimsnap_rank";
/// It makes no version if the version before it is equal.
pub const LOOSE: &str = "_dimsnap_loose";

pub const VERSION: &str = "'version'";
/// The key is gone, and a deletion marker says so.
pub const MARKER: &str = "'marker'";
/// The key is gone, and has no row.
pub const GAP: &str = "'gap'";

/// `START` is the time that the id and `dbt_valid_from` are right for, or NULL. `END` is the row's
/// end in the table.
const OWN: [&str; 8] = [AT, KIND, START, END, HELD, FOLLOWS, RANK, LOOSE];

/// For [`Observations::meeting`]: the same time and kind.
pub(super) const ALIKE: &[(&str, &str)] = &[(AT, AT), (KIND, KIND)];

/// Rows with the table's columns, key parts, and the columns above.
#[derive(Clone)]
pub struct Observations {
    shape: Shape,
    pub rows: Sql,
}

/// A column, and its new value.
pub type Assignment = (String, Sql);

pub fn set(name: impl Display, value: Sql) -> Assignment {
    (name.to_string(), value)
}

impl Observations {
    /// Of annotated rows, which must be all of their keys' rows.
    pub(super) fn of_rows(rewriter: &Rewriter<'_>, annotated: &Sql) -> Self {
        let shape = rewriter.shape();
        let (meta, time_type) = (&shape.meta, shape.time_type());
        let chained = sql!(
            "
            select *, lag({START}) over in_order as {FOLLOWS}, lead({START}) over in_order as _dimsnap_next
            from {annotated} as annotated
            window in_order as (partition by {} order by {START})",
            shape.key().list()
        );
        let chained = Self { shape: shape.clone(), rows: chained.step("chained") };
        let common = [set(HELD, sql!("true")), set(RANK, sql!("1")), set(LOOSE, sql!("false"))];
        let at = match rewriter.first_start {
            Some(_) => {
                sql!("case when {FOLLOWS} is null then {} else {START} end", first_seen(rewriter))
            }
            None => sql!("{START}"),
        };
        let kind = sql!("case when {} then {MARKER} else {VERSION} end", shape.is_marker());
        let starts = chained.with([set(AT, at), set(KIND, kind)].into_iter().chain(common.clone()));
        let ends = [
            set(AT, sql!("{END}")),
            set(KIND, sql!("{GAP}")),
            set(START, sql!("cast(null as {time_type})")),
            set(FOLLOWS, sql!("{START}")),
            set(
                &meta.valid_from,
                sql!("cast({} as {})", meta.valid_to, shape.type_of(&meta.valid_from)),
            ),
        ];
        let ended =
            chained.filter(&sql!("{END} is not null and {END} is distinct from _dimsnap_next"));
        starts.and(&ended.with(ends.into_iter().chain(common)))
    }

    /// Of rows that are not the table's. They have its columns, key parts and [`AT`]; each with an id
    /// has that time's. All are [`LOOSE`].
    pub fn of_new(rewriter: &Rewriter<'_>, rows: &Sql, is_gone: &Sql, rank: Sql) -> Self {
        let shape = rewriter.shape();
        let no_time = sql!("cast(null as {})", shape.time_type());
        Self { shape: shape.clone(), rows: rows.clone() }.with([
            set(KIND, sql!("case when {is_gone} then {} else {VERSION} end", gone(rewriter))),
            set(START, sql!("case when {} is not null then {AT} end", shape.meta.scd_id)),
            set(END, no_time.clone()),
            set(HELD, sql!("false")),
            set(FOLLOWS, no_time),
            set(RANK, rank),
            set(LOOSE, sql!("true")),
        ])
    }

    /// Other rows with at least the same columns.
    pub(super) fn like(&self, rows: Sql) -> Self {
        Self { shape: self.shape.clone(), rows }
    }

    /// Drops any other columns that the rows have.
    pub(super) fn with(&self, assignments: impl IntoIterator<Item = Assignment>) -> Self {
        self.keeping(&[], assignments)
    }

    /// [`Observations::with`], and some of those other columns.
    pub(super) fn keeping(
        &self,
        others: &[&str],
        assignments: impl IntoIterator<Item = Assignment>,
    ) -> Self {
        let assignments: Vec<_> = assignments.into_iter().collect();
        let columns = self.shape.columns.iter().map(|Column { name, .. }| name.to_string());
        let key = self.shape.key().names().into_iter().map(|name| name.to_string());
        let values = columns
            .chain(key)
            .chain(OWN.iter().chain(others).map(|it| (*it).to_owned()))
            .map(|name| match assignments.iter().rfind(|(assigned, _)| *assigned == name) {
                Some((_, value)) => value.clone().named(name),
                None => sql!("{name}"),
            });
        self.like(
            sql!("select {}\nfrom {} as observed", Sql::list(values), self.rows).step("observed"),
        )
    }

    /// The rows are called `observed`.
    pub(super) fn filter(&self, condition: &Sql) -> Self {
        self.like(
            sql!("select * from {} as observed\nwhere {condition}", self.rows).step("filtered"),
        )
    }

    /// True for a row called `observed` if one of these, called `other`, has its key and passes `test`.
    /// Some engines take it only as one of a filter's conditions; elsewhere use [`Observations::meeting`].
    pub(super) fn any(&self, test: &Sql) -> Sql {
        let same_key = self.shape.same_key("other", "observed");
        sql!("exists (select 1 from {:4} as other where {same_key} and {test})", self.rows)
    }

    /// [`Observations::any`] with its time and kind.
    pub(super) fn has_it(&self) -> Sql {
        self.any(&sql!("other.{AT} = observed.{AT} and other.{KIND} = observed.{KIND}"))
    }

    /// With a column `name`: the last time among the key's `others` that agree with the row in each of
    /// `pairs`, which are a column of theirs and one of the row's. It is NULL if there are none.
    pub(super) fn meeting(
        &self,
        name: &'static str,
        others: &Self,
        pairs: &[(&str, &str)],
    ) -> Self {
        let theirs = pairs.iter().map(|(theirs, _)| sql!("{theirs}"));
        let group = Sql::list(self.shape.key().names().into_iter().chain(theirs));
        let agree = pairs.iter().map(|(theirs, ours)| sql!("other.{theirs} = observed.{ours}"));
        let rows = sql!(
            "
            select observed.*, other.{name}
            from {} as observed
            left join (select {group}, max({AT}) as {name} from {:4} as met group by {group}) as other
                on {}",
            self.rows,
            others.rows,
            Sql::all([self.shape.same_key("other", "observed")].into_iter().chain(agree))
        );
        self.like(rows.step("meeting"))
    }

    pub(super) fn and(&self, other: &Self) -> Self {
        let whole = |part: &Self| sql!("select * from {} as part", part.with([]).rows);
        self.like(Sql::union_all([whole(self), whole(other)]).step("united"))
    }

    /// With more columns. Their values may use the window `in_order`, of a key's observations.
    pub(super) fn beside(&self, values: impl IntoIterator<Item = Sql>) -> Self {
        let rows = sql!(
            "
            select *,
                {:4}
            from {} as observed
            window in_order as (partition by {} order by {AT})",
            Sql::lines(values),
            self.rows,
            self.shape.key().list()
        );
        self.like(rows.step("ordered"))
    }

    pub(super) fn staged(&self, rewriter: &Rewriter<'_>) -> Result<Self> {
        rewriter.stage("observed", &self.rows).map(|rows| self.like(rows))
    }

    /// The first in `order` of each key, or of each key and `also`.
    pub(super) fn first_by(&self, also: &[Sql], order: &Sql) -> Self {
        let group = Sql::list([self.shape.key().list()].iter().chain(also));
        let placed = sql!(
            "select *, row_number() over (partition by {group} order by {order}) as _dimsnap_place\nfrom {} as observed",
            self.rows
        );
        self.like(placed.step("placed")).filter(&sql!("_dimsnap_place = 1")).with([])
    }

    /// The one that counts at each time.
    pub(super) fn winners(&self) -> Self {
        self.first_by(&[sql!("{AT}")], &sql!("{RANK} desc"))
    }

    /// Each key's last.
    pub(super) fn latest(&self) -> Self {
        self.first_by(&[], &sql!("{AT} desc, {RANK} desc"))
    }

    /// What held for each key at `time`.
    pub(super) fn standing_at(&self, time: &Sql) -> Self {
        self.filter(&sql!("{AT} <= {time}")).latest()
    }

    /// As new observations at `time`, which give way to any other there.
    pub(super) fn moved_to(&self, time: &Sql) -> Self {
        let start = &self.shape.meta.valid_from;
        self.with([
            set(AT, time.clone()),
            set(start, sql!("cast({time} as {})", self.shape.type_of(start))),
            set(START, sql!("cast(null as {})", self.shape.time_type())),
            set(HELD, sql!("false")),
            set(RANK, sql!("0")),
        ])
    }

    /// What moves each observation to the time in its column `_dimsnap_anew`.
    pub(super) fn redating(&self) -> [Assignment; 2] {
        let start = &self.shape.meta.valid_from;
        let stored = sql!(
            "case when _dimsnap_anew = {AT} then {start} else cast(_dimsnap_anew as {}) end",
            self.shape.type_of(start)
        );
        [set(AT, sql!("_dimsnap_anew")), set(start, stored)]
    }

    /// That each of these keys is gone at `time`.
    pub(super) fn gone_at(&self, rewriter: &Rewriter<'_>, time: &Sql) -> Self {
        let name = &self.shape.meta.updated_at;
        let updated_at = sql!("cast({time} as {})", self.shape.type_of(name));
        self.moved_to(time).with([set(KIND, gone(rewriter)), set(name, updated_at)])
    }
}

/// When an annotated row was observed, though `first_valid_from` may have a key's first start earlier.
pub fn first_seen(rewriter: &Rewriter<'_>) -> Sql {
    if rewriter.first_start.is_none() {
        return sql!("{START}");
    }
    // A correction may have ended it before then.
    let seen = updated_at(rewriter.shape());
    sql!(
        "case when {seen} > {START} and coalesce({seen} < {END}, true) then {seen} else {START} end"
    )
}

/// `dbt_updated_at`, to compare with [`AT`].
pub fn updated_at(shape: &Shape) -> Sql {
    sql!("cast({} as {})", shape.time(&shape.meta.updated_at), shape.time_type())
}

/// Under `updated_at`: true for a deletion, and for a version that the clock rule has put off.
pub fn is_dated_by_a_run(shape: &Shape) -> Sql {
    sql!("({KIND} <> {VERSION} or {AT} > {})", updated_at(shape))
}

/// The kind of a new observation that a key is gone.
fn gone(rewriter: &Rewriter<'_>) -> Sql {
    let marks = rewriter.definition.hard_deletes == HardDeletes::NewRecord
        && rewriter.shape().meta.is_deleted.is_some();
    sql!("{}", if marks { MARKER } else { GAP })
}

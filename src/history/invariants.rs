//! What must hold for every key of a snapshot table.

use super::Shape;
use super::key::Key;
use crate::error::{Error, Result};
use crate::history::columns::{CURRENT, END, START};
use crate::sql::{Sql, sql};
use crate::warehouse::Warehouse;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invariant {
    OneCurrentRow,
    HasStart,
    EndsAfterStart,
    NoOverlap,
    UniqueId,
}

impl Invariant {
    pub const ALL: [Self; 5] = [
        Self::OneCurrentRow,
        Self::HasStart,
        Self::EndsAfterStart,
        Self::NoOverlap,
        Self::UniqueId,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::OneCurrentRow => "one_current_row",
            Self::HasStart => "has_start",
            Self::EndsAfterStart => "ends_after_start",
            Self::NoOverlap => "no_overlap",
            Self::UniqueId => "unique_scd_id",
        }
    }

    /// What a key that breaks it has.
    pub fn fault(self) -> &'static str {
        match self {
            Self::OneCurrentRow => "more than one current row",
            Self::HasStart => "a row with no start",
            Self::EndsAfterStart => "an empty or backward interval",
            Self::NoOverlap => "overlapping intervals",
            Self::UniqueId => "a repeated id",
        }
    }

    /// The column of [`flagged`] that is true for a row that breaks it.
    pub fn flag(self) -> Sql {
        sql!("_dimsnap_breaks_{}", self.name())
    }
}

pub fn any_flag() -> Sql {
    Sql::any(Invariant::ALL.map(Invariant::flag))
}

/// True for annotated rows from before the key last changed, which may overlap under today's.
pub fn predates_key(shape: &Shape) -> Sql {
    shape.rekeyed_at.as_deref().map_or(sql!("false"), |time| {
        sql!("coalesce({END} <= cast({} as {}), false)", Sql::literal(time), shape.end_type())
    })
}

/// Annotated rows, which must be all of their keys' rows, with a flag for each invariant.
pub fn flagged(shape: &Shape, annotated: &Sql) -> Sql {
    let (key, id) = (shape.key().list(), &shape.meta.scd_id);
    let exempt = predates_key(shape);
    let era = if shape.rekeyed_at.is_some() { sql!(", {exempt}") } else { Sql::default() };
    let flags = Invariant::ALL.map(|invariant| {
        let test = match invariant {
            Invariant::OneCurrentRow => {
                sql!("{CURRENT} and count(case when {CURRENT} then 1 end) over whole_key > 1")
            }
            Invariant::HasStart => sql!("{START} is null"),
            Invariant::EndsAfterStart => sql!("{END} <= {START}"),
            // Two current rows in a row are the first invariant's business.
            Invariant::NoOverlap => sql!(
                "not {exempt} and lead({START}) over in_order is not null and coalesce(\
                {END} > lead({START}) over in_order, \
                not lead({CURRENT}) over in_order)"
            ),
            Invariant::UniqueId => {
                sql!("not {exempt} and count(*) over (partition by {key}, {id}) > 1")
            }
        };
        sql!("coalesce({test}, false) as {}", invariant.flag())
    });
    let flags = Sql::lines(flags);
    sql!(
        "
        select *,
            {flags:4}
        from {annotated} as annotated
        window
            in_order as (partition by {key}{era} order by {START} nulls last, {END} nulls last),
            whole_key as (in_order rows between unbounded preceding and unbounded following)"
    )
    .parenthesized()
}

/// Fails if a row breaks an invariant. `flagged` is a table of [`flagged`] rows, or those under an alias.
pub fn refuse_damage(
    warehouse: &dyn Warehouse,
    name: &str,
    key: &Key,
    flagged: &Sql,
) -> Result<()> {
    let counts =
        Invariant::ALL.map(|invariant| sql!("count(case when {} then 1 end)", invariant.flag()));
    let counts = warehouse.counts(&sql!("select {} from {flagged}", Sql::list(counts)))?;
    let faults = Invariant::ALL.iter().zip(counts).filter(|(_, count)| *count > 0);
    let faults: Vec<_> = faults.map(|(invariant, _)| invariant.fault()).collect();
    if faults.is_empty() {
        return Ok(());
    }
    let keys = key.sample(warehouse, &sql!("(select * from {flagged} where {})", any_flag()))?;
    Err(Error::failed(format!(
        "the table's history is already damaged for {keys}: {}",
        faults.join(", ")
    ))
    .hint(format!(
        "`dimsnap repair {name} --dry-run` shows how to mend it, and `dimsnap repair {name}` does"
    )))
}

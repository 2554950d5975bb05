//! The one join of source and current rows. It reads only keys and compared values, and keeps only
//! the keys that something happens to.

use std::collections::HashMap;

use super::context::Context;
use super::duplicates;
use crate::definition::{HardDeletes, OnLate, OnNewColumn, Strategy};
use crate::error::{Error, Result};
use crate::history::{Counts, View, times};
use crate::sql::{Column, Sql, sql};
use crate::warehouse::parse_count;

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
    fn stage(context: &Context<'_>, first: &Sql, more: impl Iterator<Item = Sql>) -> Result<Self> {
        let rows = context.stage("touched", first)?;
        for part in more {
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

/// `table` already has the columns of the run's shape. `ranges` may split the keys into parts.
pub fn compare(context: &mut Context<'_>, table: &View, ranges: &[Sql]) -> Result<Touched> {
    let mut parts = ranges.iter().map(|range| classify(context, table, Keys::Range(range)));
    let first = parts.next().unwrap_or_else(|| classify(context, table, Keys::All));
    let mut touched = Touched::stage(context, &first, parts)?;
    if touched.has_null_key {
        let must_repeat = context.misses_null_parts();
        context.match_null_keys()?;
        if must_repeat {
            return compare(context, table, ranges);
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
    Touched::stage(context, &settled, std::iter::empty())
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

/// Values to compare, as expressions that both sides can compute.
struct Compared {
    values: Vec<Sql>,
}

impl Compared {
    /// The name under which both sides carry `value`.
    fn carry(&mut self, value: Sql) -> Sql {
        let position =
            self.values.iter().position(|carried| *carried == value).unwrap_or_else(|| {
                self.values.push(value);
                self.values.len() - 1
            });
        sql!("value_{}", position + 1)
    }

    fn differs(&mut self, value: Sql) -> Sql {
        let name = self.carry(value);
        sql!("source.{name} is distinct from target.{name}")
    }

    fn select_list(&self) -> Sql {
        Sql::join(self.values.iter().zip(1..).map(|(value, n)| sql!(",\n{value} as value_{n}")), "")
    }
}

/// Which keys a join compares.
#[derive(Clone, Copy)]
enum Keys<'a> {
    All,
    /// Those for which a condition holds.
    Range(&'a Sql),
    /// Those among some rows, in every column.
    Early(&'a Sql),
}

impl Keys<'_> {
    fn among(self, context: &Context<'_>, rows: Sql) -> Sql {
        match self {
            Self::All => rows,
            Self::Range(range) => {
                sql!("select * from {rows} as keyed\nwhere {range}").parenthesized()
            }
            Self::Early(keys) => context.with_key_in(&rows, keys),
        }
    }
}

fn classify(context: &Context<'_>, table: &View, which: Keys<'_>) -> Sql {
    let finds_late = matches!(which, Keys::Early(_));
    let (shape, key) = (context.shape(), &context.key);
    let mut compared = Compared { values: Vec::new() };
    let finds_absent = context.definition.hard_deletes != HardDeletes::Ignore && !finds_late;
    let mut kinds = Vec::new();
    if finds_absent {
        kinds.push((sql!("source.present is null"), absent_kind(context)));
    }
    kinds.push((context.is_unmatchable("source"), Kind::Keyless.literal()));
    if context.expressions.deleted_when.is_some() {
        let is_dated = matches!(context.definition.strategy, Strategy::Timestamp { .. });
        let stale = (is_dated && context.settings.on_late != OnLate::Version).then(|| {
            (
                sql!("not target.is_marker and source._dimsnap_time < target.updated_at"),
                Kind::Late.literal(),
            )
        });
        let retire = Sql::case(
            stale.into_iter().chain([(sql!("not target.is_marker"), Kind::Retire.literal())]),
        );
        kinds.push((sql!("source._dimsnap_deleted"), retire));
    }
    kinds.push((sql!("target.is_marker is null"), Kind::Insert.literal()));
    kinds.push((sql!("target.is_marker"), Kind::Return.literal()));
    kinds.extend(change_kinds(context, &mut compared, finds_late));
    if context.settings.on_new_column == OnNewColumn::Fill {
        let new = context
            .schema
            .source_columns
            .iter()
            .filter(|c| context.schema.new_columns.contains(&c.name));
        let has_value = new
            .map(|column| sql!("source.{} is not null", compared.carry(sql!("{}", column.name))));
        kinds.push((Sql::any(has_value), Kind::Fill.literal()));
    }

    let scope = context
        .settings
        .delete_scope
        .as_deref()
        .map_or(sql!("true"), |scope| shape.columns().expression(scope));
    let values = compared.select_list();
    let current = sql!(
        "
        select {}, {} as is_marker, {scope} as in_scope, {} as updated_at{values:4}
        from {} as snapshot
        where {}",
        key.computed(),
        shape.is_marker(),
        shape.time(&shape.meta.updated_at),
        table.rows,
        shape.is_current()
    )
    .parenthesized();
    let current = which.among(context, current);
    let keys = key.names().into_iter().map(|name| match finds_absent {
        true => sql!("coalesce(source.{name}, target.{name}) as {name}"),
        false => sql!("source.{name}"),
    });
    sql!(
        "
        select distinct * from (
            select {},
                {:8} as _dimsnap_kind
            from (
                select {}, true as present, _dimsnap_time, _dimsnap_deleted{values:12}
                from {:8} as prepared
            ) as source
            {} join {current:4} as target on {}
        ) as compared
        where _dimsnap_kind is not null",
        Sql::list(keys),
        Sql::case(kinds),
        key.list(),
        duplicates::latest(context, &which.among(context, context.prepared())),
        if finds_absent { sql!("full") } else { sql!("left") },
        context.same_key("source", "target")
    )
    .parenthesized()
}

fn absent_kind(context: &Context<'_>) -> Sql {
    let in_scope =
        context.settings.delete_scope.as_ref().map_or(sql!("true"), |_| sql!("target.in_scope"));
    let mut kinds = vec![(sql!("{in_scope} and not target.is_marker"), Kind::Delete.literal())];
    if context.definition.hard_deletes == HardDeletes::Invalidate {
        kinds.push((in_scope, Kind::Unmark.literal()));
    }
    Sql::case(kinds)
}

/// The strategy's tests, for a key with a live row on both sides.
fn change_kinds(
    context: &Context<'_>,
    compared: &mut Compared,
    finds_late: bool,
) -> Vec<(Sql, Sql)> {
    let Strategy::Timestamp { updated_at } = &context.definition.strategy else {
        return vec![(Sql::any(checked_differences(context, compared)), Kind::Update.literal())];
    };
    let [new, held] = compared_times(context, compared, updated_at);
    let is_newer = sql!("coalesce({new} > {held}, source._dimsnap_time is not null)");
    let is_early = sql!("coalesce({new} < {held}, true)");
    let late = if finds_late {
        let dating = context.shape().columns().mentioned(updated_at);
        let is_value =
            |c: &&Column| !dating.contains(c) && !context.schema.new_columns.contains(&c.name);
        let values = context.schema.source_columns.iter().filter(is_value);
        let differs = Sql::any(
            values.map(|c| compared.differs(context.dialect.comparable(&c.name, &c.data_type))),
        );
        let kind =
            if context.settings.on_late == OnLate::Version { Kind::Update } else { Kind::Late };
        (sql!("{is_early} and {differs}"), kind.literal())
    } else {
        (is_early, Kind::Early.literal())
    };
    vec![(is_newer, Kind::Update.literal()), late]
}

/// The source's time and the current row's. Text with offsets is compared as instants, since the
/// wall times stored for it fall back when clocks do.
fn compared_times(context: &Context<'_>, compared: &mut Compared, updated_at: &str) -> [Sql; 2] {
    let walls = [sql!("source._dimsnap_time"), sql!("target.updated_at")];
    let Some(column) =
        context.shape().columns().find(updated_at).filter(|column| column.data_type.is_text())
    else {
        return walls;
    };
    let instant = compared.carry(times::instant(context.dialect, &sql!("{}", column.name)));
    let [new, held] = walls;
    let instant_type = context.dialect.instant_type();
    let is_its_time =
        sql!("{} = {held}", context.dialect.wall_time(sql!("target.{instant}"), &instant_type));
    [("source", new), ("target", held)].map(|(side, wall)| {
        sql!(
            "case when {is_its_time} then {side}.{instant} else cast({wall} as {instant_type}) end"
        )
    })
}

fn checked_differences(context: &Context<'_>, compared: &mut Compared) -> Vec<Sql> {
    let (columns, key_parts) = (context.shape().columns(), context.key.parts());
    let tests = context.expressions.checks.iter().filter_map(|check| {
        let data_type =
            columns.find(&check.written).map_or(&check.data_type, |column| &column.data_type);
        let value = context.dialect.comparable(columns.expression(&check.written), data_type);
        let is_new = columns
            .mentioned(&check.written)
            .iter()
            .any(|c| context.schema.new_columns.contains(&c.name));
        match (is_new, context.settings.on_new_column) {
            (true, OnNewColumn::VersionAll) => Some(sql!("true")),
            (true, OnNewColumn::Fill) => None,
            _ if key_parts.contains(&value) => None,
            _ => Some(compared.differs(value)),
        }
    });
    tests.collect()
}

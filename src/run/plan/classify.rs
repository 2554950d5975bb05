//! The query that joins source and current rows. It reads only keys and compared values, and gives
//! only the keys that something happens to.

use super::duplicates;
use super::kinds::KIND;
use super::kinds::Kind;
use super::matching::Matching;
use super::prepared::{DELETED, TIME};
use crate::definition::{HardDeletes, OnLate, OnNewColumn, Strategy};
use crate::history::{View, times};
use crate::run::observe::Context;
use crate::sql::{Column, Sql, sql};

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
pub enum Keys<'a> {
    All,
    /// All, with a second join for those that have left the source, in place of a full join.
    AbsentApart,
    /// Those for which a condition holds.
    Range(&'a Sql),
    /// Those among some rows, in every column.
    Early(&'a Sql),
}

impl Keys<'_> {
    fn among(self, matching: &Matching, rows: Sql) -> Sql {
        match self {
            Self::All | Self::AbsentApart => rows,
            Self::Range(range) => {
                sql!("select * from {rows} as keyed\nwhere {range}").step("in_range")
            }
            Self::Early(keys) => matching.among("early", &rows, keys),
        }
    }
}

/// The keys of the `prepared` rows and of `table` that something happens to, each with its kind.
pub fn classify(
    context: &Context<'_>,
    matching: &Matching,
    sides: (&Sql, &View),
    which: Keys<'_>,
) -> Sql {
    let compared = compared(context, matching, sides, which, &[]);
    sql!("select distinct * from {compared} as compared\nwhere {KIND} is not null").step("touched")
}

/// [`classify`] with a row for each of a key's source rows, which has the values of `carried` as
/// `_dimsnap_carried_1` and so on. Its kind is NULL if only another row of the key differs.
pub fn classify_carrying(
    context: &Context<'_>,
    matching: &Matching,
    sides: (&Sql, &View),
    carried: &[Sql],
) -> Sql {
    let compared = compared(context, matching, sides, Keys::All, carried);
    let counted = sql!(
        "select *, count({KIND}) over (partition by {}) as _dimsnap_differing\nfrom {compared} as compared",
        context.key.list()
    );
    sql!("select * from {} as counted\nwhere _dimsnap_differing > 0", counted.step("counted"))
        .step("touched")
}

/// Every key's parts and kind.
fn compared(
    context: &Context<'_>,
    matching: &Matching,
    (prepared, table): (&Sql, &View),
    which: Keys<'_>,
    carried: &[Sql],
) -> Sql {
    let finds_late = matches!(which, Keys::Early(_));
    let (shape, key) = (context.shape(), &context.key);
    let mut compared = Compared { values: Vec::new() };
    let finds_absent = context.definition.hard_deletes != HardDeletes::Ignore && !finds_late;
    let is_full = finds_absent && !matches!(which, Keys::AbsentApart);
    // A matched key has a part that is not NULL. A flag to say so would widen the hash table.
    let is_unmatched = key.is_wholly_null("target");
    let is_live = match shape.meta.is_deleted {
        Some(_) => sql!("not target.is_marker"),
        None => sql!("not ({is_unmatched})"),
    };
    let mut kinds = Vec::new();
    if is_full {
        kinds.push((sql!("source.present is null"), absent_kind(context)));
    }
    kinds.push((matching.is_unmatchable("source"), Kind::Keyless.literal()));
    if context.expressions.deleted_when.is_some() {
        let is_dated = matches!(context.definition.strategy, Strategy::Timestamp { .. });
        let stale = (is_dated && context.settings.on_late != OnLate::Version).then(|| {
            (sql!("{is_live} and source.{TIME} < target.updated_at"), Kind::Late.literal())
        });
        let retire = Sql::case(stale.into_iter().chain([(is_live, Kind::Retire.literal())]));
        kinds.push((sql!("source.{DELETED}"), retire));
    }
    kinds.push((is_unmatched, Kind::Insert.literal()));
    if shape.meta.is_deleted.is_some() {
        kinds.push((sql!("target.is_marker"), Kind::Return.literal()));
    }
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
    .step("current");
    let current = which.among(matching, current);
    let keys = key.names().into_iter().map(|name| match is_full {
        true => sql!("coalesce(source.{name}, target.{name}) as {name}"),
        false => sql!("source.{name}"),
    });
    let prepared = duplicates::latest(context, &which.among(matching, prepared.clone()));
    let same_key = matching.same_key("source", "target");
    let named = carried.iter().zip(1..).map(|(value, n)| sql!(", {value} as _dimsnap_carried_{n}"));
    let passed = (1..=carried.len()).map(|n| sql!(", source._dimsnap_carried_{n}"));
    let (named, passed) = (Sql::join(named, ""), Sql::join(passed, ""));
    let source = sql!(
        "select {}, true as present, {TIME}, {DELETED}{named}{values:4}\nfrom {prepared} as prepared",
        key.list()
    )
    .step("source");
    let joined = sql!(
        "
        select {},
            {:4} as {KIND}{passed}
        from {source} as source
        {} join {current} as target on {same_key}",
        Sql::list(keys),
        Sql::case(kinds),
        if is_full { sql!("full") } else { sql!("left") }
    );
    let absent = (finds_absent && !is_full).then(|| {
        sql!(
            "
            select {}, {:4}
            from {current} as target
            where not exists (select 1 from {prepared:4} as source where {same_key})",
            key.list(),
            absent_kind(context)
        )
    });
    Sql::union_all([joined].into_iter().chain(absent)).step("compared")
}

fn absent_kind(context: &Context<'_>) -> Sql {
    let in_scope =
        context.settings.delete_scope.as_ref().map_or(sql!("true"), |_| sql!("target.in_scope"));
    if context.shape().meta.is_deleted.is_none() {
        return Sql::case([(in_scope, Kind::Delete.literal())]);
    }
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
    let is_newer = sql!("coalesce({new} > {held}, source.{TIME} is not null)");
    let is_early = sql!("coalesce({new} < {held}, true)");
    let late = if finds_late {
        let dating = context.shape().columns().mentioned(updated_at);
        let is_value =
            |c: &&Column| !dating.contains(c) && !context.schema.new_columns.contains(&c.name);
        let values = context.schema.source_columns.iter().filter(is_value);
        let differs = Sql::any(values.map(|c| compared.differs(context.shape().comparable(c))));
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
    let walls = [sql!("source.{TIME}"), sql!("target.updated_at")];
    let Some(column) =
        context.shape().columns().find(updated_at).filter(|column| column.data_type.is_text())
    else {
        return walls;
    };
    let instant = compared.carry(times::instant(context.dialect, &sql!("{}", column.name)));
    let [new, held] = walls;
    let instant_type = context.dialect.instant_type();
    let is_its_time =
        sql!("{} = {held}", context.dialect.wall_time(&sql!("target.{instant}"), &instant_type));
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
        let value = context.dialect.comparable(&columns.expression(&check.written), data_type);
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

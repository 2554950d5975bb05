//! The changes of type that columns have had. A value goes from one version to another through
//! each of them, because `8` that became `8.0` and then `'8.0'` has no direct way, and a date is
//! another instant in each zone.

use std::collections::BTreeSet;

use super::shape::{Shape, Widening};
use crate::sql::{Column, Columns, DataType, Ident, Sql, common_type, sql};

impl Shape {
    /// The steps by which a column came from the type `from` to its own, if they are known.
    fn steps_from(&self, name: &Ident, from: &DataType) -> Option<Vec<&Widening>> {
        let is_its = |step: &&Widening| self.dialect.same_name(&step.column, name);
        let mut steps: Vec<_> = self.widenings.iter().filter(is_its).collect();
        let steps = steps.split_off(steps.iter().rposition(|step| step.from == *from)?);
        (steps.last()?.to == self.type_of(name)).then_some(steps)
    }

    /// The steps from `earlier`'s types to these. Any that are not known are taken now, in `zone`.
    pub(super) fn widenings_since(&self, earlier: &Self, zone: &str) -> Vec<Widening> {
        let mut steps = Vec::new();
        for Column { name, data_type } in &self.columns {
            let old = earlier.columns().named(name).map(|column| &column.data_type);
            let Some(from) = old.filter(|old| *old != data_type) else { continue };
            match self.steps_from(name, from) {
                Some(known) => steps.extend(known.into_iter().cloned()),
                None => steps.push(Widening {
                    column: name.clone(),
                    from: from.clone(),
                    to: data_type.clone(),
                    zone: zone.to_owned(),
                }),
            }
        }
        steps
    }

    /// `value`, which has the type that `old` gives, in that column's type here.
    pub fn widened(&self, value: Sql, old: &Column) -> Sql {
        let own = self.type_of(&old.name);
        if own == old.data_type {
            return value;
        }
        let Some(steps) = self.steps_from(&old.name, &old.data_type) else {
            return sql!("cast({value} as {own})");
        };
        steps.into_iter().fold(value, |value, Widening { from, to, zone, .. }| {
            self.cast_in_zone(sql!("cast({value} as {to})"), &value, [from, to], zone)
        })
    }

    /// What `plain`, a cast of `value`, gives when the connection's zone is `zone`.
    fn cast_in_zone(&self, plain: Sql, value: &Sql, types: [&DataType; 2], zone: &str) -> Sql {
        let zone = Sql::literal(zone);
        let Some(explicit) = self.dialect.zoned_cast(value, types, &zone) else { return plain };
        // A few names, such as CET, mean less to `at time zone` than to the setting.
        sql!("case when {} = {zone} then {plain} else {explicit} end", self.dialect.current_zone())
    }

    /// The column here, cast back to the type that `old` gives.
    pub(super) fn narrowed(&self, old: &Column) -> Sql {
        let value = sql!("{}", old.name);
        if self.type_of(&old.name) == old.data_type {
            return value;
        }
        let Some(steps) = self.steps_from(&old.name, &old.data_type) else {
            return self.dialect.narrowed(&value, &old.data_type);
        };
        steps.into_iter().rev().fold(value, |value, Widening { from, to, zone, .. }| {
            self.cast_in_zone(self.dialect.narrowed(&value, from), &value, [to, from], zone)
        })
    }

    /// `wanted`, one of this shape's columns, from rows with the columns `held`. NULL if they lack it.
    pub fn value_from(&self, held: &[Column], wanted: &Column) -> Sql {
        match Columns::new(self.dialect, held).named(&wanted.name) {
            Some(old) => self.widened(sql!("{}", old.name), old),
            None => sql!("cast(null as {})", wanted.data_type),
        }
    }

    /// A select list of all of this shape's columns, from rows with the columns `held`.
    pub fn values_from(&self, held: &[Column]) -> impl Iterator<Item = Sql> {
        self.columns.iter().map(|it| self.value_from(held, it).named(&it.name))
    }

    /// A shape in which `other`'s rows can be read too, under this one's key.
    pub(super) fn merged(&self, other: &Self) -> Self {
        let mut shape = self.holding(other);
        shape.meta.is_deleted = shape.meta.is_deleted.or_else(|| other.meta.is_deleted.clone());
        let ends = other.open_ends.iter().filter(|end| !self.open_ends.contains(end));
        shape.open_ends.extend(ends.cloned());
        shape
    }

    /// Whether the two are alike, and would have made the same value of any old one.
    pub(super) fn agrees_with(&self, other: &Self) -> bool {
        let bare = |shape: &Self| Self { widenings: Vec::new(), ..shape.clone() };
        // A number is the same by any way. Text shows the way, and an instant the zone.
        let telling = |shape: &Self| {
            let steps = shape.widenings.iter().filter_map(|Widening { column, from, to, zone }| {
                let is_zoned = from.element().is_instant() != to.element().is_instant();
                let from = to.element().is_text().then(|| from.spelling().to_owned());
                let zone = is_zoned.then(|| zone.clone());
                (from.is_some() || zone.is_some()).then(|| (column.clone(), from, zone))
            });
            steps.collect::<BTreeSet<_>>()
        };
        bare(self) == bare(other) && telling(self) == telling(other)
    }

    /// This shape, widened to hold `other`'s values, and then the columns that only `other` has.
    pub fn holding(&self, other: &Self) -> Self {
        let mut shape = self.clone();
        for theirs in &other.columns {
            let is_it = |name: &Ident| self.dialect.same_name(name, &theirs.name);
            match shape.columns.iter_mut().find(|own| is_it(&own.name)) {
                Some(own) => {
                    let wide = common_type(self.dialect, &own.data_type, &theirs.data_type)
                        .unwrap_or(self.dialect.text_type());
                    if std::mem::replace(&mut own.data_type, wide) == own.data_type {
                        continue;
                    }
                }
                None => shape.columns.push(theirs.clone()),
            }
            shape.widenings.retain(|step| !is_it(&step.column));
            shape.widenings.extend(other.widenings.iter().filter(|it| is_it(&it.column)).cloned());
        }
        shape
    }
}

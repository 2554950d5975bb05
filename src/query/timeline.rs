//! Merging two histories into one timeline.

use super::join::{Dimension, Pairing};
use crate::error::Result;
use crate::sql::{Column, Sql, sql};

/// A row for each stretch in which neither side changed. `other`'s versions are all covered, with
/// NULLs where `dimension` had none. If both have the same key, so are `dimension`'s.
pub fn merge(
    dimension: &Dimension<'_>,
    other: &Dimension<'_>,
    pairings: &[Pairing],
    sorted: bool,
) -> Result<Sql> {
    let (ours, theirs) = (&dimension.view.shape, &other.view.shape);
    let link = dimension.link(pairings, &theirs.columns, other.name)?;
    let their_key = theirs.key_columns();
    let partner = |column: &Column| {
        link.pairs.iter().find(|(theirs, _)| theirs == column).map(|(_, ours)| ours)
    };
    let shares_key = their_key.iter().all(|column| partner(column).is_some());

    let mut taken: Vec<_> = theirs.data_columns().map(|column| column.name.clone()).collect();
    taken.extend([theirs.meta.valid_from.clone(), theirs.meta.valid_to.clone()]);
    let is_linked = |column: &&Column| link.pairs.iter().any(|(_, ours)| ours == *column);
    let added = ours.data_columns().filter(|column| !is_linked(column));
    let added: Vec<_> = added
        .map(|Column { name, .. }| sql!("ours.{name} as {}", dimension.free_name(name, &mut taken)))
        .collect();
    let both = |time| ["theirs", "ours"].map(|side| sql!("{side}._dimsnap_{time}"));
    let select = |their_value: &dyn Fn(&Column) -> Sql| {
        let times = [
            theirs.dialect.greatest(&both("start")).named(&theirs.meta.valid_from),
            theirs.dialect.least(&both("end")).named(&theirs.meta.valid_to),
        ];
        let values = theirs.data_columns().map(|column| their_value(column).named(&column.name));
        sql!("select\n    {:4}", Sql::lines(values.chain(added.iter().cloned()).chain(times)))
    };
    let meet = sql!(
        "
        on {}
            and coalesce(ours._dimsnap_start < theirs._dimsnap_end, true)
            and coalesce(theirs._dimsnap_start < ours._dimsnap_end, true)",
        link.condition("theirs", "ours")
    );
    let mut parts = vec![sql!(
        "{}\nfrom {} as theirs\nleft join {} as ours {meet}",
        select(&|column| sql!("theirs.{}", column.name)),
        other.versions(),
        with_gaps(dimension)
    )];
    if shares_key {
        let key_or_null = |column: &Column| {
            let value = partner(column).map_or(sql!("null"), |ours| sql!("ours.{}", ours.name));
            sql!("cast({value} as {})", column.data_type)
        };
        parts.push(sql!(
            "{}\nfrom {} as ours\nleft join {} as theirs {meet}\nwhere theirs._dimsnap_present is null",
            select(&key_or_null),
            dimension.versions(),
            with_gaps(other)
        ));
    }
    let order = their_key.iter().map(|column| &column.name).chain([&theirs.meta.valid_from]);
    let order = if sorted { sql!("\norder by {}", Sql::list(order)) } else { Sql::default() };
    Ok(sql!("select * from {} as timeline{order}", Sql::union_all(parts).parenthesized()))
}

/// The versions, and a row with only the key for each stretch before, between and after them.
fn with_gaps(dimension: &Dimension<'_>) -> Sql {
    let shape = &dimension.view.shape;
    let key = shape.key_columns();
    let values = Sql::list(shape.data_columns().map(|column| &column.name));
    let only_key = Sql::list(shape.data_columns().map(|column| match key.contains(column) {
        true => sql!("{}", column.name),
        false => sql!("null"),
    }));
    sql!(
        "
        with _dimsnap_versions as (
            select *, lead(_dimsnap_start) over of_key as _dimsnap_next, row_number() over of_key as _dimsnap_age
            from {:4} as versions
            window of_key as (partition by {} order by _dimsnap_start)
        )
        select {values}, _dimsnap_start, _dimsnap_end, true as _dimsnap_present from _dimsnap_versions
        union all
        select {only_key}, null, _dimsnap_start, null from _dimsnap_versions where _dimsnap_age = 1
        union all
        select {only_key}, _dimsnap_end, _dimsnap_next, null from _dimsnap_versions
        where coalesce(_dimsnap_end < _dimsnap_next, _dimsnap_end is not null)",
        dimension.versions(),
        Sql::list(key.iter().map(|column| &column.name))
    )
    .parenthesized()
}

//! Giving each fact the version that was valid at its time.

use std::path::Path;

use crate::error::{Error, Result, listed};
use crate::files::{self, ReadOptions};
use crate::history::{Shape, View, times};
use crate::sql::{Column, Columns, DataType, Dialect, Ident, Relation, Sql, common_type, sql};
use crate::warehouse::Warehouse;

/// `--on FACT_COL=KEY_COL`; one name stands for both.
#[derive(Clone, Debug)]
pub struct Pairing {
    pub theirs: String,
    pub key: String,
}

impl Pairing {
    pub fn parse(text: &str) -> Self {
        let (theirs, key) = text.split_once('=').unwrap_or((text, text));
        Self { theirs: theirs.trim().to_owned(), key: key.trim().to_owned() }
    }
}

/// What a fact gets if it is from before its key's first version.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum BeforeFirst {
    Null,
    Earliest,
}

/// A snapshot's versions, to be matched by key.
pub struct Dimension<'a> {
    pub name: &'a str,
    pub view: &'a View,
}

/// Columns of another table, each with the key column that it must equal.
pub struct Link {
    dialect: &'static dyn Dialect,
    pub pairs: Vec<(Column, Column)>,
}

impl Dimension<'_> {
    /// With no pairings, the key's columns are looked for under their own names.
    pub fn link(&self, pairings: &[Pairing], theirs: &[Column], owner: &str) -> Result<Link> {
        let (shape, key) = (&self.view.shape, self.view.shape.key_columns());
        let names = key.iter().map(|column| column.name.name().to_owned());
        let by_name: Vec<_> = names.map(|key| Pairing { theirs: key.clone(), key }).collect();
        let pair = |pairing: &Pairing| {
            let their_column =
                Columns::new(shape.dialect, theirs).require(&pairing.theirs, owner)?;
            Ok((their_column.clone(), shape.columns().require(&pairing.key, self.name)?.clone()))
        };
        let pairings = if pairings.is_empty() { &by_name } else { pairings };
        let pairs = pairings.iter().map(pair).collect::<Result<Vec<_>>>()?;
        if !key.iter().all(|column| pairs.iter().any(|(_, own)| own == column)) {
            return Err(Error::usage(
                "--on must cover the snapshot's whole key, or a row could match several",
            )
            .hint(format!("the key's columns are {}", listed(key.iter().map(|c| c.name.name())))));
        }
        Ok(Link { dialect: shape.dialect, pairs })
    }

    /// The versions that are not markers, with `_dimsnap_start` and `_dimsnap_end`. Each ends no
    /// later than the next starts, so that even a damaged table gives one version at a time.
    pub fn versions(&self) -> Sql {
        self.versions_by(&self.key())
    }

    fn key(&self) -> Vec<Sql> {
        let shape = &self.view.shape;
        shape
            .key_columns()
            .iter()
            .map(|it| shape.dialect.comparable(&it.name, &it.data_type))
            .collect()
    }

    /// [`Dimension::versions`], where `key` says which rows are one key's.
    pub fn versions_by(&self, key: &[Sql]) -> Sql {
        let (View { shape, rows }, key) = (self.view, Sql::list(key));
        let (start, end) = (shape.time(&shape.meta.valid_from), shape.end());
        let next =
            sql!("lead({start}) over (partition by {key} order by {start}, {end} nulls last)");
        let until = shape.dialect.least(&[end.clone(), next]);
        sql!(
            "
            select * from (
                select *, {start} as _dimsnap_start,
                    {until} as _dimsnap_end
                from {rows:4} as snapshot
                where coalesce({start} < {end}, {start} is not null)
            ) as versions
            where {}",
            shape.unmarked(sql!("coalesce(_dimsnap_start < _dimsnap_end, true)"))
        )
        .parenthesized()
    }

    /// `column`'s name, or if `taken` has it, that name after the snapshot's.
    pub fn free_name(&self, column: &Ident, taken: &mut Vec<Ident>) -> Ident {
        let mut name = column.clone();
        while taken.iter().any(|other| other.name().eq_ignore_ascii_case(name.name())) {
            name = Ident::new(format!("{}_{}", self.name, name.name()));
        }
        taken.push(name.clone());
        name
    }
}

impl Link {
    /// A part of a composite key may be NULL, and then matches NULL, as it does in a run.
    pub fn condition(&self, theirs: &str, ours: &str) -> Sql {
        let tests = self.pairs.iter().map(|(their_column, key)| {
            // DuckDB would find the text '007' equal to the number 7.
            let common = common_type(self.dialect, &key.data_type, &their_column.data_type);
            let side = |table: &str, column: &Column| match &common {
                Some(common) if *common != column.data_type => {
                    sql!("cast({table}.{} as {common})", column.name)
                }
                _ => sql!("{table}.{}", column.name),
            };
            let (a, b) = (side(theirs, their_column), side(ours, key));
            match self.pairs.len() {
                1 => sql!("{a} = {b}"),
                _ => {
                    self.dialect.null_safe_equal(&a, &b, common.as_ref().unwrap_or(&key.data_type))
                }
            }
        });
        Sql::join(tests, " and ")
    }
}

pub struct FactJoin {
    pub query: Sql,
    /// Counts the facts that have no version.
    pub unmatched: Sql,
}

pub struct Facts {
    pub rows: Sql,
    pub columns: Vec<Column>,
    /// Whether the result keeps their order, which costs a sort.
    pub keep_order: bool,
}

impl Facts {
    pub fn of_table(warehouse: &dyn Warehouse, table: &Relation) -> Result<Self> {
        let rows = sql!("{table}");
        let columns = warehouse.describe(&sql!("select * from {rows}")).map_err(|error| {
            error
                .context("cannot read the facts")
                .hint("name a table as schema.table, or a file with its extension")
        })?;
        Ok(Self { keep_order: super::is_small(warehouse, &rows)?, rows, columns })
    }

    /// Columns that hold keys are read with the key's types. Also gives the file's warnings.
    pub fn of_file(
        warehouse: &dyn Warehouse,
        path: &Path,
        shape: &Shape,
        pairings: &[Pairing],
        options: &ReadOptions,
    ) -> Result<(Self, Vec<String>)> {
        let paired = pairings.iter().filter_map(|pairing| {
            let key = shape.columns().find(&pairing.key)?;
            Some(Column::new(&pairing.theirs, key.data_type.clone()))
        });
        let known = if pairings.is_empty() { shape.key_columns() } else { paired.collect() };
        let loaded = files::load(warehouse, path, &known, options)?;
        Ok((Self::of_table(warehouse, &loaded.table)?, loaded.warnings))
    }
}

pub fn join_facts(
    warehouse: &dyn Warehouse,
    dimension: &Dimension<'_>,
    facts: &Facts,
    pairings: &[Pairing],
    (time, before_first): (&str, BeforeFirst),
) -> Result<FactJoin> {
    let shape = &dimension.view.shape;
    let link = dimension.link(pairings, &facts.columns, "the facts")?;
    let time = fact_time(warehouse, facts, time, &shape.time_type())?;
    let mut taken: Vec<_> = facts.columns.iter().map(|column| column.name.clone()).collect();
    let theirs = Sql::list(taken.iter().map(|name| sql!("facts.{name}")));
    let ours =
        shape.columns.iter().filter(|column| Some(&column.name) != shape.meta.is_deleted.as_ref());
    let ours = Sql::lines(ours.map(|Column { name, .. }| {
        sql!("versions.{name} as {}", dimension.free_name(name, &mut taken))
    }));
    let mut versions = dimension.versions();
    let mut has_started = sql!("versions._dimsnap_start <= {time}");
    if before_first == BeforeFirst::Earliest {
        let place = sql!(
            "row_number() over (partition by {} order by _dimsnap_start)",
            Sql::list(dimension.key())
        );
        versions = sql!(
            "select *, case when {place} > 1 then _dimsnap_start end as _dimsnap_since\nfrom {versions} as versions"
        )
        .parenthesized();
        has_started = sql!("coalesce(versions._dimsnap_since <= {time}, {time} is not null)");
    }
    let joined = |facts: &Sql| {
        sql!(
            "
            from {facts} as facts
            left join {versions} as versions
                on {}
                and {has_started}
                and coalesce({time} < versions._dimsnap_end, true)",
            link.condition("facts", "versions")
        )
    };
    let from = match facts.keep_order {
        true => {
            let numbered = sql!(
                "(select *, row_number() over {} as _dimsnap_row from {} as facts)",
                warehouse.dialect().as_read(),
                facts.rows
            );
            sql!("{}\norder by facts._dimsnap_row", joined(&numbered))
        }
        false => joined(&facts.rows),
    };
    Ok(FactJoin {
        query: sql!("select\n    {theirs},\n    {ours:4}\n{from}"),
        unmatched: sql!(
            "select count(*) - count(versions._dimsnap_start)\n{}",
            joined(&facts.rows)
        ),
    })
}

fn fact_time(
    warehouse: &dyn Warehouse,
    facts: &Facts,
    written: &str,
    starts: &DataType,
) -> Result<Sql> {
    let dialect = warehouse.dialect();
    let Column { name, data_type } =
        Columns::new(dialect, &facts.columns).require(written, "the facts")?;
    let time = sql!("facts.{name}");
    let unfit = match (starts.is_number(), data_type.is_text()) {
        (true, _) if data_type.is_number() => return Ok(time),
        (false, _) if times::is_time(data_type) => {
            return Ok(dialect.beside(time, data_type, starts));
        }
        (false, true) => sql!("not {}", times::is_iso_8601(dialect, &time)),
        _ => sql!("{time} is not null"),
    };
    match warehouse
        .value(&sql!("select {time} from {} as facts where {unfit} limit 1", facts.rows))?
    {
        None if data_type.is_text() && !starts.is_number() => Ok(dialect.beside(
            times::decode(dialect, time, data_type),
            &dialect.timestamp_type(),
            starts,
        )),
        None => Ok(sql!("cast(null as {starts})")),
        Some(example) => Err(Error::failed(format!(
            "`{}` has the value `{example}`, which cannot be compared with the snapshot's times",
            name.name()
        ))
        .hint("make it a date, a timestamp or ISO 8601 text; for a file, see --date-format")),
    }
}

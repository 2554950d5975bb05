//! How to read a snapshot table: its columns, its key, and what makes a row current.

use super::key::Key;
use super::times;
use crate::definition::{Definition, HardDeletes, MetaColumnNames};
use crate::error::{Error, Result};
use crate::history::columns::{CURRENT, END, START};
use crate::sql::{Column, Columns, DataType, Dialect, Ident, Sql, sql};
use crate::time::Moment;

#[derive(Clone, Debug, PartialEq)]
pub struct MetaColumns {
    pub scd_id: Ident,
    pub updated_at: Ident,
    pub valid_from: Ident,
    pub valid_to: Ident,
    /// Present if the table may hold deletion markers.
    pub is_deleted: Option<Ident>,
}

impl MetaColumns {
    /// With `is_deleted`, whether or not a table has it.
    pub fn named(dialect: &'static dyn Dialect, names: &MetaColumnNames) -> Self {
        let name = |written: &str| dialect.parse_name(written).unwrap_or(Ident::new(written));
        Self {
            scd_id: name(&names.scd_id),
            updated_at: name(&names.updated_at),
            valid_from: name(&names.valid_from),
            valid_to: name(&names.valid_to),
            is_deleted: Some(name(&names.is_deleted)),
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Ident> {
        [&self.scd_id, &self.updated_at, &self.valid_from, &self.valid_to]
            .into_iter()
            .chain(&self.is_deleted)
    }
}

/// A change of a column's type.
#[derive(Clone, Debug, PartialEq)]
pub struct Widening {
    pub column: Ident,
    pub from: DataType,
    pub to: DataType,
    /// The connection's, when the values were cast.
    pub zone: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    pub dialect: &'static dyn Dialect,
    pub columns: Vec<Column>,
    /// Columns or expressions.
    pub key: Vec<String>,
    pub meta: MetaColumns,
    /// SQL for each `dbt_valid_to_current` that the table has had.
    pub open_ends: Vec<String>,
    /// Rows that ended by this time belong to an earlier key, and may overlap under this one.
    pub rekeyed_at: Option<String>,
    /// Oldest first. Known only for a shape that comes from the whole log.
    pub widenings: Vec<Widening>,
}

impl Shape {
    /// The shape of an existing table. `earlier` is the last one that the log recorded.
    pub fn of_table(
        dialect: &'static dyn Dialect,
        definition: &Definition,
        columns: &[Column],
        earlier: Option<&Self>,
    ) -> Result<Self> {
        let table = Columns::new(dialect, columns);
        let mut meta = MetaColumns::named(dialect, &definition.meta_columns);
        let marker_name = meta.is_deleted.take();
        for name in
            [&mut meta.scd_id, &mut meta.updated_at, &mut meta.valid_from, &mut meta.valid_to]
        {
            *name = table.named(name).ok_or_else(|| not_a_snapshot(definition, name))?.name.clone();
        }
        let position = |name: &Ident| columns.iter().position(|column| &column.name == name);
        let marker = marker_name.and_then(|name| table.named(&name)).map(|column| &column.name);
        meta.is_deleted = marker.cloned().filter(|name| match earlier {
            _ if definition.hard_deletes == HardDeletes::NewRecord => true,
            Some(earlier) if earlier.columns().has(name) => earlier.meta.is_deleted.is_some(),
            // One that comes before dbt's other columns is the source's own.
            _ => position(name) > position(&meta.valid_to),
        });
        let mut open_ends = earlier.map(|earlier| earlier.open_ends.clone()).unwrap_or_default();
        open_ends
            .extend(definition.valid_to_current.clone().filter(|end| !open_ends.contains(end)));
        Ok(Self {
            dialect,
            columns: columns.to_vec(),
            key: definition.key.clone(),
            meta,
            open_ends,
            rekeyed_at: earlier.and_then(|earlier| earlier.rekeyed_at.clone()),
            widenings: Vec::new(),
        })
    }

    /// For a table that another writer has changed. It keeps the recorded key, with which a run
    /// compares its own, unless that key's columns are gone.
    pub(super) fn under_key_of(self, recorded: &Self) -> Self {
        let columns = recorded.key_columns();
        match !columns.is_empty() && columns.iter().all(|column| self.columns().has(&column.name)) {
            true => Self { key: recorded.key.clone(), ..self },
            false => self,
        }
    }

    pub fn with_columns(&self, columns: Vec<Column>) -> Self {
        Self { columns, ..self.clone() }
    }

    pub fn columns(&self) -> Columns<'_> {
        Columns::new(self.dialect, &self.columns)
    }

    /// The columns that came from a source.
    pub fn data_columns(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().filter(|column| !self.meta.all().any(|name| name == &column.name))
    }

    /// Whether it came from a source, and is no part of the key.
    pub fn is_attribute(&self, column: &Column) -> bool {
        self.data_columns().any(|it| it == column) && !self.key_columns().contains(column)
    }

    /// `column` in a form that can be compared and grouped by.
    pub fn comparable(&self, column: &Column) -> Sql {
        self.dialect.comparable(&column.name, &column.data_type)
    }

    pub fn type_of(&self, name: &Ident) -> DataType {
        let column = self.columns().named(name);
        column.map_or_else(|| self.dialect.text_type(), |column| column.data_type.clone())
    }

    pub fn key(&self) -> Key {
        Key::new(self.dialect, &self.key, &self.columns)
    }

    /// Whether two shapes mean the same by a key, however it is spelt or ordered.
    pub fn has_key_of(&self, other: &Self) -> bool {
        let parts = |shape: &Self| {
            let mut parts: Vec<_> = shape.key().parts().iter().map(Sql::text).collect();
            parts.sort();
            parts
        };
        parts(self) == parts(other)
    }

    /// The columns that the key reads, in the table's order.
    pub fn key_columns(&self) -> Vec<Column> {
        let read: Vec<_> =
            self.key.iter().flat_map(|part| self.columns().mentioned(part)).collect();
        self.data_columns().filter(|column| read.contains(column)).cloned().collect()
    }

    /// Whether each part of the key is a column, and no expression.
    pub fn has_plain_key(&self) -> bool {
        self.key.iter().all(|part| self.columns().find(part).is_some())
    }

    /// The key, if it is just one column.
    pub fn sole_key_column(&self) -> Option<&Column> {
        let [key] = self.key.as_slice() else { return None };
        self.columns().find(key)
    }

    pub fn id_column(&self) -> Column {
        Column { name: self.meta.scd_id.clone(), data_type: self.type_of(&self.meta.scd_id) }
    }

    /// What tells a row from all others: dbt's ids repeat between keys, so the key is part of it.
    pub fn identity(&self) -> Vec<Column> {
        [self.id_column()].into_iter().chain(self.key_columns()).collect()
    }

    /// A join condition on `columns`, of which the first is the id.
    pub fn same_row(&self, columns: &[Column], a: &str, b: &str) -> Sql {
        let tests = columns.iter().enumerate().map(|(index, Column { name, data_type })| {
            let side = |table| self.dialect.comparable(&sql!("{table}.{name}"), data_type);
            match index {
                0 => self.dialect.null_safe_equal(&side(a), &side(b), data_type),
                _ => self.dialect.also_same(&side(a), &side(b)),
            }
        });
        Sql::join(tests, " and ")
    }

    /// A join condition for rows with key parts. NULL matches NULL in a key of several parts.
    pub fn same_key(&self, a: &str, b: &str) -> Sql {
        let key = self.key();
        let tests = key.names().into_iter().zip(key.parts()).zip(&self.key);
        Sql::all(tests.map(|((name, part), written)| {
            let (a, b) = (sql!("{a}.{name}"), sql!("{b}.{name}"));
            match self.columns().find(written).filter(|it| *part == sql!("{}", it.name)) {
                _ if self.key.len() == 1 => sql!("{a} = {b}"),
                Some(column) => self.dialect.null_safe_equal(&a, &b, &column.data_type),
                None => self.dialect.not_distinct(&a, &b),
            }
        }))
    }

    /// The end that a new current row gets.
    pub fn open_end(&self, definition: &Definition) -> Sql {
        let end = definition.valid_to_current.as_deref().map_or(sql!("null"), Sql::expression);
        sql!("cast({end} as {})", self.type_of(&self.meta.valid_to))
    }

    /// The type in which starts are compared.
    pub fn time_type(&self) -> DataType {
        times::comparing_type(self.dialect, &self.type_of(&self.meta.valid_from))
    }

    /// The type in which ends are compared.
    pub fn end_type(&self) -> DataType {
        times::comparing_type(self.dialect, &self.type_of(&self.meta.valid_to))
    }

    /// One of the time columns, in a form that compares in time order.
    pub fn time(&self, column: &Ident) -> Sql {
        times::decode(self.dialect, column, &self.type_of(column))
    }

    /// The values other than NULL that mean "has not ended", in the column's type.
    pub fn open_end_values(&self) -> impl Iterator<Item = Sql> {
        let data_type = self.type_of(&self.meta.valid_to);
        self.open_ends.iter().map(move |end| sql!("cast({} as {data_type})", Sql::expression(end)))
    }

    pub fn is_current(&self) -> Sql {
        let end = &self.meta.valid_to;
        let equals = self.open_end_values().map(|value| sql!("{end} = {value}"));
        Sql::any([sql!("{end} is null")].into_iter().chain(equals))
    }

    pub fn is_marker(&self) -> Sql {
        let test =
            |name: &Ident| sql!("coalesce(cast({name} as varchar) in ('True', 'true'), false)");
        self.meta.is_deleted.as_ref().map_or(sql!("false"), test)
    }

    /// `condition`, for rows that are not deletion markers.
    pub fn unmarked(&self, condition: Sql) -> Sql {
        let unmarked = self.meta.is_deleted.as_ref().map(|_| sql!("not {}", self.is_marker()));
        Sql::all([condition].into_iter().chain(unmarked))
    }

    /// Current, and not a deletion marker.
    pub fn is_live(&self) -> Sql {
        self.unmarked(self.is_current())
    }

    /// The row's end, or NULL if it is current.
    pub fn end(&self) -> Sql {
        let end = self.time(&self.meta.valid_to);
        match self.open_ends.is_empty() {
            true => end,
            false => sql!("case when not {} then {end} end", self.is_current()),
        }
    }

    /// True for a row that had started and not ended at `time`.
    pub fn is_valid_at(&self, time: &Sql) -> Sql {
        let (start, end) = (self.time(&self.meta.valid_from), self.time(&self.meta.valid_to));
        sql!("{start} <= {time} and ({} or {end} > {time})", self.is_current())
    }

    /// [`Shape::is_valid_at`] for a row called `alias`, in two comparisons that any join can use.
    pub fn is_joined_at(&self, alias: &Sql, time: &Sql) -> Sql {
        let [(_, start), (stored_end, end)] =
            [&self.meta.valid_from, &self.meta.valid_to].map(|name| {
                let stored = sql!("{alias}.{name}");
                (stored.clone(), times::decode(self.dialect, stored, &self.type_of(name)))
            });
        let is_open = self.open_end_values().map(|value| sql!("{stored_end} = {value}"));
        let end = match self.open_ends.is_empty() {
            true => end,
            false => sql!("case when not ({}) then {end} end", Sql::any(is_open)),
        };
        let end_type = self.end_type();
        match end_type.is_number() {
            true => sql!("{start} <= {time} and coalesce({time} < {end}, true)"),
            false => {
                let never = self.dialect.end_of_time(&end_type);
                let time = self.dialect.comparable_time(time, &end_type);
                sql!("{start} <= {time} and {time} < coalesce({end}, {never})")
            }
        }
    }

    /// The select-list items that `View::annotated` adds.
    pub fn annotations(&self) -> Sql {
        Sql::lines([
            self.key().computed(),
            self.time(&self.meta.valid_from).named(START),
            self.end().named(END),
            self.is_current().named(CURRENT),
        ])
    }

    /// The timestamp type in which [`Shape::shown`] gives times.
    pub fn shown_type(&self) -> DataType {
        let dialect = self.dialect;
        if self.time_type().is_instant() {
            dialect.instant_type()
        } else {
            dialect.timestamp_type()
        }
    }

    /// [`Shape::moment`], to stand in a result beside the table's own times.
    pub fn shown(&self, moment: Moment) -> Result<Sql> {
        let (given, own) = (moment.to_sql(self.dialect), moment.data_type(self.dialect));
        self.moment(moment).map(|_| self.dialect.cast_time(&given, &own, &self.shown_type()))
    }

    /// A time that the user gave, to compare with starts and ends.
    pub fn moment(&self, moment: Moment) -> Result<Sql> {
        if self.time_type().is_number() {
            let start = self.meta.valid_from.name();
            return Err(Error::failed(format!("`{start}` holds numbers, which name no date"))
                .hint(format!("use `query --all --where` with a condition on `{start}`")));
        }
        Ok(moment.beside(self.dialect, &self.time_type()))
    }
}

fn not_a_snapshot(definition: &Definition, missing: &Ident) -> Error {
    let table = definition.table.label();
    Error::failed(format!("{table} exists but has no column `{}`", missing.name()))
        .hint("if its columns have other names, give them in `snapshot_meta_column_names`")
        .hint("if it is not a snapshot table, give the snapshot another `alias` or `schema`")
}

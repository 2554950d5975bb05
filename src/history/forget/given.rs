//! The keys that were asked for, in each type that their columns have had.

use super::request::Listed;
use crate::error::{Error, Result};
use crate::history::key::KeyValue;
use crate::history::suppression::Keyed;
use crate::sql::{Column, Columns, DataType, Sql, sql};
use crate::warehouse::{Row, Warehouse};

/// How many values one statement tries in a type.
const TRIED_TOGETHER: usize = 500;

pub struct Given<'a> {
    warehouse: &'a dyn Warehouse,
    parts: Vec<Part>,
}

/// The values for one of the key's columns.
struct Part {
    /// As the table has it, or last had it.
    column: Column,
    values: Vec<String>,
    /// Whether any table or version has had it as text.
    was_text: bool,
    /// The types other than text, each with how it writes each value that it can hold.
    spellings: Vec<(DataType, Row)>,
}

impl<'a> Given<'a> {
    /// `known` has the columns of every table and version.
    pub fn read(warehouse: &'a dyn Warehouse, listed: Listed, known: &[&Column]) -> Self {
        let part = |(column, values): (Column, Vec<String>)| {
            let its =
                known.iter().filter(|it| warehouse.dialect().same_name(&it.name, &column.name));
            let (texts, mut types): (Vec<_>, Vec<_>) =
                its.map(|it| &it.data_type).partition(|it| it.is_text());
            types.sort_by_key(|data_type| data_type.spelling());
            types.dedup();
            let spelt = |data_type: &DataType| {
                let typed = Column { name: column.name.clone(), data_type: data_type.clone() };
                let chunks = values.chunks(TRIED_TOGETHER);
                let spelt = chunks.flat_map(|it| spellings(warehouse, &typed, it));
                (data_type.clone(), spelt.collect())
            };
            let spellings = types.into_iter().map(spelt).collect();
            Part { column, values, was_text: !texts.is_empty(), spellings }
        };
        Self { warehouse, parts: listed.0.into_iter().map(part).collect() }
    }

    /// The first value that is no number, for a column that has only ever held numbers.
    pub fn misfit(&self) -> Option<Error> {
        self.parts.iter().filter(|part| !part.was_text).find_map(
            |Part { column, values, .. }| {
                values.iter().find_map(|value| is_equal(self.warehouse, column, value).err())
            },
        )
    }

    /// The key's columns, as the table has them.
    pub fn columns(&self) -> Vec<Column> {
        self.parts.iter().map(|part| part.column.clone()).collect()
    }

    /// Stages the keys that the columns of their names in `held` can hold.
    pub fn staged(&self, held: &[Column]) -> Result<Keyed> {
        let dialect = self.warehouse.dialect();
        let typed = self.parts.iter().map(|Part { column, .. }| {
            let own = Columns::new(dialect, held).named(&column.name).unwrap_or(column);
            // A cast to text of some length would cut a longer value.
            let data_type =
                if own.data_type.is_text() { dialect.text_type() } else { own.data_type.clone() };
            Column { name: column.name.clone(), data_type }
        });
        let columns: Vec<_> = typed.collect();
        let count = self.parts.first().map_or(0, |part| part.values.len());
        let mut rows = (0..count).flat_map(|at| self.spelt(at, &columns)).map(Ok);
        let texts = self.warehouse.stage_text("given", columns.len(), &mut rows)?;
        let values = columns.iter().zip(1..).map(|(Column { name, data_type }, number)| {
            sql!("cast(c{number} as {data_type}) as {name}")
        });
        Ok(Keyed { rows: sql!("(select {} from {texts})", Sql::list(values)), columns })
    }

    /// Each way in which `columns` may hold the key at a position.
    fn spelt(&self, at: usize, columns: &[Column]) -> Vec<Row> {
        self.parts.iter().zip(columns).fold(vec![Row::new()], |keys, (part, column)| {
            let values = part.values_in(at, &column.data_type);
            let longer =
                |key: Row| values.iter().map(move |it| [key.clone(), vec![it.clone()]].concat());
            keys.into_iter().flat_map(longer).collect()
        })
    }
}

impl Part {
    /// What a value is in a column of `data_type`. Under a text key, `07` is not the number 7.
    fn values_in(&self, at: usize, data_type: &DataType) -> Row {
        let (value, is_text_key) = (&self.values[at], self.column.data_type.is_text());
        if value.is_empty() {
            return [None]
                .into_iter()
                .chain(data_type.is_text().then(|| Some(String::new())))
                .collect();
        }
        let mut spelt = self.spellings.iter().filter_map(|(_, spellings)| spellings[at].as_ref());
        let values: Vec<_> = match (data_type.is_text(), is_text_key) {
            (true, true) => vec![value],
            (true, false) => spelt.chain([value]).collect(),
            (false, _) => {
                let own = self.spellings.iter().find(|(known, _)| known == data_type);
                let is_it = !is_text_key || spelt.any(|spelling| spelling == value);
                Vec::from_iter(own.and_then(|(_, it)| it[at].as_ref()).filter(|_| is_it))
            }
        };
        values.into_iter().cloned().map(Some).collect()
    }
}

fn is_equal(warehouse: &dyn Warehouse, column: &Column, value: &str) -> Result<Sql> {
    let pair =
        KeyValue { column: warehouse.dialect().quote(&column.name), value: value.to_owned() };
    KeyValue::condition(&[pair], Columns::new(warehouse.dialect(), std::slice::from_ref(column)))
}

/// NULL for each value that `column` cannot hold, or would round.
fn spellings(warehouse: &dyn Warehouse, column: &Column, values: &[String]) -> Row {
    let (dialect, data_type) = (warehouse.dialect(), &column.data_type);
    let spelling = |value: &String| match is_equal(warehouse, column, value) {
        Ok(_) if !value.is_empty() && data_type.is_number() => {
            let (number, held) = (Sql::raw(value), dialect.narrowed(&Sql::raw(value), data_type));
            sql!("case when {held} = {number} then cast({held} as varchar) end")
        }
        Ok(_) if !value.is_empty() => {
            sql!("cast({} as varchar)", dialect.narrowed(&Sql::literal(value), data_type))
        }
        _ => sql!("cast(null as varchar)"),
    };
    let items = values.iter().zip(0..).map(|(value, at)| spelling(value).named(sql!("v{at}")));
    let query = sql!("select {}", Sql::list(items));
    match warehouse.attempt(|| warehouse.rows(&query)) {
        Ok(rows) => rows.concat(),
        Err(_) if values.len() == 1 => vec![None],
        // Some engines fail a statement for one such value.
        Err(_) => {
            let halves = values.chunks(values.len().div_ceil(2));
            halves.flat_map(|half| spellings(warehouse, column, half)).collect()
        }
    }
}

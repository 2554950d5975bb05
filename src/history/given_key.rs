//! The key that `--key` names.

use super::key::KeyValue;
use super::shape::Shape;
use crate::error::{Error, Result, listed};
use crate::sql::{Column, Sql, sql};

impl Shape {
    /// The column of each pair. Together they must be the key's.
    pub fn key_named_by(&self, key: &[KeyValue]) -> Result<Vec<&Column>> {
        let named = key.iter().map(|pair| self.columns().require(&pair.column, "the table"));
        let (named, needed) = (named.collect::<Result<Vec<_>>>()?, self.key_columns());
        if named.len() != needed.len() || !needed.iter().all(|column| named.contains(&column)) {
            let needed = listed(needed.iter().map(|column| column.name.name()));
            return Err(Error::usage("--key must name each column of the key once, and no other")
                .hint(format!("the key's columns are {needed}")));
        }
        Ok(named)
    }

    /// True for rows whose key is what the given values make it, as `lower(email)` does of any spelling.
    pub fn has_key(&self, key: &[KeyValue]) -> Result<Sql> {
        let as_given = KeyValue::condition(key, self.columns())?;
        if self.has_plain_key() {
            return Ok(as_given);
        }
        let given = key.iter().map(|pair| {
            let Column { name, data_type } = self.columns().require(&pair.column, "the table")?;
            let value = Some(pair.value.as_str()).filter(|value| !value.is_empty());
            Ok(sql!("cast({} as {data_type}) as {name}", Sql::optional_literal(value)))
        });
        let given = Sql::list(given.collect::<Result<Vec<_>>>()?);
        let parts = self.key();
        let same = parts.parts().iter().map(|part| {
            let wanted = sql!("(select {part} from (select {given}) as given where {as_given})");
            self.dialect.also_same(part, &wanted)
        });
        Ok(Sql::all(same))
    }
}

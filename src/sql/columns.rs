//! Finding columns by the names that users write, and fitting rows to a list of columns.

use super::tokens::tokenize;
use super::{Column, Dialect, Ident, Sql, sql};
use crate::error::{Error, Result, listed};

/// A table's or a query's columns.
#[derive(Clone, Copy)]
pub struct Columns<'a> {
    dialect: &'static dyn Dialect,
    columns: &'a [Column],
}

impl<'a> Columns<'a> {
    pub fn new(dialect: &'static dyn Dialect, columns: &'a [Column]) -> Self {
        Self { dialect, columns }
    }

    pub fn dialect(self) -> &'static dyn Dialect {
        self.dialect
    }

    pub fn named(self, name: &Ident) -> Option<&'a Column> {
        self.columns.iter().find(|column| self.dialect.same_name(&column.name, name))
    }

    pub fn has(self, name: &Ident) -> bool {
        self.named(name).is_some()
    }

    /// The column that `written` means in SQL, or else the one spelt exactly so.
    pub fn find(self, written: &str) -> Option<&'a Column> {
        let in_sql = self.dialect.parse_name(written).and_then(|name| self.named(&name));
        in_sql.or_else(|| self.named(&Ident::new(written)))
    }

    /// Like [`Columns::find`]; `owner` says whose columns these are.
    pub fn require(self, written: &str, owner: &str) -> Result<&'a Column> {
        self.find(written).ok_or_else(|| {
            let names = || self.columns.iter().map(|column| column.name.name());
            Error::usage(format!("{owner} has no column `{written}`"))
                .suggest(written.trim_matches('"'), names())
                .hint(format!("its columns are {}", listed(names())))
        })
    }

    /// A column or an expression that the user wrote.
    pub fn expression(self, written: &str) -> Sql {
        let column = self.find(written);
        column.map_or_else(|| Sql::expression(written), |column| sql!("{}", column.name))
    }

    /// The columns that an expression may read.
    pub fn mentioned(self, written: &str) -> Vec<&'a Column> {
        if let Some(column) = self.find(written) {
            return vec![column];
        }
        let tokens = tokenize(written, self.dialect.lexis()).unwrap_or_default();
        let names: Vec<_> = tokens.iter().filter_map(|token| token.name(self.dialect)).collect();
        let is_named =
            |column: &&Column| names.iter().any(|name| self.dialect.same_name(name, &column.name));
        self.columns.iter().filter(is_named).collect()
    }

    /// `"a", "b"`.
    pub fn list(self) -> Sql {
        Sql::list(self.columns.iter().map(|column| &column.name))
    }

    /// One of these columns as a value of `wanted`'s type; NULL if there is none of its name.
    pub fn value_for(self, wanted: &Column) -> Sql {
        match self.named(&wanted.name) {
            Some(own) if own.data_type == wanted.data_type => sql!("{}", own.name),
            Some(own) => sql!("cast({} as {})", own.name, wanted.data_type),
            None => sql!("cast(null as {})", wanted.data_type),
        }
    }

    /// A select list that turns these columns into `wanted`, whose types are no narrower.
    pub fn converted_to(self, wanted: &[Column]) -> Sql {
        Sql::lines(wanted.iter().map(|column| self.value_for(column).named(&column.name)))
    }

    /// Something to select from that has these columns, and is empty.
    pub fn no_rows(self) -> Sql {
        sql!("(select {} limit 0)", Columns::new(self.dialect, &[]).converted_to(self.columns))
    }

    /// `rows`, which have these columns, with `wanted` instead.
    pub fn conform(self, rows: &Sql, wanted: &[Column]) -> Sql {
        if self.columns == wanted {
            return rows.clone();
        }
        sql!("select\n    {:4}\nfrom {rows} as unconverted", self.converted_to(wanted))
            .parenthesized()
    }
}

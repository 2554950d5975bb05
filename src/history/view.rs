//! Rows of a snapshot, wherever they come from.

use super::shape::Shape;
use crate::error::Result;
use crate::sql::{Sql, sql};
use crate::warehouse::Warehouse;

/// Rows, and how to read them.
#[derive(Clone)]
pub struct View {
    pub shape: Shape,
    /// Something to select from: a table, or a query in parentheses.
    pub rows: Sql,
}

impl View {
    /// The same rows with another shape's columns, whose types are no narrower.
    pub fn conformed(&self, shape: &Shape) -> Self {
        if self.shape.columns == shape.columns {
            return Self { rows: self.rows.clone(), shape: shape.clone() };
        }
        let values = Sql::lines(shape.values_from(&self.shape.columns));
        let rows = sql!("select\n    {values:4}\nfrom {} as unconverted", self.rows);
        Self { rows: rows.parenthesized(), shape: shape.clone() }
    }

    pub fn live_rows(&self, warehouse: &dyn Warehouse) -> Result<u64> {
        let is_live = self.shape.is_live();
        warehouse.count(&sql!("select count(*) from {} as snapshot where {is_live}", self.rows))
    }

    /// The rows with their key parts, `CURRENT`, and the comparable `START`
    /// and `END`. The end of a current row is NULL.
    pub fn annotated(&self) -> Sql {
        sql!("select *, {:4}\nfrom {} as versions", self.shape.annotations(), self.rows)
            .parenthesized()
    }
}

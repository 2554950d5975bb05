//! Telling PostgreSQL's planner what it cannot estimate, for a few statements.

use super::Warehouse;
use crate::error::Result;
use crate::sql::{Dialect, Sql, sql};

#[derive(Clone, Copy)]
pub enum Steering {
    /// A large join gives few rows, so handing them from workers to the leader costs nothing.
    ToWorkers,
    /// Rows are found by their addresses, which is cheaper than it is reckoned.
    ToAddresses,
}

impl Steering {
    fn settings(self) -> &'static [(&'static str, &'static str)] {
        match self {
            // Workers share their hash table, and a container's shared memory is often 64 MB.
            Self::ToWorkers => {
                &[("parallel_tuple_cost", "0"), ("work_mem", "default"), ("enable_nestloop", "off")]
            }
            Self::ToAddresses => &[("enable_seqscan", "off"), ("enable_nestloop", "on")],
        }
    }
}

impl dyn Warehouse + '_ {
    /// Only in a transaction, which must end if `work` fails. Other engines just do the work.
    pub fn steered<T>(&self, steering: Steering, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.dialect() != Dialect::Postgres {
            return work();
        }
        let settings = steering.settings();
        let current = settings.iter().map(|(name, _)| sql!("current_setting('{name}')"));
        let held = self.rows(&sql!("select {}", Sql::list(current)))?.concat();
        let set = |values: Vec<Sql>| {
            let pairs = settings.iter().zip(values);
            let statements = pairs.map(|((name, _), value)| sql!("set local {name} = {value}"));
            self.execute(&Sql::join(statements, ";\n"))
        };
        set(settings.iter().map(|(_, value)| sql!("{value}")).collect())?;
        let done = work()?;
        set(held.iter().map(|value| Sql::optional_literal(value.as_deref())).collect())?;
        Ok(done)
    }
}

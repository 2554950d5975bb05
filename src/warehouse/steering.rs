//! Telling PostgreSQL's planner what it cannot estimate.

use super::Warehouse;
use crate::error::Result;
use crate::sql::{Dialect, Sql, sql};

#[derive(Clone, Copy)]
pub enum Steering {
    /// A large join gives few rows, so handing them from workers to the leader costs nothing.
    ToWorkers,
    /// Lets workers compute a new table's rows while the leader writes them.
    ToParallelLoad,
    /// Rows are found by their addresses, which is cheaper than it is reckoned.
    ToAddresses,
    /// Versions are subqueries of unknown size, over which a loop could take hours.
    AwayFromLoops,
    /// The server's own setting, for the user's SQL.
    BackToLoops,
}

impl Steering {
    fn settings(self) -> &'static [(&'static str, &'static str)] {
        match self {
            // Workers share their hash table, and a container's shared memory is often 64 MB.
            Self::ToWorkers => {
                &[("parallel_tuple_cost", "0"), ("work_mem", "default"), ("enable_nestloop", "off")]
            }
            Self::ToParallelLoad => &[("parallel_tuple_cost", "0")],
            Self::ToAddresses => &[("enable_seqscan", "off"), ("enable_nestloop", "on")],
            Self::AwayFromLoops => &[("enable_nestloop", "off")],
            Self::BackToLoops => &[("enable_nestloop", "default")],
        }
    }
}

impl dyn Warehouse + '_ {
    /// Holds until the transaction ends. Other engines need none.
    pub fn steer(&self, steering: Steering) -> Result<()> {
        if self.dialect() != Dialect::Postgres {
            return Ok(());
        }
        self.set_local(steering.settings().iter().map(|(name, value)| (*name, sql!("{value}"))))
    }

    /// Holds for `work` alone. Only in a transaction, which must end if `work` fails.
    pub fn steered<T>(&self, steering: Steering, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.dialect() != Dialect::Postgres {
            return work();
        }
        let names = || steering.settings().iter().map(|(name, _)| *name);
        let current = names().map(|name| sql!("current_setting('{name}')"));
        let held = self.rows(&sql!("select {}", Sql::list(current)))?.concat();
        self.steer(steering)?;
        let done = work()?;
        self.set_local(names().zip(held.iter().map(|it| Sql::optional_literal(it.as_deref()))))?;
        Ok(done)
    }

    fn set_local(&self, settings: impl Iterator<Item = (&'static str, Sql)>) -> Result<()> {
        let statements = settings.map(|(name, value)| sql!("set local {name} = {value}"));
        self.execute(&Sql::join(statements, ";\n"))
    }
}

//! Statements, staged tables and locks on an engine that keeps no session.

use super::connection::Trino;
use super::contest;
use super::dialect::TrinoDialect;
use crate::error::Result;
use crate::sql::tokens::Lexis;
use crate::sql::tokens::split_statements;
use crate::sql::{Column, Dialect, Relation, Sql, sql};
use crate::warehouse::cancel::locked;
use crate::warehouse::capabilities::{Capabilities, Covers};
use crate::warehouse::options::Routing;
use crate::warehouse::session::{Isolation, RowSink, RowSource, Session};
use crate::warehouse::staged::{next_json_chunk, text_columns};
use crate::warehouse::tuning::Tuning;

impl Session for Trino {
    fn dialect(&self) -> &'static dyn Dialect {
        &TrinoDialect
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { transaction: Covers::OneStatement, ..Capabilities::default() }
    }

    fn execute(&self, statements: &Sql) -> Result<()> {
        locked(&self.held).listing = None;
        self.stream(statements, &mut |_| Ok(()))
    }

    fn hand_over(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        locked(&self.held).listing = None;
        work().and_then(|()| self.client.follow_owner())
    }

    fn modify(&self, statements: &[Sql]) -> Result<Vec<u64>> {
        statements.iter().map(|it| self.affected(self.submit(&it.text(), &[])?)).collect()
    }

    fn stream(&self, query: &Sql, sink: &mut RowSink<'_>) -> Result<()> {
        for statement in split_statements(&query.text(), Lexis::STANDARD) {
            self.run(statement, sink)?;
        }
        Ok(())
    }

    fn describe(&self, query: &Sql) -> Result<Vec<Column>> {
        let nothing = sql!("select * from {} limit 0", query.parenthesized());
        Ok(self.run(&nothing.text(), &mut |_| Ok(()))?)
    }

    fn stage(&self, purpose: &'static str, query: &Sql) -> Result<Relation> {
        self.create_staged(purpose, &sql!("as\n{query}"))
    }

    fn stage_text(
        &self,
        purpose: &'static str,
        width: usize,
        rows: &mut RowSource<'_>,
    ) -> Result<Relation> {
        let table = self.create_staged(purpose, &sql!("({})", text_columns(width)))?;
        let cells = Sql::list((1..=width).map(|position| sql!("cells[{position}]")));
        // One JSON literal is planned far faster than as many rows of `values`.
        while let Some(chunk) = next_json_chunk(rows)? {
            self.execute(&sql!(
                "
                insert into {table}
                select {cells}
                from unnest(cast(json_parse({}) as array(array(varchar)))) as given (cells)",
                Sql::literal(&chunk)
            ))?;
        }
        Ok(table)
    }

    /// Runs even after an interrupt, since nothing else would remove them.
    fn drop_staged(&self) -> Result<()> {
        let staged = std::mem::take(&mut locked(&self.held).staged);
        std::thread::scope(|threads| {
            for table in &staged {
                // The work is done, and the next holder of the lock removes what is left.
                threads.spawn(move || {
                    self.client.unconditionally(&sql!("drop table if exists {table}")).ok()
                });
            }
        });
        Ok(())
    }

    fn default_zone(&self) -> Result<String> {
        Ok(self.default_zone.clone())
    }

    fn set_zone(&self, zone: &str) -> Result<()> {
        self.client.set_zone(zone);
        Ok(())
    }

    fn route(&self, routing: &Routing) -> Result<()> {
        self.client.route(routing)
    }

    fn lock(&self, table: &Relation) -> Result<()> {
        if let Some((_, times)) =
            locked(&self.held).leases.iter_mut().find(|(it, _)| it.is_on(table))
        {
            *times += 1;
            return Ok(());
        }
        let lease = contest::acquire(self, table)?;
        locked(&self.held).leases.push((lease, 1));
        Ok(())
    }

    fn unlock(&self, table: &Relation) -> Result<()> {
        locked(&self.held).listing = None;
        let ended: Vec<_> = locked(&self.held)
            .leases
            .extract_if(.., |(lease, times)| {
                *times -= u32::from(lease.is_on(table));
                *times == 0
            })
            .collect();
        ended.into_iter().try_for_each(|(lease, _)| lease.release(&self.client))
    }

    fn begin(&self, _: &Isolation) -> Result<()> {
        Ok(())
    }

    fn commit(&self) -> Result<()> {
        Ok(())
    }

    fn rollback(&self) -> Result<()> {
        Ok(())
    }
}

impl Tuning for Trino {
    fn scans_in_order(&self) -> bool {
        false
    }
}

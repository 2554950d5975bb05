//! What the two table formats have in common.

use std::time::Duration;

use chrono::NaiveDateTime;

use super::connection::Trino;
use super::{contest, delta, iceberg};
use crate::error::{Error, Result};
use crate::sql::{Relation, Sql, sql};
use crate::warehouse::cancel::locked;
use crate::warehouse::formats::{TableFormat, TableFormats, TableSnapshots};
use crate::warehouse::session::Session;

/// A statement that is stopped while it commits counts as failed at once, and may yet commit.
const LONGEST_COMMIT: Duration = Duration::from_secs(10);

impl Trino {
    pub(super) fn is_iceberg(&self, table: &Relation) -> Result<bool> {
        Ok(self.format(table)?.name == iceberg::FORMAT.name)
    }

    /// If a write to Delta Lake is stopped as it commits, Trino can keep the commit and delete its
    /// files, which leaves the table unreadable (trinodb/trino#19277).
    pub(super) fn may_stop_writes(&self) -> bool {
        locked(&self.held).formats.values().all(|format| format.name == iceberg::FORMAT.name)
    }
}

impl TableFormats for Trino {
    /// Nothing is ever written to another kind of catalog.
    fn format(&self, table: &Relation) -> Result<TableFormat> {
        let catalog = self.catalog_of(table);
        if let Some(format) = locked(&self.held).formats.get(&catalog) {
            return Ok(*format);
        }
        let name = Sql::literal(&catalog);
        let query =
            sql!("select connector_name from system.metadata.catalogs where catalog_name = {name}");
        let refusal = |problem: &str| {
            Error::failed(format!(
                "the catalog `{catalog}` {problem}, and on Trino dimsnap writes only Iceberg and Delta Lake tables, through their own connectors"
            ))
            .hint("name such a catalog in `database`; a snapshot's source may be in any catalog")
        };
        let format = match self.value(&query)?.as_deref() {
            Some("iceberg") => iceberg::FORMAT,
            Some("delta_lake" | "delta-lake") => delta::FORMAT,
            // Its tables may each have another format, and nothing says which a new one gets.
            Some("lakehouse") => {
                return Err(refusal("uses the `lakehouse` connector").hint(
                    "a catalog with the `iceberg` or `delta_lake` connector on the same metastore reaches the same tables",
                ));
            }
            Some(connector) => return Err(refusal(&format!("uses the `{connector}` connector"))),
            None => return Err(refusal("does not exist")),
        };
        locked(&self.held).formats.insert(catalog, format);
        Ok(format)
    }

    fn snapshots_query(&self, table: &Relation) -> Result<Sql> {
        Ok(if self.is_iceberg(table)? {
            iceberg::snapshots(table)
        } else {
            delta::snapshots(table)
        })
    }

    fn snapshots(&self, table: &Relation) -> Result<TableSnapshots> {
        let format = self.format(table)?;
        let rows = self.rows(&self.snapshots_query(table)?).map_err(|error| {
            error.context(format!("cannot read {} as a table of {}", table.label(), format.name))
        })?;
        TableSnapshots::read(format, &rows)
    }

    fn at(&self, table: &Relation, snapshot: i64) -> Sql {
        sql!("(select * from {table} for version as of {snapshot})")
    }

    /// Iceberg looks for a filter's columns among today's (trinodb/trino#23601). No filter passes a limit.
    fn at_with_old_names(&self, table: &Relation, snapshot: i64) -> Sql {
        sql!("(select * from {} limit {})", self.at(table, snapshot), i64::MAX)
    }

    fn still_at(&self, table: &Relation, snapshot: Option<i64>, complaint: &str) -> Result<Sql> {
        let test = match self.is_iceberg(table)? {
            true => iceberg::is_at(table, snapshot),
            false => delta::is_at(table, snapshot),
        };
        let held = locked(&self.held);
        let fences = held.leases.iter().map(|(lease, _)| lease.fence());
        let test = Sql::all([test].into_iter().chain(fences));
        Ok(sql!("if({test}, true, fail({}))", Sql::literal(complaint)))
    }

    fn execute_announced(
        &self,
        statement: &Sql,
        announce: &mut dyn FnMut(&str) -> Result<()>,
    ) -> Result<u64> {
        locked(&self.held).listing = None;
        let statement = self.submit(&statement.text(), &[])?;
        announce(statement.id())?;
        self.affected(statement)
    }

    fn put_to_rest(&self, statement: &str) -> Result<()> {
        let id = Sql::literal(statement);
        contest::stop_statements(self, &sql!("query_id = {id}"))?;
        let was_stopped_lately = sql!(
            "
            select 1 from system.runtime.queries
            where query_id = {id} and error_code in ('USER_CANCELED', 'ADMINISTRATIVELY_KILLED')
                and \"end\" > now() - interval '{}' second",
            LONGEST_COMMIT.as_secs()
        );
        if self.value(&was_stopped_lately).unwrap_or_default().is_some() {
            std::thread::sleep(LONGEST_COMMIT);
        }
        Ok(())
    }

    fn restore(&self, table: &Relation, snapshot: i64) -> Result<()> {
        iceberg::restore(self, table, snapshot)
    }

    fn expire(&self, table: &Relation, cutoff: NaiveDateTime, kept: &[i64]) -> Result<()> {
        match self.is_iceberg(table)? {
            true => iceberg::expire(self, table, cutoff, kept),
            // Other engines' time travel needs its old files, and ours does not.
            false => Ok(()),
        }
    }

    fn tidy(&self, table: &Relation) -> Result<()> {
        self.execute(&sql!("alter table {table} execute optimize"))?;
        match self.is_iceberg(table)? {
            true => iceberg::remove_after_a_week(self, table, "expire_snapshots"),
            false => Ok(()),
        }
    }
}

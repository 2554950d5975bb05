//! One connection to a DuckDB database.

use std::sync::{Mutex, OnceLock};

use super::dialect::DuckDialect;
use super::wire::Wire;
use crate::error::Result;
use crate::sql::{Column, Dialect, Relation, Sql, sql};
use crate::warehouse::cancel::{check_cancelled, locked};
use crate::warehouse::capabilities::{Capabilities, Covers};
use crate::warehouse::options::ConnectOptions;
use crate::warehouse::session::{Isolation, Row, RowSink, RowSource, Session};
use crate::warehouse::staged::{Staged, text_columns};

pub struct DuckDb {
    wire: Box<dyn Wire>,
    staged: Mutex<Staged>,
    default_zone: OnceLock<String>,
    /// A DuckLake is attached, whose tables can have no keys.
    has_lake: bool,
    trace: Option<fn(&str)>,
}

impl DuckDb {
    /// `may_have_lake` is off if nothing is known to be attached.
    pub(super) fn new(
        wire: Box<dyn Wire>,
        setup: &[Sql],
        may_have_lake: bool,
        options: &ConnectOptions,
    ) -> Result<Self> {
        let (staged, default_zone, trace) = (Mutex::default(), OnceLock::new(), options.trace);
        let session = Self { wire, staged, default_zone, has_lake: false, trace };
        let limit = options.memory_limit.as_deref().map(Sql::literal);
        for statement in setup.iter().chain(&limit.map(|it| sql!("set memory_limit = {it}"))) {
            session
                .execute(statement)
                .map_err(|error| error.context("in the connection's settings"))?;
        }
        let lakes = sql!("select count(*) from duckdb_databases() where type ilike '%ducklake%'");
        Ok(Self { has_lake: may_have_lake && session.count(&lakes)? > 0, ..session })
    }

    fn announce(&self, statement: &Sql) -> Result<String> {
        check_cancelled()?;
        let text = statement.text();
        self.trace.inspect(|trace| trace(&text));
        Ok(text)
    }

    /// Runs even after an interrupt.
    pub(super) fn release(&self, statement: &Sql) -> Result<()> {
        self.wire.release(&statement.text())
    }

    fn next_staged(&self, purpose: &str) -> Relation {
        locked(&self.staged).next(&Relation::new(Some("temp"), Some("main"), ""), purpose)
    }
}

impl Session for DuckDb {
    fn dialect(&self) -> &'static dyn Dialect {
        &DuckDialect
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            transaction: Covers::Everything,
            enforces_keys: !self.has_lake,
            row_address: Some("rowid"),
            ..Capabilities::default()
        }
    }

    fn execute(&self, statements: &Sql) -> Result<()> {
        self.wire.execute(&self.announce(statements)?)
    }

    fn modify(&self, statements: &[Sql]) -> Result<Vec<u64>> {
        statements.iter().map(|statement| self.wire.modify(&self.announce(statement)?)).collect()
    }

    fn stream(&self, query: &Sql, sink: &mut RowSink<'_>) -> Result<()> {
        let as_text =
            self.announce(&sql!("select cast(columns(*) as varchar) from (\n{query}\n)"))?;
        self.wire.stream(&as_text, sink)
    }

    fn describe(&self, query: &Sql) -> Result<Vec<Column>> {
        let rows =
            self.rows(&sql!("select column_name, column_type from (describe (\n{query}\n))"))?;
        let column = |row: &Row| {
            Some(Column::new(row.first()?.as_ref()?, DuckDialect.parse_type(row.get(1)?.as_ref()?)))
        };
        Ok(rows.iter().filter_map(column).collect())
    }

    fn stage(&self, purpose: &'static str, query: &Sql) -> Result<Relation> {
        let table = self.next_staged(purpose);
        self.execute(&sql!("create temporary table {} as\n{query}", table.name))?;
        Ok(table)
    }

    fn stage_text(
        &self,
        purpose: &'static str,
        width: usize,
        rows: &mut RowSource<'_>,
    ) -> Result<Relation> {
        let table = self.next_staged(purpose);
        self.execute(&sql!("create temporary table {} ({})", table.name, text_columns(width)))?;
        self.wire.append(&table, width, rows).map(|()| table)
    }

    fn drop_staged(&self) -> Result<()> {
        // A rollback has already removed some of them.
        let drop = |table| sql!("drop table if exists {table}");
        let drops: Vec<_> = locked(&self.staged).take().into_iter().map(drop).collect();
        if drops.is_empty() { Ok(()) } else { self.execute(&Sql::join(drops, ";\n")) }
    }

    fn default_zone(&self) -> Result<String> {
        if let Some(zone) = self.default_zone.get() {
            return Ok(zone.clone());
        }
        let zone = self.value(&sql!("select current_setting('TimeZone')"))?.unwrap_or_default();
        // ICU's name for a zone that it could not tell; it then computes in UTC.
        let zone = if zone == "Etc/Unknown" { "UTC".to_owned() } else { zone };
        Ok(self.default_zone.get_or_init(|| zone).clone())
    }

    fn set_zone(&self, zone: &str) -> Result<()> {
        self.default_zone()?;
        self.execute(&sql!("set session TimeZone = {}", Sql::literal(zone)))
    }

    /// Opening the file for writing has already shut out every other process. In a DuckLake,
    /// the second of two writers fails at its commit.
    fn lock(&self, _table: &Relation) -> Result<()> {
        Ok(())
    }

    fn unlock(&self, _table: &Relation) -> Result<()> {
        Ok(())
    }

    /// A DuckDB transaction always sees one instant.
    fn begin(&self, isolation: &Isolation) -> Result<()> {
        self.execute(&if isolation.read_only {
            sql!("begin transaction read only")
        } else {
            sql!("begin")
        })
    }

    fn commit(&self) -> Result<()> {
        self.execute(&sql!("commit"))
    }

    fn rollback(&self) -> Result<()> {
        self.release(&sql!("rollback"))
    }
}

//! PostgreSQL, over sqlx's simple-query protocol, in which values arrive as text.

mod catalog;
mod connect;
mod defaults;
mod rights;

use std::pin::pin;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use futures_util::TryStreamExt;
use sqlx::postgres::{PgConnectOptions, PgDatabaseError, PgRow};
use sqlx::{
    AssertSqlSafe, Column as _, ConnectOptions as _, Executor, PgConnection, Row as _, SqlSafeStr,
    Statement,
};
use tokio::runtime::Runtime;

use super::{
    ConnectOptions, Isolation, PostgresConfig, Row, RowSink, RowSource, Staged, Table, Warehouse,
    check_cancelled, lock_timed_out, locked, text_columns,
};
use crate::error::{Error, Result};
use crate::sql::{Column, Dialect, Ident, Relation, Sql, sql};

const BOOLEAN_OID: u32 = 16;
const LOCK_NOT_AVAILABLE: &str = "55P03";
const CANCEL_POLL: Duration = Duration::from_millis(100);
const COPY_CHUNK_BYTES: usize = 1 << 20;

pub struct Postgres {
    // Before the runtime, which must outlive it.
    connection: Mutex<PgConnection>,
    runtime: Runtime,
    driver_options: PgConnectOptions,
    backend_pid: OnceLock<u64>,
    default_zone: OnceLock<String>,
    staged: Mutex<Staged>,
    options: ConnectOptions,
}

impl Postgres {
    pub fn connect(config: &PostgresConfig, options: &ConnectOptions) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let driver_options = connect::driver_options(config)?;
        let connection = runtime.block_on(connect::connect(&driver_options, config))?;
        let session = Self {
            connection: Mutex::new(connection),
            runtime,
            driver_options,
            backend_pid: OnceLock::new(),
            default_zone: OnceLock::new(),
            staged: Mutex::default(),
            options: options.clone(),
        };
        let pid = session.count(&sql!("select pg_backend_pid()"))?;
        session.backend_pid.get_or_init(|| pid);
        session.execute(&connect::session_setup(config, options))?;
        // Makes the server notice a killed client mid-statement. Not every server can.
        let _ = session.execute(&sql!("set client_connection_check_interval = '1s'"));
        session.set_zone(&session.default_zone()?)?;
        session.execute(&sql!("set datestyle = ISO, {}", defaults::date_order(&session)?))?;
        Ok(session)
    }

    fn announce(&self, statement: &Sql) -> Result<AssertSqlSafe<String>> {
        check_cancelled()?;
        let text = statement.text();
        self.options.trace.inspect(|trace| trace(&text));
        Ok(AssertSqlSafe(text))
    }

    /// Runs `work` to its end, cancelling it on the server if the user interrupts.
    fn wait_for<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.runtime.block_on(async {
            let mut work = pin!(work);
            loop {
                match tokio::time::timeout(CANCEL_POLL, &mut work).await {
                    Ok(result) => return result,
                    Err(_) if check_cancelled().is_err() => self.cancel_on_server().await,
                    Err(_) => {}
                }
            }
        })
    }

    async fn cancel_on_server(&self) {
        if let (Some(pid), Ok(mut second)) =
            (self.backend_pid.get(), self.driver_options.connect().await)
        {
            let _ = second
                .execute(sqlx::raw_sql(AssertSqlSafe(format!("select pg_cancel_backend({pid})"))))
                .await;
        }
    }

    /// Runs even after an interrupt, for statements that only let go of something.
    fn release(&self, statement: &Sql) -> Result<()> {
        let mut connection = locked(&self.connection);
        let done = self
            .runtime
            .block_on(connection.execute(sqlx::raw_sql(AssertSqlSafe(statement.text()))));
        done.map(drop).map_err(failure)
    }

    fn explain(&self, error: sqlx::Error) -> Error {
        let code = error.as_database_error().and_then(|error| error.code());
        match code.as_deref() == Some(LOCK_NOT_AVAILABLE) {
            true => lock_timed_out("a lock that this command needs", self.options.lock_timeout),
            false => failure(error),
        }
    }

    fn next_staged(&self, purpose: &str) -> Relation {
        locked(&self.staged).next(&Relation::new(None, Some("pg_temp"), ""), purpose)
    }

    /// A temporary table is never analysed otherwise, and a plan for a wrong size can take hours.
    /// A small sample is enough to tell the planner the number of rows.
    fn analyze(&self, table: &Relation) -> Result<()> {
        self.execute(&sql!(
            "set default_statistics_target = 5; analyze {table}; reset default_statistics_target"
        ))
    }
}

impl Warehouse for Postgres {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn execute(&self, statements: &Sql) -> Result<()> {
        let text = self.announce(statements)?;
        let mut connection = locked(&self.connection);
        self.wait_for(async {
            connection.execute(sqlx::raw_sql(text)).await.map(drop).map_err(|e| self.explain(e))
        })
    }

    fn stream(&self, query: &Sql, sink: &mut RowSink<'_>) -> Result<()> {
        let text = self.announce(query)?;
        let mut connection = locked(&self.connection);
        self.wait_for(async {
            let mut rows = connection.fetch(sqlx::raw_sql(text));
            while let Some(row) = rows.try_next().await.map_err(|error| self.explain(error))? {
                if let Err(error) = check_cancelled().and_then(|()| sink(&texts(&row)?)) {
                    // Otherwise the next statement would wait for all the remaining rows.
                    self.cancel_on_server().await;
                    while let Ok(Some(_)) = rows.try_next().await {}
                    return Err(error);
                }
            }
            Ok(())
        })
    }

    fn describe(&self, query: &Sql) -> Result<Vec<Column>> {
        let text = self.announce(query)?;
        let prepared = {
            let mut connection = locked(&self.connection);
            self.wait_for(async {
                connection.prepare(text.into_sql_str()).await.map_err(|e| self.explain(e))
            })?
        };
        catalog::result_columns(self, prepared.columns())
    }

    fn table(&self, relation: &Relation) -> Result<Option<Table>> {
        catalog::table(self, relation)
    }

    fn computed_columns(&self, table: &Relation) -> Result<Vec<Ident>> {
        catalog::computed_columns(self, table)
    }

    fn tables_named(&self, beside: &Relation, prefix: &str) -> Result<Vec<Relation>> {
        catalog::tables_named(self, beside, prefix)
    }

    fn stage(&self, purpose: &'static str, query: &Sql) -> Result<Relation> {
        let table = self.next_staged(purpose);
        self.execute(&sql!("create temporary table {} as\n{query}", table.name))?;
        self.analyze(&table)?;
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
        let statement = self.announce(&sql!("copy {table} from stdin (format csv)"))?.0;
        {
            let mut connection = locked(&self.connection);
            self.wait_for(async {
                let mut copy = connection.copy_in_raw(&statement).await.map_err(failure)?;
                loop {
                    match next_csv_chunk(rows) {
                        Ok(chunk) if chunk.is_empty() => {
                            return copy.finish().await.map_err(failure);
                        }
                        Ok(chunk) => drop(copy.send(chunk.into_bytes()).await.map_err(failure)?),
                        Err(error) => {
                            let _ = copy.abort("the client stopped").await;
                            return Err(error);
                        }
                    }
                }
            })?;
        }
        self.analyze(&table)?;
        Ok(table)
    }

    fn drop_staged(&self) -> Result<()> {
        let statements = locked(&self.staged).drop_statements();
        statements.map_or(Ok(()), |statements| self.execute(&statements))
    }

    fn ensure_schema(&self, table: &Relation) -> Result<()> {
        let Some(schema) = &table.schema else { return Ok(()) };
        // Even `if not exists` needs the right to create schemas, and races with itself.
        if self.count(&sql!(
            "select count(*) from pg_namespace where nspname = {}",
            Sql::literal(schema.name())
        ))? > 0
        {
            return Ok(());
        }
        let key = lock_key(&table.sibling(""));
        self.execute(&sql!("select pg_advisory_lock({key})"))?;
        let created = self.execute(&sql!("create schema if not exists {schema}"));
        self.release(&sql!("select pg_advisory_unlock({key})"))?;
        created
    }

    fn drop_schema(&self, table: &Relation) -> Result<()> {
        let Some(schema) = &table.schema else { return Ok(()) };
        self.release(&sql!("drop schema if exists {schema} cascade"))
    }

    fn missing_rights(&self, table: &Relation, others: &[Relation]) -> Result<Option<Vec<Error>>> {
        rights::missing(self, table, others).map(Some)
    }

    fn widen(&self, table: &Relation, column: &Column) -> Result<()> {
        let Column { name, data_type } = column;
        self.execute(&sql!("alter table {table} alter column {name} type {data_type} using cast({name} as {data_type})"))
    }

    fn default_zone(&self) -> Result<String> {
        if let Some(zone) = self.default_zone.get() {
            return Ok(zone.clone());
        }
        let zone = defaults::zone(self)?;
        Ok(self.default_zone.get_or_init(|| zone).clone())
    }

    fn set_zone(&self, zone: &str) -> Result<()> {
        self.execute(&sql!("set timezone = {}", Sql::literal(zone)))
    }

    /// A session lock, since a transaction's own would be waited for after its instant was fixed.
    fn lock(&self, table: &Relation) -> Result<()> {
        self.execute(&sql!("select pg_advisory_lock({})", lock_key(table)))
    }

    fn unlock(&self, table: &Relation) -> Result<()> {
        self.release(&sql!("select pg_advisory_unlock({})", lock_key(table)))
    }

    fn begin(&self, isolation: &Isolation) -> Result<()> {
        let level =
            if isolation.one_instant { sql!("repeatable read") } else { sql!("read committed") };
        let access = if isolation.read_only { sql!(" read only") } else { Sql::default() };
        // Locks come before the first query, which fixes the instant: a table truncated after
        // that would read as empty.
        let writes = isolation
            .writes
            .iter()
            .map(|table| sql!("lock table {table} in share row exclusive mode"));
        let reads =
            isolation.reads.iter().map(|table| sql!("lock table {table} in access share mode"));
        let begin = sql!("begin isolation level {level}{access}");
        self.execute(&Sql::join([begin].into_iter().chain(writes).chain(reads), ";\n"))
    }

    fn commit(&self) -> Result<()> {
        // `commit` alone would quietly roll back a transaction in which a statement has failed.
        self.execute(&sql!("select 1"))?;
        self.release(&sql!("commit"))
    }

    fn rollback(&self) -> Result<()> {
        self.release(&sql!("rollback"))
    }
}

fn lock_key(table: &Relation) -> i64 {
    let name = Relation { database: None, ..table.clone() };
    let hash = blake3::hash(format!("dimsnap {name}").as_bytes());
    hash.as_bytes().iter().take(7).fold(0, |key, byte| key << 8 | i64::from(*byte))
}

fn texts(row: &PgRow) -> Result<Vec<Option<&str>>> {
    let text = |(index, column): (usize, &sqlx::postgres::PgColumn)| {
        let value: Option<&str> = row.try_get_unchecked(index).map_err(failure)?;
        let is_boolean = column.type_info().oid().is_some_and(|oid| oid.0 == BOOLEAN_OID);
        Ok(value.map(|value| match value {
            "t" if is_boolean => "true",
            "f" if is_boolean => "false",
            _ => value,
        }))
    };
    row.columns().iter().enumerate().map(text).collect()
}

/// Empty when the rows have run out. Every value is quoted, which tells '' from NULL.
fn next_csv_chunk(rows: &mut RowSource<'_>) -> Result<String> {
    check_cancelled()?;
    let mut chunk = String::new();
    for row in rows {
        let row: Row = row?;
        for (index, value) in row.iter().enumerate() {
            if index > 0 {
                chunk.push(',');
            }
            if let Some(value) = value {
                chunk.extend(["\"", &value.replace('"', "\"\""), "\""]);
            }
        }
        chunk.push('\n');
        if chunk.len() >= COPY_CHUNK_BYTES {
            break;
        }
    }
    Ok(chunk)
}

fn failure(error: sqlx::Error) -> Error {
    if let Err(interrupted) = check_cancelled() {
        return interrupted;
    }
    let Some(reported) =
        error.as_database_error().and_then(|error| error.try_downcast_ref::<PgDatabaseError>())
    else {
        return Error::failed(error.to_string());
    };
    let detail = reported.detail().map(|detail| format!(" ({detail})")).unwrap_or_default();
    let error = Error::failed(format!("{}{detail}", reported.message()));
    reported.hint().into_iter().fold(error, Error::hint)
}

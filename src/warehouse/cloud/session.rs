//! Statements and working tables on a cloud warehouse.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde_json::json;

use super::link::Link;
use super::service::Service;
use crate::error::{Error, ErrorKind, Result};
use crate::sql::{Column, Dialect, Ident, Relation, Sql, sql};
use crate::warehouse::bridge::Loan;
use crate::warehouse::cancel::locked;
use crate::warehouse::capabilities::{Capabilities, Covers};
use crate::warehouse::catalog::Table;
use crate::warehouse::ddl::Ddl;
use crate::warehouse::options::{ConnectOptions, Routing};
use crate::warehouse::session::{Isolation, RowSink, RowSource, Session, Write};
use crate::warehouse::staged::next_json_chunk;
use crate::warehouse::tuning::Tuning;

/// dbt's clock shows it there. The session's own zone is left alone, since it shows in the ids.
const ZONE: &str = "UTC";

pub struct Cloud {
    pub(super) service: &'static dyn Service,
    pub(super) link: Link,
    /// A table of the target's own schema.
    pub(super) home: Relation,
    /// What the catalogue has said since the last statement that may have changed it.
    pub(super) known: Mutex<HashMap<Relation, Option<Table>>>,
    /// Tells this connection's working tables from others'.
    id: String,
    staged: Mutex<Staged>,
}

#[derive(Default)]
struct Staged {
    /// The table that is being worked on.
    beside: Option<Relation>,
    tables: Vec<Relation>,
}

/// As the profile has them.
#[derive(Deserialize)]
struct Facts {
    database: String,
    schema: String,
}

impl Cloud {
    pub fn borrow(
        service: &'static dyn Service,
        loan: Arc<Loan>,
        options: &ConnectOptions,
    ) -> Result<Self> {
        let (dialect, facts): (_, Facts) = (service.dialect(), loan.ask("facts", json!({}))?);
        let [database, schema] = [facts.database, facts.schema]
            .map(|name| Some(dialect.parse_name(&name).unwrap_or_else(|| Ident::new(name))));
        Ok(Self {
            service,
            link: Link { loan, dialect, trace: options.trace },
            home: Relation { database, schema, name: Ident::new("") },
            known: Mutex::default(),
            id: uuid::Uuid::new_v4().simple().to_string()[..12].to_owned(),
            staged: Mutex::default(),
        })
    }

    fn work_on(&self, table: Option<&Relation>) {
        locked(&self.known).clear();
        locked(&self.staged).beside = table.cloned();
    }
}

impl Session for Cloud {
    fn dialect(&self) -> &'static dyn Dialect {
        self.link.dialect
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { transaction: Covers::Rows, bills_by_use: true, ..Capabilities::default() }
    }

    fn execute(&self, statements: &Sql) -> Result<()> {
        locked(&self.known).clear();
        Ok(self.link.run(statements, None).map(drop)?)
    }

    fn hand_over(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        locked(&self.known).clear();
        work()
    }

    fn modify(&self, statements: &[Sql]) -> Result<Vec<u64>> {
        statements.iter().map(|it| Ok(self.link.run(it, None)?.affected)).collect()
    }

    fn transact(&self, writes: &[Write]) -> Result<Option<usize>> {
        self.service.transact(&self.link, writes)
    }

    fn stream(&self, query: &Sql, sink: &mut RowSink<'_>) -> Result<()> {
        Ok(self.link.run(query, Some(sink)).map(drop)?)
    }

    fn describe(&self, query: &Sql) -> Result<Vec<Column>> {
        Ok(self.link.describe(query)?.iter().map(|it| self.service.column(it)).collect())
    }

    fn stage(&self, purpose: &'static str, query: &Sql) -> Result<Relation> {
        let create = |beside: &Relation| {
            let number = locked(&self.staged).tables.len() + 1;
            let name =
                self.dialect().unquoted(&format!("_dimsnap_tmp_{}_{number}_{purpose}", self.id));
            let table = beside.sibling(name.name());
            locked(&self.staged).tables.push(table.clone());
            self.link.run(&self.service.staging(&table, query), None)?;
            Ok::<_, Error>(table)
        };
        let beside = locked(&self.staged).beside.clone().unwrap_or_else(|| self.home.clone());
        match create(&beside) {
            Err(error)
                if error.kind() == ErrorKind::Failed
                    && !self.service.has_schema(&self.link, &beside)? =>
            {
                self.ensure_schema(&self.home).and_then(|()| create(&self.home))
            }
            created => created,
        }
    }

    fn stage_text(
        &self,
        purpose: &'static str,
        width: usize,
        rows: &mut RowSource<'_>,
    ) -> Result<Relation> {
        let first = next_json_chunk(rows)?.unwrap_or("[]".to_owned());
        let table = self.stage(purpose, &self.service.cells(&first, width))?;
        while let Some(chunk) = next_json_chunk(rows)? {
            self.modify(&[sql!("insert into {table}\n{}", self.service.cells(&chunk, width))])?;
        }
        Ok(table)
    }

    fn drop_staged(&self) -> Result<()> {
        let tables = std::mem::take(&mut locked(&self.staged).tables);
        for table in &tables {
            locked(&self.known).remove(table);
            self.service.discard(&self.link, table);
        }
        Ok(())
    }

    fn default_zone(&self) -> Result<String> {
        Ok(ZONE.to_owned())
    }

    fn set_zone(&self, zone: &str) -> Result<()> {
        if zone.eq_ignore_ascii_case(ZONE) {
            return Ok(());
        }
        Err(Error::usage(format!(
            "`timezone: {zone}` is not available on {}",
            self.dialect().title()
        ))
        .hint("remove the setting; times without a zone are in UTC there, as dbt's clock is"))
    }

    fn route(&self, routing: &Routing) -> Result<()> {
        let settings: HashMap<_, _> = routing.settings.iter().cloned().collect();
        Ok(self.link.loan.ask("route", json!({"settings": settings}))?)
    }

    /// There are no locks. Writers find out about each other when they commit.
    fn lock(&self, table: &Relation) -> Result<()> {
        self.work_on(Some(table));
        Ok(())
    }

    fn unlock(&self, _: &Relation) -> Result<()> {
        Ok(())
    }

    /// Only [`Session::transact`] has a transaction.
    fn begin(&self, isolation: &Isolation) -> Result<()> {
        if isolation.one_instant {
            self.work_on(isolation.reads.first());
        }
        Ok(())
    }

    fn commit(&self) -> Result<()> {
        Ok(())
    }

    fn rollback(&self) -> Result<()> {
        Ok(())
    }
}

impl Tuning for Cloud {
    fn scans_in_order(&self) -> bool {
        false
    }
}

impl Drop for Cloud {
    fn drop(&mut self) {
        drop(self.drop_staged());
    }
}

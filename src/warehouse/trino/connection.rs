//! What one connection holds, and running a statement on it.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use super::borrowed;
use super::client::{Client, Statement, ZONE_PROPERTY, is_missing_table};
use super::config::TrinoConfig;
use super::lease::{self, Lease};
use super::scratch;
use crate::error::Result;
use crate::sql::{Column, Ident, Relation, Sql, sql};
use crate::warehouse::bridge::{Fault, Loan};
use crate::warehouse::cancel::{check_cancelled, locked};
use crate::warehouse::formats::TableFormat;
use crate::warehouse::options::ConnectOptions;
use crate::warehouse::session::{RowSink, Session, parse_count};

pub struct Trino {
    pub(super) client: Arc<Client>,
    /// Part of the name of each table that this connection stages.
    pub(super) id: String,
    /// Stands for the profile's catalog and schema.
    pub(super) home: Relation,
    pub(super) default_zone: String,
    pub(super) options: ConnectOptions,
    pub(super) held: Mutex<Held>,
}

#[derive(Default)]
pub(super) struct Held {
    /// Each with the number of times that it was taken.
    pub(super) leases: Vec<(Lease, u32)>,
    pub(super) staged: Vec<Relation>,
    pub(super) tables_made: u64,
    /// A schema and its tables, as they were when a lease was taken, until we may have changed them.
    pub(super) listing: Option<(Relation, Vec<Relation>)>,
    /// By catalog.
    pub(super) formats: HashMap<String, TableFormat>,
    /// Optional session properties that the cluster has turned down.
    pub(super) refused: HashSet<String>,
}

impl Trino {
    pub fn connect(config: &TrinoConfig, options: &ConnectOptions) -> Result<Self> {
        let id = scratch::new_connection_id();
        let zone = config.session_properties.iter().find(|(name, _)| name == ZONE_PROPERTY);
        let zone = zone.map(|(_, zone)| zone).or(config.timezone.as_ref());
        let default_zone = zone.cloned().unwrap_or_else(local_zone);
        Ok(Self {
            client: Arc::new(Client::new(config, &scratch::source_name(&id), &default_zone)?),
            id,
            home: Relation::new(Some(&config.catalog), Some(&config.schema), ""),
            default_zone,
            options: options.clone(),
            held: Mutex::default(),
        })
    }

    pub fn borrow(loan: Arc<Loan>, options: &ConnectOptions) -> Result<Self> {
        Self::connect(&borrowed::config_of(&loan)?, options)
    }

    pub(super) fn check_may_go_on(&self) -> Result<()> {
        check_cancelled()?;
        match locked(&self.held).leases.iter().any(|(lease, _)| lease.is_lost()) {
            true => Err(lease::taken_over()),
            false => Ok(()),
        }
    }

    pub(super) fn submit(
        &self,
        text: &str,
        properties: &[(String, &str)],
    ) -> Result<Statement<'_>> {
        self.check_may_go_on()?;
        self.options.trace.inspect(|trace| trace(text));
        self.client.submit(text, properties)
    }

    pub(super) fn run(&self, text: &str, sink: &mut RowSink<'_>) -> Result<Vec<Column>, Fault> {
        self.finish(self.submit(text, &[])?, sink)
    }

    pub(super) fn finish(
        &self,
        statement: Statement<'_>,
        sink: &mut RowSink<'_>,
    ) -> Result<Vec<Column>, Fault> {
        let must_end = statement.writes_rows && !self.may_stop_writes();
        let go_on = || if must_end { Ok(()) } else { self.check_may_go_on() };
        statement.finish(&go_on, sink).map_err(|fault| {
            let is_missed = |(lease, _): &(Lease, u32)| {
                is_missing_table(&fault) && fault.error.message().contains(lease.table.name.name())
            };
            let is_fenced_off = locked(&self.held).leases.iter().any(is_missed);
            if is_fenced_off { lease::taken_over().into() } else { fault }
        })
    }

    /// Finishes a statement that writes. Its one value is the number of rows.
    pub(super) fn affected(&self, statement: Statement<'_>) -> Result<u64> {
        let mut rows = 0;
        self.finish(statement, &mut |row| {
            rows += parse_count(row.first().copied().flatten())?;
            Ok(())
        })?;
        Ok(rows)
    }

    /// Those of `beside`'s schema.
    pub(super) fn list(&self, beside: &Relation) -> Result<Vec<Relation>> {
        let names = self.rows(&sql!(
            "select table_name from {}.information_schema.tables where table_schema = {}",
            Ident::new(self.catalog_of(beside)),
            Sql::literal(&self.schema_of(beside))
        ))?;
        Ok(names.iter().flatten().flatten().map(|name| beside.sibling(name)).collect())
    }

    pub(super) fn catalog_of(&self, table: &Relation) -> String {
        folded(table.database.as_ref().or(self.home.database.as_ref()))
    }

    pub(super) fn schema_of(&self, table: &Relation) -> String {
        folded(table.schema.as_ref().or(self.home.schema.as_ref()))
    }
}

impl Drop for Trino {
    fn drop(&mut self) {
        let _ = self.drop_staged();
    }
}

fn folded(name: Option<&Ident>) -> String {
    name.map(|name| name.name().to_lowercase()).unwrap_or_default()
}

/// This machine's zone, which is what dbt's client sends.
fn local_zone() -> String {
    let named = std::env::var("TZ").ok().map(|name| name.trim_start_matches(':').to_owned());
    let mut names = named.into_iter().chain(iana_time_zone::get_timezone());
    names.find(|name| name.parse::<chrono_tz::Tz>().is_ok()).unwrap_or_else(|| "UTC".to_owned())
}

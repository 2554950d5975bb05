//! One session on the server.

use std::sync::{Arc, Mutex};

use super::borrowed::Borrowed;
use super::config::PostgresConfig;
use super::dialect::PostgresDialect;
use super::direct::Direct;
use super::link::Link;
use super::names::permit;
use super::pooling::{self, MODE_VARIABLE};
use super::wire::{Described, Wire};
use crate::error::{Error, Result};
use crate::sql::tokens::Lexis;
use crate::sql::tokens::split_statements;
use crate::sql::{Column, Dialect, Relation, Sql, sql};
use crate::warehouse::bridge::Lend;
use crate::warehouse::cancel::{check_cancelled, locked};
use crate::warehouse::capabilities::{Capabilities, Covers};
use crate::warehouse::options::ConnectOptions;
use crate::warehouse::session::{Isolation, RowSink, RowSource, Session};
use crate::warehouse::staged::{Staged, text_columns};

pub struct Postgres {
    pub(super) link: Mutex<Link>,
    held: Mutex<Held>,
    /// The zone that the server gave the session.
    default_zone: String,
    /// How many processes may help a statement.
    pub(super) workers: u64,
    config: PostgresConfig,
    open_another: Box<Opener>,
}

type Opener = dyn Fn() -> Result<Box<dyn Wire>> + Send + Sync;

#[derive(Default)]
struct Held {
    staged: Staged,
    locks: u32,
    /// Behind a pooler, the user's SQL may have left settings or temporary tables.
    has_users_state: bool,
}

impl Postgres {
    pub fn connect(config: &PostgresConfig, options: &ConnectOptions) -> Result<Self> {
        let own = config.clone();
        let open = move || Ok(Box::new(Direct::open(&own)?) as Box<dyn Wire>);
        Self::new(open()?, Box::new(open), config, options)
    }

    pub fn borrow(lend: &Lend, options: &ConnectOptions) -> Result<Self> {
        let (wire, lend) = (Borrowed::new(lend()?)?, Arc::clone(lend));
        let config = PostgresConfig { role: wire.facts.role.clone(), ..PostgresConfig::default() };
        let open = move || Ok(Box::new(Borrowed::new(lend()?)?) as Box<dyn Wire>);
        Self::new(Box::new(wire), Box::new(open), &config, options)
    }

    fn new(
        wire: Box<dyn Wire>,
        open_another: Box<Opener>,
        config: &PostgresConfig,
        options: &ConnectOptions,
    ) -> Result<Self> {
        let mut link = Link::new(wire, options);
        let (default_zone, workers) = link.set_up(config)?;
        let (link, config) = (Mutex::new(link), config.clone());
        Ok(Self { link, held: Mutex::default(), default_zone, workers, config, open_another })
    }

    /// Runs even after an interrupt, for a statement that only lets go of something.
    pub(super) fn release(&self, statement: Sql) -> Result<()> {
        let mut link = locked(&self.link);
        let message = link.framing.frame(&[statement]);
        link.release(message)
    }

    /// Behind a pooler, a statement such as `vacuum` can only run with nothing of our session. Ours
    /// is given up for it, unless that would lose something.
    fn run_apart(&self, link: &mut Link, statement: &Sql, refusal: Error) -> Result<()> {
        let facts =
            [sql!("select current_user, current_setting('search_path')"), sql!("show timezone")];
        let (mut ours, held) = (link.ask(&facts)?, locked(&self.held));
        let is_kept = held.locks > 0 || held.has_users_state;
        if !is_kept {
            link.let_go(false);
        }
        let mut other = Link::new((self.open_another)()?, &link.options);
        other.framing.is_pooled = false;
        let done = match other.ask(&facts[..1])?.first() == ours.first() {
            true => other.ask(std::slice::from_ref(statement)).map(drop),
            false => Err(refusal
                .hint("behind a pooler it would run without the session's role and `search_path`")
                .hint("set those with `alter role`, or connect to the server directly")
                .hint(format!("if the pooler is in session mode, set {MODE_VARIABLE}=session"))),
        };
        if !is_kept {
            link.set_up(&self.config)?;
            let zone = ours.pop().unwrap_or_default().concat().pop().flatten();
            link.framing.queued.extend(zone.as_deref().map(zone_setting));
        }
        done
    }

    fn next_staged(&self, purpose: &str) -> Relation {
        locked(&self.held).staged.next(&Relation::new(None, Some("pg_temp"), ""), purpose)
    }

    /// A temporary table is never analysed otherwise, and a plan for a wrong size can take hours.
    /// A small sample is enough to tell the planner the number of rows.
    fn analyze(&self, table: &Relation) {
        locked(&self.link).framing.queued.extend([
            sql!("set default_statistics_target = 5"),
            sql!("analyze {table}"),
            sql!("reset default_statistics_target"),
        ]);
    }
}

impl Session for Postgres {
    fn dialect(&self) -> &'static dyn Dialect {
        &PostgresDialect
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            transaction: Covers::Everything,
            nests_transactions: true,
            has_isolation_levels: true,
            enforces_keys: true,
            row_address: Some("ctid"),
            is_pooled: locked(&self.link).framing.is_pooled && !locked(&self.held).has_users_state,
            bills_by_use: false,
        }
    }

    fn execute(&self, statements: &Sql) -> Result<()> {
        let mut link = locked(&self.link);
        link.flush()?;
        let (text, sink) = (statements.text(), &mut |_, _: &[Option<&str>]| Ok(()));
        if !link.framing.is_pooled {
            return link.run(std::slice::from_ref(statements), sink).map(drop);
        }
        let is_outside = link.framing.depth == 0;
        let own = if is_outside { pooling::kept_open(statements) } else { statements.clone() };
        let done = match link.run(&[own], sink) {
            Err(refusal)
                if link.needed_no_transaction
                    && is_outside
                    && split_statements(&text, Lexis::STANDARD).len() == 1 =>
            {
                self.run_apart(&mut link, statements, refusal)
            }
            done => done.map(drop),
        };
        locked(&self.held).has_users_state |= pooling::may_leave_state(&text);
        done
    }

    fn flush(&self) -> Result<()> {
        locked(&self.link).flush()
    }

    /// Outside a transaction dbt commits, and a pooler would pass our session on.
    fn hand_over(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        let mut link = locked(&self.link);
        link.flush()?;
        let lets_go = link.framing.is_pooled && link.framing.depth == 0;
        if lets_go {
            // The role is dbt's own setting.
            link.let_go(true);
        }
        // `work` may ask this session what it can do.
        drop(link);
        let done = work();
        if lets_go { locked(&self.link).set_up(&self.config).and(done) } else { done }
    }

    fn queue(&self, statement: &Sql) -> Result<()> {
        locked(&self.link).framing.queued.push(statement.clone());
        Ok(())
    }

    fn modify(&self, statements: &[Sql]) -> Result<Vec<u64>> {
        locked(&self.link).run(statements, &mut |_, _| Ok(()))
    }

    fn stream(&self, query: &Sql, sink: &mut RowSink<'_>) -> Result<()> {
        locked(&self.held).has_users_state |= query.text().contains("set_config");
        locked(&self.link).run(std::slice::from_ref(query), &mut |_, row| sink(row)).map(drop)
    }

    /// Drivers drop type modifiers, so they are taken from the table column that a result column
    /// repeats, if there is one.
    fn describe(&self, query: &Sql) -> Result<Vec<Column>> {
        let columns = locked(&self.link).describe(query)?;
        if columns.is_empty() {
            return Ok(Vec::new());
        }
        let origin = |(position, column): (usize, &Described)| {
            let Described { type_id, table_id, attribute, .. } = column;
            sql!("({position}, {type_id}::oid, {table_id}::oid, {attribute})")
        };
        let spellings = self.rows(&sql!(
            "
            select {}
            from (values {}) as d (position, type_id, table_id, attribute)
            left join pg_attribute as a on a.attrelid = d.table_id and a.attnum = d.attribute
            order by d.position",
            spelling("coalesce(a.atttypid, d.type_id)", "coalesce(a.atttypmod, -1)"),
            Sql::list(columns.iter().enumerate().map(origin))
        ))?;
        let types = spellings.into_iter().flatten().map(Option::unwrap_or_default);
        let column = |(column, spelling): (&Described, String)| {
            Column::new(&column.name, PostgresDialect.parse_type(&spelling))
        };
        Ok(columns.iter().zip(types).map(column).collect())
    }

    fn stage(&self, purpose: &'static str, query: &Sql) -> Result<Relation> {
        let table = self.queue_stage(purpose, query)?;
        locked(&self.link).flush().map(|()| table)
    }

    fn queue_stage(&self, purpose: &'static str, query: &Sql) -> Result<Relation> {
        let table = self.next_staged(purpose);
        self.queue(&sql!("create temporary table {} as\n{query}", table.name))?;
        self.analyze(&table);
        Ok(table)
    }

    fn stage_text(
        &self,
        purpose: &'static str,
        width: usize,
        rows: &mut RowSource<'_>,
    ) -> Result<Relation> {
        let table = self.next_staged(purpose);
        self.queue(&sql!("create temporary table {} ({})", table.name, text_columns(width)))?;
        locked(&self.link).copy_into(&sql!("{table}"), width, rows)?;
        self.analyze(&table);
        Ok(table)
    }

    fn drop_staged(&self) -> Result<()> {
        let tables = locked(&self.held).staged.take();
        if tables.is_empty() {
            return Ok(());
        }
        // A rollback has already removed some of them.
        self.queue(&sql!("drop table if exists {}", Sql::list(tables)))
    }

    fn default_zone(&self) -> Result<String> {
        Ok(self.default_zone.clone())
    }

    fn set_zone(&self, zone: &str) -> Result<()> {
        self.queue(&zone_setting(zone))
    }

    /// A session lock, since a transaction's own would be waited for after its instant was fixed.
    fn lock(&self, table: &Relation) -> Result<()> {
        locked(&self.held).locks += 1;
        self.queue(&sql!("select pg_advisory_lock({})", lock_key(table)))
    }

    fn unlock(&self, table: &Relation) -> Result<()> {
        locked(&self.held).locks -= 1;
        let statement = sql!("select pg_advisory_unlock({})", lock_key(table));
        // Inside a transaction, a rollback would take it off the queue.
        let is_inside = locked(&self.link).framing.depth > 0;
        if is_inside { self.release(statement) } else { self.queue(&statement) }
    }

    fn begin(&self, isolation: &Isolation) -> Result<()> {
        let level =
            if isolation.one_instant { sql!("repeatable read") } else { sql!("read committed") };
        let access = if isolation.read_only { sql!(" read only") } else { Sql::default() };
        let mut link = locked(&self.link);
        let mut message = link.framing.begin(sql!("begin isolation level {level}{access}"));
        // Locks come before the first query, which fixes the instant: a table truncated after
        // that would read as empty.
        for (tables, mode) in
            [(&isolation.writes, "share row exclusive"), (&isolation.reads, "access share")]
        {
            let locks = tables.iter().map(|table| sql!("lock table {table} in {mode} mode"));
            message.statements.extend(locks);
        }
        message.statements.extend(isolation.writes.iter().map(permit));
        link.send(message, true, &mut |_, _| Ok(())).map(drop)
    }

    fn commit(&self) -> Result<()> {
        let mut link = locked(&self.link);
        // Nothing that may wait goes with the commit, which cannot be interrupted.
        link.flush().and_then(|()| check_cancelled())?;
        let message = link.framing.commit();
        link.release(message).map(|()| link.framing.ended())
    }

    fn rollback(&self) -> Result<()> {
        let mut link = locked(&self.link);
        let message = link.framing.rollback();
        let done = link.release(message);
        link.framing.ended();
        done
    }
}

fn zone_setting(zone: &str) -> Sql {
    sql!("set timezone = {}", Sql::literal(zone))
}

pub fn lock_key(table: &Relation) -> i64 {
    let name = Relation { database: None, ..table.clone() };
    let hash = blake3::hash(format!("dimsnap {name}").as_bytes());
    hash.as_bytes().iter().take(7).fold(0, |key, byte| key << 8 | i64::from(*byte))
}

/// A domain is spelt as the type underneath it, which can also hold the NULLs of the journal.
pub fn spelling(type_id: &'static str, modifier: &'static str) -> Sql {
    sql!(
        "
        (
            with recursive types (id, modifier, depth) as (
                select {type_id}, {modifier}, 0
                union all
                select typbasetype, typtypmod, depth + 1 from types join pg_type on oid = id where typtype = 'd'
            )
            select format_type(id, modifier) from types order by depth desc limit 1
        )"
    )
}

//! A connection: setting it up, and sending it messages.

use super::config::PostgresConfig;
use super::connect;
use super::framing::{Framing, Message};
use super::pooling;
use super::wire::{Described, Sink, Wire};
use crate::error::{Error, Result};
use crate::sql::{Sql, sql};
use crate::warehouse::bridge::Fault;
use crate::warehouse::cancel::check_cancelled;
use crate::warehouse::options::{ConnectOptions, lock_timed_out};
use crate::warehouse::session::{Row, RowSource, owned};

const LOCK_NOT_AVAILABLE: &str = "55P03";
/// What the server says of a statement that cannot run inside a transaction.
const NEEDS_NO_TRANSACTION: [&str; 2] = ["25001", "2D000"];

pub struct Link {
    wire: Box<dyn Wire>,
    pub framing: Framing,
    /// The last message failed because a transaction was open.
    pub needed_no_transaction: bool,
    pub options: ConnectOptions,
}

impl Link {
    pub fn new(wire: Box<dyn Wire>, options: &ConnectOptions) -> Self {
        let (framing, options) = (Framing::new(), options.clone());
        Self { wire, framing, needed_no_transaction: false, options }
    }

    /// Takes one round trip if the server has every optional setting. Gives the session's time zone
    /// and how many workers may help a statement.
    pub fn set_up(&mut self, config: &PostgresConfig) -> Result<(String, u64)> {
        let required = connect::required_settings(config, &self.options);
        let optional = connect::optional_settings();
        let all = [optional.as_slice(), &required].concat();
        let mut answers = self.ask(&all).or_else(|_| {
            optional.iter().for_each(|setting| drop(self.ask(std::slice::from_ref(setting))));
            self.ask(&required)
        })?;
        let facts: Vec<_> = answers.pop().into_iter().flatten().flatten().flatten().collect();
        let Ok([zone, workers, process]) = <[String; 3]>::try_from(facts) else {
            return Err(Error::failed("the server did not tell its time zone"));
        };
        // A pooler makes up the process id that it logs a client in with.
        let has_pooler = process.parse().ok() != self.wire.process_id();
        self.framing.is_pooled = has_pooler && !pooling::is_in_session_mode();
        Ok((zone, workers.parse().unwrap_or_default()))
    }

    /// Each statement's rows.
    pub fn ask(&mut self, statements: &[Sql]) -> Result<Vec<Vec<Row>>> {
        let mut answers = vec![Vec::new(); statements.len()];
        self.run(statements, &mut |number, row| {
            if let Some(rows) = answers.get_mut(number) {
                rows.push(owned(row));
            }
            Ok(())
        })?;
        Ok(answers)
    }

    /// Gives the number of rows that each statement affected.
    pub fn run(&mut self, statements: &[Sql], sink: &mut Sink<'_>) -> Result<Vec<u64>> {
        check_cancelled()?;
        let message = self.framing.frame(statements);
        let mut affected = self.send(message, true, sink)?;
        affected.truncate(statements.len());
        Ok(affected)
    }

    /// Sends what must not share a message with the next statement.
    pub fn flush(&mut self) -> Result<()> {
        if self.framing.has_backlog() { self.ask(&[]).map(drop) } else { Ok(()) }
    }

    /// Runs even after an interrupt, for messages that only commit or let go of something.
    pub fn release(&mut self, message: Message) -> Result<()> {
        self.send(message, false, &mut |_, _| Ok(())).map(drop)
    }

    pub fn send(
        &mut self,
        message: Message,
        is_interruptible: bool,
        sink: &mut Sink<'_>,
    ) -> Result<Vec<u64>> {
        self.announce(&Sql::join(&message.statements, ";\n"));
        let mut affected = Vec::new();
        let done = self.wire.send(&message, is_interruptible, sink, &mut affected);
        self.needed_no_transaction = false;
        match done.map_err(|fault| self.explain(fault)) {
            Ok(()) => Ok(affected.into_iter().skip(message.first).collect()),
            Err(error) => {
                self.framing.failed(message, affected.len());
                Err(error)
            }
        }
    }

    pub fn describe(&mut self, query: &Sql) -> Result<Vec<Described>> {
        check_cancelled().and_then(|()| self.flush())?;
        self.announce(query);
        self.wire.describe(query).map_err(|fault| self.explain(fault))
    }

    pub fn copy_into(&mut self, table: &Sql, width: usize, rows: &mut RowSource<'_>) -> Result<()> {
        check_cancelled().and_then(|()| self.flush())?;
        self.announce(&sql!("copy {table} from stdin (format csv)"));
        self.wire.copy_into(table, width, rows)
    }

    /// Gives a pooler its connection back.
    pub fn let_go(&mut self, keeps_role: bool) {
        if self.framing.is_pooled && (self.framing.has_backlog() || self.framing.depth > 0) {
            let message = self.framing.let_go(keeps_role);
            // If this fails, a transaction is open or the connection is gone, and the pooler closes it.
            let _ = self.release(message);
        }
    }

    fn announce(&self, statements: &Sql) {
        self.options.trace.inspect(|trace| trace(&statements.text()));
    }

    fn explain(&mut self, Fault { code, error }: Fault) -> Error {
        self.needed_no_transaction = NEEDS_NO_TRANSACTION.contains(&&*code);
        match code == LOCK_NOT_AVAILABLE {
            true => lock_timed_out("a lock that this command needs", self.options.lock_timeout),
            false => error,
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.let_go(false);
    }
}

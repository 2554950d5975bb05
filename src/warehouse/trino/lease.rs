//! A lock for an engine that has none.
//!
//! Each contender creates an empty table under a name of its own and then lists the schema: whoever
//! sees no other has the lock. The holder keeps writing the time into its table's comment. A lease
//! can be taken from a holder that has only stalled, so a write that matters needs a guard as well.

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use chrono::Utc;

use super::client::{Client, is_missing_table};
use super::scratch;
use crate::error::{Error, Result};
use crate::sql::{Relation, Sql, sql};

const RENEWAL: Duration = Duration::from_secs(30);
const LIFETIME_SECONDS: i64 = 120;
const COMMENT: &str = "dimsnap holds this lease; renewed at ";

pub struct Lease {
    pub scope: String,
    pub table: Relation,
    lost: Arc<AtomicBool>,
    /// Dropping it ends the renewals.
    renewing: Sender<()>,
    sign_of_life: Option<SignOfLife>,
}

impl Lease {
    /// For the holder of `table`.
    pub fn hold(
        client: &Arc<Client>,
        scope: String,
        table: Relation,
        sign_of_life: Option<SignOfLife>,
    ) -> Self {
        let lost = Arc::new(AtomicBool::new(false));
        let renewing = keep_renewing(Arc::clone(client), table.clone(), Arc::clone(&lost));
        Self { scope, table, lost, renewing, sign_of_life }
    }

    pub fn is_on(&self, table: &Relation) -> bool {
        self.scope == scratch::scope_of(table) && self.table.sibling("") == table.sibling("")
    }

    /// True, in a statement that cannot start once the lease has been taken away.
    pub fn fence(&self) -> Sql {
        sql!("not exists (select 1 from {} where false)", self.table)
    }

    pub fn is_lost(&self) -> bool {
        self.lost.load(Ordering::SeqCst)
    }

    pub fn release(self, client: &Client) -> Result<()> {
        let Self { table, renewing, sign_of_life, .. } = self;
        drop(renewing);
        let dropped = client.unconditionally(&sql!("drop table if exists {table}"));
        drop(sign_of_life);
        Ok(dropped?)
    }
}

pub fn taken_over() -> Error {
    Error::failed("this command stalled, and another has taken over its lock").hint("run it again")
}

pub fn stamp() -> Sql {
    Sql::literal(&format!("{COMMENT}{}", Utc::now().timestamp()))
}

/// Whether a lease with this comment has not been renewed in time.
pub fn is_stale(comment: &str) -> bool {
    let renewed = comment.strip_prefix(COMMENT).and_then(|time| time.parse::<i64>().ok());
    renewed.is_some_and(|renewed| renewed + LIFETIME_SECONDS < Utc::now().timestamp())
}

fn keep_renewing(client: Arc<Client>, table: Relation, lost: Arc<AtomicBool>) -> Sender<()> {
    let (renewing, released) = mpsc::channel();
    std::thread::spawn(move || {
        while released.recv_timeout(RENEWAL) == Err(RecvTimeoutError::Timeout) {
            let renewed = client.unconditionally(&sql!("comment on table {table} is {}", stamp()));
            if renewed.is_err_and(|fault| is_missing_table(&fault)) {
                return lost.store(true, Ordering::SeqCst);
            }
        }
    });
    renewing
}

/// A locked file, which tells a process on the same machine at once that the holder has died.
pub struct SignOfLife {
    path: PathBuf,
    _locked: File,
}

impl SignOfLife {
    fn path(connection: &str, scope: &str) -> Option<PathBuf> {
        let is_plain = connection.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_plain.then(|| std::env::temp_dir().join(format!("dimsnap-{connection}-{scope}.lease")))
    }

    /// Without one, others wait until the lease runs out.
    pub fn give(connection: &str, scope: &str) -> Option<Self> {
        let path = Self::path(connection, scope)?;
        let file = File::create_new(&path).ok()?;
        let sign = Self { path, _locked: file.try_clone().ok()? };
        file.try_lock().ok().map(|()| sign)
    }

    pub fn has_ended(connection: &str, scope: &str) -> bool {
        let file = Self::path(connection, scope).and_then(|path| File::open(path).ok());
        file.is_some_and(|file| file.try_lock_shared().is_ok())
    }

    pub fn remove(connection: &str, scope: &str) {
        let _ = Self::path(connection, scope).map(std::fs::remove_file);
    }
}

impl Drop for SignOfLife {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.path);
    }
}

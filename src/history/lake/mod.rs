//! Commits on an engine without transactions, whose tables keep snapshots of their own.
//!
//! A commit names the table's snapshot. One statement changes the rows, and that is the commit
//! point. An intent is stored before it and the log's row after it, so that whoever comes next can
//! finish the log if the writer dies in between.
//!
//! Where the engine cannot read old snapshots, a journal is kept as well. It is written first:
//! undoing what has not happened yet changes nothing.

mod intent;
mod read;
mod statements;
mod write;

use serde::{Deserialize, Serialize};

pub(super) use self::statements::{log_with_snapshot_ids, merge_row};
use super::Commit;
use crate::sql::Column;
use crate::warehouse::TableSnapshots;

/// Where a commit on main has its rows.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pin {
    /// `None` for a table that has never had one, and in an intent that waits for `statement`.
    pub snapshot: Option<i64>,
    /// The columns that the snapshot is read with, unless they are the commit's. Altering a column
    /// makes no snapshot.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    columns: Option<Vec<Column>>,
    /// The id of the statement that wrote the rows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    statement: Option<String>,
}

impl Commit {
    /// Whether the table still has this commit's rows.
    pub(super) fn is_current_in(&self, snapshots: &TableSnapshots) -> bool {
        // A Delta table that is made anew counts its versions from 0 again.
        let own = self.pin.as_ref().and_then(|pin| pin.statement.as_ref());
        let found = self.snapshot_id().and_then(|id| snapshots.find(id));
        let is_another = own.zip(found).is_some_and(|(own, it)| it.statement.as_ref() != Some(own));
        snapshots.is_at(self.snapshot_id()) && !is_another
    }
}

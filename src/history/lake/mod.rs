//! Commits on an engine without transactions, whose tables keep snapshots of their own.
//!
//! There is no journal: a commit names the table's snapshot. One statement changes the rows, and
//! that is the commit point. An intent is stored before it and the log's row after it, so that
//! whoever comes next can finish the log if the writer dies in between.

mod intent;
mod read;
mod statements;
mod write;

use serde::{Deserialize, Serialize};

pub(super) use self::statements::{log_with_snapshot_ids, merge_row};
use crate::sql::Column;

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

//! The commits whose work is in the table.

use chrono::NaiveDateTime;

use super::versions::Versions;
use crate::error::Result;
use crate::history::log::{Commit, Operation, runs};

impl Versions<'_> {
    /// Oldest first, without those that were rolled back. A published branch's come before the
    /// commit that published them.
    pub fn standing(&self) -> Vec<&Commit> {
        let (mut line, mut next) = (Vec::new(), self.head());
        while let Some(commit) = next {
            line.push(commit);
            let source = commit.particulars.source_version.and_then(|it| self.numbered(it));
            if let (Operation::Publish, Some(tip)) = (commit.operation, source) {
                line.extend(self.off_main(tip));
            }
            next = match commit.operation {
                Operation::Rollback => source.or_else(|| self.restored_by(commit)),
                Operation::Create => None,
                _ => self.parent(commit),
            };
        }
        line.reverse();
        line
    }

    /// Format 1 does not say which version a rollback restored, but it has that version's last run.
    fn restored_by(&self, rollback: &Commit) -> Option<&Commit> {
        let is_alike = |commit: &&Commit| {
            commit.version < rollback.version
                && (commit.run_time, commit.state.observed_from)
                    == (rollback.run_time, rollback.state.observed_from)
        };
        self.main().rfind(is_alike)
    }

    /// When the source was read for main, each time with the version that the table was at
    /// afterwards. This has the runs that changed nothing, until `expire` trims them.
    pub fn sightings(&self) -> Result<Vec<(NaiveDateTime, u64)>> {
        runs::sightings(self.store)
    }
}

//! Which versions can still be read, and from where.

use super::versions::{Version, Versions};
use crate::error::{Error, Result};
use crate::history::fingerprint::Fingerprint;
use crate::history::log::{Commit, Operation, Ref};
use crate::history::token::Token;

impl Versions<'_> {
    /// From a tag's copy if there is one, since no edit to the table reaches that.
    pub fn resolve(&self, reference: &Ref) -> Result<Version<'_>> {
        let version = self.readable(self.find(reference)?)?;
        let prefers_copy = match reference {
            Ref::Name(name) => self.named(name).is_some_and(|named| named.copied),
            _ => !self.is_kept && self.has_copy(version.commit),
        };
        Ok(Version { from_copy: version.from_copy || prefers_copy, ..version })
    }

    /// From the journal, or else from a tag's copy.
    pub fn readable<'c>(&'c self, commit: &'c Commit) -> Result<Version<'c>> {
        if self.has_copy(commit) && self.obstacle(commit)?.is_some() {
            return Ok(Version { commit, from_copy: true });
        }
        self.rebuildable(commit)
    }

    pub(in crate::history) fn rebuildable<'c>(&'c self, commit: &'c Commit) -> Result<Version<'c>> {
        let version = commit.version;
        if commit.expired {
            return Err(
                Error::failed(format!("version {version} has expired")).hint(self.what_exists())
            );
        }
        match self.obstacle(commit)? {
            None => Ok(Version { commit, from_copy: false }),
            Some(reason) => Err(Error::failed(format!("version {version} cannot be rebuilt: {reason}"))
                .hint("`--as-of` still works; `tag create --copy` keeps a version safe from other writers")),
        }
    }

    pub fn matches_head(&self) -> Result<bool> {
        if let Some(matches) = self.matches_head.get() {
            return Ok(*matches);
        }
        let matches = match self.head() {
            Some(head) if self.columns.as_ref() == Some(&head.state.shape.columns) => {
                match &self.snapshots {
                    Some(snapshots) => head.is_current_in(snapshots),
                    None => Token::read(self.store, &head.state.shape, head.format)?.shows(head),
                }
            }
            _ => false,
        };
        Ok(*self.matches_head.get_or_init(|| matches))
    }

    /// Why undoing later commits would not give `commit`'s rows.
    fn obstacle(&self, commit: &Commit) -> Result<Option<String>> {
        let Some(base) = self.base(commit) else { return Ok(None) };
        if let Some(snapshots) = self.travelled() {
            let is_head = self.head().is_some_and(|head| head.version == base.version);
            let lost = base.snapshot_id().filter(|id| snapshots.find(*id).is_none());
            if lost.is_none() || (is_head && self.matches_head()?) {
                return Ok(None);
            }
            return Ok(lost.map(|id| format!("the table no longer has its snapshot, {id}")));
        }
        let later = || self.main_after(base.version);
        if let Some(barrier) = later().find(|later| !later.undoable) {
            let what = match barrier.operation {
                Operation::External => "another writer changed the table (an external commit)",
                _ if barrier.altered_by_hooks && barrier.operation != Operation::Create => {
                    "a hook dropped or narrowed a column"
                }
                _ => "the table was made anew",
            };
            return Ok(Some(format!("{what} at version {}", barrier.version)));
        }
        if !self.matches_head()? {
            return Ok(Some(
                "another writer has changed the table since the last commit".to_owned(),
            ));
        }
        let (Some(altered), Some(head)) =
            (later().find(|later| later.altered_by_hooks), self.head())
        else {
            return Ok(None);
        };
        let has_columns =
            base.state.shape.columns.iter().all(|c| head.state.shape.columns().has(&c.name));
        if has_columns && base.fingerprint.is_some() {
            let rebuilt = self.view(Version { commit: base, from_copy: false });
            let (sums, _) = Fingerprint::measure(self.store.warehouse, &rebuilt, base.format)?;
            if base.fingerprint == Some(sums) {
                return Ok(None);
            }
        }
        Ok(Some(format!("a hook changed the table at version {}", altered.version)))
    }
}

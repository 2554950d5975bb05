//! Immutable names for versions.

use chrono::TimeDelta;

use super::{NamedRef, Ref, RefKind, Version, Versions, Writer, expire, reference, refs};
use crate::error::{Error, Result};
use crate::sql::sql;

pub struct NewTag<'a> {
    pub name: &'a str,
    pub at: &'a Ref,
    /// After this long, `expire` drops the tag.
    pub retain: Option<TimeDelta>,
    pub copy: bool,
}

pub fn create(writer: &Writer<'_>, new: &NewTag<'_>) -> Result<NamedRef> {
    let (store, versions) = (writer.store, writer.versions()?);
    let mut version = versions.resolve_for_new_name(new.name, new.at)?;
    let mut tag = NamedRef::new(RefKind::Tag, new.name, version.commit.version);
    let has_copy = versions.refs.iter().any(|other| other.copied && other.version == tag.version);
    if new.copy && !has_copy && !store.dry_run {
        let (copy, rows) = (store.copy_table(tag.version), versions.view(version).rows);
        writer.keep_rows(&copy, &sql!("select * from {rows} as tagged"))?;
        version.from_copy = true;
    }
    tag.copied = new.copy || version.from_copy;
    version.from_copy |= tag.copied && has_copy;
    tag.expires_at = new.retain.map(|retain| tag.created_at + retain);
    tag.digest = Some(versions.digest(version)?);
    refs::put(store, &tag)?;
    Ok(tag)
}

/// Drops a tag or a branch, and the rows that only it held.
pub fn drop_ref(writer: &Writer<'_>, kind: RefKind, name: &str) -> Result<NamedRef> {
    let mut versions = writer.versions()?;
    let dropped = versions.require(kind, name)?.clone();
    refs::remove(writer.store, name)?;
    versions.refs.retain(|named| named.name != name);
    expire::release_unheld(&versions)?;
    Ok(dropped)
}

impl Versions<'_> {
    /// The version that a tag or branch called `name` is to start at.
    pub(super) fn resolve_for_new_name(&self, name: &str, at: &Ref) -> Result<Version<'_>> {
        self.check_unused(name)?;
        self.resolve(at)
    }

    pub(super) fn check_unused(&self, name: &str) -> Result<()> {
        reference::check_name(name)?;
        let Some(taken) = self.named(name) else { return Ok(()) };
        let names = crate::error::listed(self.refs.iter().map(|named| &named.name));
        Err(Error::failed(format!(
            "{} already exists, at version {}",
            taken.label(),
            taken.version
        ))
        .hint(format!("choose another name, or drop it first; names in use: {names}")))
    }

    /// Fails unless the tag's rows give its digest. With a copy, both it and the table must.
    pub fn check_tag(&self, tag: &NamedRef) -> Result<()> {
        let version = self.resolve(&Ref::Version(tag.version))?;
        let copy =
            (tag.copied && !version.from_copy).then_some(Version { from_copy: true, ..version });
        for version in [version].into_iter().chain(copy) {
            if Some(self.digest(version)?) != tag.digest {
                let place = if version.from_copy { "its copy" } else { "the table" };
                return Err(Error::failed(format!(
                    "the rows of {} no longer give its digest: {place} was edited",
                    tag.label()
                )));
            }
        }
        Ok(())
    }

    /// The version that a name means. A tag with a copy is read from the copy.
    pub(super) fn prefer_copy<'c>(&self, reference: &Ref, version: Version<'c>) -> Version<'c> {
        let Ref::Name(name) = reference else { return version };
        let from_copy = version.from_copy || self.named(name).is_some_and(|named| named.copied);
        Version { from_copy, ..version }
    }
}

//! What someone who adds a snapshot to the project needs to know of it.

use std::path::PathBuf;

use super::package::Folders;
use super::{FileInput, Project, Reference};
use crate::error::{Error, Result};

impl Project {
    /// Where a new snapshot's file goes.
    pub fn snapshot_folder(&self) -> Result<PathBuf> {
        let folders = self.root_package().folders(Folders::SNAPSHOTS)?;
        let first = folders.first().ok_or_else(|| {
            Error::usage("`snapshot-paths` is empty").hint("name a folder in dbt_project.yml")
        })?;
        Ok(self.root().join(first))
    }

    /// Whether a YAML file declares `source(name, table)`.
    pub fn declares_source(&self, name: &str, table: &str) -> bool {
        let found = self.find_source(name, table, self.root_package());
        found.is_ok_and(|source| source.entry().is_some())
    }

    /// The file that `reference` reads, if it is a source that is one.
    pub fn file_of(&self, reference: &Reference) -> Result<Option<FileInput>> {
        match reference {
            Reference::Source { .. } => Ok(self.input(reference, self.root_package())?.file),
            Reference::Ref { .. } => Ok(None),
        }
    }
}

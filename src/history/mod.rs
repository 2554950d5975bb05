//! Commits, the journal, tags and branches, and a table as it was at any version.
//!
//! This is the only code that writes snapshot tables. docs/storage.md describes what it stores.

pub mod branch;
mod commit;
mod delta;
mod digest;
mod edit;
pub mod expire;
mod fingerprint;
pub mod forget;
pub mod invariants;
mod journal;
pub mod key;
mod lake;
mod log;
pub mod prune;
mod reader;
mod reference;
mod refs;
pub mod rollback;
mod shape;
mod store;
mod stored;
mod table;
pub mod tag;
pub mod times;
mod versions;
mod writer;

pub use commit::{Commit, Counts, MAIN, Operation, Rules, State};
pub use delta::{CHANGE_COLUMN, Delta};
pub use edit::{Closings, Edit, Replacement};
pub use reader::Reader;
pub use reference::Ref;
pub use refs::{NamedRef, RefKind};
pub use shape::{MetaColumns, Shape, View};
pub use versions::{Version, Versions};
pub use writer::{Entry, WriteOptions, Writer};

//! What joins several parts: running a selection, write-audit-publish, and dbt's artifacts.

pub mod artifacts;
pub mod publish;
pub mod selection;

//! From dbt's files to validated definitions.

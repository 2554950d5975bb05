//! What an engine can do. Each is a fact of its own, and the core asks for no other.

/// By default, none of these holds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Capabilities {
    pub transaction: Covers,
    /// A transaction may begin inside another, and fail without ending it.
    pub nests_transactions: bool,
    /// A transaction sees one instant only if asked to, which dbt does not.
    pub has_isolation_levels: bool,
    /// It refuses a row that repeats a primary key.
    pub enforces_keys: bool,
    /// The pseudo-column that finds a row again within one transaction.
    pub row_address: Option<&'static str>,
    /// This connection, if idle, keeps a scarce one from others, and has nothing worth keeping.
    pub is_pooled: bool,
    /// Each statement is paid for, by its time or by the bytes that it reads.
    pub bills_by_use: bool,
}

/// What a transaction holds back until its commit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Covers {
    Everything,
    /// Only changes of rows, so each plan has one of its own: `Session::transact`.
    Rows,
    /// Each statement commits by itself.
    #[default]
    OneStatement,
}

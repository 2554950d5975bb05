//! What the rest of the program needs from a database. Nothing here knows about snapshots.
//!
//! Values cross this boundary as the engine's own text, so they stay exact.

mod bigquery;
mod bridge;
mod cancel;
mod capabilities;
mod catalog;
mod cloud;
mod connector;
mod ddl;
mod duck;
mod engine;
mod fittings;
mod formats;
mod options;
mod postgres;
mod rehearsal;
mod session;
mod side_by_side;
mod snowflake;
mod staged;
#[cfg(test)]
pub mod tests;
mod transaction;
mod trino;
mod tuning;

pub use bigquery::BigQueryDialect;
pub use bridge::{AdapterConfig, Lend, Loan, Pipe, find_python};
pub use cancel::{cancel_all, check_cancelled};
pub use capabilities::Covers;
pub use catalog::{Look, Seen, Table, TableKind};
pub use connector::{ConnectionConfig, Connector, EMBEDDED, borrow};
pub use duck::{DuckDbConfig, DuckDialect};
pub use engine::{Connection, Warehouse};
pub use fittings::{Guard, Lookup};
#[cfg(test)]
pub use formats::TableSnapshot;
pub use formats::{TableFormat, TableFormats, TableSnapshots};
pub use options::{Access, ConnectOptions, Routing};
pub use postgres::{PostgresConfig, PostgresDialect};
pub use session::{Isolation, Row, RowSink, parse_count};
pub use snowflake::SnowflakeDialect;
pub use transaction::{Lock, Transaction};
pub use trino::{TrinoConfig, TrinoDialect, TrinoLogin, TrinoTrust};
pub use tuning::{JoinMethod, LargeJoin, Work};

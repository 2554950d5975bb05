//! dimsnap runs dbt snapshots.
#![allow(dead_code, unused_imports)]

#[doc(hidden)]
pub mod cli;
mod definition;
mod error;
mod files;
mod fixture;
mod history;
mod project;
mod query;
mod run;
mod secrets;
mod sql;
mod time;
mod verify;
mod warehouse;
mod workflow;

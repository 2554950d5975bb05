//! The result of one check.

use crate::error::{Error, ErrorKind, Result};
use crate::history::invariants::Invariant;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Pass,
    Warn,
    Fail,
    Skipped,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Warn => "warn",
            Self::Fail => "fail",
            Self::Skipped => "skipped",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Check {
    pub name: String,
    pub status: Status,
    /// How many keys offend; for a check that is not about keys, how many things.
    pub failures: u64,
    pub detail: Option<String>,
}

impl Check {
    pub(super) fn passed(name: &str) -> Self {
        Self { name: name.into(), status: Status::Pass, failures: 0, detail: None }
    }

    pub(super) fn found(name: &str, status: Status, failures: u64, detail: String) -> Self {
        Self { name: name.into(), status, failures, detail: Some(detail) }
    }

    /// A check that could not be finished has failed, unless the user stopped it.
    pub(super) fn broken(name: &str, error: Error) -> Result<Self> {
        match error.kind() {
            ErrorKind::Interrupted => Err(error),
            _ => Ok(Self::found(name, Status::Fail, 1, error.message())),
        }
    }

    /// Whether `repair` mends what it finds.
    pub fn is_invariant(&self) -> bool {
        Invariant::ALL.iter().any(|invariant| invariant.name() == self.name)
    }

    /// `name: detail`.
    pub fn summary(&self) -> String {
        format!("{}: {}", self.name, self.detail.as_deref().unwrap_or(self.status.name()))
    }
}

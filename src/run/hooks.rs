//! What a run does around writing rows.

use super::{Job, table_options};
use crate::error::Result;
use crate::project::HookPhase;
use crate::warehouse::Steering;

/// Which hooks a job runs. Grants, comments and indexes go with post-hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hooks {
    All,
    /// The rest wait until the branch is published.
    Pre,
    None,
}

impl Job<'_> {
    pub(super) fn run_hooks(&self, phase: HookPhase) -> Result<()> {
        let is_pre = matches!(phase, HookPhase::BeforeTransaction | HookPhase::Pre);
        match self.hooks == Hooks::All || (self.hooks == Hooks::Pre && is_pre) {
            true => self.project.run_hooks(self.snapshot, phase, self.session),
            false => Ok(()),
        }
    }

    /// What follows the write inside the transaction. Says whether any post-hook ran.
    pub fn after_write(&self, table_is_new: bool) -> Result<bool> {
        if self.hooks != Hooks::All {
            return Ok(false);
        }
        table_options::apply(self.session.as_ref(), self.definition, table_is_new)?;
        if self.snapshot.has_post_hooks {
            self.session.steer(Steering::BackToLoops)?;
        }
        self.run_hooks(HookPhase::Post)?;
        Ok(self.snapshot.has_post_hooks)
    }

    pub fn run_after_transaction(&self) -> Result<()> {
        self.run_hooks(HookPhase::AfterTransaction).map_err(|error| {
            error.hint("this hook runs outside the transaction: the snapshot itself was committed")
        })
    }
}

//! Session properties that a statement can do without. Setting one takes a right of its own.

use super::connection::Trino;
use crate::warehouse::bridge::Fault;
use crate::warehouse::cancel::locked;

impl Trino {
    /// Gives `run` those of `optional` that the cluster accepts. It refuses a property before the
    /// statement starts, so trying again repeats nothing.
    pub(super) fn with_optional(
        &self,
        optional: &[(String, &str)],
        run: impl Fn(&[(String, &str)]) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        loop {
            let mut properties = optional.to_vec();
            properties.retain(|(name, _)| !locked(&self.held).refused.contains(name));
            let Err(fault) = run(&properties) else { return Ok(()) };
            match properties.into_iter().find(|(name, _)| refuses(&fault, name)) {
                Some((name, _)) => locked(&self.held).refused.insert(name),
                None => return Err(fault),
            };
        }
    }
}

/// Not every access control names the property's catalog.
fn refuses(fault: &Fault, property: &str) -> bool {
    let name = property.rsplit_once('.').map_or(property, |(_, name)| name);
    matches!(fault.code.as_str(), "PERMISSION_DENIED" | "INVALID_SESSION_PROPERTY")
        && fault.error.message().contains(name)
}

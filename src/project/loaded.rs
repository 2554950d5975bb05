//! What is known of a project once its settings and its profile are read.

use super::catalog::Catalog;
use super::flags::{Event, Flags, Treatment};
use super::jinja::{Jinja, Macros};
use super::options::{LoadOptions, LogLevel, log, warn};
use super::package::Package;
use super::profile::Profile;
use super::profile::Target;
use super::variables::{Renderer, Variables};
use crate::error::{Error, Result};
use crate::warehouse::ConnectionConfig;
use chrono::{DateTime, Utc};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// A cheap handle: clones share everything.
#[derive(Clone)]
pub struct Project(pub(super) Arc<Loaded>);

pub(super) struct Loaded {
    pub(super) options: LoadOptions,
    /// The root project comes first.
    pub(super) packages: Vec<Arc<Package>>,
    pub(super) profile: Profile,
    pub(super) flags: Flags,
    /// From `--vars` and `vars.yml`.
    pub(super) outer_variables: Variables,
    pub(super) macros: Arc<Macros>,
    pub(super) jinja: Jinja,
    pub(super) catalog: OnceLock<Result<Catalog>>,
    pub(super) target_path: PathBuf,
    pub(super) invocation_id: String,
    pub(super) started_at: DateTime<Utc>,
}

impl Project {
    pub fn root(&self) -> &Path {
        &self.root_package().folder
    }

    pub fn name(&self) -> &str {
        &self.root_package().name
    }

    pub fn target_path(&self) -> PathBuf {
        self.0.target_path.clone()
    }

    /// Whether `flags` in dbt_project.yml turns `name` on.
    pub fn has_flag(&self, name: &str) -> bool {
        self.0.flags.is_on(name)
    }

    pub fn warnings_are_errors(&self) -> bool {
        self.0.options.warn_error || self.0.flags.makes_all_warnings_errors()
    }

    pub fn invocation_id(&self) -> &str {
        &self.0.invocation_id
    }

    pub fn target(&self) -> &Target {
        &self.0.profile.target
    }

    /// Only this reads the profile's credentials.
    pub fn connection(&self) -> Result<ConnectionConfig> {
        self.0.profile.connection(self.root(), self.0.options.via_dbt)
    }

    pub(super) fn root_package(&self) -> &Arc<Package> {
        &self.0.packages[0]
    }

    /// The root project's variables override a package's own.
    pub(super) fn variables(&self, package: &Package) -> Variables {
        let files = self.root_package().variables.iter().chain(&package.variables);
        self.0.outer_variables.followed_by(files)
    }

    /// For a package's YAML files other than `dbt_project.yml`.
    pub(super) fn renderer(&self, package: &Package) -> Renderer {
        let renderer = package.renderer.within(&package.name, self.variables(package));
        renderer.with("project_name", self.name().into())
    }

    pub(super) fn log(&self, level: LogLevel, message: &str) {
        log(&self.0.options, level, &crate::secrets::scrub(message));
    }

    pub(super) fn warn(&self, warning: &Error) {
        warn(&self.0.options, warning);
    }

    /// A warning that dbt has too, which `warn_error_options` may therefore name.
    pub(super) fn warn_of(&self, event: Event, warning: Error) -> Result<()> {
        match self.0.flags.treatment(event) {
            Treatment::Error => return Err(event.as_error(warning)),
            // A template speaks in mid-run. By the end of the command the table would be written.
            Treatment::Warning if event == Event::JinjaLogWarning && self.warnings_are_errors() => {
                return Err(warning.into_failure().hint("--warn-error makes this an error"));
            }
            Treatment::Warning => self.warn(&warning),
            Treatment::Excused => self.log(LogLevel::Info, &warning.message()),
            Treatment::Silence => {}
        }
        Ok(())
    }
}

/// Computes a value, or its error, once.
pub(super) fn cached<T>(
    cell: &OnceLock<Result<T>>,
    compute: impl FnOnce() -> Result<T>,
) -> Result<&T> {
    cell.get_or_init(compute).as_ref().map_err(Error::clone)
}

//! How a project is to be loaded, and where its messages go.

use crate::error::Error;
use std::cell::RefCell;
use std::path::PathBuf;

#[derive(Clone, Default)]
pub struct LoadOptions {
    /// `None` searches upward from the working directory for `dbt_project.yml`.
    pub project_dir: Option<PathBuf>,
    pub profiles_dir: Option<PathBuf>,
    pub profile: Option<String>,
    pub target: Option<String>,
    /// A YAML mapping.
    pub vars: Option<String>,
    /// Replaces the profile.
    pub url: Option<String>,
    /// Connect through dbt's adapter.
    pub via_dbt: bool,
    pub target_path: Option<PathBuf>,
    /// Makes warnings errors, even if the project's flags do not.
    pub warn_error: bool,
    /// Jinja's `flags.WHICH`.
    pub command: String,
    /// Receives what templates log, and warnings about the project.
    pub log: Option<fn(LogLevel, &str)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogLevel {
    Debug,
    Info,
    Warning,
}

thread_local! {
    static NOTED: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// With what the project and its templates warn of meanwhile, on this thread.
pub fn noting_warnings<T>(work: impl FnOnce() -> T) -> (T, Vec<String>) {
    let earlier = NOTED.with_borrow(Vec::len);
    (work(), NOTED.with_borrow(|noted| noted[earlier..].to_vec()))
}

pub(super) fn log(options: &LoadOptions, level: LogLevel, text: &str) {
    if level == LogLevel::Warning {
        NOTED.with_borrow_mut(|noted| noted.push(text.to_owned()));
    }
    options.log.inspect(|log| log(level, text));
}

pub(super) fn warn(options: &LoadOptions, warning: &Error) {
    log(options, LogLevel::Warning, &one_line(warning));
}

pub(super) fn one_line(warning: &Error) -> String {
    [vec![warning.message()], warning.hints()].concat().join("; ")
}

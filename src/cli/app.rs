//! What commands start from: the project, a connection, and a snapshot's reader.

use std::sync::Arc;

use clap::ArgMatches;

use super::args::GlobalArgs;
use super::console;
use super::output::Output;
use crate::error::{Error, Result};
use crate::history::{Reader, WriteOptions};
use crate::project::{LoadOptions, Project, Snapshot};
use crate::warehouse::{Access, ConnectOptions, Connection, Connector};

pub struct App {
    pub global: GlobalArgs,
    pub output: Output,
    /// The whole command line.
    pub matches: ArgMatches,
}

/// One snapshot, and a connection to its warehouse.
pub struct Opened {
    pub project: Project,
    pub snapshot: Arc<Snapshot>,
    pub session: Connection,
}

impl App {
    pub fn new(global: GlobalArgs, matches: ArgMatches) -> Self {
        let output = Output { format: global.format, escape_formulas: !global.no_escape_formulas };
        Self { global, output, matches }
    }

    pub fn load_options(&self) -> LoadOptions {
        let global = self.global.clone();
        LoadOptions {
            project_dir: global.project_dir,
            profiles_dir: global.profiles_dir,
            profile: global.profile,
            target: global.target,
            vars: global.vars,
            url: global.url,
            via_dbt: global.via_dbt,
            target_path: global.target_path,
            warn_error: global.warn_error,
            command: self.matches.subcommand_name().unwrap_or_default().to_owned(),
            log: Some(console::log),
        }
    }

    pub fn project(&self) -> Result<Project> {
        load_project(&self.load_options())
    }

    pub fn fails_fast(&self, project: &Project) -> bool {
        !self.global.no_fail_fast && (self.global.fail_fast || project.has_flag("fail_fast"))
    }

    pub fn connect_options(&self, access: Access) -> ConnectOptions {
        ConnectOptions {
            access,
            lock_timeout: self.global.lock_timeout.to_std().unwrap_or_default(),
            memory_limit: self.global.memory_limit.clone(),
            trace: self.global.debug.then_some(console::debug),
        }
    }

    pub fn connector(&self, project: &Project, access: Access) -> Result<Connector> {
        Connector::open(&project.connection()?, &self.connect_options(access))
    }

    pub fn open(&self, name: &str, access: Access) -> Result<Opened> {
        let project = self.project()?;
        let snapshot = project.snapshot(name)?;
        let session = self.connector(&project, access)?.connect()?;
        session.route(&snapshot.routing)?;
        Ok(Opened { project, snapshot, session })
    }

    /// Runs `work` in one read-only transaction.
    pub fn read<T>(&self, name: &str, work: impl FnOnce(&Reader<'_>) -> Result<T>) -> Result<T> {
        self.open(name, Access::Read)?.read(work)
    }
}

impl Opened {
    pub fn read<T>(&self, work: impl FnOnce(&Reader<'_>) -> Result<T>) -> Result<T> {
        Reader::within(self.session.as_ref(), &self.snapshot.definition, work)
    }
}

pub fn access_for(options: &WriteOptions) -> Access {
    if options.dry_run { Access::Read } else { Access::Write }
}

pub fn note_dry_run(options: &WriteOptions) {
    if options.dry_run {
        console::info("dry run: nothing was written");
    }
}

/// Names the snapshot in an error.
pub fn about(name: &str) -> impl Fn(Error) -> Error {
    move |error| error.about(name)
}

pub fn load_project(options: &LoadOptions) -> Result<Project> {
    let project = Project::load(options)?;
    console::make_warnings_errors(project.warnings_are_errors());
    Ok(project)
}

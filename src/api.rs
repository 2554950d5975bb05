//! What other programs may rely on. Everything here is a promise, so it stays small.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::error::{Error, Result};
use crate::history::WriteOptions;
use crate::project::{self, LoadOptions, noting_warnings};
use crate::run::{self, Outcome};
use crate::time::Moment;
use crate::warehouse::{Access, ConnectOptions, Connector};
use crate::workflow::selection::{Batch, Ending, STACK_BYTES};

/// DuckDB's file lock keeps other processes out, but not other threads of this one.
static FILE_TURN: Mutex<()> = Mutex::new(());

/// Which warehouse a [`Project`] uses. Each field is the command line's flag of that name.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct ProjectOptions {
    /// The folder of `profiles.yml`.
    pub profiles_dir: Option<PathBuf>,
    /// The profile to use, in place of the project's.
    pub profile: Option<String>,
    /// The profile's target.
    pub target: Option<String>,
    /// Values for `var()`, as a YAML or JSON mapping.
    pub vars: Option<String>,
    /// A DuckDB file or a warehouse's URL, in place of a profile.
    pub url: Option<String>,
}

/// How to run a snapshot. Each field is the command line's flag of that name.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// The run time, such as `2026-03-01 06:00`, in place of the warehouse's clock.
    pub now: Option<String>,
    /// Count the changes, and write nothing.
    pub dry_run: bool,
    /// A message for the log.
    pub message: Option<String>,
}

/// What a run did, or in a dry run would do. Counts are of keys.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Run {
    /// Keys that are new, or back after a deletion.
    pub inserted: u64,
    /// Keys that got a new version.
    pub updated: u64,
    /// Keys that were closed because they left the source.
    pub deleted: u64,
    /// Keys that were read and had not changed.
    pub unchanged: u64,
    /// The table's version afterwards. A run that changes nothing makes no new one.
    pub version: Option<u64>,
    /// What was corrected or passed over, for people to read.
    pub warnings: Vec<String>,
}

/// A dbt project, or a folder with `snapshots/`.
///
/// It holds no connection, and each call reads the project's files anew.
#[derive(Clone)]
pub struct Project {
    options: LoadOptions,
}

impl Project {
    /// Finds the project in `folder`, and its profile, without connecting.
    pub fn open(folder: impl AsRef<Path>, options: &ProjectOptions) -> Result<Self, Error> {
        let ProjectOptions { profiles_dir, profile, target, vars, url } = options.clone();
        let options = LoadOptions {
            project_dir: Some(std::path::absolute(folder)?),
            profiles_dir,
            profile,
            target,
            vars,
            url,
            command: "snapshot".to_owned(),
            ..LoadOptions::default()
        };
        let project = Self { options };
        project.with_files(|_| Ok(())).map(|()| project)
    }

    /// The names of the enabled snapshots, each after those that it reads.
    pub fn snapshots(&self) -> Result<Vec<String>, Error> {
        let snapshots = self.with_files(|project| project.select(&Default::default()))?;
        Ok(snapshots.iter().map(|snapshot| snapshot.definition.name.clone()).collect())
    }

    /// Runs the snapshot `name` with its hooks and the project's, as `dimsnap snapshot -s` does,
    /// and blocks until it is done.
    ///
    /// After an error the table is as it was, unless a hook failed after the commit.
    pub fn run(&self, name: &str, options: &RunOptions) -> Result<Run, Error> {
        let options = run::RunOptions {
            write: WriteOptions { dry_run: options.dry_run, message: options.message.clone() },
            now: options.now.as_deref().map(Moment::parse).transpose()?,
            ..run::RunOptions::default()
        };
        let run = || run_one(&project::Project::load(&self.options)?, name, options);
        let (outcome, noted) = on_own_thread(|| Ok(noting_warnings(run)))?;
        let Outcome { counts, unchanged, version, warnings, .. } = outcome?;
        Ok(Run {
            inserted: counts.inserted,
            updated: counts.updated,
            deleted: counts.deleted,
            unchanged,
            version,
            warnings: noted.iter().chain(&warnings).map(|it| crate::secrets::scrub(it)).collect(),
        })
    }

    fn with_files<T: Send>(
        &self,
        work: impl FnOnce(&project::Project) -> Result<T> + Send,
    ) -> Result<T> {
        on_own_thread(|| work(&project::Project::load(&self.options)?))
    }
}

/// Its stack suits templates, and it has no async runtime.
fn on_own_thread<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn run_one(project: &project::Project, name: &str, options: run::RunOptions) -> Result<Outcome> {
    let options = &run::RunOptions { warn_error: project.warnings_are_errors(), ..options };
    let (snapshots, config) = ([project.snapshot(name)?], project.connection()?);
    let _turn =
        config.is_embedded().then(|| FILE_TURN.lock().unwrap_or_else(PoisonError::into_inner));
    let access = if options.write.dry_run { Access::Read } else { Access::Write };
    let connector = Connector::open(&config, &ConnectOptions::new(access))?;
    let batch = Batch {
        project,
        snapshots: &snapshots,
        connector: &connector,
        options,
        audit: false,
        threads: 1,
        fail_fast: false,
    };
    let (mut finished, hooks_ended) = batch.run(&|_| {})?;
    match finished.pop().map(|done| done.ending) {
        Some(Ending::Success(outcome)) => hooks_ended.map(|()| outcome),
        Some(Ending::Error(error)) => Err(error),
        Some(Ending::Skipped(_)) | None => Err(Error::failed(format!("`{name}` was not run"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;

    fn project_of(folder: &Path, query: &str) -> Project {
        let config = "{{ config(unique_key='id', strategy='check', check_cols='all') }}";
        std::fs::create_dir(folder.join("snapshots")).unwrap();
        let block = format!("{{% snapshot items %}}{config}{query}{{% endsnapshot %}}");
        std::fs::write(folder.join("snapshots/items.sql"), block).unwrap();
        Project::open(folder, &ProjectOptions::default()).unwrap()
    }

    #[test]
    fn runs_from_several_threads_each_make_a_commit() {
        let folder = tempfile::tempdir().unwrap();
        let project = project_of(folder.path(), "select 1 as id, '{{ invocation_id }}' as run");
        let run = || project.run("items", &RunOptions::default()).unwrap().version;
        let mut versions = std::thread::scope(|scope| {
            [(); 3].map(|()| scope.spawn(run)).map(|it| it.join().unwrap())
        });
        versions.sort();
        assert_eq!(versions, [Some(1), Some(2), Some(3)]);
    }

    #[test]
    fn a_dry_run_gives_counts_and_warnings_and_no_file() {
        let folder = tempfile::tempdir().unwrap();
        let query =
            "{% if execute %}{{ exceptions.warn('mind') }}{% endif %} select 1 as id from range(2)";
        let options = RunOptions { dry_run: true, ..RunOptions::default() };
        let run = project_of(folder.path(), query).run("items", &options).unwrap();
        assert_eq!((run.inserted, run.warnings.len()), (1, 2), "{run:?}");
        assert!(run.warnings[0].contains("mind") && run.warnings[1].contains("id=1"), "{run:?}");
        assert!(!folder.path().join("warehouse.duckdb").exists());
    }

    #[test]
    fn the_project_can_make_a_warning_stop_the_run() {
        let folder = tempfile::tempdir().unwrap();
        let flags = "{name: shop, flags: {warn_error: true}}";
        std::fs::write(folder.path().join("dbt_project.yml"), flags).unwrap();
        let project = project_of(folder.path(), "select 1 as id from range(2)");
        let error = project.run("items", &RunOptions::default()).unwrap_err();
        assert!(error.message().contains("identical"), "{error}");
    }

    #[test]
    fn a_refusal_is_a_failure() {
        let folder = tempfile::tempdir().unwrap();
        let project = project_of(folder.path(), "select 1 as id, range as value from range(2)");
        let error = project.run("items", &RunOptions::default()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Failed);
        assert!(error.message().contains("id=1"), "{error}");
    }
}

//! Checking, without writing, what a run needs: project, profile, connection, sources and rights.

use std::path::Path;

use crate::definition::{CheckColumns, Strategy};
use crate::error::{Error, Result, counted};
use crate::history::{Reader, View};
use crate::project::{Project, Selection, Snapshot};
use crate::run::{self, RunOptions, Task};
use crate::sql::{Columns, Sql, sql};
use crate::verify::Status;
use crate::warehouse::{
    Access, ConnectOptions, Connection, ConnectionConfig, Connector, Isolation, Transaction,
    check_cancelled,
};

pub struct Finding {
    pub check: String,
    pub verdict: Verdict,
}

pub enum Verdict {
    Pass(String),
    Warn(String),
    Skipped(String),
    /// Never empty.
    Fail(Vec<Error>),
}

impl Verdict {
    pub fn status(&self) -> Status {
        match self {
            Self::Pass(_) => Status::Pass,
            Self::Warn(_) => Status::Warn,
            Self::Skipped(_) => Status::Skipped,
            Self::Fail(_) => Status::Fail,
        }
    }

    pub fn detail(&self) -> String {
        match self {
            Self::Pass(text) | Self::Warn(text) | Self::Skipped(text) => {
                crate::secrets::scrub(text)
            }
            Self::Fail(errors) => errors.iter().map(Error::message).collect::<Vec<_>>().join("; "),
        }
    }
}

#[derive(Default)]
struct Findings(Vec<Finding>);

impl Findings {
    fn add(&mut self, check: impl Into<String>, verdict: Result<Verdict>) {
        let verdict = verdict.unwrap_or_else(|error| Verdict::Fail(vec![error]));
        self.0.push(Finding { check: check.into(), verdict });
    }

    /// Records a step that later ones build on.
    fn step<T>(
        &mut self,
        check: &str,
        result: Result<T>,
        verdict: impl FnOnce(&T) -> Verdict,
    ) -> Option<T> {
        self.add(check, result.as_ref().map(verdict).map_err(Error::clone));
        result.ok()
    }
}

/// With no `selection`, only the project, the profile and the connection are checked.
pub fn diagnose(
    project: Result<Project>,
    connect: &ConnectOptions,
    selection: Option<&Selection>,
) -> Result<Vec<Finding>> {
    let mut findings = Findings::default();
    let described = |project: &Project| {
        Verdict::Pass(format!("`{}` in {}", project.name(), project.root().display()))
    };
    let Some(project) = findings.step("project", project, described) else {
        return Ok(findings.0);
    };
    let snapshots = selection.and_then(|selection| {
        findings.step("snapshots", project.select(selection), |found| match found.len() {
            0 => Verdict::Warn("none is selected; `dimsnap init --from TABLE` drafts one".into()),
            count => Verdict::Pass(format!("{} defined", counted(count as u64, "snapshot"))),
        })
    });
    let config = findings.step("profile", project.connection(), |it| profile(&project, it));
    let connected = config.and_then(|config| {
        findings.step("connection", open(&config, connect), |(_, it)| Verdict::Pass(it.clone()))
    });
    let Some((session, _)) = connected else { return Ok(findings.0) };
    if session.proof().is_some() {
        let passed = |()| Verdict::Pass("this version has passed it here".to_owned());
        findings.add("selftest", session.check_is_proven().map(passed));
    }
    for snapshot in snapshots.unwrap_or_default() {
        let name = &snapshot.definition.name;
        let routed = session.route(&snapshot.routing);
        let source = routed.and_then(|()| source(&project, &snapshot, &session));
        findings.add(format!("{name}: source"), source);
        findings.add(format!("{name}: table"), table(&snapshot, &session));
        if let Ok(Some(advice)) = growth(&snapshot, &session) {
            findings.add(format!("{name}: growth"), Ok(Verdict::Pass(advice)));
        }
        check_cancelled()?;
    }
    Ok(findings.0)
}

fn profile(project: &Project, config: &ConnectionConfig) -> Verdict {
    if config.is_embedded() && config.file().is_none() {
        return Verdict::Warn("the database is in memory, and keeps nothing; set `path`".into());
    }
    let target = project.target();
    let origin = target.profile_path.as_ref().map_or("no profile".to_owned(), |path| {
        format!("target `{}` of {}", target.name, path.display())
    });
    Verdict::Pass(format!("{origin}: {}, schema `{}`", target.dialect.name(), target.schema))
}

/// A connection like a run's, and what it reached. A missing DuckDB file is not created.
fn open(config: &ConnectionConfig, options: &ConnectOptions) -> Result<(Connection, String)> {
    let (mut options, mut place) = (options.clone(), String::new());
    if let Some(path) = config.file() {
        check_folder(path)?;
        place = format!(", {}", path.display());
        if !path.exists() {
            options.access = Access::Read;
            place += ", which the first run creates";
        }
    }
    let session = Connector::open(config, &options)?.connect()?;
    let reached = format!("{} {}{place}", session.dialect().name(), session.release()?);
    Ok((session, reached))
}

/// DuckDB writes its write-ahead log beside the database file.
fn check_folder(file: &Path) -> Result<()> {
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));
    tempfile::tempfile_in(folder).map(drop).map_err(|error| {
        Error::failed(format!("cannot write in the folder {}: {}", folder.display(), error.kind()))
            .hint("create it or make it writable, or give the profile another `path`")
    })
}

fn source(project: &Project, snapshot: &Snapshot, session: &Connection) -> Result<Verdict> {
    for name in &snapshot.depends_on {
        if session.table(&project.snapshot(name)?.definition.table)?.is_none() {
            return Ok(Verdict::Skipped(format!("it reads `{name}`, which has not run yet")));
        }
    }
    // Never committed: a template can run statements of its own.
    let _transaction = Transaction::begin(session.as_ref(), &Isolation::default())?;
    let (definition, mut warnings) = (&snapshot.definition, Vec::new());
    let options = RunOptions::default();
    let mut task = Task::new(project, snapshot, session, &options);
    task.is_rehearsal = true;
    let rows =
        run::source::query(&task, run::inputs::load(&task, &mut warnings)?)?.sql.parenthesized();
    let nothing_of = |values: Sql| sql!("select {values} from {rows} as source limit 0");
    // Privileges are checked only when a query is run.
    session.execute(&nothing_of(sql!("*"))).map_err(|error| {
        error
            .hint("a model or seed must be built by dbt first; a table needs `grant select`")
            .hint(format!("`dimsnap compile -s {}` shows the query", definition.name))
    })?;
    let columns = session.describe(&nothing_of(sql!("*")))?;
    let checked = match &definition.strategy {
        Strategy::Check { columns: CheckColumns::Listed(listed), .. } => listed.as_slice(),
        _ => &[],
    };
    let settings = (definition.key.iter().map(|part| ("unique_key", part.as_str())))
        .chain(definition.strategy.updated_at().map(|time| ("updated_at", time)))
        .chain(checked.iter().map(|column| ("check_cols", column.as_str())));
    let known = Columns::new(session.dialect(), &columns);
    for (setting, written) in settings.filter(|(_, written)| known.find(written).is_none()) {
        session.describe(&nothing_of(Sql::raw(written))).map_err(|error| {
            let is_name = session.dialect().parse_name(written).is_some();
            let unknown = known.require(written, "the source").err().filter(|_| is_name);
            unknown
                .unwrap_or(error)
                .context(format!("`{setting}`"))
                .at(definition.origin.of(setting))
        })?;
    }
    Ok(match warnings.is_empty() {
        true => Verdict::Pass(format!("readable, {}", counted(columns.len() as u64, "column"))),
        false => Verdict::Warn(warnings.join("; ")),
    })
}

fn table(snapshot: &Snapshot, session: &Connection) -> Result<Verdict> {
    let (warehouse, definition) = (session.as_ref(), &snapshot.definition);
    let own_tables = Reader::own_tables(warehouse, definition);
    let rights = match warehouse.missing_rights(&definition.table, &own_tables)? {
        Some(missing) if !missing.is_empty() => return Ok(Verdict::Fail(missing)),
        Some(_) => "may be written",
        None => "rights show only in a run",
    };
    let _transaction = Reader::begin(warehouse, &[definition], true)?;
    let (reader, label) = (Reader::open(warehouse, definition)?, definition.table.label());
    let state = match (warehouse.table(&definition.table)?.is_some(), reader.has_log()) {
        (false, false) => "the first run creates it",
        (false, true) => {
            return Err(Error::failed(format!("{label} was dropped, but its log remains"))
                .hint("restore the table, or start over with `dimsnap snapshot --reset`"));
        }
        (true, true) => reader.table().map(|_| "it has a log")?,
        (true, false) => reader.table().map(|_| "the first run adopts it")?,
    };
    Ok(Verdict::Pass(format!("{label}: {rights}; {state}")))
}

/// Advice for a table whose closed rows outnumber its current ones, since every run reads them.
fn growth(snapshot: &Snapshot, session: &Connection) -> Result<Option<String>> {
    let (definition, settings) = (&snapshot.definition, &snapshot.definition.settings);
    let unset = [("`protect: true`", settings.protect), ("`indexed: true`", settings.indexed)];
    let unset: Vec<_> = unset.iter().filter(|(_, is_set)| !is_set).map(|(name, _)| *name).collect();
    if unset.is_empty() || session.fittings().is_none() {
        return Ok(None);
    }
    let counts = Reader::within(session.as_ref(), definition, |reader| {
        let View { shape, rows } = reader.table()?;
        session.counts(&sql!(
            "select count(*), count(case when {} then 1 end) from {rows}",
            shape.is_current()
        ))
    })?;
    let [rows, current] = counts[..] else { return Ok(None) };
    Ok((rows > 2 * current).then(|| {
        format!(
            "{} of {} are closed; {} under `meta.dimsnap` would spare each run reading them",
            rows - current,
            counted(rows, "row"),
            unset.join(" and ")
        )
    }))
}

//! One HTML page about snapshots' histories. It has no script and loads nothing.
//!
//! This code gathers plain values; the template lays them out and escapes every one.

mod commits;
mod keys;
mod overview;
mod wording;

use chrono::{TimeDelta, Utc};
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde::Serialize;

use crate::error::{Error, Result};
use crate::history::{Reader, View};
use crate::project::{Project, Snapshot};
use crate::sql::{Sql, sql};
use crate::verify::{self, Status};
use crate::warehouse::{Connection, Warehouse};
use overview::Overview;
use wording::{grouped, to_minute};

const TEMPLATE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");

#[derive(Serialize)]
pub struct Section {
    name: String,
    table: String,
    key: String,
    strategy: &'static str,
    /// `None` if it could not be read.
    overview: Option<Overview>,
    /// Why there are no figures.
    note: Option<String>,
    figures: Option<Figures>,
    checks: Vec<CheckLine>,
}

#[derive(Serialize)]
struct Figures {
    rows: u64,
    current: u64,
    log: commits::Log,
    /// The versions that follow another of their key.
    changes: u64,
    /// Most often changed first.
    churn: Vec<Churn>,
    timelines: keys::Timelines,
}

#[derive(Serialize)]
struct Churn {
    column: String,
    changes: u64,
}

#[derive(Serialize)]
struct CheckLine {
    name: String,
    status: &'static str,
    detail: String,
}

impl Section {
    /// A section with nothing but `note`.
    pub fn noting(snapshot: &Snapshot, note: impl Into<String>) -> Self {
        let definition = &snapshot.definition;
        Self {
            name: definition.name.clone(),
            table: definition.table.label(),
            key: definition.key.join(", "),
            strategy: definition.strategy.name(),
            overview: None,
            note: Some(note.into()),
            figures: None,
            checks: Vec::new(),
        }
    }

    /// `most_keys` is how many timelines to draw. It writes nothing.
    pub fn gather(
        project: &Project,
        snapshot: &Snapshot,
        session: &Connection,
        (most_keys, stale_after): (usize, Option<TimeDelta>),
    ) -> Result<Self> {
        session.route(&snapshot.routing)?;
        let mut not_run =
            Self::noting(snapshot, "It has no table yet; `dimsnap snapshot` makes it.");
        // Whoever may read only the table still gets the rest.
        let status = crate::history::status::Status::read(session.as_ref(), &snapshot.definition);
        not_run.overview = status.ok().map(|status| Overview::of(status, stale_after));
        if session.table(&snapshot.definition.table)?.is_none() {
            return Ok(not_run);
        }
        let figures = Some(figures(session.as_ref(), snapshot, most_keys)?);
        let mut checks = verify::verify(project, snapshot, session, None, false)?;
        checks.sort_by_key(|check| check.status != Status::Fail);
        let line = |check: verify::Check| CheckLine {
            status: check.status.name(),
            detail: check.detail.unwrap_or_default(),
            name: check.name,
        };
        Ok(Self { note: None, figures, checks: checks.into_iter().map(line).collect(), ..not_run })
    }

    pub fn failed_checks(&self) -> u64 {
        self.checks.iter().filter(|check| check.status == Status::Fail.name()).count() as u64
    }
}

fn figures(warehouse: &dyn Warehouse, snapshot: &Snapshot, most_keys: usize) -> Result<Figures> {
    let _transaction = Reader::begin(warehouse, &[&snapshot.definition], true)?;
    let reader = Reader::open(warehouse, &snapshot.definition)?;
    let view = reader.table()?;
    let versions = reader.has_log().then(|| reader.versions()).transpose()?;
    let last_run = versions.as_ref().and_then(|versions| versions.head()?.run_time);
    let counts = warehouse.counts(&counting_query(&view))?;
    let Some((&[rows, current, changes], by_column)) = counts.split_first_chunk() else {
        return Err(Error::failed("the warehouse gave no counts"));
    };
    let key = view.shape.key_columns();
    let mut churn: Vec<_> = (view.shape.data_columns().zip(by_column))
        .filter(|(column, changes)| **changes > 0 || !key.contains(column))
        .map(|(column, &changes)| Churn { column: column.name.name().to_owned(), changes })
        .collect();
    churn.sort_by_key(|churn| std::cmp::Reverse(churn.changes));
    Ok(Figures {
        rows,
        current,
        log: versions.as_ref().map(commits::Log::of).unwrap_or_default(),
        changes,
        churn,
        timelines: keys::timelines(warehouse, &snapshot.definition, &view, most_keys, last_run)?,
    })
}

/// In one pass: rows, current keys, versions that follow another, and how many of those differ
/// from it in each column.
fn counting_query(view: &View) -> Sql {
    let shape = &view.shape;
    let differences = shape.data_columns().map(|column| {
        let value = shape.dialect.comparable(&column.name, &column.data_type);
        sql!("{value} is distinct from lag({value}) over of_key")
    });
    let differences: Vec<_> = differences.collect();
    let flags = differences.iter().enumerate().map(|(at, test)| sql!("({test}) as differs_{at}"));
    let counts = (0..differences.len())
        .map(|at| sql!("count(case when follows and differs_{at} then 1 end)"));
    sql!(
        "
        select count(*), count(case when live then 1 end), count(case when follows then 1 end),
            {:4}
        from (
            select ({}) as live, ({}) as follows,
                {:8}
            from {} as versions
            window of_key as (partition by {} order by {})
        ) as compared",
        Sql::lines(counts),
        shape.is_live(),
        shape.unmarked(sql!("row_number() over of_key > 1")),
        Sql::lines(flags),
        view.rows,
        Sql::list(shape.key().parts()),
        shape.time(&shape.meta.valid_from),
    )
}

pub fn page(project: &Project, sections: &[Section]) -> Result<String> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.add_filter("grouped", grouped);
    // Before escaping, which would hide a secret from the search.
    environment.set_formatter(|out, state, value| {
        match value.as_str().filter(|_| !value.is_safe()) {
            Some(text) => {
                minijinja::escape_formatter(out, state, &crate::secrets::scrub(text).into())
            }
            None => minijinja::escape_formatter(out, state, value),
        }
    });
    let context = minijinja::context! {
        project => project.name(),
        target => project.target().name.clone(),
        engine => project.target().dialect.name(),
        made_at => to_minute(Utc::now().naive_utc()),
        version => env!("CARGO_PKG_VERSION"),
        style => STYLE,
        sections => Serde(sections),
    };
    // The name's ending turns escaping on.
    let rendered = environment.render_named_str("page.html", TEMPLATE, context);
    rendered.map_err(|error| Error::failed(format!("cannot lay out the report: {error:#}")))
}

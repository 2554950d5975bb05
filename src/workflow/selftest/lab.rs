//! One scenario's source and snapshot, and the ways to run and read them.

use std::path::Path;

use crate::definition::{CheckColumns, Definition, Strategy};
use crate::error::{Error, Result};
use crate::history::tag::{self, NewTag};
use crate::history::{Commit, Reader, Ref, WriteOptions, Writer, write_all};
use crate::project::{DataTest, HookPhase, Input, RenderContext, Snapshot};
use crate::run::{Outcome, RunOptions, Task, Templates};
use crate::sql::{DataType, Relation, Sql, sql};
use crate::time::Moment;
use crate::warehouse::{Connection, Connector, TableFormat};
use crate::workflow::publish::recorded_run;

#[derive(Clone)]
pub struct Lab<'a> {
    pub connector: &'a Connector,
    pub session: &'a Connection,
    /// At first with the `check` strategy on every column, and the key `id`.
    pub definition: Definition,
    /// Called once a run has taken its turn.
    pub on_turn: &'a (dyn Fn() + Sync),
    source: Relation,
}

/// Midnight of a day in January 2026.
pub fn day(number: u32) -> Result<Moment> {
    Moment::parse(&format!("2026-01-{number:02}"))
}

pub fn expect(what: &str, expected: &str, found: &str) -> Result<()> {
    match expected == found {
        true => Ok(()),
        false => Err(Error::failed(format!("{what}: expected `{expected}`, found `{found}`"))),
    }
}

impl<'a> Lab<'a> {
    pub fn new(
        connector: &'a Connector,
        session: &'a Connection,
        place: &Relation,
        name: &str,
    ) -> Self {
        let table =
            |suffix| place.sibling(session.dialect().unquoted(&format!("{name}_{suffix}")).name());
        let strategy = Strategy::Check { columns: CheckColumns::All, updated_at: None };
        let mut definition = Definition::new(name, table("history"), "id", strategy);
        definition.settings.timezone = Some("UTC".to_owned());
        Self { connector, session, definition, on_turn: &|| (), source: table("source") }
    }

    pub fn table(&self) -> &Relation {
        &self.definition.table
    }

    pub fn format(&self) -> Result<Option<TableFormat>> {
        self.session.formats().map(|formats| formats.format(self.table())).transpose()
    }

    /// The type of a time with a zone, which some table formats keep only to the millisecond.
    pub fn instant_type(&self) -> Result<DataType> {
        let dialect = self.session.dialect();
        Ok(self.format()?.map_or(dialect.instant_type(), |it| dialect.parse_type(it.instant_type)))
    }

    /// Makes the source anew, with a row for each select list.
    pub fn load(&self, rows: impl IntoIterator<Item = Sql>) -> Result<()> {
        let (source, rows) = (&self.source, rows.into_iter().map(|values| sql!("select {values}")));
        self.session.execute(&sql!("drop table if exists {source}"))?;
        self.session.execute(&sql!("create table {source} as\n{}", Sql::union_all(rows)))
    }

    /// The select list for a row of an `id` and a `zone`.
    pub fn courier(&self, id: u32, zone: &str) -> Sql {
        let text = self.session.dialect().text_type();
        sql!("cast({id} as bigint) as id, cast({} as {text}) as zone", Sql::literal(zone))
    }

    pub fn run(&self, on: u32) -> Result<Outcome> {
        self.run_at(Some(day(on)?))
    }

    /// Without `now`, by the warehouse's clock.
    pub fn run_at(&self, now: Option<Moment>) -> Result<Outcome> {
        let options = RunOptions { now, ..RunOptions::default() };
        recorded_run(
            &Task::new(self, &Snapshot::of(self.definition.clone()), self.session, &options),
            false,
        )
    }

    /// Loads couriers and runs.
    pub fn take(&self, on: u32, couriers: &[(u32, &str)]) -> Result<Outcome> {
        self.load(couriers.iter().map(|(id, zone)| self.courier(*id, zone)))?;
        self.run(on)
    }

    pub fn write<T>(&self, work: impl FnMut(&mut Writer<'_>) -> Result<T>) -> Result<()> {
        let (warehouse, options) = (self.session.as_ref(), WriteOptions::default());
        let written =
            write_all(warehouse, &[&self.definition], (&options, "selftest"), work, |_| Ok(()));
        written.and(warehouse.drop_staged())
    }

    /// Tags the table as it is.
    pub fn tag(&self) -> Result<()> {
        let new = NewTag { name: "before", at: &Ref::main(), retain: None, copy: false };
        self.write(|writer| tag::create(writer, &new))
    }

    /// Rows with spaces between their values, and `; ` between them.
    pub fn read(&self, query: &Sql) -> Result<String> {
        let line = |row: Vec<Option<String>>| {
            Vec::from_iter(row.iter().flatten().map(String::as_str)).join(" ")
        };
        Ok(Vec::from_iter(self.session.rows(query)?.into_iter().map(line)).join("; "))
    }

    /// Each row at a version as its id, its zone, the days on which it starts and ends, and `True` for a marker.
    pub fn expect_history(&self, at: Option<u64>, expected: &str) -> Result<()> {
        let found = Reader::within(self.session.as_ref(), &self.definition, |reader| {
            let view = reader.view(at.map(Ref::Version).as_ref())?;
            let (shape, meta) = (&view.shape, &view.shape.meta);
            let [start, end] = [&meta.valid_from, &meta.valid_to].map(|time| {
                sql!(
                    "cast(extract(day from {}) as bigint)",
                    shape.dialect.wall_time(time, &shape.type_of(time))
                )
            });
            self.read(&sql!(
                "select id, zone, {start} as opened, {end} as closed, case when {} then 'True' end as marked\nfrom {} as versions order by id, opened",
                shape.is_marker(),
                view.rows
            ))
        })?;
        expect("the history", expected, &found)
    }

    pub fn expect_log(&self, expected: &str) -> Result<()> {
        let commits = Reader::within(self.session.as_ref(), &self.definition, |reader| {
            Ok(reader.versions()?.commits)
        })?;
        let line = |commit: &Commit| format!("{} {}", commit.version, commit.operation.name());
        expect("the log", expected, &Vec::from_iter(commits.iter().map(line)).join("; "))
    }
}

impl Templates for Lab<'_> {
    fn invocation_id(&self) -> &str {
        "selftest"
    }

    fn compile(&self, _: &Snapshot, _: &RenderContext) -> Result<Sql> {
        Ok(Sql::raw(&self.session.dialect().written(&sql!("select * from {}", self.source))))
    }

    fn own_time(&self, _: &Connection) -> Result<Option<Moment>> {
        (self.on_turn)();
        Ok(None)
    }

    fn sql_header(&self, _: &Snapshot, _: &RenderContext) -> Result<Option<Sql>> {
        Ok(None)
    }

    fn run_hooks(&self, _: &Snapshot, _: HookPhase, _: &Connection) -> Result<()> {
        Ok(())
    }

    fn has_table_options(&self, _: &Definition) -> bool {
        false
    }

    fn apply_table_options(&self, _: &Definition, _: &Connection, _: bool) -> Result<()> {
        Ok(())
    }

    fn data_tests(&self, _: &Snapshot, _: &RenderContext) -> Result<Vec<DataTest>> {
        Ok(Vec::new())
    }

    fn inputs(&self, _: &Snapshot) -> Result<Vec<Input>> {
        Ok(Vec::new())
    }

    fn knows_external_sources(&self) -> bool {
        false
    }

    fn snapshot_tables(&self) -> Result<Vec<Relation>> {
        Ok(Vec::new())
    }

    fn root(&self) -> &Path {
        Path::new(".")
    }
}

//! Commands over one snapshot or a selection of them.

use std::sync::Arc;

use super::app::{App, access_for, note_dry_run};
use super::console;
use super::output::{Field, Output, cell};
use super::targets::{Chosen, none_selected};
use crate::error::{Error, Result, listed};
use crate::history::{Reader, WriteOptions, Writer, write_all};
use crate::project::{Project, Snapshot};
use crate::warehouse::{Connection, Covers, Row};

const NOTHING_WRITTEN: &str = "no snapshot was changed; --exclude leaves one out";

/// Snapshots, by name, and a connection to their warehouse.
pub struct Group {
    pub project: Project,
    pub snapshots: Vec<Arc<Snapshot>>,
    pub session: Connection,
    pub options: WriteOptions,
    /// Its rows say which snapshot they are about, and one that has nothing to act on is passed over.
    pub is_selection: bool,
}

/// What a command did to one snapshot.
pub struct Done<T> {
    pub name: String,
    pub result: T,
    pub warnings: Vec<String>,
}

impl<T> Done<T> {
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Done<U> {
        Done { name: self.name, result: change(self.result), warnings: self.warnings }
    }
}

/// A column may be missing from some of a selection. One that all lack is a slip.
pub fn check_known<'a>(
    wanted: &[String],
    found: impl Iterator<Item = &'a String> + Clone,
) -> Result<()> {
    match wanted.iter().find(|name| !found.clone().any(|it| it == *name)) {
        None => Ok(()),
        Some(name) => Err(Error::usage(format!("no selected snapshot has a column `{name}`"))
            .hint("check its spelling")),
    }
}

impl App {
    /// Connects for writing, unless `options` is a dry run.
    pub fn group(&self, chosen: &Chosen, options: WriteOptions) -> Result<Group> {
        let project = self.project()?;
        let mut snapshots = chosen.snapshots(&project)?;
        snapshots.sort_by(|a, b| a.definition.name.cmp(&b.definition.name));
        let first = snapshots.first().ok_or_else(none_selected)?;
        let session = self.connector(&project, access_for(&options))?.connect()?;
        session.route(&first.routing)?;
        let is_selection = matches!(chosen, Chosen::Selected(_));
        Ok(Group { project, snapshots, session, options, is_selection })
    }

    pub fn group_to_read(&self, chosen: &Chosen) -> Result<Group> {
        self.group(chosen, WriteOptions { dry_run: true, message: None })
    }
}

impl Group {
    /// Runs `work` on each, in a read-only transaction of its own.
    pub fn read<T>(&self, work: impl Fn(&Reader<'_>) -> Result<T>) -> Result<Vec<Done<T>>> {
        let read = |snapshot: &Arc<Snapshot>| {
            let (warehouse, name) = (self.session.as_ref(), snapshot.definition.name.clone());
            warehouse.route(&snapshot.routing)?;
            let result = Reader::within(warehouse, &snapshot.definition, &work)?;
            Ok(Done { name, result, warnings: Vec::new() })
        };
        self.snapshots.iter().map(read).collect()
    }

    /// Runs `work` on each, under all their locks, and in one transaction where there are any.
    pub fn write<T>(&self, work: impl Fn(&mut Writer<'_>) -> Result<T>) -> Result<Vec<Done<T>>> {
        self.write_if(work, |_| Ok(()))
    }

    /// [`Group::write`], but in a selection a snapshot that has never run gives `None`.
    pub fn write_existing<T>(
        &self,
        work: impl Fn(&mut Writer<'_>) -> Result<Option<T>>,
    ) -> Result<Vec<Done<Option<T>>>> {
        self.write(|writer| if self.passes_over(writer) { Ok(None) } else { work(writer) })
    }

    pub fn passes_over(&self, writer: &Writer<'_>) -> bool {
        self.is_selection && writer.next_version() == 1
    }

    /// Whether an earlier try of this command may have stopped half-way.
    pub fn resumes(&self) -> bool {
        self.is_selection && self.is_piecemeal()
    }

    fn is_piecemeal(&self) -> bool {
        self.session.capabilities().transaction != Covers::Everything
    }

    /// [`Group::write`], which `verdict` may refuse once it has seen every result.
    pub fn write_if<T>(
        &self,
        work: impl Fn(&mut Writer<'_>) -> Result<T>,
        verdict: impl Fn(&[Done<T>]) -> Result<()>,
    ) -> Result<Vec<Done<T>>> {
        let (warehouse, options) = (self.session.as_ref(), &self.options);
        let is_several = self.snapshots.len() > 1 && !options.dry_run;
        let definitions: Vec<_> = self.snapshots.iter().map(|it| &it.definition).collect();
        let pass = |options: &WriteOptions, is_check: bool| {
            let each = |writer: &mut Writer<'_>| self.write_one(writer, is_check, &work);
            let run_id = self.project.invocation_id();
            write_all(warehouse, &definitions, (options, run_id), each, &verdict)
        };
        let written = if is_several && self.is_piecemeal() {
            pass(&WriteOptions { dry_run: true, ..options.clone() }, true)
                .map_err(|error| error.hint(NOTHING_WRITTEN))?;
            pass(options, false).map_err(|error| {
                error.hint("some snapshots may be written; the same command goes on with the rest")
            })
        } else {
            self.check_one_database()
                .and_then(|()| pass(options, false))
                .map_err(|error| if is_several { error.hint(NOTHING_WRITTEN) } else { error })
        };
        note_dry_run(options);
        let mut done = written?;
        done.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(done)
    }

    /// A check shows its warnings only if they are errors, since the write will repeat them.
    fn write_one<T>(
        &self,
        writer: &mut Writer<'_>,
        is_check: bool,
        work: impl Fn(&mut Writer<'_>) -> Result<T>,
    ) -> Result<Done<T>> {
        let (name, mut warnings) = (writer.definition().name.clone(), Vec::new());
        let mut own = self.snapshots.iter().filter(|it| it.definition.name == name);
        own.try_for_each(|snapshot| self.session.route(&snapshot.routing))?;
        let mut tell = |writer: &mut Writer<'_>| {
            let new = writer.take_warnings();
            if !is_check || console::warnings_are_errors() {
                console::warnings(&name, &new);
            }
            warnings.extend(new);
            console::check_warnings()
        };
        tell(writer)?;
        let result = work(writer)?;
        let is_clear = tell(writer);
        // It may be too late to refuse.
        if !writer.is_final() || writer.is_dry_run() {
            is_clear?;
        }
        Ok(Done { name, result, warnings })
    }

    fn check_one_database(&self) -> Result<()> {
        let mut databases: Vec<_> = (self.snapshots.iter())
            .filter_map(|it| Some(it.definition.table.database.as_ref()?.name().to_lowercase()))
            .collect();
        databases.sort();
        databases.dedup();
        if databases.len() < 2 || self.is_piecemeal() {
            return Ok(());
        }
        Err(Error::usage(format!("one transaction cannot write to {}", listed(databases)))
            .hint("select the snapshots of one database at a time"))
    }

    /// A line about one snapshot, which it names if there are several.
    pub fn tell(&self, name: &str, text: &str) {
        console::info(&if self.is_selection { format!("{name}: {text}") } else { text.to_owned() });
    }

    /// Prints each snapshot's rows.
    pub fn list<T>(
        &self,
        output: Output,
        fields: &[Field],
        done: &[Done<T>],
        rows: impl Fn(&T) -> Vec<Row>,
    ) -> Result<()> {
        let (fields, rows) = self.named(fields, done, rows);
        output.fields(&fields, rows.into_iter().map(|(row, _)| row))
    }

    /// [`Group::list`] for the results of a write, which have its warnings.
    pub fn print<T>(
        &self,
        output: Output,
        fields: &[Field],
        done: &[Done<T>],
        rows: impl Fn(&T) -> Vec<Row>,
    ) -> Result<()> {
        let (fields, rows) = self.named(fields, done, rows);
        output.results(&fields, rows)
    }

    fn named<T>(
        &self,
        fields: &[Field],
        done: &[Done<T>],
        rows: impl Fn(&T) -> Vec<Row>,
    ) -> (Vec<Field>, Vec<(Row, Vec<String>)>) {
        let naming = self.is_selection.then_some(Field::Text("snapshot"));
        let rows = done.iter().flat_map(|Done { name, result, warnings }| {
            let named = move |row| naming.iter().map(|_| cell(name)).chain(row).collect();
            rows(result).into_iter().map(move |row| (named(row), warnings.clone()))
        });
        (naming.into_iter().chain(fields.iter().copied()).collect(), rows.collect())
    }
}

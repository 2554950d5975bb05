//! Commits on an engine without transactions, whose tables keep snapshots of their own.
//!
//! One statement changes the rows, and that is the commit point. An intent is stored before it and
//! the log's row after it, so that whoever comes next can finish the log if the writer dies between.
//!
//! A journal, if there is one, is written first: undoing what has not happened changes nothing.

use chrono::{SubsecRound, Utc};

use super::ddl;
use super::merge::merge;
use super::plan::Deletion;
use super::protocol::Protocol;
use super::script::{Script, check_affected};
use super::standing::Standing;
use super::tally::Tally;
use crate::error::{Error, Result};
use crate::history::edit::Edit;
use crate::history::log::stored::{self, LOG_COLUMNS};
use crate::history::log::{Commit, Operation, Pin, intent, table as log};
use crate::history::past::Entries;
use crate::history::token::{Token, pin};
use crate::sql::{Sql, sql};
use crate::warehouse::{TableFormats, TableSnapshots};

const OVERTAKEN: &str = "another writer changed the table meanwhile, so no row was written";

pub struct ByIntent<'a>(pub &'a dyn TableFormats);

impl Protocol for ByIntent<'_> {
    fn is_final(&self) -> bool {
        true
    }

    fn settle(&self, standing: &mut Standing<'_>) -> Result<()> {
        let store = standing.store;
        let Some(declared) = intent::find(store)? else { return Ok(()) };
        if declared.version == standing.next_version() && store.describe()?.is_some() {
            intent::statement(&declared).map_or(Ok(()), |id| self.0.put_to_rest(id))?;
            let snapshots = self.0.snapshots(store.table())?;
            if let Some(commit) = intent::carried_out(declared, standing.head(), &snapshots) {
                if store.definition.settings.timezone.is_none() {
                    store.warehouse.set_zone(&commit.state.zone)?;
                    standing.zone.clone_from(&commit.state.zone);
                }
                if !commit.particulars.renamed.is_empty() && !standing.options.dry_run {
                    ddl::rename_columns(store, &commit.particulars.renamed, true)?;
                }
                warn_if_overtaken(standing, &commit);
                standing.seal(commit, None)?;
            }
        }
        if standing.options.dry_run {
            return Ok(());
        }
        let mut script = Script::new(store.warehouse);
        standing.save(&mut script).and_then(|()| script.send())?;
        self.conclude(standing)
    }

    fn guard(&self, standing: &Standing<'_>) -> Result<Option<Sql>> {
        self.0.still_at(standing.store.table(), self.seen(standing)?.current, OVERTAKEN).map(Some)
    }

    fn clear_after(&self, standing: &Standing<'_>, version: u64) -> Result<()> {
        let Some(journal) = &standing.journal else { return Ok(()) };
        let tests = [sql!("_dimsnap_version > {version}")].into_iter().chain(self.guard(standing)?);
        let (warehouse, filter) = (standing.store.warehouse, sql!("where {}", Sql::all(tests)));
        let mut script = Script::new(warehouse);
        script.delete(&Deletion::counted(warehouse, &journal.table, filter)?)?;
        script.send()
    }

    fn create(
        &self,
        standing: &mut Standing<'_>,
        commit: &mut Commit,
        statement: &Sql,
        rows: &Sql,
    ) -> Result<()> {
        let planned = match commit.operation == Operation::Publish || commit.state.rules.change_log
        {
            true => standing.store.warehouse.count_rows(rows)?,
            false => commit.counts.inserted,
        };
        standing.token = Some(Token::Snapshots(self.seen(standing)?));
        self.write(standing, commit, statement, planned)
    }

    fn edit(
        &self,
        standing: &mut Standing<'_>,
        commit: &mut Commit,
        edit: &Edit,
        script: &mut Script<'_>,
    ) -> Result<()> {
        let (store, table) = (standing.store, standing.store.holding(&commit.state.shape));
        let guard = self.guard(standing)?.unwrap_or_default();
        let counted = || Tally::of(store.warehouse, edit, &table).map(|tally| tally.counts);
        let planned = edit.counts.map_or_else(counted, Ok)?.total();
        if let Some((journal, head)) = standing.journal.as_ref().zip(standing.head())
            && standing.keeps_journal()?
        {
            self.clear_after(standing, head.version)?;
            let entries = Entries::undoing(edit, &table);
            let insert =
                journal.recording(table.shape.dialect, commit.version, &entries, Some(&guard));
            insert.into_iter().for_each(|insert| script.change(&journal.table, insert, planned));
            script.send()?;
        }
        match merge(store.table(), &table.shape, edit, &[], &guard) {
            Some(statement) => self.write(standing, commit, &statement, planned),
            None => standing.stamp(commit),
        }
    }

    fn restore(
        &self,
        standing: &mut Standing<'_>,
        commit: &mut Commit,
        snapshot: i64,
    ) -> Result<()> {
        let (store, seen) = (standing.store, self.seen(standing)?);
        commit.pin = Some(pin(store, &seen, Some(snapshot), &commit.state.shape.columns)?);
        if seen.current != Some(snapshot) {
            declare(standing, commit.clone())?;
            // The procedure takes no guard, so this is as late as it can be asked.
            if self.0.snapshots(store.table())?.current != seen.current {
                return self.conclude(standing).and(Err(Error::failed(OVERTAKEN)));
            }
            self.0.restore(store.table(), snapshot)?;
        }
        standing.token = Some(Token::Snapshots(TableSnapshots { current: Some(snapshot), ..seen }));
        Ok(())
    }

    /// Each table takes a statement, so the intent tells the next writer to see to the rest.
    fn rename(&self, standing: &mut Standing<'_>, commit: &Commit) -> Result<()> {
        let (store, mut intent) = (standing.store, commit.clone());
        let format = self.0.format(store.table())?;
        if !format.renames_columns {
            return Err(Error::failed(format!("{} tables cannot rename a column", format.name))
                .hint("give the column its old name in the snapshot's query"));
        }
        standing.stamp(&mut intent).and_then(|()| declare(standing, intent))?;
        let columns = || Ok::<_, Error>(store.describe()?.map(|table| table.columns));
        let before = columns()?;
        ddl::rename_columns(store, &commit.particulars.renamed, false).or_else(|error| {
            match columns()? == before {
                true => self.conclude(standing).and(Err(error)),
                false => Err(error.hint("the next command that writes completes the rename")),
            }
        })
    }

    fn conclude(&self, standing: &Standing<'_>) -> Result<()> {
        let store = standing.store;
        store.warehouse.execute(&sql!("drop table if exists {}", store.intent_table()))
    }
}

impl ByIntent<'_> {
    /// The table's snapshots when it was last looked at.
    fn seen(&self, standing: &Standing<'_>) -> Result<TableSnapshots> {
        match &standing.token {
            Some(Token::Snapshots(snapshots)) => Ok(snapshots.clone()),
            _ => self.0.format(standing.store.table()).map(TableSnapshots::none),
        }
    }

    /// The commit point.
    fn write(
        &self,
        standing: &mut Standing<'_>,
        commit: &mut Commit,
        statement: &Sql,
        planned: u64,
    ) -> Result<()> {
        let (store, mut intent) = (standing.store, commit.clone());
        let outcome = self.0.execute_announced(statement, &mut |id| {
            intent.pin = Some(Pin { statement: Some(id.to_owned()), ..Pin::default() });
            declare(standing, intent.clone())
        });
        // An error does not show that nothing was written: its answer may have been lost.
        let id = intent::statement(&intent).map(str::to_owned);
        let ended =
            id.as_ref().filter(|_| outcome.is_err()).map_or(Ok(()), |id| self.0.put_to_rest(id));
        let snapshots = match (&outcome, standing.table.is_some()) {
            (Err(_), false) if matches!(store.describe(), Ok(None)) => self.seen(standing),
            _ => self.0.snapshots(store.table()),
        };
        let snapshots = ended.and(snapshots).map_err(|error| {
            let error = outcome.clone().err().unwrap_or(error);
            error.hint("`dimsnap log` shows whether the rows were written")
        })?;
        let made = intent::carried_out(intent, standing.head(), &snapshots);
        if let Ok(affected) = outcome
            && let Err(error) = check_affected(store.table(), affected, planned)
        {
            let remains = self.take_back(standing, made.as_ref(), &snapshots)?;
            return Err(remains.into_iter().fold(error, Error::hint));
        }
        match (made, outcome) {
            (Some(made), _) => {
                warn_if_overtaken(standing, &made);
                standing.token = Some(Token::Snapshots(snapshots));
                *commit = Commit { committed_at: Utc::now().naive_utc().trunc_subsecs(6), ..made };
                Ok(())
            }
            (None, Err(error)) => {
                if intent::find(store)?.is_some_and(|it| intent::statement(&it) == id.as_deref()) {
                    self.conclude(standing)?;
                }
                Err(error)
            }
            // The statement found no row to write.
            (None, Ok(_)) => standing.stamp(commit),
        }
    }

    /// After a statement that wrote other rows than planned. Says what remains if it cannot be undone.
    fn take_back(
        &self,
        standing: &Standing<'_>,
        made: Option<&Commit>,
        snapshots: &TableSnapshots,
    ) -> Result<Option<&'static str>> {
        self.conclude(standing)?;
        let Some(made) = made else { return Ok(None) };
        let is_ours_alone = made.operation != Operation::External && made.is_current_in(snapshots);
        match self
            .seen(standing)?
            .current
            .filter(|_| is_ours_alone && snapshots.format.travels_in_time)
        {
            Some(before) => self.0.restore(standing.store.table(), before).map(|()| None),
            None => Ok(Some(
                "what was written stays, and will be logged as another writer's; `dimsnap verify` checks it",
            )),
        }
    }
}

fn declare(Standing { store, tips, .. }: &Standing<'_>, mut commit: Commit) -> Result<()> {
    log::seal(&mut commit, tips.head.as_ref(), tips.newest.as_ref())?;
    store.warehouse.execute(&sql!(
        "create table {} as\n{}",
        store.intent_table(),
        LOG_COLUMNS.selection(store.warehouse.dialect(), &stored::to_row(&commit))
    ))
}

fn warn_if_overtaken(standing: &mut Standing<'_>, made: &Commit) {
    if made.operation == Operation::External {
        standing.warnings.push(format!(
            "another writer changed the table during a commit; both changes are \
            recorded as one external commit, which `dimsnap verify {}` checks",
            standing.store.definition.name
        ));
    }
}

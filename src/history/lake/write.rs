//! The writer's side of the protocol.

use chrono::{SubsecRound, Utc};

use super::{Pin, intent, statements};
use crate::error::{Error, Result};
use crate::history::journal::Journal;
use crate::history::log::{self, Tips};
use crate::history::writer::AfterWrite;
use crate::history::{Commit, Edit, Entry, MAIN, Operation, Shape, Versions, Writer};
use crate::sql::{Column, Columns, Sql, sql};
use crate::warehouse::{Lake, TableSnapshots};

const OVERTAKEN: &str = "another writer changed the table meanwhile, so no row was written";

impl Writer<'_> {
    /// Logs the commit of a writer that died after its commit point.
    pub(in crate::history) fn settle(&mut self, lake: &dyn Lake) -> Result<()> {
        let Some(declared) = intent::find(self.store)? else { return Ok(()) };
        if declared.version == self.next_version() && self.table.is_some() {
            intent::statement(&declared).map_or(Ok(()), |id| lake.put_to_rest(id))?;
            let snapshots = lake.snapshots(self.store.table())?;
            if let Some(commit) = intent::carried_out(declared, &snapshots) {
                if self.store.definition.settings.timezone.is_none() {
                    self.store.warehouse.set_zone(&commit.state.zone)?;
                    self.zone.clone_from(&commit.state.zone);
                }
                self.append_to_main(commit)?;
            }
        }
        intent::withdraw(self.store)
    }

    /// [`Writer::catch_up`] for a table that has `columns`.
    pub(in crate::history) fn catch_up_with(
        &mut self,
        lake: &dyn Lake,
        columns: &[Column],
    ) -> Result<()> {
        let (store, head) = (self.store, self.head().cloned());
        self.snapshots = lake.snapshots(store.table())?;
        let shape = store.view(columns, head.as_ref().map(|head| &head.state.shape))?.shape;
        let live = sql!("select count(*) from {} where {}", store.table(), shape.is_live());
        self.live_rows = store.warehouse.count(&live)?;
        let mut commit = match &head {
            None => self.draft(self.first_entry(Operation::Adopt, shape), MAIN),
            Some(head) => match self.external_commit(head, shape) {
                Some(commit) => commit,
                None => return Ok(()),
            },
        };
        commit.pin = Some(self.pin(lake, self.snapshots.current, columns)?);
        log::seal(&mut commit, head.as_ref(), self.tips.newest.as_ref())?;
        self.tips = Tips { head: Some(commit.clone()), newest: Some(commit.clone()) };
        self.unsaved.push(commit);
        Ok(())
    }

    /// Stores what [`Writer::catch_up`] held back so that a refused run would leave no trace.
    pub fn start_writing(&mut self) -> Result<()> {
        let Some(lake) = self.store.warehouse.lake().filter(|_| !self.store.dry_run) else {
            return Ok(());
        };
        for commit in std::mem::take(&mut self.unsaved) {
            if let Some(parent) = commit.parent.filter(|_| self.keeps_journal()) {
                Journal::discard_after(self.store, parent, &self.guard(lake)?)?;
            }
            log::save(self.store, &commit)?;
        }
        Ok(())
    }

    /// A condition that fails its statement if this writer has been overtaken or has lost its lock.
    pub(in crate::history) fn guard(&self, lake: &dyn Lake) -> Result<Sql> {
        lake.still_at(self.store.table(), self.snapshots.current, OVERTAKEN)
    }

    /// For a table that exists.
    fn keeps_journal(&self) -> bool {
        !self.snapshots.format.travels_in_time()
    }

    /// `None` if the table is as `head` left it.
    fn external_commit(&mut self, head: &Commit, shape: Shape) -> Option<Commit> {
        let (held, has_same_rows) = (&head.state.shape, head.is_current_in(&self.snapshots));
        if has_same_rows && held.columns == shape.columns {
            return None;
        }
        let mut entry = Entry::following(head, Operation::External);
        let has_only_grown =
            has_same_rows && held.columns.iter().all(|column| shape.columns().has(&column.name));
        if has_only_grown {
            // A run that ended before its rows were written leaves this. The next must still find
            // the columns new.
            let added = shape.data_columns().filter(|column| !held.columns().has(&column.name));
            entry.state.dormant.extend(added.map(|column| column.name.clone()));
            entry.message = Some("columns were added or widened".to_owned());
        } else {
            let barrier = match self.keeps_journal() {
                true => ", behind which versions cannot be read or rolled back to",
                false => "",
            };
            self.warnings.push(format!(
                "another writer has changed the table since version {}; recorded as an external commit{barrier}",
                head.version
            ));
            (entry.state.dormant, entry.state.mark) = (Vec::new(), None);
        }
        entry.state.shape = Shape { key: held.key.clone(), ..shape };
        Some(Commit {
            undoable: has_only_grown || !self.keeps_journal(),
            ..self.draft(entry, MAIN)
        })
    }

    /// [`Writer::commit`]. Post-hooks come after the commit point, and cannot undo it.
    pub(in crate::history) fn commit_to(
        &mut self,
        lake: &dyn Lake,
        entry: Entry,
        edit: &Edit,
        after: Option<AfterWrite<'_>>,
    ) -> Result<Commit> {
        let (table, is_new) = (self.store.table().clone(), self.table.is_none());
        let mut commit = self.draft(entry, MAIN);
        let shape = commit.state.shape.clone();
        self.snapshots.format = lake.format(&table)?;
        commit.undoable = !(is_new && self.keeps_journal());
        self.check_widenings(&shape)?;
        if self.store.dry_run {
            return self.append_to_main(commit);
        }
        let statement = match &self.table {
            None => Some(self.store.creation(&shape, edit)),
            Some(held) => {
                self.store.alter(&held.columns, &shape)?;
                let guard = self.guard(lake)?;
                if let Some(head) = self.head().filter(|_| self.keeps_journal()) {
                    Journal::discard_after(self.store, head.version, &guard)?;
                    edit.record(self.store, &shape, commit.version, Some(&guard))?;
                }
                statements::merge(&table, &shape, edit, &guard)
            }
        };
        let made = statement.map(|it| self.write_rows(lake, &it, &commit)).transpose()?.flatten();
        commit.pin = Some(match made {
            Some(pin) => pin,
            None => self.pin(lake, self.snapshots.current, &shape.columns)?,
        });
        commit.committed_at = Utc::now().naive_utc().trunc_subsecs(6);

        let hooks_ran = after.map_or(Ok(false), |after| after(is_new));
        let logged = self.log_after_hooks(lake, commit, is_new, !matches!(hooks_ran, Ok(false)));
        let commit = logged.map_err(|error| {
            error.hint("the rows were written; the next command that writes completes the log")
        })?;
        hooks_ran.map_err(|error| {
            error.hint(format!(
                "Trino has no transactions: version {} was committed all the same",
                commit.version
            ))
        })?;
        Ok(commit)
    }

    fn check_widenings(&self, shape: &Shape) -> Result<()> {
        let held = self.table.as_ref().map_or(&[][..], |table| &table.columns);
        let format = self.snapshots.format;
        for Column { name, data_type: wide } in &shape.columns {
            let narrow = Columns::new(shape.dialect, held).named(name).map(|it| &it.data_type);
            if let Some(narrow) = narrow.filter(|narrow| !format.widens(narrow, wide)) {
                return Err(Error::failed(format!(
                    "cannot widen `{}` from {narrow} to {wide}: {} has no such change of type",
                    name.name(),
                    format.name()
                ))
                .hint(format!("cast it to {narrow} in the source, or give it a new name there")));
            }
        }
        Ok(())
    }

    /// The commit point. `None` if the statement found no row to write.
    fn write_rows(
        &mut self,
        lake: &dyn Lake,
        statement: &Sql,
        commit: &Commit,
    ) -> Result<Option<Pin>> {
        let mut intent = commit.clone();
        let outcome = lake.execute_announced(statement, &mut |id| {
            intent.pin = Some(Pin { statement: Some(id.to_owned()), ..Pin::default() });
            intent::declare(self.store, intent.clone(), &self.tips)
        });
        // An error does not show that nothing was written: its answer may have been lost.
        let id = intent::statement(&intent).map(str::to_owned);
        let ended =
            id.as_ref().filter(|_| outcome.is_err()).map_or(Ok(()), |id| lake.put_to_rest(id));
        let snapshots = match (&outcome, self.table.is_some()) {
            (Err(_), false) if matches!(self.store.describe(), Ok(None)) => {
                Ok(TableSnapshots::none(self.snapshots.format))
            }
            _ => lake.snapshots(self.store.table()),
        };
        let snapshots = ended.and(snapshots).map_err(|error| {
            outcome
                .clone()
                .err()
                .unwrap_or(error)
                .hint("`dimsnap log` shows whether the rows were written")
        })?;
        if let Some(commit) = intent::carried_out(intent, &snapshots) {
            self.snapshots = snapshots;
            return Ok(commit.pin);
        }
        if let Err(error) = outcome {
            if intent::find(self.store)?.is_some_and(|it| intent::statement(&it) == id.as_deref()) {
                intent::withdraw(self.store)?;
            }
            return Err(error);
        }
        Ok(None)
    }

    /// What hooks did to the table counts as part of the commit.
    fn log_after_hooks(
        &mut self,
        lake: &dyn Lake,
        mut commit: Commit,
        is_new: bool,
        hooks_ran: bool,
    ) -> Result<Commit> {
        if is_new || hooks_ran {
            self.table = self.store.describe()?;
        } else if let Some(table) = &mut self.table {
            table.columns.clone_from(&commit.state.shape.columns);
        }
        if let Some(table) = &self.table {
            let written = std::mem::replace(&mut commit.state.shape.columns, table.columns.clone());
            if hooks_ran {
                self.snapshots = lake.snapshots(self.store.table())?;
                let is_as_written =
                    commit.is_current_in(&self.snapshots) && table.columns.starts_with(&written);
                commit.altered_by_hooks = self.keeps_journal() && !is_as_written;
                commit.pin = Some(self.pin(lake, self.snapshots.current, &table.columns)?);
            }
        }
        let commit = self.append_to_main(commit)?;
        intent::withdraw(self.store)?;
        Ok(commit)
    }

    /// The snapshot to go back to, if that alone gives the table `target`'s rows. Another writer may
    /// have replaced a column by one of the same name, in which the old files have no values.
    pub(in crate::history) fn restorable(
        &self,
        versions: &Versions<'_>,
        target: &Commit,
    ) -> Option<i64> {
        let mut later = versions.main().filter(|later| later.version > target.version);
        let is_all_ours = later.all(|later| later.operation != Operation::External);
        Some(self.snapshots.find(target.snapshot_id()?)?.id)
            .filter(|_| is_all_ours && !self.keeps_journal())
    }

    /// Commits `entry` by making `snapshot` the table's current one.
    pub(in crate::history) fn restore(
        &mut self,
        lake: &dyn Lake,
        entry: Entry,
        snapshot: i64,
    ) -> Result<Commit> {
        let (store, mut commit) = (self.store, self.draft(entry, MAIN));
        commit.pin = Some(self.pin(lake, Some(snapshot), &commit.state.shape.columns)?);
        if !store.dry_run && self.snapshots.current != Some(snapshot) {
            intent::declare(store, commit.clone(), &self.tips)?;
            // The procedure takes no guard, so this is as late as it can be asked.
            if lake.snapshots(store.table())?.current != self.snapshots.current {
                intent::withdraw(store)?;
                return Err(Error::failed(OVERTAKEN));
            }
            lake.restore(store.table(), snapshot)?;
            self.snapshots.current = Some(snapshot);
        }
        self.log_after_hooks(lake, commit, false, false)
    }

    /// For a commit with `columns`, at a snapshot that was not made for it.
    fn pin(&self, lake: &dyn Lake, snapshot: Option<i64>, columns: &[Column]) -> Result<Pin> {
        if self.keeps_journal() {
            let found = snapshot.and_then(|id| self.snapshots.find(id));
            let statement = found.and_then(|it| it.statement.clone());
            return Ok(Pin { snapshot, columns: None, statement });
        }
        let describe = |id| {
            let rows = lake.at(self.store.table(), id);
            self.store.warehouse.describe(&sql!("select * from {rows}"))
        };
        let own = snapshot.map(describe).transpose()?;
        Ok(Pin { snapshot, columns: own.filter(|own| own != columns), statement: None })
    }

    fn append_to_main(&mut self, commit: Commit) -> Result<Commit> {
        let head = self.head().cloned();
        self.append(commit, head.as_ref())
    }
}

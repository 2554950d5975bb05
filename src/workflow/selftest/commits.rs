//! Scenarios about commits: undoing one, one that fails, and two at once.

use std::sync::{Condvar, Mutex};
use std::time::Duration;

use super::lab::{Lab, day, expect};
use crate::error::{Error, Result};
use crate::history::columns::NEW_END;
use crate::history::{Closings, Edit, Entry, Operation, Ref, rollback};
use crate::sql::{Columns, Sql, sql};
use crate::warehouse::Covers;

const BEFORE: &str = "1 north 1; 2 south 1";
const AFTER: &str = "1 north 1 2; 1 west 2; 2 south 1";

/// Takes the first snapshot, and moves a courier in the source.
fn start(lab: &Lab<'_>) -> Result<()> {
    lab.take(1, &[(1, "north"), (2, "south")])?;
    lab.load([lab.courier(1, "west"), lab.courier(2, "south")])
}

pub fn rollback(lab: &Lab<'_>) -> Result<()> {
    start(lab)?;
    lab.tag()?;
    lab.run(2)?;
    lab.expect_history(Some(1), BEFORE)?;
    lab.write(|writer| rollback::rollback(writer, &Ref::Version(1)))?;
    lab.expect_history(None, BEFORE)?;
    lab.expect_history(Some(2), AFTER)?;
    lab.expect_log("1 create; 2 snapshot; 3 rollback")
}

/// The journal is written and rows are closed, and only then does one turn out not to be there.
pub fn failed_commit(lab: &Lab<'_>) -> Result<()> {
    start(lab)?;
    let can_take_back = lab.session.capabilities().transaction != Covers::OneStatement;
    let failed = lab.write(|writer| {
        let (head, table) = writer.current()?;
        let (shape, entry) = (&table.shape, Entry::following(head, Operation::Snapshot));
        let (id, end) = (shape.id_column(), &shape.meta.valid_to);
        let new_end =
            sql!("cast({} as {}) as {NEW_END}", shape.moment(day(9)?)?, shape.type_of(end));
        let others = Columns::new(shape.dialect, &shape.key_columns()).list();
        let closing =
            |id: Sql| sql!("select {id}, {others}, {end}, {new_end} from {} as held", table.rows);
        let absent = closing(sql!("cast('absent' as {}) as {}", id.data_type, id.name));
        let rows = Sql::union_all(
            [absent].into_iter().chain(can_take_back.then(|| closing(sql!("{}", id.name)))),
        );
        let closed = Some(Closings {
            rows: lab.session.staged("closings", &rows.parenthesized())?,
            by_address: false,
        });
        writer.commit(entry, Edit { closed, ..Edit::default() }, None)
    });
    match failed {
        Err(error) if error.message().contains("was to affect") => {}
        other => {
            return other.and(Err(Error::failed("a write that missed its rows was committed")));
        }
    }
    lab.expect_history(None, BEFORE)?;
    lab.run(2)?;
    lab.expect_history(None, AFTER)?;
    // A statement that cannot be undone is logged as another writer's, which no journal reaches across.
    if lab.format()?.is_none_or(|format| format.travels_in_time) {
        lab.expect_history(Some(1), BEFORE)?;
    }
    if can_take_back { lab.expect_log("1 create; 2 snapshot") } else { Ok(()) }
}

/// Two runs see the same change. Where no lock keeps one waiting, both start from the same head.
pub fn rival_writers(lab: &Lab<'_>) -> Result<()> {
    // After one change every table is there, so the two first meet in their transactions.
    start(lab).and_then(|()| lab.run(2))?;
    lab.load([lab.courier(1, "west"), lab.courier(2, "east")])?;
    let has_lock = lab.session.capabilities().transaction != Covers::Rows;
    let (arrived, both) = (Mutex::new(0), Condvar::new());
    let meet = || {
        let Ok(mut count) = arrived.lock() else { return };
        *count += 1;
        both.notify_all();
        let patience = Duration::from_millis(if has_lock { 200 } else { 60_000 });
        drop(both.wait_timeout_while(count, patience, |count| *count < 2));
    };
    let session = &lab.connector.connect()?;
    let mut rivals = [lab.clone(), lab.clone()];
    (rivals[0].on_turn, rivals[1].on_turn, rivals[1].session) = (&meet, &meet, session);
    let ran = std::thread::scope(|threads| {
        rivals.each_ref().map(|rival| threads.spawn(|| rival.run(3))).map(|thread| thread.join())
    });
    let mut committed = 0;
    for outcome in ran {
        match outcome.map_err(|_| Error::failed("a run ended unexpectedly"))? {
            Ok(outcome) => committed += u32::from(outcome.committed),
            Err(error) if !has_lock && error.message().contains("another command has written") => {}
            // A lock on the whole database keeps only other processes out.
            Err(error) if has_lock && error.message().contains("Conflict") => {}
            Err(error) => return Err(error),
        }
    }
    expect("runs that committed", "1", &committed.to_string())?;
    // A session that was open meanwhile may not see the other's commit at once.
    let session = &lab.connector.connect()?;
    let mut later = lab.clone();
    later.session = session;
    later.run(4)?;
    later.expect_history(None, "1 north 1 2; 1 west 2; 2 south 1 3; 2 east 3")?;
    later.expect_history(Some(2), AFTER)?;
    later.expect_log("1 create; 2 snapshot; 3 snapshot")
}

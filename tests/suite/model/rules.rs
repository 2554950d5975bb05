//! What a run should do, key by key, written from the documented rules and not from the product.

use std::collections::BTreeSet;

use chrono::{NaiveDateTime, NaiveTime, TimeDelta};

pub type Time = NaiveDateTime;
/// `id` and `site`.
pub type Key = (Option<u8>, Option<&'static str>);

/// The columns besides the key and `updated_at`.
pub const COLUMNS: [&str; 3] = ["amount", "label", "extra"];
pub const AMOUNT: usize = 0;
pub const LABEL: usize = 1;
pub const EXTRA: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Record {
    pub key: Key,
    pub updated_at: Option<Time>,
    /// NULL for a column that the source lacks.
    pub values: [Option<&'static str>; 3],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Strategy {
    Timestamp,
    CheckAll,
    CheckAllButLabel,
    CheckAmount,
}

/// Settings hold the words of the configuration.
pub struct Options {
    pub strategy: Strategy,
    pub uses_updated_at: bool,
    pub time_type: &'static str,
    pub columns: [bool; 3],
    pub hard_deletes: &'static str,
    pub keeps_latest: bool,
    pub on_late: &'static str,
    pub on_new_column: &'static str,
    pub max_deleted: Option<usize>,
    pub max_changed_percent: Option<usize>,
    /// For keys with an odd id; for the others `first_valid_from` is NULL.
    pub first_valid_from: Option<Time>,
    /// `delete_scope`: only rows whose amount is 1 or 2.
    pub has_delete_scope: bool,
    /// `deleted_when`: the amount is 0.
    pub has_deleted_when: bool,
}

impl Options {
    /// As a time column holds it.
    pub fn stored(&self, time: Time) -> Time {
        if self.time_type == "date" { time.date().and_time(NaiveTime::MIN) } else { time }
    }

    fn as_meta_time(&self, time: Time) -> Time {
        if self.uses_updated_at { self.stored(time) } else { time }
    }

    fn has_dates(&self) -> bool {
        self.uses_updated_at && self.time_type == "date"
    }
}

#[derive(Clone)]
pub struct Version {
    pub record: Record,
    pub updated_at: Option<Time>,
    pub start: Time,
    pub end: Option<Time>,
    pub is_marker: bool,
}

#[derive(Clone, Default)]
pub struct Model {
    pub columns: [bool; 3],
    /// In the order written.
    pub versions: Vec<Version>,
}

pub enum Verdict {
    Refused(&'static str),
    Written {
        after: Model,
        /// Inserted, updated, deleted, unchanged.
        counts: [usize; 4],
        /// A key that is not written has conflicting rows, which a run need not notice.
        may_be_refused: bool,
    },
}

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Keep,
    Fill,
    Open,
    Delete,
    RefuseLate,
}

impl Model {
    pub fn exists(&self) -> bool {
        self.columns[AMOUNT]
    }

    pub fn run(&self, options: &Options, source: &[Record], now: Time) -> Verdict {
        let run = Run { before: self, after: self.clone(), options, now };
        run.apply(source).unwrap_or_else(Verdict::Refused)
    }

    fn last(&self, key: Key) -> Option<&Version> {
        self.versions.iter().rfind(|version| version.record.key == key)
    }

    fn live(&self, key: Key) -> Option<&Version> {
        self.last(key).filter(|version| version.end.is_none() && !version.is_marker)
    }
}

struct Run<'a> {
    before: &'a Model,
    after: Model,
    options: &'a Options,
    now: Time,
}

impl Run<'_> {
    fn apply(mut self, source: &[Record]) -> Result<Verdict, &'static str> {
        if source.iter().any(|record| record.key == (None, None)) {
            return Err("a key is NULL");
        }
        let stored = self.before.versions.iter().map(|version| &version.record);
        let keys: BTreeSet<_> = stored.chain(source).map(|record| record.key).collect();
        let live = keys.iter().filter(|key| self.before.live(**key).is_some()).count();
        let (mut inserted, mut updated, mut deleted, mut may_be_refused) = (0, 0, 0, false);
        for key in keys {
            let rows = self.candidates(source, key);
            let actions: Vec<_> = rows.iter().map(|row| self.action(row)).collect();
            if rows.len() > 1 {
                if actions.iter().any(|action| *action != Action::Keep) {
                    return Err("a key has different rows");
                }
                may_be_refused = true;
            }
            match actions.first().copied().unwrap_or_else(|| self.action_if_absent(key)) {
                Action::Keep => {}
                Action::RefuseLate => return Err("a row is late"),
                Action::Fill => {
                    self.current(key).unwrap().record.values[EXTRA] = rows[0].values[EXTRA]
                }
                Action::Open => {
                    *(if self.before.live(key).is_some() {
                        &mut updated
                    } else {
                        &mut inserted
                    }) += 1;
                    self.open(rows[0])?;
                }
                Action::Delete => {
                    deleted += 1;
                    self.delete(key, rows.first())?;
                }
            }
        }
        let options = self.options;
        if options.max_deleted.is_some_and(|most| deleted > most) {
            return Err("max_deleted");
        }
        if options.max_changed_percent.is_some_and(|most| (updated + deleted) * 100 > most * live) {
            return Err("max_changed");
        }
        self.after.columns =
            std::array::from_fn(|at| self.before.columns[at] || options.columns[at]);
        let counts = [inserted, updated, deleted, live - updated - deleted];
        Ok(Verdict::Written { after: self.after, counts, may_be_refused })
    }

    /// A key's distinct rows; under `latest`, those with the greatest time.
    fn candidates(&self, source: &[Record], key: Key) -> Vec<Record> {
        let rows: BTreeSet<_> = source.iter().filter(|row| row.key == key).copied().collect();
        let latest = rows.iter().filter_map(|row| row.updated_at).max();
        rows.into_iter()
            .filter(|row| !self.options.keeps_latest || row.updated_at == latest)
            .collect()
    }

    fn action_if_absent(&self, key: Key) -> Action {
        let in_scope = |version: &Version| {
            !self.options.has_delete_scope
                || matches!(version.record.values[AMOUNT], Some("1" | "2"))
        };
        match self.options.hard_deletes != "ignore" && self.before.live(key).is_some_and(in_scope) {
            true => Action::Delete,
            false => Action::Keep,
        }
    }

    fn action(&self, row: &Record) -> Action {
        let options = self.options;
        let is_flagged = options.has_deleted_when && row.values[AMOUNT] == Some("0");
        let Some(current) = self.before.live(row.key) else {
            return if is_flagged { Action::Keep } else { Action::Open };
        };
        if is_flagged {
            let is_stale = options.strategy == Strategy::Timestamp
                && row.updated_at.is_some()
                && row.updated_at < current.updated_at;
            return match options.on_late {
                "warn" if is_stale => Action::Keep,
                "fail" if is_stale => Action::RefuseLate,
                _ => Action::Delete,
            };
        }
        let has_new_column = options.columns[EXTRA] && !self.before.columns[EXTRA];
        let differs = |at: usize| {
            options.columns[at]
                && self.before.columns[at]
                && row.values[at] != current.record.values[at]
        };
        let new_column_counts = has_new_column
            && match options.on_new_column {
                "version_all" => true,
                "version_non_null" => row.values[EXTRA].is_some(),
                _ => false,
            };
        let all_but_label = differs(AMOUNT)
            || differs(EXTRA)
            || new_column_counts
            || row.updated_at != current.record.updated_at;
        let is_change = match options.strategy {
            Strategy::CheckAmount => differs(AMOUNT),
            Strategy::CheckAllButLabel => all_but_label,
            Strategy::CheckAll => all_but_label || differs(LABEL),
            // `None` sorts before every time, as the rules have it.
            Strategy::Timestamp => row.updated_at > current.updated_at,
        };
        let is_late = options.strategy == Strategy::Timestamp
            && (row.updated_at < current.updated_at || row.updated_at.is_none())
            && (0..COLUMNS.len()).any(differs);
        match options.on_late {
            _ if is_change => Action::Open,
            "version" if is_late => Action::Open,
            "fail" if is_late => Action::RefuseLate,
            _ if is_late => Action::Keep,
            _ if has_new_column && options.on_new_column == "fill" => Action::Fill,
            _ => Action::Keep,
        }
    }

    fn current(&mut self, key: Key) -> Option<&mut Version> {
        let mut versions = self.after.versions.iter_mut();
        versions.find(|version| version.record.key == key && version.end.is_none())
    }

    fn time_of(&self, row: &Record) -> Option<Time> {
        if self.options.uses_updated_at { row.updated_at } else { Some(self.now) }
    }

    /// The clock rule. Also closes the key's current row at that time.
    fn take_effect(&mut self, key: Key, wanted: Option<Time>) -> Result<Time, &'static str> {
        let (options, day) = (self.options, TimeDelta::days(1));
        let tick = if options.has_dates() { day } else { TimeDelta::microseconds(1) };
        let now = options.as_meta_time(self.now);
        let last = self.before.last(key);
        let earliest = last.map_or(Time::MIN, |last| last.end.unwrap_or(last.start + tick));
        let time = match [wanted, Some(now)].into_iter().flatten().find(|time| *time >= earliest) {
            Some(time) => time,
            None if options.has_dates() && earliest > now + day => return Err("past tomorrow"),
            None => earliest,
        };
        if let Some(current) = self.current(key) {
            current.end = Some(time);
        }
        Ok(time)
    }

    fn open(&mut self, record: Record) -> Result<(), &'static str> {
        let updated_at = self.time_of(&record);
        let mut start = self.take_effect(record.key, updated_at)?;
        let is_first = self.before.last(record.key).is_none();
        if is_first && record.key.0.is_some_and(|id| id % 2 == 1) {
            start = start.min(self.options.first_valid_from.unwrap_or(start));
        }
        self.after.versions.push(Version {
            record,
            updated_at,
            start,
            end: None,
            is_marker: false,
        });
        Ok(())
    }

    fn delete(&mut self, key: Key, flagged: Option<&Record>) -> Result<(), &'static str> {
        let options = self.options;
        let mut record = self.before.live(key).unwrap().record;
        let start = self.take_effect(key, flagged.and_then(|row| self.time_of(row)))?;
        if options.hard_deletes == "new_record" {
            record.values =
                std::array::from_fn(|at| record.values[at].filter(|_| options.columns[at]));
            let updated_at = Some(options.as_meta_time(self.now));
            self.after.versions.push(Version {
                record,
                updated_at,
                start,
                end: None,
                is_marker: true,
            });
        }
        Ok(())
    }
}

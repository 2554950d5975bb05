//! A random definition, and a source that misbehaves from run to run.

use chrono::{NaiveDate, NaiveTime, TimeDelta};
use fastrand::Rng;
use serde_json::{Value, json};

use super::rules::{AMOUNT, EXTRA, Key, LABEL, Model, Options, Record, Strategy, Time};

const KEYS: u8 = 6;

pub struct Generator {
    pub options: Options,
    pub sentinel: Option<Time>,
    random: Rng,
    unique_key: Value,
    uses_blake3: bool,
    /// Long enough to reach every row, so that it must change nothing.
    has_lookback: bool,
    is_amount_wide: bool,
    /// Each key's row, and whether the source has it at present.
    rows: Vec<(Record, bool)>,
}

fn pick<T: Copy>(random: &mut Rng, options: &[T]) -> T {
    options[random.usize(..options.len())]
}

fn chance(random: &mut Rng, percent: u8) -> bool {
    random.u8(..100) < percent
}

fn new_year(year: i32) -> Time {
    NaiveDate::from_ymd_opt(year, 1, 1).unwrap().and_time(NaiveTime::MIN)
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        use Strategy::{CheckAll, CheckAllButLabel, CheckAmount, Timestamp};
        let random = &mut Rng::with_seed(seed);
        let strategy =
            pick(random, &[Timestamp, Timestamp, CheckAll, CheckAllButLabel, CheckAmount]);
        let options = Options {
            strategy,
            uses_updated_at: strategy == Timestamp || random.bool(),
            time_type: pick(random, &["timestamp", "timestamp", "timestamptz", "date"]),
            columns: [true, true, false],
            hard_deletes: pick(random, &["ignore", "invalidate", "new_record"]),
            keeps_latest: chance(random, 40),
            on_late: pick(random, &["warn", "warn", "version", "version", "fail"]),
            on_new_column: pick(random, &["version_all", "version_non_null", "fill"]),
            max_deleted: chance(random, 15).then_some(1),
            max_changed_percent: chance(random, 15).then_some(75),
            first_valid_from: chance(random, 30).then(|| new_year(pick(random, &[2020, 2098]))),
            has_delete_scope: chance(random, 25),
            has_deleted_when: chance(random, 30),
        };
        let unique_key =
            [json!("id"), json!("id * 10"), json!(["id", "site"])][random.usize(..3)].clone();
        let key = |slot: u8| -> Key {
            match unique_key.is_array() {
                true => {
                    (Some(slot / 2).filter(|_| slot > 0), slot.is_multiple_of(2).then_some("north"))
                }
                false => (Some(slot), Some("north")),
            }
        };
        let blank = |slot| (Record { key: key(slot), updated_at: None, values: [None; 3] }, false);
        let may_look_back = strategy == Timestamp && options.hard_deletes == "ignore";
        Self {
            rows: (0..KEYS).map(blank).collect(),
            sentinel: chance(random, 25).then(|| new_year(2200)),
            uses_blake3: chance(random, 15),
            has_lookback: may_look_back && chance(random, 30),
            is_amount_wide: false,
            random: random.fork(),
            options,
            unique_key,
        }
    }

    pub fn config(&self) -> Value {
        let options = &self.options;
        let is_timestamp = options.strategy == Strategy::Timestamp;
        let meta_type = if options.uses_updated_at { options.time_type } else { "timestamp" };
        let typed = |time: Time| format!("cast('{}' as {meta_type})", time.date());
        let settings = without_nulls(json!({
            "check_exclude_cols": (options.strategy == Strategy::CheckAllButLabel).then_some(["label"]),
            "on_duplicate": options.keeps_latest.then_some("latest"),
            "order_by": (options.keeps_latest && !options.uses_updated_at).then_some("updated_at"),
            "on_late": is_timestamp.then_some(options.on_late),
            "on_new_column": options.on_new_column,
            "max_deleted": options.max_deleted,
            "max_changed": options.max_changed_percent.map(|percent| format!("{percent}%")),
            "first_valid_from": options.first_valid_from
                .map(|time| format!("case when id % 2 = 1 then {} end", typed(time))),
            "delete_scope": (options.has_delete_scope && options.hard_deletes != "ignore")
                .then_some("amount in (1, 2)"),
            "deleted_when": options.has_deleted_when.then_some("amount = 0"),
            "lookback": self.has_lookback.then_some("3650d"),
            "scd_id_hash": self.uses_blake3.then_some("blake3"),
        }));
        without_nulls(json!({
            "unique_key": self.unique_key,
            "strategy": if is_timestamp { "timestamp" } else { "check" },
            "check_cols": match options.strategy {
                Strategy::Timestamp => Value::Null,
                Strategy::CheckAmount => json!(["amount"]),
                Strategy::CheckAll | Strategy::CheckAllButLabel => json!("all"),
            },
            "updated_at": options.uses_updated_at.then_some("updated_at"),
            "hard_deletes": options.hard_deletes,
            "dbt_valid_to_current": self.sentinel.map(typed),
            "meta": {"dimsnap": settings},
        }))
    }

    pub fn column_definitions(&self) -> String {
        let amount = if self.is_amount_wide { "amount bigint" } else { "amount integer" };
        let data = [amount, "label text", "extra text"].into_iter().zip(self.options.columns);
        let data: Vec<_> = data.filter(|(_, present)| *present).map(|(column, _)| column).collect();
        format!("id integer, site text, updated_at {}, {}", self.options.time_type, data.join(", "))
    }

    pub fn next_source(&mut self, now: Time, model: &Model) -> Vec<Record> {
        if model.exists() {
            self.change_definition();
        }
        for slot in 0..self.rows.len() {
            let (mut row, was_present) = self.rows[slot];
            if !model.exists() || chance(&mut self.random, 45) {
                row = self.edited(row, now);
            }
            let is_present = chance(&mut self.random, if was_present { 85 } else { 70 });
            row.values[LABEL] = row.values[LABEL].filter(|_| self.options.columns[LABEL]);
            self.rows[slot] = (row, is_present);
        }
        let mut source: Vec<_> = self.rows.iter().filter(|row| row.1).map(|row| row.0).collect();
        self.add_noise(&mut source, now, model);
        self.random.shuffle(&mut source);
        source
    }

    fn change_definition(&mut self) {
        let (random, options) = (&mut self.random, &mut self.options);
        if !options.columns[EXTRA] && chance(random, 15) {
            options.columns[EXTRA] = true;
            for (row, _) in &mut self.rows {
                row.values[EXTRA] = pick(random, &[None, Some("x")]);
            }
        }
        if options.strategy != Strategy::CheckAllButLabel && chance(random, 8) {
            options.columns[LABEL] = false;
        }
        if !self.has_lookback && chance(random, 5) {
            options.hard_deletes = "new_record";
        }
        self.is_amount_wide |= chance(random, 10);
    }

    fn edited(&mut self, mut row: Record, now: Time) -> Record {
        let random = &mut self.random;
        let large = if self.is_amount_wide { "9000000000" } else { "3" };
        let choices: [&[_]; 3] = [
            &[None, Some("0"), Some("1"), Some("2"), Some(large)],
            &[None, Some(""), Some("a"), Some("it's")],
            &[None, Some("x"), Some("y")],
        ];
        for (at, choices) in choices.into_iter().enumerate() {
            if self.options.columns[at] && chance(random, if at == AMOUNT { 70 } else { 40 }) {
                row.values[at] = pick(random, choices);
            }
        }
        let hours = TimeDelta::hours;
        let time = match random.u8(..100) {
            0..50 => Some(now - hours(random.i64(0..12))),
            50..65 => row.updated_at,
            65..80 => Some(now - hours(random.i64(24..2000))),
            80..89 => None,
            89..98 => Some(now + hours(random.i64(1..60))),
            _ => Some(new_year(2099)),
        };
        let time = time.or(self.has_lookback.then_some(now));
        row.updated_at = time.map(|time| self.options.stored(time));
        row
    }

    /// Duplicates, a NULL key or an empty load, for one run only.
    fn add_noise(&mut self, source: &mut Vec<Record>, now: Time, model: &Model) {
        let Some(&row) = self.random.choice(source.iter()) else { return };
        // Whether a row that is only filled in counts as written is left open.
        let is_new = self.options.columns[EXTRA] && !model.columns[EXTRA];
        let is_filling = is_new && self.options.on_new_column == "fill";
        let conflicts = if self.options.keeps_latest { 50 } else { 12 };
        if !is_filling && chance(&mut self.random, conflicts) {
            source.push(self.edited(row, now));
        }
        match self.random.u8(..100) {
            0..20 => source.push(row),
            20..23 => source.push(Record { key: (None, None), ..row }),
            23..26 => source.clear(),
            _ => {}
        }
    }
}

fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    object
}

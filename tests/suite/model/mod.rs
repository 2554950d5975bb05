//! Plays seeded random histories against a small model of the rules, and checks the invariants.

mod generate;
mod rules;

use std::collections::BTreeMap;

use chrono::{DateTime, TimeDelta};
use serde_json::{Value, json};

use self::generate::Generator;
use self::rules::{COLUMNS, Model, Record, Time, Verdict};
use crate::harness::{Engine, Row, Sandbox, Suite};
use crate::harness::{assert_invariants, assert_same, first_seed, lines, setting, tuple};

/// The histories of one test are snapshots of one project, so that they share each process.
const HISTORIES_PER_TEST: u64 = 10;
const RUNS: usize = 8;

pub fn register(suite: &mut Suite) {
    let seeds = first_seed()..first_seed() + setting("DIMSNAP_TEST_HISTORIES", 30);
    for first in seeds.clone().step_by(HISTORIES_PER_TEST as usize) {
        let seeds = first..seeds.end.min(first + HISTORIES_PER_TEST);
        let name = format!("model::seeds_{first}_to_{}", seeds.end - 1);
        suite.add(Engine::ALL, &name, move |sandbox| play(sandbox, seeds.clone().collect()));
    }
}

/// The same for every history, so that a seed plays alike whichever others are beside it.
fn run_time(run: usize) -> Time {
    const HOURS_FROM_START: [i64; RUNS] = [6, 30, 78, 78, 84, 126, 174, 246];
    let start = DateTime::parse_from_rfc3339("2026-06-01T00:00:00Z").unwrap().naive_utc();
    start + TimeDelta::hours(HOURS_FROM_START[run])
}

struct History {
    name: String,
    generator: Generator,
    model: Model,
    /// What is shown if this history fails.
    story: Vec<String>,
}

fn play(sandbox: &Sandbox, seeds: Vec<u64>) {
    let history = |&seed: &u64| History {
        name: format!("seed_{seed}"),
        generator: Generator::new(seed),
        model: Model::default(),
        story: Vec::new(),
    };
    let mut histories: Vec<_> = seeds.iter().map(history).collect();
    let tables: Vec<_> = histories.iter().map(|history| json!({"name": history.name})).collect();
    let sources = json!({"sources": [{"name": "raw", "tables": tables}]});
    sandbox.write("models/sources.yml", sources.to_string());
    sandbox.execute("create schema raw");

    for run in 0..RUNS {
        let now = run_time(run);
        let sources: Vec<_> =
            histories.iter_mut().map(|history| history.load(sandbox, now)).collect();
        let outcome = sandbox.command(&format!("snapshot --now '{now}' --format json")).run();
        let results: BTreeMap<_, _> = outcome
            .fields(&["snapshot", "status", "inserted", "updated", "deleted", "unchanged"])
            .into_iter()
            .map(|row| (row[0].clone().unwrap(), row[1..].to_vec()))
            .collect();
        let any_refused = results.values().any(|result| is_refusal(result));
        for (history, source) in histories.iter_mut().zip(sources) {
            sandbox.forget_transcript();
            history.story.iter().for_each(|entry| sandbox.note(entry));
            sandbox.note(&outcome.stderr);
            history.judge(sandbox, &source, now, &results[&history.name]);
        }
        outcome.exits(i32::from(any_refused));
    }
    let existing = histories.iter().filter(|history| history.model.exists());
    existing.for_each(|history| drop(sandbox.run(&format!("verify {}", history.name))));
}

fn is_refusal(result: &[Option<String>]) -> bool {
    result[0].as_deref() != Some("success")
}

impl History {
    /// Writes the next definition and source.
    fn load(&mut self, sandbox: &Sandbox, now: Time) -> Vec<Record> {
        let source = self.generator.next_source(now, &self.model);
        let (name, generator) = (&self.name, &self.generator);
        let config = generator.config();
        let relation = format!("source('raw', '{name}')");
        let snapshots =
            json!({"snapshots": [{"name": name, "relation": relation, "config": config}]});
        sandbox.write(&format!("snapshots/{name}.yml"), snapshots.to_string());

        let mut statements = format!(
            "drop table if exists raw.{name}; create table raw.{name} ({});",
            generator.column_definitions()
        );
        let tuples: Vec<_> =
            source.iter().map(|record| tuple(&cells(record, generator.options.columns))).collect();
        if !tuples.is_empty() {
            statements += &format!("\ninsert into raw.{name} values {}", tuples.join(", "));
        }
        sandbox.session().execute(&statements);
        self.story.push(format!("# {name} at {now}: {config}\n{statements}"));
        source
    }

    fn judge(
        &mut self,
        sandbox: &Sandbox,
        source: &[Record],
        now: Time,
        result: &[Option<String>],
    ) {
        match self.model.run(&self.generator.options, source, now) {
            Verdict::Refused(reason) => assert!(is_refusal(result), "should be refused: {reason}"),
            Verdict::Written { may_be_refused: true, .. } if is_refusal(result) => {}
            Verdict::Written { after, counts, .. } => {
                assert!(!is_refusal(result), "should not be refused");
                self.model = after;
                self.compare(sandbox);
                let counts = counts.map(|count| Some(count.to_string()));
                assert_eq!(result[1..], counts, "inserted, updated, deleted, unchanged");
                return;
            }
        }
        self.compare(sandbox);
    }

    fn compare(&self, sandbox: &Sandbox) {
        let (model, name) = (&self.model, format!("analytics.{}", self.name));
        let table = sandbox.table(&name);
        assert_eq!(table.is_some(), model.exists(), "whether the table exists");
        let Some(table) = table else { return };

        let data = COLUMNS.iter().zip(model.columns).filter(|(_, present)| *present);
        let mut names = vec!["id", "site", "updated_at"];
        names.extend(data.map(|(name, _)| *name));
        names.extend(["dbt_updated_at", "dbt_valid_from", "dbt_valid_to"]);
        let has_markers = table.names().contains(&"dbt_is_deleted");
        assert_eq!(table.columns.len(), names.len() + 1 + usize::from(has_markers), "columns");
        let is_marker =
            if has_markers { "coalesce(dbt_is_deleted = 'True', false)" } else { "false" };
        let found = sandbox.query(&format!("select {}, {is_marker} from {name}", names.join(", ")));

        let open_end = self.generator.sentinel;
        let expected = model.versions.iter().map(|version| {
            let times = [version.updated_at, Some(version.start), version.end.or(open_end)];
            let mut row = cells(&version.record, model.columns);
            row.extend(times.map(|time| time.map(|time| time.to_string())));
            row.push(Some(version.is_marker.to_string()));
            row
        });
        let expected = lines(&expected.collect::<Vec<_>>());
        assert_same(&format!("{}, is a marker", names.join(", ")), &expected, &lines(&found));

        let config = self.generator.config();
        assert_invariants(sandbox, &name, "id, site");
        if config["meta"]["dimsnap"].get("scd_id_hash").is_none() {
            let id = dbt_scd_id(&config["unique_key"]);
            let wrong = format!("{name} where not {is_marker} and dbt_scd_id <> {id}");
            assert_eq!(sandbox.count(&wrong), 0, "rows whose id is not that of key and start");
        }
    }
}

fn cells(record: &Record, columns: [bool; 3]) -> Row {
    let (id, site) = record.key;
    let time = record.updated_at.map(|time| time.to_string());
    let values = record.values.iter().zip(columns).filter(|(_, present)| *present);
    let mut row = vec![id.map(|id| id.to_string()), site.map(str::to_owned), time];
    row.extend(values.map(|(value, _)| value.map(str::to_owned)));
    row
}

fn dbt_scd_id(unique_key: &Value) -> String {
    let parts = unique_key.as_array().cloned().unwrap_or_else(|| vec![unique_key.clone()]);
    let parts = parts.iter().filter_map(Value::as_str).chain(["dbt_valid_from"]);
    let texts: Vec<_> = parts.map(|part| format!("coalesce(cast({part} as text), '')")).collect();
    format!("md5({})", texts.join(" || '|' || "))
}

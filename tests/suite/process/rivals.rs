//! Runs that meet other runs, readers and loaders.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use serde_json::{Value, json};

use super::workload::{State, Workload};
use super::{Gate, WAIT_AT_GATE, await_blocked, sessions};
use crate::harness::{Engine, Sandbox, Suite, TABLE, assert_invariants, lines, wait_until};
use crate::tests;

pub fn register(suite: &mut Suite) {
    tests!(suite, Engine::ALL, [eight_runs_at_once, eight_snapshots_create_one_schema]);
    tests!(suite, &[Engine::DuckDb], [a_run_waits_for_the_file]);
    tests!(suite, &[Engine::Postgres], [readers_pass_and_writers_wait]);
    for (loader, statements) in LOADERS {
        let name = format!("process::rivals::source_read_at_one_instant::{loader}");
        suite.add(&[Engine::Postgres], &format!("{name}::held"), move |sandbox| {
            load_while_a_run_is_held(sandbox, statements);
        });
        suite.add(&[Engine::Postgres], &format!("{name}::racing"), move |sandbox| {
            load_all_the_time(sandbox, statements);
        });
    }
}

fn config(changes: Value) -> Value {
    let mut config = json!({
        "unique_key": "id", "strategy": "check", "check_cols": "all", "hard_deletes": "invalidate",
    });
    config.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    config
}

fn eight_runs_at_once(sandbox: &Sandbox) {
    let mut workload = Workload::new(sandbox, 5000);
    for _first_run_then_second in 0..2 {
        let runs: Vec<_> = (0..8).map(|_| workload.command().spawn()).collect();
        for run in runs {
            run.wait().exits(0);
        }
        assert_eq!(workload.state(), State::After);
        workload.finish_round();
    }
    sandbox.run("verify");
}

fn eight_snapshots_create_one_schema(sandbox: &Sandbox) {
    sandbox.recreate_source("id integer");
    sandbox.load("(1)");
    let names: Vec<_> = (0..8).map(|number| format!("copy_{number}")).collect();
    let snapshot = |name| json!({"name": name, "relation": "source('raw', 'items')", "config": config(json!({}))});
    let snapshots: Vec<_> = names.iter().map(snapshot).collect();
    sandbox.write("snapshots/copies.yml", json!({"snapshots": snapshots}).to_string());
    sandbox.write("models/sources.yml", "sources: [{name: raw, tables: [{name: items}]}]");
    let start = |name| sandbox.command("snapshot --select").args([name]).spawn();
    for run in names.iter().map(start).collect::<Vec<_>>() {
        run.wait().exits(0);
    }
    for name in names {
        assert_eq!(sandbox.count(&format!("analytics.{name}")), 1);
    }
}

fn a_run_waits_for_the_file(sandbox: &Sandbox) {
    sandbox.items("id integer, value text", &config(json!({})).to_string());
    sandbox.snapshot("2026-06-01", "(1, 'A')");
    let mut holder = sandbox.connect();
    let patient = sandbox.command("snapshot --now 2026-06-02").spawn();
    sandbox.command("snapshot --lock-timeout 1s").run().exits(1).says("--lock-timeout");
    holder.execute("update raw.items set value = 'B'");
    drop(holder);
    patient.wait().exits(0);
    sandbox.assert_history("value, dbt_valid_to", "A | 2026-06-02\nB | null");
}

fn readers_pass_and_writers_wait(sandbox: &Sandbox) {
    let gated = config(json!({"post_hook": WAIT_AT_GATE}));
    sandbox.items("id integer, value text", &gated.to_string());
    sandbox.snapshot("2001-01-01", "(1, 'A')");
    sandbox.load("(1, 'B')");
    let gate = Gate::closed(sandbox);
    let mut first = sandbox.command("snapshot").spawn();
    await_blocked(sandbox, &mut first, 1);

    sandbox.execute("set lock_timeout = '10s'");
    sandbox.assert_history("value, dbt_valid_to", "A | null");
    sandbox.run("query items_snapshot --at main --format json").gives("value\nA");
    assert_eq!(sandbox.operations(), ["create"]);
    for write in ["snapshot", "rollback items_snapshot --to 1", "tag create items_snapshot late"] {
        sandbox.refuses(&format!("{write} --lock-timeout 1s"), 1, &["--lock-timeout"]);
    }

    let mut second = sandbox.command("snapshot").spawn();
    await_blocked(sandbox, &mut second, 2);
    sandbox.load("(1, 'C')");
    let opened = lines(&sandbox.query("select cast(clock_timestamp() as timestamp)")).remove(0);
    gate.open();
    first.wait().exits(0);
    second.wait().exits(0).never_shows("warning:");
    // The second run read both clock and data only once it had the lock.
    let columns = format!("value, dbt_valid_from > '{opened}'");
    sandbox.assert_history(&columns, "A | false\nB | false\nC | true");
    assert_invariants(sandbox, TABLE, "id");
}

const KEYS: u64 = 2000;

/// Ways to give every source row the next `generation`, each in one transaction.
const LOADERS: [(&str, &str); 3] = [
    ("updated", "update raw.items set generation = generation + 1"),
    (
        "reloaded",
        "create temporary table next on commit drop as select id, generation + 1 from raw.items;
        truncate raw.items; insert into raw.items select * from next",
    ),
    (
        "swapped",
        "create table raw.next as select id, generation + 1 as generation from raw.items;
        drop table raw.items; alter table raw.next rename to items",
    ),
];

/// The source named directly, and read by a query whose tables dimsnap cannot know.
const SOURCES: [Option<&str>; 2] = [None, Some("select * from raw.items")];

fn start_generations(sandbox: &Sandbox) {
    sandbox.items("id integer, generation integer", &config(json!({})).to_string());
    sandbox.execute(&format!("insert into raw.items select generate_series(1, {KEYS}), 0"));
    sandbox.run("snapshot");
}

#[track_caller]
fn assert_one_whole_generation(sandbox: &Sandbox) {
    let current = format!("{TABLE} where dbt_valid_to is null group by generation");
    let sizes = lines(&sandbox.query(&format!("select count(*) from {current}")));
    assert_eq!(sizes, [KEYS.to_string()], "current rows by generation");
    assert_invariants(sandbox, TABLE, "id");
}

fn load_while_a_run_is_held(sandbox: &Sandbox, loader: &str) {
    start_generations(sandbox);
    let lock = |table: &str| format!("lock table {table} in exclusive mode");
    let holds = [
        (json!({"pre_hook": WAIT_AT_GATE}), "select pg_advisory_xact_lock(4711)".to_owned()),
        (json!({}), lock(TABLE)),
        (json!({}), lock("analytics._dimsnap_journal_items_snapshot")),
    ];
    for query in SOURCES {
        for (hook, hold) in &holds {
            sandbox.define(&config(hook.clone()), query);
            sandbox.execute(loader);
            let gate = Gate::holding(sandbox, hold);
            let mut run = sandbox.command("snapshot").spawn();
            await_blocked(sandbox, &mut run, 1);
            let (mut session, statements) = (sandbox.connect(), loader.to_owned());
            let loading = thread::spawn(move || session.execute(&statements));
            wait_until("the loader is done or waits", || {
                loading.is_finished() || sessions(sandbox, "wait_event_type = 'Lock'") == 2
            });
            gate.open();
            run.wait().exits(0);
            loading.join().unwrap();
            assert_one_whole_generation(sandbox);
        }
    }
}

fn load_all_the_time(sandbox: &Sandbox, loader: &str) {
    struct StopOnDrop<'a>(&'a AtomicBool);
    impl Drop for StopOnDrop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }

    start_generations(sandbox);
    let (mut session, stopped) = (sandbox.connect(), AtomicBool::new(false));
    thread::scope(|scope| {
        let _stop = StopOnDrop(&stopped);
        scope.spawn(|| {
            while !stopped.load(Ordering::Relaxed) {
                session.execute(loader);
            }
        });
        for query in SOURCES {
            sandbox.define(&config(json!({})), query);
            for _ in 0..3 {
                sandbox.run("snapshot");
                assert_one_whole_generation(sandbox);
            }
        }
    });
    assert!(sandbox.count(TABLE) > KEYS, "no run saw a load");
}

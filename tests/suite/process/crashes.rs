//! After any interruption the table is as before or as after, and the next run just works.

use std::io::{self, Read};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::time::Instant;
use std::{fs, thread};

use serde_json::json;

use super::workload::{State, Workload};
use super::{Gate, WAIT_AT_GATE, await_blocked, sessions};
use crate::harness::{Engine, Running, Sandbox, Suite, first_seed, setting, wait_until};
use crate::tests;

const KEYS: u64 = 10_000;

pub fn register(suite: &mut Suite) {
    tests!(suite, Engine::ALL, [kills_at_random_moments, kill_before_the_commit, ctrl_c]);
    tests!(suite, &[Engine::DuckDb], [full_disk]);
    tests!(
        suite,
        &[Engine::Postgres],
        [connection_cut_at_random_bytes, server_crash, full_disk_on_the_server]
    );
}

/// One fraction from each of `count` equal parts of 0 to 1, so that no stretch is missed.
fn spread(count: u64) -> Vec<f64> {
    let mut random = fastrand::Rng::with_seed(first_seed());
    (0..count).map(|part| (part as f64 + random.f64()) / count as f64).collect()
}

fn kills_at_random_moments(sandbox: &Sandbox) {
    const KILLED: i32 = 128 + 9;
    let wanted = setting("DIMSNAP_TEST_KILLS", 8);
    let mut workload = Workload::new(sandbox, KEYS);
    workload.finish_round();
    let mut length = workload.finish_round();
    let (mut states, mut fractions) = (Vec::new(), spread(wanted));
    while let Some(&fraction) = fractions.last() {
        let mut run = workload.command().spawn();
        let started = Instant::now();
        let is_due = || started.elapsed() >= length.mul_f64(fraction);
        wait_until("the moment to kill", || is_due() || run.has_ended());
        let (elapsed, outcome) = (started.elapsed(), run.kill());
        if outcome.code != KILLED {
            // It ended first: try again, with a better idea of how long a run takes.
            outcome.exits(0);
            length = elapsed;
            workload.finish_round();
            continue;
        }
        let (state, rerun) = (workload.state(), workload.finish_round());
        if state == State::Before {
            length = rerun;
        }
        states.push(state);
        fractions.pop();
    }
    sandbox.run("verify");
    let before = states.iter().filter(|state| **state == State::Before).count();
    let (engine, after) = (sandbox.engine.name(), states.len() - before);
    println!("{engine}: {wanted} kills left the table {before} times as before, {after} as after");
}

/// Makes the next run write its rows and then stay in a post-hook, and waits until it is there.
fn stuck_run<'a>(sandbox: &'a Sandbox, workload: &Workload<'a>) -> Running<'a> {
    let hooks = match sandbox.engine {
        Engine::DuckDb => {
            json!([
                "copy (select 1) to 'stuck.csv'",
                "select max(hash(range)) from range(1e15::bigint)"
            ])
        }
        _ => json!(["select pg_sleep(3600)"]),
    };
    set_post_hook(sandbox, &hooks);
    let mut run = workload.command().spawn();
    wait_until("the run is in its post-hook", || {
        assert!(!run.has_ended(), "the run ended early");
        match sandbox.engine {
            Engine::DuckDb => fs::remove_file(sandbox.path("stuck.csv")).is_ok(),
            _ => sessions(sandbox, "wait_event = 'PgSleep'") == 1,
        }
    });
    sandbox.start_project("shop");
    run
}

fn set_post_hook(sandbox: &Sandbox, hooks: &serde_json::Value) {
    let project = json!({"name": "shop", "profile": "shop", "snapshots": {"+post-hook": hooks}});
    sandbox.write("dbt_project.yml", project.to_string());
}

fn kill_before_the_commit(sandbox: &Sandbox) {
    let mut workload = Workload::new(sandbox, KEYS);
    for _first_run_then_second in 0..2 {
        stuck_run(sandbox, &workload).kill();
        assert_eq!(workload.state(), State::Before);
        workload.finish_round();
    }
}

fn ctrl_c(sandbox: &Sandbox) {
    let mut workload = Workload::new(sandbox, KEYS);
    workload.finish_round();
    let run = stuck_run(sandbox, &workload);
    run.interrupt();
    assert_ne!(run.wait().says("interrupted").code, 0);
    if sandbox.engine == Engine::Postgres {
        assert_eq!(sessions(sandbox, "wait_event = 'PgSleep'"), 0, "the query is still running");
    }
    assert_eq!(workload.state(), State::Before);
    workload.finish_round();
}

/// A limit on file sizes makes writes fail part-way, as a full disk does.
fn full_disk(sandbox: &Sandbox) {
    let mut workload = Workload::new(sandbox, KEYS);
    let mut failures = 0;
    for blocks in [8, 8, 40, 160, 640] {
        let limit = format!("trap '' XFSZ; ulimit -f {blocks}");
        let outcome = workload.command().after_shell(&limit).run();
        let expected = if outcome.code == 0 { State::After } else { State::Before };
        if outcome.code != 0 {
            outcome.exits(1).says("error:");
            failures += 1;
        }
        assert_eq!(workload.state(), expected);
        workload.finish_round();
    }
    assert!(failures >= 2, "the limit stopped only {failures} runs");
    sandbox.run("verify");
}

fn full_disk_on_the_server(sandbox: &Sandbox) {
    let cluster = sandbox.own_cluster();
    let mut workload = Workload::new(sandbox, 40_000);
    for _first_run_then_second in 0..2 {
        sandbox.execute("checkpoint");
        sandbox.disconnect();
        // Room for a 1 MB file of the write-ahead log, but not for the table.
        cluster.restart("2048");
        workload.command().run().exits(1).says("error:");
        cluster.restart("unlimited");
        assert_eq!(workload.state(), State::Before);
        workload.finish_round();
    }
}

fn server_crash(sandbox: &Sandbox) {
    let cluster = sandbox.own_cluster();
    let mut workload = Workload::new(sandbox, KEYS);
    workload.finish_round();
    set_post_hook(sandbox, &json!(WAIT_AT_GATE));
    let _gate = Gate::closed(sandbox);
    let mut run = workload.command().spawn();
    await_blocked(sandbox, &mut run, 1);
    sandbox.disconnect();
    cluster.restart("unlimited");
    run.wait().exits(1).says("items_snapshot");
    assert_eq!(workload.state(), State::Before);
    workload.finish_round();
}

fn connection_cut_at_random_bytes(sandbox: &Sandbox) {
    let mut workload = Workload::new(sandbox, 1000);
    workload.finish_round();
    let (_, whole_run) = through_relay(sandbox, &workload, u64::MAX);
    workload.finish_round();
    let mut failures = 0;
    for fraction in spread(setting("DIMSNAP_TEST_KILLS", 8)) {
        let (code, _) = through_relay(sandbox, &workload, (whole_run as f64 * fraction) as u64);
        let state = workload.state();
        assert!(code == 1 || (code, state) == (0, State::After), "exit code {code}, {state:?}");
        failures += code;
        workload.finish_round();
    }
    assert!(failures > 0, "no run was cut short");
    sandbox.run("verify");
}

/// Runs over a connection that breaks once the client has sent `limit` bytes.
/// Returns the exit code and the number of bytes sent.
fn through_relay(sandbox: &Sandbox, workload: &Workload, limit: u64) -> (i32, u64) {
    let server_port = sandbox.profile()["port"].as_u64().unwrap() as u16;
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let relay = thread::spawn(move || {
        let (client, _) = listener.accept().unwrap();
        let server = TcpStream::connect(("127.0.0.1", server_port)).unwrap();
        let ends = [&client, &server];
        ends.iter().for_each(|end| end.set_nodelay(true).unwrap());
        thread::scope(|scope| {
            scope.spawn(|| io::copy(&mut &server, &mut &client));
            let mut allowed = (&client).take(limit);
            let _ = io::copy(&mut allowed, &mut &server);
            ends.iter().for_each(|end| drop(end.shutdown(Shutdown::Both)));
            limit - allowed.limit()
        })
    });
    sandbox.write_profile("shop", &json!({"port": port, "retries": 0}));
    let code = workload.command().run().code;
    sandbox.write_profile("shop", &json!({}));
    wait_until("the relay has served the run", || relay.is_finished());
    (code, relay.join().unwrap())
}

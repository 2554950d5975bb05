//! `debug` finds what would stop a run, and its advice works.

use std::path::Path;

use serde_json::json;

use super::CHECK_ALL;
use crate::harness::{Engine, Outcome, Sandbox, Suite, from_yaml};
use crate::tests;

pub fn register(suite: &mut Suite) {
    tests!(suite, Engine::ALL, [a_sound_project_passes_unchanged, each_fault_is_named]);
    tests!(suite, &[Engine::DuckDb], [faults_of_the_file]);
    tests!(suite, &[Engine::Postgres], [following_the_hints_grants_enough]);
}

#[track_caller]
fn fails(sandbox: &Sandbox, check: &str, fragments: &[&str]) -> Outcome {
    let outcome = sandbox.refuses("debug --format json", 1, fragments);
    let mut failed = outcome.objects();
    failed.retain(|row| row["status"] == "fail");
    assert_eq!(failed.iter().map(|row| &row["check"]).collect::<Vec<_>>(), [check]);
    outcome
}

fn a_sound_project_passes_unchanged(sandbox: &Sandbox) {
    sandbox.recreate_source("id integer");
    let query = "{% do run_query('insert into raw.items values (9)') %} select * from raw.items";
    sandbox.define(&from_yaml(CHECK_ALL), Some(query));
    sandbox.unchanged_by(|| sandbox.run("debug --format json")).gives(
        "check | status
        project | pass
        snapshots | pass
        profile | pass
        connection | pass
        items_snapshot: source | pass
        items_snapshot: table | pass",
    );
    assert_eq!(sandbox.count("raw.items"), 0);
}

fn each_fault_is_named(sandbox: &Sandbox) {
    sandbox
        .items("id integer, value text", "{unique_key: id, strategy: check, check_cols: [valeu]}");
    fails(sandbox, "items_snapshot: source", &["check_cols", "did you mean `value`"]);
    sandbox.items("id integer", "{unique_key: id}");
    fails(sandbox, "snapshots", &["strategy"]);
    sandbox.run("debug --connection");

    sandbox.items("id integer", CHECK_ALL);
    sandbox.snapshot("2026-06-01", "(1)");
    sandbox.execute("drop table analytics.items_snapshot");
    fails(sandbox, "items_snapshot: table", &["dropped", "--reset"]);
    sandbox.run("snapshot --reset");
    sandbox.execute("drop table raw.items");
    fails(sandbox, "items_snapshot: source", &["items", "built by dbt"]);
    sandbox.write("profiles.yml", "other: {}");
    fails(sandbox, "project", &["no profile `shop`"]);
}

fn faults_of_the_file(sandbox: &Sandbox) {
    sandbox.write("snapshots/none.yml", "snapshots: []");
    sandbox.run("debug --url :memory:").says("keeps nothing");
    let project = std::fs::read_to_string(sandbox.path("dbt_project.yml")).unwrap();
    sandbox.write("dbt_project.yml", format!("{project}flags: {{warn_error: true}}\n"));
    sandbox.refuses("debug --url :memory:", 1, &["keeps nothing", "--warn-error is on"]);
    sandbox.write("dbt_project.yml", project);
    sandbox.run("debug --url new.duckdb").prints("the first run creates");
    assert!(!sandbox.path("new.duckdb").exists());
    sandbox.refuses("debug --url nowhere/new.duckdb", 1, &["cannot write in the folder"]);
    sandbox.write("text.duckdb", "not a database");
    sandbox.refuses("debug --url text.duckdb", 1, &["cannot open"]);

    let file = sandbox.profile()["path"].as_str().unwrap().to_owned();
    sandbox.items("id integer", &CHECK_ALL.replace('}', ", database: archive}"));
    fails(sandbox, "items_snapshot: table", &["not attached"]);
    let archive = Path::new(&file).with_file_name("archive.duckdb");
    sandbox.disconnect();
    std::fs::copy(sandbox.path(&file), sandbox.path("").join(&archive)).unwrap();
    sandbox.write_profile("shop", &json!({"attach": [{"path": archive, "read_only": true}]}));
    fails(sandbox, "items_snapshot: table", &["read-only"]);
}

fn following_the_hints_grants_enough(sandbox: &Sandbox) {
    sandbox.items("id integer, value text", CHECK_ALL);
    let database = sandbox.profile()["dbname"].as_str().unwrap().to_owned();
    let role = format!("writer_{database}");
    sandbox.execute(&format!(
        "create role {role} login password 'a-writers-secret';
        revoke temporary on database {database} from public"
    ));
    let as_writer = json!({"user": role, "password": "a-writers-secret"});
    sandbox.write_profile("shop", &as_writer);
    sandbox.refuses("debug", 1, &["permission denied", "create schema", "grant temporary"]);

    sandbox.write_profile("shop", &json!({}));
    sandbox.snapshot("2026-06-01", "(1, 'A')");
    sandbox.snapshot("2026-06-02", "(1, 'B')");
    sandbox.execute(&format!(
        "grant usage on schema raw to {role}; grant select on raw.items to {role}"
    ));
    sandbox.write_profile("shop", &as_writer);
    // Without the schema's use, its tables cannot be asked about.
    for lacking in ["usage, create on schema", "_dimsnap_log"] {
        let outcome =
            fails(sandbox, "items_snapshot: table", &[lacking]).never_shows("writers-secret");
        let grants = outcome.stderr.lines().filter_map(|line| line.split_once("owner run: "));
        grants.for_each(|(_, grant)| sandbox.execute(grant));
    }
    sandbox.run("debug");
    sandbox.snapshot("2026-06-03", "(1, 'C')");
    sandbox.run("rollback items_snapshot --to 1");
    sandbox.execute(&format!("alter role {role} set default_transaction_read_only = on"));
    fails(sandbox, "items_snapshot: table", &["read-only"]);
}

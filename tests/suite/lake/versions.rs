//! Versions as Iceberg's snapshots or through Delta's journal, and what Trino is not asked to do.

use serde_json::json;

use super::{
    CONFIG, FIRST, HISTORY, SECOND, SECOND_RUN, assert_nothing_left_behind, assert_version,
    current_snapshot, start,
};
use crate::harness::{Engine, RUNS, Sandbox, Suite, TABLE, from_yaml, lines};
use crate::tests;

pub fn register(suite: &mut Suite) {
    tests!(
        suite,
        &[Engine::Trino],
        [
            versions_are_read_and_restored_as_snapshots,
            expiry_spares_tags_and_then_frees_snapshots,
            columns_come_and_go_with_versions,
            a_version_is_filtered_by_its_own_columns,
            the_join_macro_matches_a_null_in_a_key,
            properties_and_compaction,
            refusals_name_what_is_missing,
        ]
    );
    tests!(
        suite,
        Engine::LAKES,
        [
            a_branch_is_published_after_main_has_moved,
            a_failed_post_hook_leaves_its_commit,
            nested_values_are_tagged
        ]
    );
    tests!(
        suite,
        &[Engine::Delta],
        [
            versions_are_read_and_restored_by_the_journal,
            a_table_made_anew_is_another_writers,
            a_table_made_anew_may_have_wider_types
        ]
    );
}

fn snapshots(sandbox: &Sandbox) -> u64 {
    sandbox.count("analytics.\"items_snapshot$snapshots\"")
}

fn versions_are_read_and_restored_as_snapshots(sandbox: &Sandbox) {
    start(sandbox);
    let first = current_snapshot(sandbox);
    sandbox.run(SECOND_RUN);
    let second = current_snapshot(sandbox);
    assert_eq!(snapshots(sandbox), 2, "one snapshot for each run");
    // As dbt-trino makes them: the MD5 of `1|2026-02-01 00:00:00.000 UTC`.
    let id = format!("select dbt_scd_id from {TABLE} where value = 'C'");
    assert_eq!(sandbox.query(&id), sandbox.query("select md5('1|2026-02-01 00:00:00.000 UTC')"));
    assert_eq!(sandbox.table(TABLE).unwrap().type_of("dbt_valid_to"), "timestamptz");
    assert_version(sandbox, "1", FIRST);
    sandbox.run("diff items_snapshot 1 2 --format json").gives(
        "id | value | _change
        1 | A | update_before
        1 | C | update_after
        2 | B | delete
        3 | D | insert",
    );

    sandbox.run("rollback items_snapshot --to 1");
    sandbox.assert_history(HISTORY, FIRST);
    assert_eq!((current_snapshot(sandbox), snapshots(sandbox)), (first.clone(), 2));
    assert_version(sandbox, "2", SECOND);
    let ids = format!("version | snapshot_id\n1 | {first}\n2 | {second}\n3 | {first}");
    sandbox.run("log items_snapshot --format json").gives(&ids);
    sandbox.run("sql 'select * from items_snapshot.snapshots' --format json").gives(&ids);
    sandbox.run("changes items_snapshot --from 2 --format json").gives(
        "value | _change | _version
        C | update_before | 3
        A | update_after | 3
        B | insert | 3
        D | delete | 3",
    );
    sandbox.run("verify items_snapshot").never_shows("warn");
    assert_nothing_left_behind(sandbox);
}

fn versions_are_read_and_restored_by_the_journal(sandbox: &Sandbox) {
    start(sandbox);
    sandbox.run("tag create items_snapshot january");
    sandbox.run(SECOND_RUN);
    sandbox.execute(&format!("alter table {TABLE} execute optimize"));
    assert_version(sandbox, "january", FIRST);
    sandbox.run("rollback items_snapshot --to 1").never_shows("warning:");
    sandbox.assert_history(HISTORY, FIRST);
    assert_version(sandbox, "2", SECOND);
    let merges = "select version from analytics.\"items_snapshot$history\" where operation = 'MERGE' order by 1";
    let [run, rollback] = lines(&sandbox.query(merges)).try_into().unwrap();
    let ids = format!("version | snapshot_id\n1 | 0\n2 | {run}\n3 | {rollback}");
    sandbox.run("log items_snapshot --format json").gives(&ids);
    sandbox.run("verify items_snapshot").prints("digest of tag january");

    sandbox.run("tag drop items_snapshot january");
    sandbox.run("expire items_snapshot --older-than now --retain-last 1");
    assert_eq!(sandbox.count("analytics._dimsnap_journal_items_snapshot"), 0);
    sandbox.recreate_source("id bigint, value text");
    sandbox.load("(5000000000, 'A')");
    sandbox.refuses("snapshot", 1, &["from integer to bigint: Delta Lake has no such change"]);
}

/// Its only version has the number of the first table's.
fn a_table_made_anew_is_another_writers(sandbox: &Sandbox) {
    start(sandbox);
    sandbox.execute(&format!(
        "create table raw.copy as select * from {TABLE} where id = 1;
        drop table {TABLE};
        create table {TABLE} as select * from raw.copy"
    ));
    sandbox.refuses("query items_snapshot --at 1", 1, &["another writer has changed the table"]);
}

fn a_table_made_anew_may_have_wider_types(sandbox: &Sandbox) {
    start(sandbox);
    sandbox.run(SECOND_RUN);
    sandbox.execute(&format!("drop table {TABLE}"));
    sandbox.recreate_source("id bigint, value text");
    sandbox.load("(5000000000, 'A')");
    sandbox.run("snapshot --now 2026-03-01 --reset");
    sandbox.snapshot("2026-04-01", "(5000000000, 'B')");
    assert_version(sandbox, "3", "5000000000 | A | 2026-03-01 | null");
}

fn nested_values_are_tagged(sandbox: &Sandbox) {
    sandbox.items("id integer, list array(varbinary), pairs map(text, integer)", CONFIG);
    sandbox.snapshot("2026-01-01", "(1, array[x'ab', null], map(array['a'], array[1]))");
    sandbox.run("tag create items_snapshot january --copy");
    sandbox.run("verify items_snapshot").prints("digest of tag january");
    sandbox.execute("update analytics._dimsnap_v1c_items_snapshot set list = array[x'ab']");
    sandbox.command("verify items_snapshot").run().exits(1).prints("digest of tag january");
}

fn expiry_spares_tags_and_then_frees_snapshots(sandbox: &Sandbox) {
    start(sandbox);
    sandbox.run("tag create items_snapshot january");
    sandbox.run(SECOND_RUN);
    let expire = "expire items_snapshot --older-than now --retain-last 1";
    sandbox.run(expire);
    assert_version(sandbox, "january", FIRST);
    sandbox.run("verify items_snapshot").prints("digest of tag january");

    sandbox.run("tag drop items_snapshot january");
    sandbox.run(expire);
    assert_eq!(snapshots(sandbox), 1);
    sandbox.command("query items_snapshot --at 1").run().exits(1).says("has expired");
    assert_version(sandbox, "2", SECOND);
}

fn a_branch_is_published_after_main_has_moved(sandbox: &Sandbox) {
    start(sandbox);
    // What a run on a branch leaves if it dies before its log row.
    sandbox.execute("create table analytics._dimsnap_v2_items_snapshot (id integer)");
    sandbox.load("(1, 'C'), (2, 'B')");
    sandbox.run("snapshot --now 2026-02-01 --branch apart");
    sandbox.assert_history(HISTORY, FIRST);
    sandbox.load("(1, 'A'), (2, 'X')");
    sandbox.run("snapshot --now 2026-02-01 --branch clashing");
    sandbox.snapshot("2026-02-01", "(1, 'A'), (3, 'D')");

    sandbox
        .command("publish items_snapshot clashing")
        .run()
        .exits(1)
        .says("both changed 1 key (id=2)");
    sandbox.run("publish items_snapshot apart");
    sandbox.assert_history(HISTORY, SECOND);
}

fn columns_come_and_go_with_versions(sandbox: &Sandbox) {
    start(sandbox);
    sandbox.recreate_source("id bigint, value text, note text");
    sandbox.snapshot("2026-02-01", "(1, 'A', 'x'), (5000000000, 'B', null)");
    sandbox.run("query items_snapshot --at 1 --format json").never_shows("note");
    sandbox.run("rollback items_snapshot --to 1");
    sandbox.run("tag create items_snapshot back --copy");
    sandbox.run("query items_snapshot --at 3 --format json").gives("id | note\n1 | null\n2 | null");

    sandbox.snapshot("2026-03-01", "(1, 'A', null), (2, 'B', 'y')");
    sandbox.assert_history(
        "id, note, dbt_valid_to",
        "1 | null | 2026-03-01
        1 | null | null
        2 | null | 2026-03-01
        2 | y | null",
    );
    sandbox.recreate_source("id text, value text, more text");
    sandbox.load("('one', 'A', null)");
    sandbox.refuses("snapshot", 1, &["cannot widen `id` from bigint to varchar"]);
}

fn a_version_is_filtered_by_its_own_columns(sandbox: &Sandbox) {
    sandbox.items("id integer, value text, note text", CONFIG);
    sandbox.snapshot("2026-01-01", "(1, 'A', 'x')");
    sandbox.snapshot("2026-02-01", "(1, 'B', 'y')");
    let first = "select id from items_snapshot for system_version as of 1 where value = 'A'";
    // A limit keeps the filter from the table, and so costs a scan of every file.
    sandbox.run(&format!("sql \"{first}\" --dry-run")).prints("version as of").never_shows("limit");
    // By hand, so the log knows nothing of it. In the end the two columns have swapped names.
    for (old, new) in [("value", "other"), ("note", "value"), ("other", "note")] {
        sandbox.execute(&format!("alter table {TABLE} rename column {old} to {new}"));
        sandbox.run(&format!("sql \"{first}\" --format json")).gives("id\n1");
    }
}

fn the_join_macro_matches_a_null_in_a_key(sandbox: &Sandbox) {
    sandbox.items("id integer, region text", &CONFIG.replace("key: id", "key: [id, region]"));
    sandbox.snapshot("2026-01-01", "(1, null)");
    sandbox.run("init --dbt");
    let joined = "select v.id from raw.items as f join {{ dimsnap_join('items_snapshot', 'v', \
        {'id': 'f.id', 'region': 'f.region'}, '2026-02-01') }}";
    sandbox.run(&format!("sql \"{joined}\" --format json")).gives("id\n1");
}

fn properties_and_compaction(sandbox: &Sandbox) {
    let mut config: serde_json::Value = from_yaml(CONFIG);
    config["properties"] = json!({"partitioning": "ARRAY['bucket(id, 2)']"});
    config["file_format"] = json!("ORC");
    sandbox.items("id integer, value text", &config.to_string());
    sandbox.snapshot("2026-01-01", "(1, 'A'), (2, 'B')");
    sandbox.snapshot("2026-02-01", "(1, 'C'), (3, 'D')");
    let created = lines(&sandbox.query(&format!("show create table {TABLE}"))).concat();
    assert!(created.contains("format = 'ORC'") && created.contains("bucket(id, 2)"), "{created}");

    let before = current_snapshot(sandbox);
    sandbox.execute(&format!("alter table {TABLE} execute optimize"));
    assert_ne!(current_snapshot(sandbox), before);
    sandbox.snapshot("2026-03-01", "(1, 'C'), (3, 'D'), (4, 'E')").never_shows("warning:");
    assert_eq!(sandbox.operations(), ["create", "snapshot", "snapshot"]);
    assert_version(sandbox, "2", SECOND);
}

fn a_failed_post_hook_leaves_its_commit(sandbox: &Sandbox) {
    start(sandbox);
    let mut config: serde_json::Value = from_yaml(CONFIG);
    config["post_hook"] = json!("select 1; select missing");
    sandbox.define(&config, None);
    sandbox.command(SECOND_RUN).run().exits(1).says_all(&["missing", "version 2 was committed"]);
    sandbox.assert_history(HISTORY, SECOND);
    assert_eq!(sandbox.operations(), ["create", "snapshot"]);
    assert_nothing_left_behind(sandbox);

    sandbox.load("(1, 'E')");
    sandbox.run("snapshot --now 2026-03-01 --branch next");
    sandbox.command("publish items_snapshot next").run().exits(1).says("version 4 was committed");
    sandbox.run("publish items_snapshot next").says("no commits of its own");
}

fn refusals_name_what_is_missing(sandbox: &Sandbox) {
    sandbox.items("id integer, value text", CONFIG);
    sandbox
        .command("forget items_snapshot --key id=1 --yes")
        .run()
        .exits(1)
        .says("`forget` is not available on Trino");
    sandbox.write_profile("shop", &json!({"database": "system"}));
    sandbox.command("snapshot").run().exits(1).says("only Iceberg and Delta Lake tables");
    for (setting, value, named) in [
        ("meta", json!({"dimsnap": {"scd_id_hash": "blake3"}}), "`scd_id_hash: blake3` is not"),
        ("grants", json!({"select": ["reader"]}), "`grants` is not"),
    ] {
        let mut config: serde_json::Value = from_yaml(CONFIG);
        config[setting] = value;
        sandbox.define(&config, None);
        sandbox.command("snapshot").run().says_all(&["error:", named]);
    }
    assert_eq!(sandbox.tables_in("analytics").into_iter().find(|name| name != RUNS), None);
}

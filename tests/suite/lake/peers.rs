//! Other tools on the same table: dbt-trino takes turns with dimsnap, and PyIceberg reads the files.

use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use super::{CONFIG, current_snapshot};
use crate::harness::{
    Engine, Sandbox, Suite, TABLE, assert_invariants, assert_rows, from_yaml, lines, succeed,
};
use crate::tests;

const READ_WITH_PYICEBERG: &str = "
import sys
from pyiceberg.table import StaticTable
table = StaticTable.from_metadata(sys.argv[1])
for row in table.scan(snapshot_id=int(sys.argv[2])).to_arrow().to_pylist():
    print(row['id'], row['value'], row['dbt_valid_to'] is None, sep=' | ')
";

fn programs() -> Option<PathBuf> {
    std::env::var_os("DIMSNAP_TEST_PEERS").map(PathBuf::from)
}

pub fn register(suite: &mut Suite) {
    suite.needing(programs().is_some(), |suite| {
        tests!(suite, Engine::LAKES, [dbt_takes_turns]);
        tests!(suite, &[Engine::Trino], [pyiceberg_reads_each_version]);
    });
}

fn dbt(sandbox: &Sandbox, values: &str) {
    sandbox.load(values);
    let mut dbt = Command::new(programs().unwrap().join("dbt"));
    dbt.args(["snapshot", "--no-send-anonymous-usage-stats", "--no-version-check"]);
    succeed(dbt.env("TZ", "UTC").current_dir(sandbox.path("")));
}

fn dbt_takes_turns(sandbox: &Sandbox) {
    let mut config: serde_json::Value = from_yaml(CONFIG);
    config["hard_deletes"] = json!("new_record");
    sandbox.items("id integer, value text", &config.to_string());
    dbt(sandbox, "(1, 'A'), (2, 'B'), (3, 'C')");
    let columns_from_dbt = sandbox.table(TABLE).unwrap().columns;
    sandbox.load("(1, 'D'), (3, 'C')");
    sandbox.run("snapshot");
    dbt(sandbox, "(1, 'E'), (2, 'B')");
    sandbox.load("(1, 'F'), (2, 'B'), (3, 'C')");
    sandbox.run("snapshot").says("external commit");

    let age = "row_number() over (partition by id order by dbt_valid_from)";
    sandbox.assert_history(
        &format!("id, {age}, value, dbt_is_deleted, dbt_valid_to is null"),
        "1 | 1 | A | False | false
        1 | 2 | D | False | false
        1 | 3 | E | False | false
        1 | 4 | F | False | true
        2 | 1 | B | False | false
        2 | 2 | B | True | false
        2 | 3 | B | False | true
        3 | 1 | C | False | false
        3 | 2 | C | True | false
        3 | 3 | C | False | true",
    );
    assert_invariants(sandbox, TABLE, "id");
    // One rule gives the ids of both tools' rows.
    let hashed = "if(dbt_is_deleted = 'True', lag(dbt_scd_id) over (partition by id order by dbt_valid_from), cast(id as text))";
    let time = "cast(cast(dbt_valid_from as timestamp(3) with time zone) as text)";
    let ids = format!("select dbt_scd_id = md5({hashed} || '|' || {time}) from {TABLE}");
    assert_eq!(lines(&sandbox.query(&ids)), ["true"; 10]);
    assert_eq!(sandbox.operations(), ["adopt", "snapshot", "external", "snapshot"]);

    sandbox.execute(&format!("drop table {TABLE}"));
    sandbox.run("snapshot --reset");
    assert_eq!(sandbox.table(TABLE).unwrap().columns, columns_from_dbt);
}

fn pyiceberg_reads_each_version(sandbox: &Sandbox) {
    super::start(sandbox);
    let first = current_snapshot(sandbox);
    sandbox.run(super::SECOND_RUN);
    let manifests =
        lines(&sandbox.query("select manifest_list from analytics.\"items_snapshot$snapshots\""));
    let folder = manifests[0].trim_start_matches("file://").rsplit_once('/').unwrap().0;
    let metadata =
        glob::glob(&format!("{folder}/*.metadata.json")).unwrap().flatten().max().unwrap();
    for (snapshot, expected) in [
        (first, "1 | A | True\n2 | B | True"),
        (current_snapshot(sandbox), "1 | A | False\n1 | C | True\n2 | B | False\n3 | D | True"),
    ] {
        let mut python = Command::new(programs().unwrap().join("python"));
        let read = succeed(python.args(["-c", READ_WITH_PYICEBERG]).arg(&metadata).arg(snapshot));
        assert_rows(
            expected,
            &read.lines().map(|line| vec![Some(line.to_owned())]).collect::<Vec<_>>(),
        );
    }
}

//! Files as sources and as output, on every engine. The readers' own cases are unit tests.

use std::fs;

use crate::harness::{Engine, Sandbox, Suite};
use crate::tests;

pub fn register(suite: &mut Suite) {
    tests!(
        suite,
        Engine::ALL,
        [
            a_dump_saved_differently_changes_nothing,
            a_doubtful_dump_is_refused_until_a_setting_settles_it,
            every_export_is_a_source_of_the_same_rows,
        ]
    );
}

/// A snapshot of the file that `--vars '{file: ..}'` names.
fn project(sandbox: &Sandbox, settings: &str) {
    sandbox.write(
        "snapshots/dump.yml",
        format!(
            "sources:
  - name: raw
    tables:
      - name: dump
        meta: {{external_location: \"{{{{ var('file', 'none.csv') }}}}\", dimsnap: {{{settings}}}}}
snapshots:
  - name: dumps
    relation: source('raw', 'dump')
    config: {{unique_key: id, strategy: check, check_cols: all, hard_deletes: invalidate}}"
        ),
    );
}

fn snapshot(file: &str) -> String {
    format!("snapshot --format json --vars '{{file: {file}}}'")
}

const CLEAN: &str = "id,zip_code,city,fee,hired,active
1,007,Нижний Новгород,1234.5,2026-01-02,true
2,12,\"Москва, центр\",,2026-03-04,false
";

fn a_dump_saved_differently_changes_nothing(sandbox: &Sandbox) {
    project(sandbox, "");
    sandbox.write("clean.csv", CLEAN);
    sandbox.run(&snapshot("clean.csv"));
    let columns = ["id", "zip_code", "fee", "hired", "active"];
    let table = sandbox.table("analytics.dumps").unwrap();
    assert_eq!(
        columns.map(|name| table.type_of(name)),
        ["bigint", "text", "double", "date", "boolean"]
    );
    let spreadsheet = "Список курьеров\r\n\r\nID;Zip Code;City;Fee;Hired;Active\r\n\
        2,0;12;Москва, центр;;04.03.2026;ЛОЖЬ\r\n1;007;Нижний Новгород;1 234,50;02.01.2026;ИСТИНА\r\n";
    sandbox.write("saved.csv", encoding_rs::WINDOWS_1251.encode(spreadsheet).0);
    sandbox.write(
        "api.json",
        r#"{"data": [{"id": 2, "zip_code": 12, "city": "Москва, центр", "hired": "2026-03-04",
            "active": false}, {"id": "1", "zip_code": "007", "city": "Нижний Новгород",
            "fee": 1.2345e3, "hired": "2026-01-02T00:00:00Z", "active": true}]}"#,
    );
    for file in ["saved.csv", "api.json"] {
        sandbox.unchanged_by(|| sandbox.run(&snapshot(file))).gives("unchanged\n2");
    }
}

fn a_doubtful_dump_is_refused_until_a_setting_settles_it(sandbox: &Sandbox) {
    project(sandbox, "");
    sandbox.write("clean.csv", CLEAN);
    sandbox.run(&snapshot("clean.csv"));
    let american = CLEAN.replace("2026-01-02", "01/02/2026").replace("2026-03-04", "03/04/2026");
    sandbox.write("us.csv", american.replace("false", "false,extra"));
    sandbox.refuses(&snapshot("us.csv"), 1, &["us.csv:3", "extra_fields: drop"]);
    project(sandbox, "extra_fields: drop");
    sandbox.refuses(&snapshot("us.csv"), 1, &["us.csv:2", "`01/02/2026`", "date_format"]);
    project(sandbox, "extra_fields: drop, date_format: mdy");
    sandbox.unchanged_by(|| sandbox.run(&snapshot("us.csv"))).says("more fields");
}

fn every_export_is_a_source_of_the_same_rows(sandbox: &Sandbox) {
    project(sandbox, "quoted_empty: text");
    let select = "select id, amount, ratio, note, seen, zoned from raw.exact order by id";
    sandbox.execute(
        "create schema if not exists raw;
        create table raw.exact (id bigint, amount decimal(30, 10), ratio double precision,
            note text, seen timestamp, zoned timestamptz);
        insert into raw.exact values
            (9007199254740993, 12345678901234567890.0123456789, 'NaN', '',
                '2026-01-02 03:04:05.000006', '2026-01-02 03:04:05+02'),
            (2, -0.5, 0.1, 'a,\"b\"\n\\N', 'infinity', null),
            (3, null, 1e300, null, null, null)",
    );
    let export =
        |file: &str| sandbox.command("sql").args([select, "--output", file]).run().exits(0);
    export("first.parquet");
    sandbox.run(&snapshot("first.parquet"));
    let stored = select.replace("raw.exact", "analytics.dumps");
    let differing = format!("(({select}) except ({stored})) as differing");
    assert_eq!((sandbox.count("analytics.dumps"), sandbox.count(&differing)), (3, 0));
    for file in ["rows.csv", "rows.tsv.gz", "rows.json", "rows.jsonl"] {
        export(file);
        sandbox.unchanged_by(|| sandbox.run(&snapshot(file))).gives("unchanged\n3");
    }
    let json = fs::read_to_string(sandbox.path("rows.json")).unwrap();
    assert!(json.contains(r#"{"id":9007199254740993,"amount":12345678901234567890.0123456789,"#));
}

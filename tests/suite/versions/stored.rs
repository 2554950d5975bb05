//! A warehouse that an earlier build wrote, kept as SQL in `tests/stored`, must still open.

use std::fs;

use crate::harness::{Engine, Sandbox, Suite, quoted, repository, tuple};
use crate::tests;

const CONFIG: &str = "{unique_key: [id, site], strategy: timestamp, updated_at: updated_at,
    hard_deletes: new_record}";
const COLUMNS: &str = "id integer, site text, price numeric(6,2), updated_at timestamptz";
const LATER_COLUMNS: &str =
    "id bigint, site text, price numeric(10,4), updated_at timestamptz, note text";

pub fn register(suite: &mut Suite) {
    tests!(suite, Engine::ALL, [format_1_opens, the_recipe_still_makes_it]);
}

fn dump_path(sandbox: &Sandbox) -> std::path::PathBuf {
    repository(&format!("tests/stored/format_1.{}.sql", sandbox.engine.name()))
}

fn format_1_opens(sandbox: &Sandbox) {
    sandbox.items(LATER_COLUMNS, CONFIG);
    sandbox.session().execute(&fs::read_to_string(dump_path(sandbox)).unwrap());
    read_and_carry_on(sandbox);
}

/// With `DIMSNAP_TEST_STORE` set this also writes the dump, if there is none.
fn the_recipe_still_makes_it(sandbox: &Sandbox) {
    let run = |line: &str| sandbox.command(line).env("DIMSNAP_ACTOR", "nightly").run().exits(0);
    let snapshot = |values: &str, arguments: &str| {
        sandbox.load(values);
        run(&format!("snapshot {arguments}"));
    };
    sandbox.items(COLUMNS, CONFIG);
    let first =
        "(1, 'Урал', 1.5, '2026-01-01'), (2, null, 2, '2026-01-01'), (9, 'x', 9, '2026-01-01')";
    snapshot(first, "--now 2026-06-01");
    run("tag create items_snapshot first");
    run("forget items_snapshot --key id=9 --key site=x --yes");
    snapshot("(1, 'Урал', 2.5, '2026-02-01')", "--now 2026-06-02");
    run("tag create items_snapshot copied --copy");
    sandbox.recreate_source(LATER_COLUMNS);
    snapshot("(1, 'Урал', -1, '2026-03-01', 'bad')", "--now 2026-06-03 -m \"it's wrong\"");
    run("rollback items_snapshot --to copied");
    run("expire items_snapshot --older-than 0s --retain-last 2");
    snapshot("(1, 'Урал', 3.1415, '2026-04-01', 'good')", "--now 2026-06-04 --branch trial");

    if std::env::var_os("DIMSNAP_TEST_STORE").is_some() && !dump_path(sandbox).exists() {
        fs::write(dump_path(sandbox), dump(sandbox)).unwrap();
    }
    read_and_carry_on(sandbox);
}

fn read_and_carry_on(sandbox: &Sandbox) {
    let sql = |query: &str| sandbox.command("sql --format json").args([query]).run().exits(0);
    sandbox.run("log items_snapshot --format json").gives(
        "version | branch | operation | actor
        1 | main  | create   | nightly
        2 | main  | forget   | nightly
        3 | main  | snapshot | nightly
        4 | main  | snapshot | nightly
        5 | main  | rollback | nightly
        6 | trial | snapshot | nightly",
    );
    sandbox.run("verify").prints("first").prints("copied");
    sandbox.refuses("query items_snapshot --at 2", 1, &["expired"]);
    for (reference, rows) in [
        ("first", "1 | 1.50 | 2026-01-01\n2 | 2.00 | 2026-01-01"),
        ("copied", "1 | 2.50 | 2026-02-01"),
        ("4", "1 | -1.0000 | 2026-03-01"),
        ("main", "1 | 2.5000 | 2026-02-01"),
        ("trial", "1 | 3.1415 | 2026-04-01"),
    ] {
        sql(&format!(
            "select id, cast(price as text) as price, dbt_valid_from
            from items_snapshot version as of '{reference}'
            where dbt_valid_to is null and dbt_is_deleted = 'False'"
        ))
        .gives(&format!("id | price | dbt_valid_from\n{rows}"));
    }

    sandbox.run("publish items_snapshot trial").never_shows("warning:");
    sandbox.snapshot("2026-06-05", "(1, 'Урал', 4, '2026-05-01', 'new')").never_shows("warning:");
    sandbox.assert_history(
        "id, price, note, dbt_valid_from, dbt_valid_to, dbt_is_deleted",
        "1 | 1.5000 | null | 2026-01-01 | 2026-02-01 | False
        1 | 2.5000 | null | 2026-02-01 | 2026-04-01 | False
        1 | 3.1415 | good | 2026-04-01 | 2026-05-01 | False
        1 | 4.0000 | new  | 2026-05-01 | null       | False
        2 | 2.0000 | null | 2026-01-01 | 2026-06-02 | False
        2 | 2.0000 | null | 2026-06-02 | null       | True",
    );
    sandbox.run("rollback items_snapshot --to first");
    sandbox.assert_history("id, site, dbt_valid_to", "1 | Урал | null\n2 | null | null");
    sandbox.run("verify");
}

fn dump(sandbox: &Sandbox) -> String {
    let mut dump = "-- Written by tests/suite/versions/stored.rs. Never edit or replace it.\n\
        create schema analytics;\n"
        .to_owned();
    for name in sandbox.tables_in("analytics") {
        let table = sandbox.table(&name).unwrap();
        let columns = table.columns.iter().map(|(name, kind)| format!("{} {kind}", quoted(name)));
        dump += &format!("\ncreate table {name} ({});\n", columns.collect::<Vec<_>>().join(", "));
        for row in &table.rows {
            dump += &format!("insert into {name} values {};\n", tuple(row));
        }
    }
    dump
}

//! `dimsnap test` and `dimsnap compare`.

use std::fs;

use crate::harness::{Engine, Outcome, Sandbox, Suite, repository};
use crate::tests;

const CONFIG: &str = "{unique_key: id, strategy: check, check_cols: all, hard_deletes: invalidate}";
const TWO_RUNS: &str = "snapshot: items_snapshot
runs:
  - now: 2026-01-01
    given: [{id: 1, value: A}, {id: 2, value: ''}]
  - now: 2026-02-01
    given: [{id: 1, value: '=B '}, {id: 2, value: ''}, {id: 3}]
";

pub fn register(suite: &mut Suite) {
    tests!(
        suite,
        Engine::ALL,
        [
            the_examples_pass,
            a_failure_marks_the_cells_and_is_reported,
            real_tables_and_hooks_are_left_alone,
            update_writes_files_that_pass,
            each_input_gets_its_own_rows,
            compare_reads_both_clocks,
            compare_goes_by_type_and_counts_repeats,
        ]
    );
    tests!(
        suite,
        &[Engine::DuckDb],
        [
            no_profile_is_needed,
            times_are_read_in_any_spelling_of_a_date,
            types_reach_columns_that_come_later,
            a_fixture_that_checks_nothing_fails,
            update_spares_other_files
        ]
    );
}

fn project(sandbox: &Sandbox, last_run: &str) {
    sandbox.items("id integer, value text", CONFIG);
    fixture(sandbox, last_run);
}

/// `last_run` is more keys for the second run, and any later runs.
fn fixture(sandbox: &Sandbox, last_run: &str) {
    sandbox.write("fixtures/one/fixture.yml", format!("{TWO_RUNS}    {last_run}\n"));
}

fn scratch_schemas(sandbox: &Sandbox) -> u64 {
    sandbox.count("information_schema.schemata where schema_name like 'dimsnap_test%'")
}

#[track_caller]
fn has_line(outcome: &Outcome, words: &str) {
    let squeezed = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(outcome.stdout.lines().any(|line| squeezed(line) == words), "no line is `{words}`");
}

fn the_examples_pass(sandbox: &Sandbox) {
    let example = ["--project-dir", &repository("").display().to_string(), "--url", &sandbox.url()];
    let outcome = sandbox.command("test --format json").args(example).run().exits(0);
    outcome.gives(
        "fixture | status
        courier_leaves | pass
        courier_moves | pass
        rename_is_ignored | pass",
    );
}

fn a_failure_marks_the_cells_and_is_reported(sandbox: &Sandbox) {
    project(sandbox, "expect_as_of: {2026-01-15: [{id: 1, value: <X>}, {id: 2}, {id: 4}]}");
    let good = format!("{TWO_RUNS}    expect: [{{id: 1}}, {{id: 1}}, {{id: 2}}, {{id: 3}}]");
    sandbox.write("fixtures/more/good/fixture.yml", good);
    let said =
        ["fixture `one`", "fixture.yml:7", "run 2", "3 rows missing, 2 unexpected", "1 of 2"];
    let outcome = sandbox.refuses("test --target dev --junit report.xml", 1, &said);
    for line in ["pass more/good", "- 1 [<X>]", "+ 1 [A]", "- 2 [NULL]", "+ 2 [\"\"]", "- 4 NULL"] {
        has_line(&outcome, line);
    }
    let report = fs::read_to_string(sandbox.path("report.xml")).unwrap();
    for part in ["tests=\"2\"", "failures=\"1\"", "name=\"more/good\"", "[&lt;X&gt;]"] {
        assert!(report.contains(part), "`{part}` is not in {report}");
    }
    assert_eq!(scratch_schemas(sandbox), 0);
    for name in ["more/good", "more", "fixtures/more/good/fixture.yml"] {
        sandbox.run(&format!("test {name} --target dev")).says("1 fixture passed");
    }
    sandbox.refuses("test onw", 2, &["did you mean `one`"]);
}

fn real_tables_and_hooks_are_left_alone(sandbox: &Sandbox) {
    sandbox.items(
        "id integer, value text",
        &CONFIG.replace('}', ", post_hook: delete from raw.items}"),
    );
    sandbox.load("(9, 'real')");
    sandbox.run("snapshot");
    sandbox.load("(8, 'real')");
    fixture(sandbox, "expect_as_of: {2026-03-01: [{id: 1}, {id: 2}, {id: 3}]}");
    sandbox.unchanged_by(|| sandbox.run("test --target dev"));
    assert_eq!((sandbox.count("raw.items"), scratch_schemas(sandbox)), (1, 0));
}

fn update_writes_files_that_pass(sandbox: &Sandbox) {
    project(sandbox, "expect: all.csv\n    expect_as_of: {2026-02-01: some.csv}");
    sandbox.write("fixtures/one/some.csv", "Value,ID\nstale,1\n");
    let read = |name: &str| fs::read_to_string(sandbox.path("fixtures/one").join(name)).unwrap();
    sandbox.refuses("test --target dev", 1, &["all.csv", "no such file", "--update"]);
    sandbox.run("test --target dev --update").prints("updated one");
    assert_eq!(read("some.csv"), "value,id\n=B ,1\n\"\",2\n,3\n");
    let all = read("all.csv");
    assert!(
        all.starts_with("id,value,dbt_scd_id,dbt_updated_at,dbt_valid_from,dbt_valid_to\n1,A,")
    );
    assert_eq!(all.lines().count(), 5);
    // The same bytes again, from whichever engine.
    fs::remove_file(sandbox.path("fixtures/one/all.csv")).unwrap();
    sandbox.run("test --update");
    assert_eq!(read("all.csv"), all);
    sandbox.run("test --target dev --update").prints("pass").never_shows("wrote");
}

fn update_spares_other_files(sandbox: &Sandbox) {
    project(sandbox, "expect: ../shared.csv");
    let stale = "id,value\n5,E\n";
    let is_spared = |path: &str| {
        sandbox.write(path, stale);
        sandbox.refuses("test --update", 1, &["--update writes only"]);
        assert_eq!(fs::read_to_string(sandbox.path(path)).unwrap(), stale);
    };
    is_spared("fixtures/shared.csv");
    fixture(sandbox, "\n  - {now: 2026-03-01, given: rows.csv, expect: rows.csv}");
    is_spared("fixtures/one/rows.csv");
    fixture(sandbox, "expect: a.csv\n  - {now: 2026-03-01, given: [], expect: a.csv}");
    sandbox.refuses("test --update", 1, &["run 3", "--update writes only"]);
}

fn each_input_gets_its_own_rows(sandbox: &Sandbox) {
    sandbox.items("id integer, value text", CONFIG);
    sandbox.write("models/rates.sql", "select 1 as rate");
    sandbox.write(
        "snapshots/priced.sql",
        "{% snapshot priced %}{{ config(unique_key='id', strategy='check', check_cols='all') }}
        select id, zip, fee * rate as fee from {{ source('raw', 'items') }}, {{ ref('rates') }}
        {% endsnapshot %}",
    );
    let text = "snapshot: priced
types: {zip: text, fee: 'decimal(10,2)'}
runs:
  - now: 2026-01-01
    given:
      source('raw', 'items'): [{id: 1, zip: 12, fee: 0.1}, {id: 1, zip: 12, fee: 0.10}]
      ref('rates'): [{rate: 1}]
    expect_warning: identical
  - now: 2026-02-01
    given: {ref('rates'): [{rate: 3}]}
    expect: [{zip: 12, fee: 0.1}, {zip: 12, fee: 0.3}]
";
    let test = |from: &str, to: &str, said: &str| {
        sandbox.write("fixtures/priced/fixture.yml", text.replacen(from, to, 1));
        sandbox.command("test --target dev").run().says(said)
    };
    test("", "", "1 fixture passed").exits(0);
    test("12, fee: 0.3", "12.0, fee: 0.3", "1 row missing").exits(1);
    test("      ref('rates'): [{rate: 1}]\n", "", "no rows are given for ref('rates')").exits(1);
    test("ref('rates')", "ref('other')", "does not read ref('other')").exits(1);
    test("{ref('rates'): [{rate: 3}]}", "[{rate: 3}]", "whose rows").exits(1);
    test("identical", "late", "expected a warning with `late`").exits(1);
    let unexpected = "    expect_warning: identical\n";
    test(unexpected, "", "identical duplicate rows").exits(0);
    let project = std::fs::read_to_string(sandbox.path("dbt_project.yml")).unwrap();
    sandbox.write("dbt_project.yml", project + "flags: {warn_error: true}\n");
    test(unexpected, "", "identical duplicate rows").exits(1);
}

fn types_reach_columns_that_come_later(sandbox: &Sandbox) {
    let later = "expect_as_of: {2025-01-01: []}
  - now: 2026-03-01
    given: [{id: 1, value: A, zip: 1.10}]
    expect_as_of: {2026-03-01: [{zip: 1.1}]}";
    project(sandbox, later);
    sandbox.run("test");
    fixture(sandbox, &format!("{later}\ntypes: {{zip: text}}"));
    sandbox.refuses("test", 1, &[]).prints("[1.10]");
}

fn no_profile_is_needed(sandbox: &Sandbox) {
    project(sandbox, "expect_as_of: {2025-01-01: []}");
    fs::remove_file(sandbox.path("profiles.yml")).unwrap();
    sandbox.run("test").says("1 fixture passed");
}

fn a_fixture_that_checks_nothing_fails(sandbox: &Sandbox) {
    sandbox.items("id integer, value text", CONFIG);
    sandbox.refuses("test", 1, &["found no fixture"]);
    let twice = "\n  - {now: 2026-03-01, given: [{id: 1, value: C}, {id: 1, value: D}]";
    for (last_run, said) in [
        ("", "expects nothing"),
        ("expects: a.csv", "did you mean `expect`"),
        ("expect:", "`expect` has no value"),
        ("expect_error: ''", "not empty"),
        ("expect: []", "4 unexpected"),
        ("expect: [{idd: 1}]", "no column `idd`"),
        ("expect_error: duplicate", "the run succeeded"),
        (&format!("{twice}, expect_error: late}}"), "but got: the source has duplicate"),
        (&format!("{twice}, expect: []}}"), "the source has duplicate"),
        ("\n  - {now: 2026-03-01, given: duplicate.csv, expect_error: duplicate}", "no such file"),
    ] {
        fixture(sandbox, last_run);
        sandbox.refuses("test", 1, &[said]);
    }
}

fn compare_reads_both_clocks(sandbox: &Sandbox) {
    sandbox.items("id integer, value text", CONFIG);
    for (rows, now) in [("(1, 'A'), (2, '-')", "2026-01-01"), ("(1, 'B')", "2026-02-01")] {
        sandbox.load(rows);
        sandbox.run(&format!("snapshot --now {now}"));
    }
    sandbox.write("january.csv", "ID;Value\r\n2;-\r\n1;A\r\n");
    sandbox.write("now.json", r#"[{"id": 1, "value": "B"}]"#);
    sandbox.unchanged_by(|| {
        sandbox.run("compare items_snapshot january.csv --as-of 2026-01-15");
        sandbox.run("compare items_snapshot january.csv --at 1");
        sandbox.run("compare items_snapshot now.json --current");
    });
    sandbox.refuses("compare items_snapshot now.json", 1, &["2 unexpected", "--current"]);
    sandbox.refuses("compare items_snapshot january.csv --current --format json", 1, &[]).gives(
        "id | value | _side | _differs
        1 | A | expected | value
        1 | B | found | value
        2 | - | expected | null",
    );
    for name in ["all.csv", "all.parquet", "all.jsonl"] {
        sandbox.run(&format!("query items_snapshot --all --no-escape-formulas --output {name}"));
        sandbox.run(&format!("compare items_snapshot {name}")).says("no difference in 3 rows");
    }
    sandbox.run("query items_snapshot --all --output all.csv");
    sandbox.refuses("compare items_snapshot all.csv", 1, &["--no-escape-formulas"]);
    sandbox.run("compare items_snapshot all.csv --ignore-columns value,dbt_scd_id");
    sandbox.refuses("compare items_snapshot all.csv --ignore-columns valeu", 2, &["`value`"]);
    sandbox.refuses("compare items_snapshot now.json --ignore-columns id,value", 2, &["nothing"]);
}

fn compare_goes_by_type_and_counts_repeats(sandbox: &Sandbox) {
    sandbox.items("id integer, fee decimal(6,2), doc json", CONFIG);
    sandbox
        .execute("insert into raw.items select n, 1.5, '[1]' from generate_series(1, 300) t (n)");
    sandbox.run("snapshot");
    let compare = |last_rows: &str| {
        let rows: String = (1..300).map(|id| format!("{id},1.500,[1]\n")).collect();
        sandbox.write("rows.csv", format!("id,fee,doc\n{rows}{last_rows}"));
        sandbox.command("compare items_snapshot rows.csv").run()
    };
    compare("300.0,1.5,[1]\n").exits(0);
    compare("300,1.501,[1]\n").exits(1).prints("[1.501]");
    compare(&"300,1.5,[1]\n".repeat(251)).exits(1).says("250 rows missing").prints("50 more");
}

fn times_are_read_in_any_spelling_of_a_date(sandbox: &Sandbox) {
    let expected = "expect: [{id: 1, dbt_valid_from: 2025-05-06 06:00:00}]";
    sandbox.items("id integer, value text", CONFIG);
    for now in ["2025/05/06 06:00:00", "6 May 2025 06:00:00"] {
        let runs = format!("runs:\n  - now: {now}\n    given: [{{id: 1}}]\n    {expected}\n");
        sandbox.write("fixtures/one/fixture.yml", format!("snapshot: items_snapshot\n{runs}"));
        sandbox.run("test --format json").gives("status\npass");
    }
}

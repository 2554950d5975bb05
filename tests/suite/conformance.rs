//! Replays the cases in `tests/conformance` and compares with the tables that dbt produced.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::Deserialize;

use crate::harness::{Engine, Sandbox, Suite, Table, assert_same, data_files, from_yaml};
use crate::scenario::Choice;

#[derive(Deserialize)]
struct Case {
    engines: Vec<Engine>,
    tables: Vec<String>,
    #[serde(default)]
    any_column_order: bool,
    files: BTreeMap<String, String>,
    steps: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    now: String,
    sql: Option<Choice<String>>,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    #[serde(default)]
    files: BTreeMap<String, String>,
}

pub fn register(suite: &mut Suite) {
    for path in data_files("tests/conformance/cases/*.yml") {
        let name = format!("conformance::{}", path.file_stem().unwrap().display());
        suite.add(&read(&path).engines, &name, move |sandbox| replay(sandbox, &path));
    }
}

fn read(path: &Path) -> Case {
    from_yaml(&fs::read_to_string(path).unwrap())
}

fn replay(sandbox: &Sandbox, path: &Path) {
    let case = read(path);
    let engine = sandbox.engine.name();
    let recording = fs::read(path.with_extension(format!("{engine}.expected.json"))).unwrap();
    let recording: Vec<BTreeMap<String, Option<Table>>> =
        serde_json::from_slice(&recording).unwrap();
    assert_eq!(recording.len(), case.steps.len(), "the recording is of other steps");
    let comparable = |table: Option<Table>| match table {
        None => vec!["no such table".to_owned()],
        Some(table) if case.any_column_order => by_column_name(&table).exact_lines(),
        Some(table) => table.exact_lines(),
    };

    sandbox.start_project("conformance");
    case.files.iter().for_each(|(path, text)| sandbox.write(path, text));
    for (step, recorded) in case.steps.iter().zip(recording) {
        step.files.iter().for_each(|(path, text)| sandbox.write(path, text));
        if let Some(sql) = &step.sql {
            sandbox.execute(sql.pick(&[engine]));
        }
        let project = sandbox.path("").display().to_string();
        let command = sandbox
            .command("snapshot")
            .args(["--project-dir", &project, "--profiles-dir", &project, "--now", &step.now])
            .args(&step.args);
        step.env
            .iter()
            .fold(command, |command, (name, value)| command.env(name, value))
            .run()
            .exits(0);
        for name in &case.tables {
            let expected = comparable(recorded[name].clone());
            assert_same(name, &expected, &comparable(sandbox.table(name)));
        }
    }
}

fn by_column_name(table: &Table) -> Table {
    let mut columns = table.columns.clone();
    columns.sort();
    let order: Vec<_> = columns.iter().map(|(name, _)| table.position(name)).collect();
    let rows = table.rows.iter().map(|row| order.iter().map(|&at| row[at].clone()).collect());
    Table { columns, rows: rows.collect() }
}

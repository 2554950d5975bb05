//! Large files, which DuckDB reads itself when it safely can.

use super::*;
use crate::files::direct::SAMPLE_ROWS;
use crate::warehouse::{Isolation, Transaction};

fn large(last_rows: &str) -> String {
    let row = |id| format!("{id},name {id},{id}.50,2026-01-02,2026-01-02T10:00:00,true,\n");
    let rows: String = (0..SAMPLE_ROWS).map(row).collect();
    format!("id,name,fee,day,at,active,note\n{rows}{last_rows}")
}

/// Rows that pass through this program leave a gap in the numbers of the staged tables.
fn is_read_directly(text: &str) -> bool {
    let desk = desk();
    std::fs::write(desk.path("f.csv"), text).unwrap();
    desk.load("f.csv").unwrap().table.name.name() == "_dimsnap_file_1"
}

#[test]
fn a_clean_file_is_left_to_duckdb() {
    assert!(is_read_directly(&large("")));
    assert!(is_read_directly(&large("1,\"a,\n\"\"b\",,,,,\n\n").replace('\n', "\r\n")));
    assert!(!is_read_directly(&large("007,,,,,,\n")));
}

#[test]
fn a_surprise_after_the_sample_gives_what_the_careful_reader_gives() {
    // Naming a NULL text turns the direct reading off.
    let (direct, careful) = (desk(), desk().with("null_values", "unused"));
    let _transaction = Transaction::begin(&*direct.warehouse, &Isolation::default()).unwrap();
    for last_rows in [
        "",
        "007,,,,,,\n",
        "1.5,,,,,,\n",
        "1, a,,,,,\n",
        "1,\"\",,,,,\n",
        "1,\"a\" ,,,,,\n",
        "1, \"a\",,,,,\n",
        "1,a,n/a,,,,\n",
        "1,a,,2026-01-02 10:00,,,\n",
        "1,a,,,2026-01-02 10:00:00+02,,\n",
        "1,a,,,,,5\n",
        "1,a\n",
        "1,a,,,,,,extra\n",
        "1,a,,,,,,\n",
        "1,\"a,,,,,\n",
        "1,\"a\"b,,,,,\n",
        "1,a,,,,,\r\n",
        ",,,,,,\n  \n",
        "Total,,1,,,,\n",
        ",Total:,1,,,,\n",
        "1,a\0,,,,,\n",
    ] {
        let text = large(last_rows);
        let (found, expected) = (direct.csv(&text), careful.csv(&text));
        let end = |text: &str| text.lines().rev().take(3).collect::<Vec<_>>().join("\n");
        assert!(found == expected, "{last_rows:?} gave\n{}\nnot\n{}", end(&found), end(&expected));
    }
}

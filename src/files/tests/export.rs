//! Writing files.

use super::*;
use crate::error::Error;
use crate::files::export;

fn awkward() -> Sql {
    sql!(
        "
        select * from (values
            (-1, '=1+1', 12345678901234567890.12, true, timestamp '2026-01-02 10:00:00.000001'),
            (9007199254740993, '', null, null, null),
            (3, null, -0.5, false, null),
            (4, 'a,\"b\"' || chr(10), 0, null, null)
        ) as t (id, note, fee, active, \"at\")"
    )
}

fn exported(name: &str, query: &Sql, escape_formulas: bool) -> (String, Written) {
    let desk = desk();
    let written = export(&*desk.warehouse, query, &desk.path(name), escape_formulas).unwrap();
    (std::fs::read_to_string(desk.path(name)).unwrap(), written)
}

#[test]
fn csv_tells_null_from_empty_and_escapes_only_text() {
    let expected = "id,note,fee,active,at\n\
        -1,'=1+1,12345678901234567890.12,true,2026-01-02 10:00:00.000001\n\
        9007199254740993,\"\",,,\n3,,-0.50,false,\n4,\"a,\"\"b\"\"\n\",0.00,,\n";
    let written = Written { rows: 4, escaped: 1 };
    assert_eq!(exported("f.csv", &awkward(), true), (expected.to_owned(), written));
    assert_eq!(exported("f.csv", &awkward(), false).0, expected.replace('\'', ""));
    assert_eq!(exported("f.tsv", &sql!("select 1 as \"@a\", 2 as b"), true).0, "'@a\tb\n1\t2\n");
}

#[test]
fn json_is_typed() {
    let query =
        sql!("select 1.10 as a, 'nan'::double as b, true as c, null as d, '[1]'::json as e");
    let object = r#"{"a":1.10,"b":"nan","c":true,"d":null,"e":[1]}"#;
    assert_eq!(exported("f.jsonl", &query, true).0, format!("{object}\n"));
    assert_eq!(exported("f.json", &query, true).0, format!("[\n{object}\n]\n"));
    assert_eq!(exported("f.json", &sql!("{query} where false"), true).0, "[]\n");
}

#[test]
fn every_format_reads_back_exactly() {
    let mut desk = desk().with("quoted_empty", "text");
    desk.known = desk.warehouse.describe(&awkward()).unwrap();
    for name in ["f.csv", "f.tsv", "f.json", "f.jsonl", "f.parquet", "f.csv.gz", "f.json.gz"] {
        let written = export(&*desk.warehouse, &awkward(), &desk.path(name), false).unwrap();
        let loaded = desk.load(name).unwrap();
        assert_eq!((written.rows, &loaded.columns), (4, &desk.known), "{name}");
        assert_eq!(desk.rows(&sql!("from {}", loaded.table)), desk.rows(&awkward()), "{name}");
    }
}

#[test]
fn parquet_keeps_huge_integers_exact() {
    let (desk, digits) = (desk(), "123456789012345678901234567890");
    let query = sql!("select cast({} as hugeint) as n", Sql::literal(digits));
    export(&*desk.warehouse, &query, &desk.path("f.parquet"), false).unwrap();
    assert_has(&desk.show(desk.load("f.parquet")), &[digits]);
}

#[test]
fn a_failure_leaves_the_old_file_and_nothing_else() {
    let desk = desk();
    let failing =
        sql!("select case when i < 500000 then i else error('no') end from range(500001) t(i)");
    for name in ["f.csv", "f.parquet"] {
        std::fs::write(desk.path(name), "old").unwrap();
        export(&*desk.warehouse, &failing, &desk.path(name), true).unwrap_err();
        let half = |out: &mut dyn std::io::Write| {
            out.write_all(b"half")?;
            Err(Error::failed("no"))
        };
        write_atomically(&desk.path(name), half).unwrap_err();
        assert_eq!(std::fs::read_to_string(desk.path(name)).unwrap(), "old");
    }
    assert_eq!(std::fs::read_dir(desk.folder.path()).unwrap().count(), 2);
}

#[test]
fn a_bad_destination_is_explained() {
    let desk = desk();
    let error = |name| export(&*desk.warehouse, &awkward(), &desk.path(name), true).unwrap_err();
    assert_has(&error("f.xyz").to_string(), &["cannot tell what format", ".parquet"]);
    assert_has(&error("missing/f.csv").to_string(), &["does not exist"]);
}

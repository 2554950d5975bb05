//! Workbooks.

use std::io::{Cursor, Write};

use super::*;

/// A minimal xlsx file. Rows are separated by `/` and cells by `|`; `@46024` is a date.
fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    let cell = |text: &str| match (text.strip_prefix('@'), text.strip_prefix('\'')) {
        (Some(days), _) => format!("<c s=\"1\"><v>{days}</v></c>"),
        (_, None) if text.parse::<f64>().is_ok() => format!("<c><v>{text}</v></c>"),
        (_, quoted) => format!("<c t=\"inlineStr\"><is><t>{}</t></is></c>", quoted.unwrap_or(text)),
    };
    let row = |row: &str| format!("<row>{}</row>", row.split('|').map(cell).collect::<String>());
    let link = |id: &str, kind: &str, target: &str| {
        let kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
        format!("<Relationship Id=\"{id}\" Type=\"{kinds}/{kind}\" Target=\"{target}\"/>")
    };
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, root: &str, content: &str| {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        write!(archive, "<{root}>{content}</{root}>").unwrap();
    };
    let (mut listed, mut links) = (String::new(), String::new());
    for (name, rows) in sheets {
        let rows: String = rows.split('/').map(row).collect();
        let data = format!("<sheetData>{rows}</sheetData>");
        add(&format!("xl/worksheets/{name}.xml"), "worksheet", &data);
        listed += &format!("<sheet name=\"{name}\" r:id=\"{name}\"/>");
        links += &link(name, "worksheet", &format!("worksheets/{name}.xml"));
    }
    add("_rels/.rels", "Relationships", &link("book", "officeDocument", "xl/workbook.xml"));
    add("xl/workbook.xml", "workbook", &format!("<sheets>{listed}</sheets>"));
    add("xl/_rels/workbook.xml.rels", "Relationships", &links);
    let styles = "<cellXfs><xf numFmtId=\"0\"/><xf numFmtId=\"22\"/></cellXfs>";
    add("xl/styles.xml", "styleSheet", styles);
    archive.finish().unwrap().into_inner()
}

#[test]
fn cells_are_typed_as_in_a_csv_file() {
    let rows = "id|code|fee|day|at/1|'007|1.234|@46024|@46024.75/2|8||@46025|@46025";
    let expected = "id BIGINT; code VARCHAR; fee DOUBLE; day DATE; at TIMESTAMP\n\
        1|007|1.234|2026-01-02|2026-01-02 18:00:00\n2|8|∅|2026-01-03|2026-01-03 00:00:00";
    let book = workbook(&[("Data", rows)]);
    assert_eq!(desk().read("f.xlsx", &book), expected);
    // Neither a wrong name nor a decimal mark meant for text changes a number cell.
    assert_eq!(desk().with("decimal", "comma").read("f.csv", &book), expected);
}

#[test]
fn the_sheet_with_the_table_is_found_or_asked_for() {
    let (notes, zones) = (("Notes", "Read me/first"), ("Zones", "zone|city/a|b"));
    let couriers = ("Couriers", "Courier list//id|name/1|Ann");
    let table = "id BIGINT; name VARCHAR\n1|Ann";
    assert_has(&desk().read("f.xlsx", workbook(&[notes, couriers])), &[table, "on line 3"]);
    let book = workbook(&[notes, zones, couriers]);
    assert_has(&desk().read("f.xlsx", &book), &["sheets `Zones`, `Couriers`", "--sheet"]);
    assert_has(&desk().knowing("id BIGINT; name VARCHAR").read("f.xlsx", &book), &[table]);
    assert_has(&desk().with("sheet", "3").read("f.xlsx", &book), &[table]);
    assert_has(&desk().with("sheet", "Nope").read("f.xlsx", &book), &["there is no sheet `Nope`"]);
    assert_has(&desk().read("f.xlsx", &book[..200]), &["cannot read the file as a workbook"]);
}

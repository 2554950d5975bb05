//! Letting DuckDB read a file itself, where that gives the rows that two passes here would.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use super::engine::{is_embedded, pattern_literal};
use super::grid::Native;
use super::options::QuotedEmpty;
use super::read::TOTAL_WORDS;
use super::reader::Reader;
use super::values::number::DecimalMark;
use super::values::{Plan, Reading, Survey};
use crate::error::Result;
use crate::sql::{Ident, Relation, Sql, TypeKind, sql};
use crate::warehouse::Warehouse;

/// The types are settled from this many rows; DuckDB then checks every other row against them.
pub const SAMPLE_ROWS: usize = 2_000;

/// `None` if the file needs more care than DuckDB's reader takes.
pub fn stage(warehouse: &dyn Warehouse, reader: &Reader) -> Result<Option<Relation>> {
    let options = reader.options;
    if !is_embedded(warehouse.dialect())
        || options.null_values.is_some()
        || options.trim == Some(true)
    {
        return Ok(None);
    }
    match &reader.grid.native {
        Native::No => Ok(None),
        Native::Parquet { scan } => parquet(warehouse, reader, scan),
        Native::Csv { path, delimiter } => csv(warehouse, reader, path, *delimiter),
    }
}

fn parquet(warehouse: &dyn Warehouse, reader: &Reader, scan: &Sql) -> Result<Option<Relation>> {
    let value = |position: usize| {
        let stored = Ident::new(&reader.grid.header[position]);
        let data_type = &reader.fixed[position].as_ref()?.data_type;
        Some(sql!("cast({stored} as {data_type}) as {}", Ident::new(&reader.names[position].name)))
    };
    let values: Option<Vec<_>> = (0..reader.names.len()).map(value).collect();
    let query = values.map(|values| sql!("select {} from {scan}", Sql::list(values)));
    query.map(|query| warehouse.stage("file", &query)).transpose()
}

/// No statement here may fail on the file's content, since that would end the caller's
/// transaction: bad rows are set aside and counted instead.
fn csv(
    warehouse: &dyn Warehouse,
    reader: &Reader,
    path: &Path,
    delimiter: u8,
) -> Result<Option<Relation>> {
    let Some(Typing { values, checks }) = typing(reader)? else { return Ok(None) };
    let Some((line_end, delimiters)) = punctuation(path, delimiter)? else { return Ok(None) };
    if may_end_in_totals(path, delimiter)? {
        return Ok(None);
    }
    let texts = (0..values.len()).map(|position| sql!("'c{position}': 'varchar'"));
    let query = sql!(
        "
        select
            {values:4},
            coalesce({checks}, false) as _dimsnap_is_plain
        from read_csv(
            {path}, columns = {{{texts}}}, auto_detect = false, header = true,
            delim = {delimiter}, quote = '\"', escape = '\"', new_line = '{line_end}',
            allow_quoted_nulls = {quoted_nulls}, compression = 'none', hive_partitioning = false,
            store_rejects = true, rejects_limit = 1,
            rejects_table = '_dimsnap_rejects', rejects_scan = '_dimsnap_scans'
        ) as file",
        values = Sql::lines(values),
        checks = Sql::all(checks),
        path = pattern_literal(path)?,
        texts = Sql::list(texts),
        delimiter = Sql::literal(&char::from(delimiter).to_string()),
        quoted_nulls = reader.options.quoted_empty != Some(QuotedEmpty::Text),
    );
    let table = warehouse.stage("file", &query)?;
    let doubts = warehouse.count(&sql!(
        "
        select (select count(*) from {table} where not _dimsnap_is_plain)
            + (select count(*) from _dimsnap_rejects)"
    ))?;
    warehouse.execute(&sql!("drop table _dimsnap_rejects; drop table _dimsnap_scans"))?;
    warehouse.execute(&sql!("alter table {table} drop column _dimsnap_is_plain"))?;
    if doubts == 0 && accounts_for(warehouse, reader, &table, delimiter, delimiters)? {
        return Ok(Some(table));
    }
    warehouse.execute(&sql!("drop table {table}"))?;
    Ok(None)
}

/// Whether the table explains every delimiter in the file. DuckDB overlooks an extra field that is
/// empty, as in `1,Smith, Ann,` under three columns.
fn accounts_for(
    warehouse: &dyn Warehouse,
    reader: &Reader,
    table: &Relation,
    delimiter: u8,
    in_file: u64,
) -> Result<bool> {
    let (header, delimiter) = (&reader.grid.header, char::from(delimiter).to_string());
    let rows = warehouse.count_rows(table)?;
    let in_header = header.concat().matches(&delimiter).count() as u64;
    let outside_values = (rows + 1) * (header.len() as u64 - 1) + in_header;
    if outside_values == in_file {
        return Ok(true);
    }
    let mut columns = warehouse.describe(&sql!("select * from {table}"))?;
    columns.retain(|column| column.data_type.is_text());
    let texts = Sql::list(columns.iter().map(|column| sql!("{}", column.name)).chain([sql!("''")]));
    let in_values = warehouse.count(&sql!(
        "
        select sum(strlen(text) - strlen(replace(text, {}, '')))
        from (select concat({texts}) as text from {table})",
        Sql::literal(&delimiter)
    ))?;
    Ok(outside_values + in_values == in_file)
}

struct Typing {
    values: Vec<Sql>,
    /// What holds for a row that means the same to both readers.
    checks: Vec<Sql>,
}

fn typing(reader: &Reader) -> Result<Option<Typing>> {
    let sample = reader.survey(SAMPLE_ROWS)?;
    // A doubt about the sample may be settled by later rows.
    let Ok(plans) = reader.plans(&sample) else { return Ok(None) };
    if sample.rows < SAMPLE_ROWS as u64
        || !sample.warnings().is_empty()
        || plans.iter().any(|plan| plan.warning.is_some())
        || reader.grid.header.iter().any(|name| name.trim().is_empty())
    {
        return Ok(None);
    }
    let text = |position| sql!("file.c{position}");
    let is_filled = Sql::any((0..plans.len()).map(|at| sql!("{} <> ''", text(at))));
    let mut typing = Typing { values: Vec::new(), checks: vec![is_filled] };
    for (position, plan) in plans.iter().enumerate() {
        let (text, name) = (text(position), Ident::new(&reader.names[position].name));
        let survey =
            Some(&sample.trees[position].survey).filter(|_| reader.fixed[position].is_none());
        let Some(check) = plain_spelling(&text, plan, survey) else { return Ok(None) };
        typing.values.push(sql!("try_cast({text} as {}) as {name}", plan.data_type));
        typing.checks.push(sql!("({text} is null or {check})"));
    }
    Ok(Some(typing))
}

/// The condition under which a value neither changes the plan nor is misread by a cast.
fn plain_spelling(text: &Sql, plan: &Plan, survey: Option<&Survey>) -> Option<Sql> {
    let cast = sql!("try_cast({text} as {})", plan.data_type);
    let prints_back = sql!("cast({cast} as varchar) = {text}");
    let matches = |pattern: &str| {
        sql!("regexp_full_match({text}, {}) and {cast} is not null", Sql::literal(pattern))
    };
    const TIMESTAMP: &str = r"[1-9]\d{3}-\d\d-\d\d[T ]([01]\d|2[0-3]):\d\d:[0-5]\d(\.\d{1,6})?";
    Some(match (&plan.reading, plan.data_type.kind()) {
        (Reading::Text, _) if survey.is_some_and(Survey::is_undecided) => sql!("false"),
        (Reading::Text, _) => sql!("not starts_with({text}, ' ') and not ends_with({text}, ' ')"),
        (Reading::Boolean, _) => sql!("lower({text}) in ('true', 'false', 't', 'f')"),
        (Reading::Number(DecimalMark::Point), TypeKind::Integer { .. }) => prints_back,
        (Reading::Number(DecimalMark::Point), TypeKind::Float { bits: 64 }) => {
            let short = matches(r"-?(0|[1-9]\d*)(\.\d+)?");
            sql!("case when strlen({text}) <= 15 then {short} else {prints_back} end")
        }
        (Reading::Number(DecimalMark::Point), TypeKind::Decimal(Some((_, scale @ 1..)))) => {
            matches(&format!(r"-?(0|[1-9]\d*)(\.\d{{1,{scale}}})?"))
        }
        (Reading::Stamp { format: None, .. }, TypeKind::Date) => {
            sql!("strlen({text}) = 10 and {prints_back}")
        }
        (Reading::Stamp { format: None, .. }, TypeKind::Timestamp { precision: 6, zoned }) => {
            let offset = if zoned { r"(Z|[+-](0\d|1[0-5])(:[0-5]\d)?)" } else { "" };
            matches(&format!("{TIMESTAMP}{offset}"))
        }
        _ => return None,
    })
}

fn may_end_in_totals(path: &Path, delimiter: u8) -> Result<bool> {
    let (mut file, mut end) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(1 << 16)))?;
    file.read_to_end(&mut end)?;
    let end = String::from_utf8_lossy(&end).to_lowercase();
    let mut fields = end.trim_end().lines().last().unwrap_or_default().split(char::from(delimiter));
    Ok(fields.any(|field| TOTAL_WORDS.contains(&field.trim_matches(['"', ' ', ':']))))
}

/// The file's one kind of line end, as DuckDB spells it, and its number of delimiters. `None` if it
/// has several kinds, which DuckDB fails on, or a NUL, which it would keep.
fn punctuation(path: &Path, delimiter: u8) -> Result<Option<(Sql, u64)>> {
    let (mut file, mut chunk) = (File::open(path)?, vec![0; 1 << 20]);
    let (mut delimiters, mut feeds, mut returns, mut pairs, mut previous) = (0, 0, 0, 0, 0);
    loop {
        let length = file.read(&mut chunk)?;
        let bytes = &chunk[..length];
        let Some(last) = bytes.last() else { break };
        if bytes.contains(&0) {
            return Ok(None);
        }
        delimiters += memchr::memchr_iter(delimiter, bytes).count() as u64;
        feeds += memchr::memchr_iter(b'\n', bytes).count();
        pairs += usize::from(previous == b'\r' && bytes.starts_with(b"\n"));
        for position in memchr::memchr_iter(b'\r', bytes) {
            returns += 1;
            pairs += usize::from(bytes.get(position + 1) == Some(&b'\n'));
        }
        previous = *last;
    }
    Ok(match returns {
        0 => Some((sql!(r"\n"), delimiters)),
        _ => (returns == pairs && feeds == pairs).then(|| (sql!(r"\r\n"), delimiters)),
    })
}

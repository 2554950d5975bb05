//! From rows of text to a typed table.

use super::engine::{self, is_nested, translated};
use super::names::{Named, folded, name_columns};
use super::options::{ExtraFields, advice};
use super::read::{Grid, Record};
use super::values::{Clues, Plan, Reading, Survey};
use super::{Loaded, ReadOptions, direct};
use crate::error::{Error, Result, counted, listed};
use crate::sql::{Column, DataType, Dialect, Ident, Relation, Sql, sql};
use crate::warehouse::{Row, Warehouse, check_cancelled};

pub fn stage(
    warehouse: &dyn Warehouse,
    grid: &Grid,
    known: &[Column],
    options: &ReadOptions,
) -> Result<Loaded> {
    let (dialect, mut warnings) = (warehouse.dialect(), grid.warnings.clone());
    if grid.header.is_empty() {
        return Err(Error::failed("there are no rows to take the column names from"));
    }
    let names = name_columns(&grid.header, known, dialect, &mut warnings);
    let reader = Reader::new(grid, options, dialect, names)?;
    let (table, rows) = match direct::stage(warehouse, &reader)? {
        Some(table) => (table.clone(), warehouse.count(&sql!("select count(*) from {table}"))?),
        None => {
            let findings = reader.survey(usize::MAX)?;
            warnings.extend(findings.warnings());
            let plans = reader.plans(&findings)?;
            warnings.extend(plans.iter().filter_map(|plan| plan.warning.clone()));
            (reader.copy(warehouse, &findings, &plans)?, findings.rows)
        }
    };
    let columns = warehouse.describe(&sql!("select * from {table}"))?;
    Ok(Loaded { table, columns, rows, warnings })
}

pub struct Reader<'a> {
    pub grid: &'a Grid,
    pub options: &'a ReadOptions,
    dialect: Dialect,
    pub names: Vec<Named<'a>>,
    /// For each column, how it is read if that does not depend on its values.
    pub fixed: Vec<Option<Plan>>,
}

/// What a first pass found.
#[derive(Default)]
pub struct Findings {
    pub surveys: Vec<Survey>,
    pub rows: u64,
    short: Ragged,
    long: Ragged,
}

#[derive(Default)]
struct Ragged {
    rows: u64,
    first_line: Option<usize>,
}

impl Ragged {
    fn add(&mut self, line: usize) {
        self.rows += 1;
        self.first_line.get_or_insert(line);
    }

    fn warning(&self, done: &str, problem: &str) -> Option<String> {
        let (rows, line) = (counted(self.rows, "row"), self.first_line?);
        Some(format!("{done} {rows} with {problem} than the header, the first on line {line}"))
    }
}

impl Findings {
    pub fn warnings(&self) -> Vec<String> {
        let short = self.short.warning("padded with NULL", "fewer fields");
        short.into_iter().chain(self.long.warning("dropped the end of", "more fields")).collect()
    }
}

impl<'a> Reader<'a> {
    fn new(
        grid: &'a Grid,
        options: &'a ReadOptions,
        dialect: Dialect,
        names: Vec<Named<'a>>,
    ) -> Result<Self> {
        let declared = |position: usize| {
            declared_plan(grid.declared.get(position)?, names[position].known, dialect)
        };
        let mut fixed: Vec<_> = (0..names.len()).map(declared).collect();
        for wanted in options.text_columns.iter().flatten() {
            let all = || names.iter().map(|named| &named.name);
            let position = all().position(|name| folded(name) == folded(wanted));
            let position = position.ok_or_else(|| {
                Error::usage(format!("there is no column `{wanted}` to read as text"))
                    .hint(format!("the columns are {}", listed(all())))
            })?;
            fixed[position] = Some(Plan::new(Reading::Text, dialect.text_type()));
        }
        Ok(Self { grid, options, dialect, names, fixed })
    }

    /// Looks at the first `limit` rows.
    pub fn survey(&self, limit: usize) -> Result<Findings> {
        let survey = |named: &Named| {
            Survey::new(
                named.known.map(|known| &known.data_type),
                self.options.date_format.as_ref(),
            )
        };
        let mut findings =
            Findings { surveys: self.names.iter().map(survey).collect(), ..Findings::default() };
        for record in (self.grid.records)()?.take(limit) {
            check_cancelled()?;
            let record = record?;
            findings.rows += 1;
            match record.cells.len().cmp(&self.names.len()) {
                std::cmp::Ordering::Less => findings.short.add(record.line),
                std::cmp::Ordering::Greater => findings.long.add(record.line),
                std::cmp::Ordering::Equal => {}
            }
            let record = self.tidied(record)?;
            let columns = findings.surveys.iter_mut().zip(&self.fixed);
            for (cell, (survey, fixed)) in record.cells.iter().zip(columns) {
                if let (Some(cell), None) = (cell, fixed) {
                    survey.see(cell, record.line);
                }
            }
        }
        Ok(findings)
    }

    pub fn plans(&self, findings: &Findings) -> Result<Vec<Plan>> {
        let clues = Clues::new(self.grid, self.options, self.dialect, &findings.surveys);
        let plan = |position: usize| match &self.fixed[position] {
            Some(plan) => Ok(plan.clone()),
            None => clues.plan(&self.names[position].name, &findings.surveys[position]),
        };
        (0..self.names.len()).map(plan).collect()
    }

    /// The record at the header's width, with the options on NULLs and spaces applied.
    fn tidied(&self, mut record: Record) -> Result<Record> {
        let (line, found, expected) = (record.line, record.cells.len(), self.names.len());
        if found > expected && self.options.extra_fields != Some(ExtraFields::Drop) {
            let problem = format!("this row has {found} fields, but the header has {expected}");
            let error = Error::failed(problem)
                .hint("put quotes around a value that holds the delimiter")
                .hint(format!("or drop the extra fields with {}", advice("extra_fields", "drop")));
            return Err(self.grid.locate(error, line));
        }
        record.cells.resize(expected, None);
        let null_values = self.options.null_values.as_deref().unwrap_or_default();
        for slot in &mut record.cells {
            let Some(cell) = slot else { continue };
            // Fixed-width exports pad with NUL, which PostgreSQL cannot store.
            cell.text.truncate(cell.text.trim_end_matches('\0').len());
            if cell.text.contains('\0') {
                let error = Error::failed("a value holds a NUL character")
                    .hint("the file may be damaged, or not a table at all");
                return Err(self.grid.locate(error, line));
            }
            let trimmed = cell.text.trim();
            let is_trimmed = self.options.trim == Some(true) && trimmed.len() < cell.text.len();
            if null_values.iter().any(|null| null == trimmed) || (is_trimmed && trimmed.is_empty())
            {
                *slot = None;
            } else if is_trimmed {
                cell.text = trimmed.to_owned();
            }
        }
        Ok(record)
    }

    /// The second pass: sends the values to the warehouse as text, and casts them there.
    fn copy(
        &self,
        warehouse: &dyn Warehouse,
        findings: &Findings,
        plans: &[Plan],
    ) -> Result<Relation> {
        let converted = |record: Result<Record>| -> Result<Row> {
            let cells = self.tidied(record?)?.cells.into_iter().zip(plans);
            cells
                .map(|(cell, plan)| cell.map_or(Ok(None), |cell| plan.reading.convert(cell)))
                .collect()
        };
        let mut rows = (self.grid.records)()?.map(converted);
        let texts = warehouse.stage_text("text", plans.len(), &mut rows)?;
        let mut values = Vec::new();
        for (position, plan) in plans.iter().enumerate() {
            let is_unnamed = self.grid.header[position].trim().is_empty();
            if is_unnamed && findings.surveys[position].values == 0 {
                continue;
            }
            let text = sql!("c{}", position + 1);
            let value = match plan.reading {
                Reading::Nested => {
                    let wanted = Some(&plan.data_type).filter(|wanted| is_nested(wanted));
                    engine::from_json(warehouse, &texts, &text, wanted)?
                }
                _ => sql!("cast({text} as {})", plan.data_type),
            };
            values.push(sql!("{value} as {}", Ident::new(&self.names[position].name)));
        }
        let values = Sql::lines(values);
        let table = warehouse.stage("file", &sql!("select\n    {values:4}\nfrom {texts}"))?;
        warehouse.execute(&sql!("drop table {texts}"))?;
        Ok(table)
    }
}

/// A stored type stands, unless the table has another one that the values may fit: a dump in
/// which whole numbers became floats, or dates text, must not change the table.
fn declared_plan(declared: &DataType, known: Option<&Column>, dialect: Dialect) -> Option<Plan> {
    let own = match engine::is_embedded(dialect) {
        true => declared.clone(),
        false => translated(declared, dialect),
    };
    if is_nested(declared) {
        let wanted = known.map(|known| &known.data_type).filter(|_| !engine::is_embedded(dialect));
        return Some(Plan::new(Reading::Nested, wanted.cloned().unwrap_or(own)));
    }
    let family = |data_type: &DataType| std::mem::discriminant(&data_type.kind());
    let stands = known.is_none_or(|known| family(&known.data_type) == family(&own));
    stands.then(|| Plan::new(if own.is_text() { Reading::Text } else { Reading::Cast }, own))
}

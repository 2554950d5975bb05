//! Keeping erased keys, and blanked values, from returning with the source.
//!
//! Only a keyed hash of each key is stored. It belongs to no version, so no rollback lifts it.

use super::commit::{Addition, Deletion};
use super::ids;
use super::key::Key;
use super::log::{COUNT, Layout, TEXT};
use super::past::Versions;
use super::store::Store;
use crate::definition::{Definition, ScdIdHash};
use crate::error::{Error, Result, listed};
use crate::sql::{Column, Columns, DataType, Dialect, Ident, PortableType, Sql, TypeKind, sql};
use crate::warehouse::{Row, Warehouse, parse_count};

const COLUMNS: Layout = Layout(&[
    ("version", COUNT),
    ("ignores_case", PortableType::Boolean),
    ("blanked", TEXT),
    ("secret", TEXT),
    ("hash", TEXT),
]);

/// What one or more commits suppress in the same way, under today's names.
#[derive(PartialEq)]
pub struct Rule {
    pub key: Vec<String>,
    /// The columns that the key reads.
    pub key_columns: Vec<Ident>,
    pub ignores_case: bool,
    /// With none, the whole row is passed over.
    pub blanked: Vec<Ident>,
}

/// Rows that have the columns of a key.
#[derive(Clone)]
pub struct Keyed {
    pub rows: Sql,
    pub columns: Vec<Column>,
}

pub struct Suppressions<'a> {
    store: Store<'a>,
    /// Each with the versions of its commits.
    rules: Vec<(Rule, Vec<u64>)>,
    /// Those of the table.
    columns: Vec<Column>,
}

impl<'a> Suppressions<'a> {
    pub fn load(warehouse: &'a dyn Warehouse, definition: &'a Definition) -> Result<Self> {
        let (store, mut rules) = (Store { warehouse, definition }, Vec::<(Rule, Vec<u64>)>::new());
        let table = store.erased_table();
        if warehouse.table(&table)?.is_none() {
            return Ok(Self { store, rules, columns: Vec::new() });
        }
        let versions = Versions::load(store, None)?;
        let query = sql!("select distinct version, ignores_case, blanked from {table} order by 1");
        for row in warehouse.rows(&query)? {
            let version = parse_count(COLUMNS.field(&row, "version"))?;
            let rule = Rule::read(&versions, version, &row)?;
            match rules.iter_mut().find(|(known, _)| *known == rule) {
                Some((_, versions)) => versions.push(version),
                None => rules.push((rule, vec![version])),
            }
        }
        let columns = versions.head().map(|head| head.state.shape.columns.clone());
        Ok(Self { store, rules, columns: columns.unwrap_or_default() })
    }

    /// `source` without what is suppressed. `None` if it has none of that.
    pub fn applied_to(&self, source: &Keyed) -> Result<Option<Sql>> {
        let (warehouse, mut rows) = (self.store.warehouse, None);
        for (rule, versions) in &self.rules {
            let (key, types) = self.key_in(rule, source)?;
            let is_listed =
                self.is_listed(&rule.hash(warehouse, &key, &types, &self.secret()), versions);
            let keyed = |rows: &Sql| sql!("(select *, {} from {rows} as source)", key.computed());
            let hits = sql!(
                "select {} from {} as keyed where {is_listed}",
                key.list(),
                keyed(&source.rows)
            );
            let hits = warehouse.queue_stage("suppressed", &hits)?;
            if warehouse.count_rows(&hits)? == 0 {
                continue;
            }
            self.check_not_renamed(rule, source)?;
            let same_key = key.equal("hit", "keyed", Some(&types));
            let is_hit = sql!("exists (select 1 from {hits} as hit where {same_key})");
            let values = source.columns.iter().map(|Column { name, data_type }| {
                match rule.blanked.iter().any(|it| warehouse.dialect().same_name(it, name)) {
                    true => sql!(
                        "cast(case when not {is_hit} then {name} end as {data_type}) as {name}"
                    ),
                    false => sql!("{name}"),
                }
            });
            let kept = if rule.blanked.is_empty() { sql!("not {is_hit}") } else { sql!("true") };
            let from = keyed(rows.as_ref().unwrap_or(&source.rows));
            let query = sql!("select {}\nfrom {from} as keyed\nwhere {kept}", Sql::list(values));
            rows = Some(query.parenthesized());
        }
        Ok(rows)
    }

    /// A blanked value would come back under its column's new name.
    fn check_not_renamed(&self, rule: &Rule, source: &Keyed) -> Result<()> {
        let [held, given] = [&self.columns, &source.columns]
            .map(|it| Columns::new(self.store.warehouse.dialect(), it));
        let gone = rule.blanked.iter().find(|name| !given.has(name));
        let Some((gone, new)) = gone.zip(source.columns.iter().find(|it| !held.has(&it.name)))
        else {
            return Ok(());
        };
        let (gone, new) = (gone.name(), new.name.name());
        Err(Error::failed(format!(
            "values of `{gone}` are suppressed, and the source has `{new}` in its place"
        ))
        .hint("if that is the same column, give it its new name with `dimsnap rename`")
        .hint(format!("otherwise keep `{gone}` in the snapshot's query for one run, as NULL")))
    }

    /// What has the commit `version` suppress `keys`.
    pub(super) fn addition(&self, rule: &Rule, keys: &[Keyed], version: u64) -> Result<Addition> {
        let (warehouse, table) = (self.store.warehouse, self.store.erased_table());
        let fresh = Sql::literal(&uuid::Uuid::new_v4().simple().to_string());
        let secret = if self.rules.is_empty() { fresh } else { self.secret() };
        let blanked =
            serde_json::Value::from_iter(rule.blanked.iter().map(Ident::name)).to_string();
        let staged = warehouse.stage("erased", &sql!(
            "select distinct {version} as version, {} as ignores_case, {} as blanked, {secret} as secret, hash\nfrom {} as hashes",
            rule.ignores_case,
            Sql::literal(&blanked),
            self.hashes(rule, keys, &secret)?
        ))?;
        let count = warehouse.count_rows(&staged)?;
        Ok(Addition { table, layout: COLUMNS, query: sql!("select * from {staged}"), count })
    }

    /// What lets `keys` return, under each rule whose key they have the columns of.
    pub(super) fn lifting(&self, keys: &Keyed) -> Result<Option<Deletion>> {
        let (warehouse, mut tests) = (self.store.warehouse, Vec::new());
        for (rule, versions) in
            self.rules.iter().filter(|(rule, _)| self.lacking(rule, keys).is_empty())
        {
            let hashes = self.hashes(rule, std::slice::from_ref(keys), &self.secret())?;
            let hashes = warehouse.staged("lifted", &hashes)?;
            let versions = Sql::list(versions);
            tests.push(sql!("(version in ({versions}) and hash in (select hash from {hashes}))"));
        }
        let filter = (!tests.is_empty()).then(|| sql!("where {}", Sql::any(tests)));
        filter.map(|it| Deletion::counted(warehouse, &self.store.erased_table(), it)).transpose()
    }

    fn hashes(&self, rule: &Rule, keys: &[Keyed], secret: &Sql) -> Result<Sql> {
        let parts = keys.iter().map(|keyed| {
            let (key, types) = self.key_in(rule, keyed)?;
            Ok(sql!(
                "select {} as hash from (select {} from {} as given) as keyed",
                rule.hash(self.store.warehouse, &key, &types, secret),
                key.computed(),
                keyed.rows
            ))
        });
        Ok(Sql::union_all(parts.collect::<Result<Vec<_>>>()?).parenthesized())
    }

    /// It stays in the warehouse, out of every log of statements.
    fn secret(&self) -> Sql {
        sql!("(select min(secret) from {})", self.store.erased_table())
    }

    fn is_listed(&self, hash: &Sql, versions: &[u64]) -> Sql {
        let (table, versions) = (self.store.erased_table(), Sql::list(versions));
        sql!("{hash} in (select hash from {table} where version in ({versions}))")
    }

    fn lacking<'r>(&self, rule: &'r Rule, keyed: &Keyed) -> Vec<&'r str> {
        let held = Columns::new(self.store.warehouse.dialect(), &keyed.columns);
        rule.key_columns.iter().filter(|name| !held.has(name)).map(Ident::name).collect()
    }

    fn key_in(&self, rule: &Rule, keyed: &Keyed) -> Result<(Key, Vec<DataType>)> {
        let (warehouse, lacking) = (self.store.warehouse, self.lacking(rule, keyed));
        if !lacking.is_empty() {
            return Err(Error::failed(format!(
                "erased keys are suppressed by {}, which the source lacks",
                listed(lacking)
            ))
            .hint("if the column has a new name, give it that with `dimsnap rename`")
            .hint(format!(
                "or let them all return, by emptying {}",
                self.store.erased_table().label()
            )));
        }
        let key = Key::new(warehouse.dialect(), &rule.key, &keyed.columns);
        key.types(warehouse, &keyed.rows).map(|types| (key, types))
    }
}

impl Rule {
    fn read(versions: &Versions<'_>, version: u64, row: &Row) -> Result<Self> {
        let damaged = || {
            Error::failed(format!("{} does not fit the log", versions.store.erased_table().label()))
                .hint("restore both from the same backup")
        };
        let shape = &versions.numbered(version).ok_or_else(damaged)?.state.shape;
        let blanked = COLUMNS.field(row, "blanked").unwrap_or_default();
        let mut blanked: Vec<Ident> = serde_json::from_str(blanked).map_err(|_| damaged())?;
        let later = versions.main_after(version);
        // A column that gives way is joined with the one that takes its name.
        for step in later.flat_map(|it| &it.particulars.renamed).filter(|it| !it.leaves_table) {
            blanked.iter_mut().for_each(|name| step.apply(shape.dialect, name));
        }
        Ok(Self {
            key: shape.key.clone(),
            key_columns: shape.key_columns().into_iter().map(|column| column.name).collect(),
            ignores_case: COLUMNS.field(row, "ignores_case") == Some("true"),
            blanked,
        })
    }

    /// Of a row that has `key`'s parts.
    fn hash(&self, warehouse: &dyn Warehouse, key: &Key, types: &[DataType], secret: &Sql) -> Sql {
        let dialect = warehouse.dialect();
        let texts = key.names().into_iter().zip(types).map(|(part, data_type)| {
            let text = lasting_text(dialect, &part, data_type);
            if self.ignores_case { sql!("lower({text})") } else { text }
        });
        let text = ids::input(ScdIdHash::Blake3, dialect, &texts.collect::<Vec<_>>());
        dialect.sha256_hex(&sql!("{secret} || {text}"))
    }
}

/// The same in any zone, and once the value's type has been widened.
fn lasting_text(dialect: &'static dyn Dialect, value: &Sql, data_type: &DataType) -> Sql {
    let text = dialect.as_text(value, data_type);
    let undated = |text| sql!("replace({text}, ' 00:00:00', '')");
    match data_type.kind() {
        _ if data_type.is_instant() => {
            undated(dialect.as_text(&dialect.in_utc(value), &dialect.timestamp_type()))
        }
        TypeKind::Timestamp { .. } => undated(text),
        _ if data_type.is_number() => sql!(
            "case when {text} like '%.%' and {text} not like '%e%' then rtrim(rtrim({text}, '0'), '.') else {text} end"
        ),
        _ => text,
    }
}

//! Recognising some keys' rows in tables that were written under other types, keys and collations.

use super::given::Given;
use super::holder::{Holder, Wide};
use super::request::{Absence, Whom};
use super::search::{Found, Search};
use crate::error::{Result, listed};
use crate::history::past::identity_in;
use crate::history::suppression::Keyed;
use crate::history::{Commit, Shape, Versions, View};
use crate::sql::{Column, Relation, Sql, sql};

/// Another key that the snapshot has had.
struct OtherKey {
    columns: Vec<Column>,
    /// The values that the subject's rows have in those columns.
    values: Relation,
    /// Nothing that is stored ties them to the subject.
    is_out_of_reach: bool,
}

/// The keys that are to be erased. Its tests are of a row called `held`.
pub struct Subject<'a> {
    versions: &'a Versions<'a>,
    pub wide: Wide,
    /// Unless a condition has found them.
    pub given: Option<Given<'a>>,
    keys: Relation,
    /// The ids of its rows, if some may lack the key.
    ids: Option<Relation>,
    others: Vec<OtherKey>,
    pub warnings: Vec<String>,
}

impl<'a> Subject<'a> {
    /// `whom` names today's key, or an earlier one that finds nothing in the table any more.
    pub fn find(
        versions: &'a Versions<'a>,
        table: Option<&View>,
        holders: &[Holder],
        whom: &Whom,
    ) -> Result<Result<Self, Absence>> {
        let newest = versions.head().or(versions.commits.last());
        let newest = newest.ok_or_else(|| versions.store.no_table())?;
        let wide = Wide::of(versions, newest, holders)?;
        let mut found = Self::under(versions, newest, &wide, holders, whom)?;
        let mut tried = vec![&newest.state.shape.key];
        for commit in versions.commits.iter().rev() {
            if !matches!(found, Err(Absence::Column(_))) || matches!(whom, Whom::Where(_)) {
                break;
            }
            if tried.contains(&&commit.state.shape.key) {
                continue;
            }
            tried.push(&commit.state.shape.key);
            let Ok(earlier) = Self::under(versions, commit, &wide, holders, whom)? else {
                continue;
            };
            let in_table = table.map(|table| earlier.count(table, &sql!("true"))).transpose()?;
            if in_table.is_some_and(|rows| rows > 0) {
                break;
            }
            found = Ok(earlier);
        }
        if let Ok(subject) = &mut found {
            for commit in versions.commits.iter().rev().filter(|_| !holders.is_empty()) {
                subject.follow(holders, subject.key_of(commit), &newest.state.shape)?;
            }
        }
        Ok(found)
    }

    /// With the key that `commit` had.
    fn under(
        versions: &'a Versions<'a>,
        commit: &Commit,
        wide: &Wide,
        holders: &[Holder],
        whom: &Whom,
    ) -> Result<Result<Self, Absence>> {
        let (warehouse, mut own, mut wide) =
            (versions.warehouse(), commit.state.shape.clone(), wide.clone());
        if own.key_columns().is_empty() {
            own.key.clone_from(&versions.store.definition.key);
        }
        wide.shape.key.clone_from(&own.key);
        let search = Search { warehouse, wide: &wide, holders };
        let (Found { keys, ids }, given, warnings) = match whom {
            Whom::Where(condition) => match search.for_condition(condition)? {
                Ok(found) => (found, None, Vec::new()),
                Err(error) => return Ok(Err(Absence::Column(error))),
            },
            _ => {
                let (keys, warnings) = match whom.listed(warehouse, &own)? {
                    Ok(listed) => listed,
                    Err(error) => return Ok(Err(Absence::Column(error))),
                };
                let of_commits = versions.commits.iter().map(|commit| &commit.state.shape.columns);
                let known: Vec<_> =
                    of_commits.chain(holders.iter().map(|it| &it.columns)).flatten().collect();
                let given = Given::read(warehouse, keys, &known);
                (search.for_given(&given)?, Some(given), warnings)
            }
        };
        Ok(Ok(Self { versions, wide, given, keys, ids, others: Vec::new(), warnings }))
    }

    /// Its keys, as they are stored.
    pub fn keys(&self) -> Keyed {
        Keyed { rows: sql!("{}", self.keys), columns: self.wide.shape.key_columns() }
    }

    pub fn count_keys(&self) -> Result<u64> {
        let columns = self.wide.shape.key_columns();
        let own = columns.iter().map(|it| self.wide.value("held", &columns, it).named(&it.name));
        self.versions.warehouse().count(&sql!(
            "select count(*) from (select distinct {} from (select {} from {} as held) as own) as keys",
            self.wide.shape.key().computed(),
            Sql::list(own),
            self.keys
        ))
    }

    /// Finds the values that its rows have in the `columns` of another key.
    fn follow(&mut self, holders: &[Holder], columns: Vec<Column>, table: &Shape) -> Result<()> {
        let is_known = self.others.iter().any(|other| other.columns == columns);
        if is_known || columns.is_empty() || columns == self.wide.shape.key_columns() {
            return Ok(());
        }
        let warehouse = self.versions.store.warehouse;
        if self.others.is_empty() {
            self.ids = Some(
                warehouse.stage("ids", &self.values_in(holders, &[self.wide.shape.id_column()]))?,
            );
        }
        let values = warehouse.stage("known", &self.values_in(holders, &columns))?;
        let is_out_of_reach = !columns.iter().all(|column| table.columns().has(&column.name))
            && warehouse.count_rows(&values)? == 0;
        self.others.push(OtherKey { columns, values, is_out_of_reach });
        Ok(())
    }

    /// A sentence for each earlier key under which its rows may have been missed.
    pub fn doubts(&self) -> impl Iterator<Item = String> {
        self.others.iter().filter(|other| other.is_out_of_reach).map(|other| {
            format!(
                "earlier versions have the key {}, which the table lacks; run `forget` with that key too",
                listed(other.columns.iter().map(|column| column.name.name()))
            )
        })
    }

    /// The key's columns in `commit`'s journal entries.
    fn key_of(&self, commit: &Commit) -> Vec<Column> {
        let identity = identity_in(&self.wide.shape, commit);
        self.wide.shape.data_columns().filter(|column| identity.contains(column)).cloned().collect()
    }

    /// True if the row, which has `columns`, has the values of a row of `known` in `compared`.
    fn is_among(&self, columns: &[Column], known: &Relation, compared: &[Column]) -> Sql {
        let same = compared.iter().map(|column| {
            let own = self.wide.value("held", columns, column);
            let known = self.wide.value("known", compared, column);
            self.wide.shape.dialect.null_safe_equal(&known, &own, &column.data_type)
        });
        sql!("exists (select 1 from {known} as known where {})", Sql::all(same))
    }

    fn has_key(&self, columns: &[Column]) -> Sql {
        self.is_among(columns, &self.keys, &self.wide.shape.key_columns())
    }

    /// A row that lacks the key, as after its column was renamed, is known by its id.
    fn has_id(&self, columns: &[Column]) -> Sql {
        let Some(ids) = &self.ids else { return sql!("false") };
        let (key, id) = (self.wide.shape.key_columns(), self.wide.shape.id_column());
        let lacks = key.iter().map(|it| sql!("{} is null", self.wide.value("held", columns, it)));
        let own = self.wide.value("held", columns, &id);
        sql!(
            "({} and exists (select 1 from {ids} as known where known.{} = {own}))",
            Sql::all(lacks),
            id.name
        )
    }

    fn has_other_key(&self, columns: &[Column], other: &OtherKey) -> Sql {
        self.is_among(columns, &other.values, &other.columns)
    }

    /// A row from before the key had all its columns is known by the key of its time.
    fn owns(&self, columns: &[Column]) -> Sql {
        let key = self.wide.shape.key_columns();
        let by_other_key = self.others.iter().map(|other| {
            let lacking = key.iter().filter(|column| !other.columns.contains(column));
            let lacks = lacking.map(|it| sql!("{} is null", self.wide.value("held", columns, it)));
            Sql::all([Sql::any(lacks), self.has_other_key(columns, other)])
        });
        Sql::any([self.has_key(columns), self.has_id(columns)].into_iter().chain(by_other_key))
    }

    pub fn owns_whole(&self, holder: &Holder) -> Sql {
        Sql::all([holder.is_whole("held"), self.owns(&holder.columns)])
    }

    /// For the journal's entries that have only a row's identity. One under another key is the
    /// subject's unless it belongs to a row that is still stored, which is then somebody else's.
    pub fn owns_entry(&self, holders: &[Holder], journal: &Holder) -> Sql {
        let (key, id) = (self.wide.shape.key_columns(), self.wide.shape.id_column());
        let commits: Vec<_> = self.versions.main().collect();
        let mut tests = Vec::new();
        for stretch in commits.chunk_by(|a, b| a.identity == b.identity) {
            let columns = self.key_of(stretch[0]);
            if key.iter().all(|column| columns.contains(column)) {
                continue;
            }
            let (first, last) = (stretch[0].version, stretch[stretch.len() - 1].version);
            let other = self.others.iter().find(|other| other.columns == columns);
            let is_stored = holders.iter().map(|holder| {
                let same = [&id].into_iter().chain(&columns).map(|column| {
                    let (kept, held) = (
                        self.wide.value("kept", &holder.columns, column),
                        self.wide.value("held", &journal.columns, column),
                    );
                    sql!("{kept} is not distinct from {held}")
                });
                let same = Sql::all([holder.is_whole("kept")].into_iter().chain(same));
                sql!("exists (select 1 from {} as kept where {same})", holder.table)
            });
            tests.push((
                sql!("held._dimsnap_version between {first} and {last}"),
                other.map_or(sql!("false"), |other| {
                    sql!(
                        "{} and not {}",
                        self.has_other_key(&journal.columns, other),
                        Sql::any(is_stored)
                    )
                }),
            ));
        }
        tests.push((sql!("true"), self.has_key(&journal.columns)));
        sql!("not ({}) and {}", journal.is_whole("held"), Sql::case(tests))
    }

    /// What its rows in all of `holders` have in `columns`, where they have anything.
    fn values_in(&self, holders: &[Holder], columns: &[Column]) -> Sql {
        Sql::union_all(holders.iter().map(|holder| {
            let value = |column| self.wide.value("held", &holder.columns, column);
            sql!(
                "select {}\nfrom {} as held\nwhere ({} or {}) and {}",
                Sql::list(columns.iter().map(|column| value(column).named(&column.name))),
                holder.table,
                self.owns_whole(holder),
                self.has_id(&holder.columns),
                Sql::any(columns.iter().map(|column| sql!("{} is not null", value(column))))
            )
        }))
    }

    pub fn is_in(&self, holders: &[Holder]) -> Result<bool> {
        for holder in holders {
            let entries = holder.is_journal().then(|| self.owns_entry(holders, holder));
            let test = Sql::any([self.owns_whole(holder)].into_iter().chain(entries));
            let query = sql!("select 1 from {} as held where {test} limit 1", holder.table);
            if self.versions.store.warehouse.value(&query)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// How many of its rows in `view` pass `test`.
    pub fn count(&self, view: &View, test: &Sql) -> Result<u64> {
        let owns = self.owns(&view.shape.columns);
        let query = sql!("select count(*) from {} as held where {test} and {owns}", view.rows);
        self.versions.store.warehouse.count(&query)
    }
}

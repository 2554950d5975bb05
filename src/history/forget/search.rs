//! From a request to the keys that it means, as every holder has them.

use super::given::Given;
use super::holder::{Holder, Wide};
use crate::error::{Error, Result};
use crate::history::suppression::Keyed;
use crate::sql::tokens::{check_enclosed, tokenize};
use crate::sql::{Column, Columns, Relation, Sql, sql};
use crate::warehouse::Warehouse;

pub struct Found {
    /// The key's columns, in the wide shape's types, in each spelling that is stored.
    pub keys: Relation,
    /// The ids of matching rows that have no key, as after its column was renamed.
    pub ids: Option<Relation>,
}

pub struct Search<'a> {
    pub warehouse: &'a dyn Warehouse,
    pub wide: &'a Wide,
    pub holders: &'a [Holder],
}

impl Search<'_> {
    pub fn for_given(&self, given: &Given<'_>) -> Result<Found> {
        let (shape, own) = (&self.wide.shape, given.columns());
        let mut staged: Vec<(Vec<Column>, Keyed)> = Vec::new();
        let mut parts = Vec::new();
        for holder in self.holders {
            let held = Columns::new(shape.dialect, &holder.columns);
            let is_alike =
                |it: &Column| held.named(&it.name).is_some_and(|x| x.data_type == it.data_type);
            // In the rows' own types, unless an expression might not take them.
            let keeps_types = shape.has_plain_key() || own.iter().all(is_alike);
            let typed = shape.key_columns().into_iter().map(|wide| match held.named(&wide.name) {
                Some(own) if keeps_types => Column { name: wide.name, ..own.clone() },
                _ => wide,
            });
            let typed: Vec<_> = typed.collect();
            let known = staged.iter().find(|(types, _)| *types == typed).map(|it| it.1.clone());
            let keys = known.map_or_else(|| given.staged(&typed), Ok)?;
            parts.push(self.with_key_among(holder, &typed, &keys)?);
            staged.push((typed, keys));
        }
        Ok(Found { keys: self.stage_keys(parts)?, ids: None })
    }

    /// Every key that has a whole row for which `condition` holds. The inner error names a column
    /// that no holder has.
    pub fn for_condition(&self, condition: &str) -> Result<Result<Found>> {
        check_enclosed(&tokenize(condition, self.warehouse.dialect().lexis())?)?;
        let (warehouse, shape) = (self.warehouse, &self.wide.shape);
        let (key, id) = (shape.key_columns(), shape.id_column());
        let is_keyless = Sql::all(key.iter().map(|column| sql!("{} is null", column.name)));
        let matching = |rows: Sql| {
            let (key, is_met) =
                (Columns::new(shape.dialect, &key).list(), Sql::expression(condition));
            sql!(
                "select {key}, {}, coalesce({is_met}, false) as _dimsnap_met from {rows} as snapshot where {is_met} or {is_keyless}",
                id.name
            )
        };
        let of_holders = self.holders.iter().map(|holder| {
            let values = shape.columns.iter().map(|it| {
                self.wide
                    .collated(self.wide.uncollated("held", &holder.columns, it), it)
                    .named(&it.name)
            });
            let (values, is_whole) = (Sql::list(values), holder.is_whole("held"));
            let fence = shape.dialect.fence();
            matching(sql!(
                "(select {values} from {} as held where {is_whole}{fence})",
                holder.table
            ))
        });
        let nothing = matching(self.nothing(&shape.columns));
        match warehouse.attempt(|| warehouse.describe(&nothing)) {
            Err(error) if shape.dialect.says_no_such_column(&error.message()) => {
                return Ok(Err(error.context("in --where")));
            }
            described => described.map_err(|error| error.context("in --where"))?,
        };
        let matched = Sql::union_all(of_holders.chain([nothing]));
        let matched =
            warehouse.stage("matched", &matched).map_err(|it| it.context("in --where"))?;
        let rows = sql!("(select * from {matched} where not ({is_keyless}))");
        let seeds = Keyed { rows, columns: key.clone() };
        let parts = self.holders.iter().map(|holder| self.with_key_among(holder, &key, &seeds));
        let keys = self.stage_keys(parts.collect::<Result<_>>()?)?;
        let keyless =
            |test| sql!("select {} from {matched} where {is_keyless} and {test}", id.name);
        let ids = keyless("_dimsnap_met");
        if warehouse.value(&sql!("{ids}\nintersect\n{}", keyless("not _dimsnap_met")))?.is_some() {
            return Err(Error::failed("a row that meets the condition has no key, and shares its id with one that does not")
                .hint("delete that row in SQL, and then run `forget` again for the rest"));
        }
        Ok(Ok(Found { keys, ids: Some(warehouse.stage("ids", &ids)?) }))
    }

    /// The wide key columns of `holder`'s rows whose key, read as `typed`, is one of `keys`.
    fn with_key_among(&self, holder: &Holder, typed: &[Column], keys: &Keyed) -> Result<Sql> {
        let (wide, held) = (self.wide, Columns::new(self.wide.shape.dialect, &holder.columns));
        let own = typed.iter().map(|column| {
            let value = match held.named(&column.name).filter(|it| it.data_type == column.data_type)
            {
                Some(own) => sql!("held.{}", own.name),
                None => wide.uncollated("held", &holder.columns, column),
            };
            wide.collated(value, column).named(&column.name)
        });
        let columns = wide.shape.key_columns();
        let alias = |at: usize| sql!("_dimsnap_wide_{at}");
        let kept = columns.iter().enumerate();
        let kept =
            kept.map(|(at, it)| wide.uncollated("held", &holder.columns, it).named(alias(at)));
        let key = wide.shape.with_columns(typed.to_vec()).key();
        let wanted = wide.shape.with_columns(keys.columns.clone()).key();
        let same_key = key.equal("own", "wanted", Some(&wanted.types(self.warehouse, &keys.rows)?));
        Ok(sql!(
            "
            select {}
            from (select *, {} from (select {} from {} as held) as own) as own
            where exists (select 1 from (select {} from {} as given) as wanted where {same_key})",
            Sql::list(columns.iter().enumerate().map(|(at, it)| alias(at).named(&it.name))),
            key.computed(),
            Sql::list(own.chain(kept)),
            holder.table,
            wanted.computed(),
            keys.rows
        ))
    }

    fn nothing(&self, columns: &[Column]) -> Sql {
        Columns::new(self.wide.shape.dialect, columns).no_rows()
    }

    fn stage_keys(&self, parts: Vec<Sql>) -> Result<Relation> {
        let none =
            sql!("select * from {} as nothing", self.nothing(&self.wide.shape.key_columns()));
        self.warehouse.stage("keys", &Sql::union_all(parts.into_iter().chain([none])))
    }
}

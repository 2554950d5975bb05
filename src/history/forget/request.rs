//! Whose rows are to be erased, as the user says it.

use std::path::PathBuf;

use crate::error::{Error, Result, listed};
use crate::files::{self, ReadOptions};
use crate::history::key::KeyValue;
use crate::history::{Shape, Versions};
use crate::sql::{Column, Columns, sql};
use crate::warehouse::Warehouse;

pub struct Request {
    pub whom: Whom,
    /// With any, only these values go.
    pub columns: Vec<String>,
    pub suppresses: bool,
    /// It is meant for several snapshots, so each may lack some of `columns`.
    pub is_broad: bool,
}

pub enum Whom {
    /// A column's second value belongs to the second key, and so on.
    Keys(Vec<KeyValue>),
    File(PathBuf, Box<ReadOptions>),
    /// The user's own SQL.
    Where(String),
}

/// Why a snapshot has nothing to erase.
pub enum Absence {
    Column(Error),
    Key(Error),
    /// It has never run.
    History(Error),
}

impl Absence {
    pub fn error(&self) -> &Error {
        let (Self::Column(error) | Self::Key(error) | Self::History(error)) = self;
        error
    }
}

/// For each of a key's columns, its value in each key.
pub struct Listed(pub Vec<(Column, Vec<String>)>);

impl Whom {
    /// The keys under `shape`, and warnings. The inner error says that they are not its key's.
    pub(super) fn listed(
        &self,
        warehouse: &dyn Warehouse,
        shape: &Shape,
    ) -> Result<Result<(Listed, Vec<String>)>> {
        match self {
            Self::Keys(pairs) => Ok(typed(shape, by_column(shape, pairs)?)),
            Self::File(path, options) => {
                let key = shape.key_columns();
                let loaded = files::load(warehouse, path, &key, options)?;
                let held = Columns::new(shape.dialect, &loaded.columns);
                if let Some(lacking) = key.iter().find(|column| !held.has(&column.name)) {
                    let names = listed(loaded.columns.iter().map(|column| column.name.name()));
                    let (path, name) = (path.display(), lacking.name.name());
                    return Ok(Err(Error::usage(format!("{path} has no column `{name}`")).hint(
                        format!("its first line must name the key's columns; it has {names}"),
                    )));
                }
                let own = key.iter().filter_map(|column| held.named(&column.name).cloned());
                let list = Columns::new(shape.dialect, &own.collect::<Vec<_>>()).list();
                let mut rows =
                    warehouse.rows(&sql!("select distinct {list} from {}", loaded.table))?;
                rows.retain(|row| row.iter().flatten().any(|value| !value.is_empty()));
                let values = |at: usize| {
                    rows.iter().map(|row| row[at].clone().unwrap_or_default()).collect()
                };
                let parts = key.into_iter().enumerate().map(|(at, column)| (column, values(at)));
                Ok(Ok((Listed(parts.collect()), loaded.warnings)))
            }
            Self::Where(_) => Err(Error::usage("a condition lists no keys")),
        }
    }

    /// A warning for a snapshot that lacks what was asked for, and may hold the data all the same.
    pub(super) fn near_miss(&self, versions: &Versions<'_>) -> Option<String> {
        let head = &versions.head()?.state.shape;
        let in_file = match self {
            Self::File(path, options) => {
                files::load(versions.warehouse(), path, &head.columns, options).ok()
            }
            _ => None,
        };
        let named_in = |shape: &Shape| {
            let column = match self {
                Self::Keys(pairs) => {
                    pairs.iter().find_map(|pair| shape.columns().find(&pair.column))
                }
                Self::Where(condition) => shape.columns().mentioned(condition).first().copied(),
                Self::File(..) => {
                    in_file.as_ref()?.columns.iter().find_map(|it| shape.columns().named(&it.name))
                }
            };
            column.map(|column| column.name.name().to_owned())
        };
        match (named_in(head), self) {
            (Some(name), Self::Where(_)) => Some(format!(
                "it has `{name}`, but not every column of the condition; ask again with only those that it has"
            )),
            (Some(name), _) => Some(format!(
                "it has the column `{name}`, which is not its whole key; --where erases by any column"
            )),
            (None, _) => {
                let name =
                    versions.commits.iter().find_map(|commit| named_in(commit.shape_as_named()))?;
                Some(format!(
                    "it once had a column `{name}`; if that has a new name, ask again with that"
                ))
            }
        }
    }
}

/// Each column once, with its first value, and all its values.
type Grouped = Vec<(KeyValue, Vec<String>)>;

fn by_column(shape: &Shape, pairs: &[KeyValue]) -> Result<Grouped> {
    let mut parts = Grouped::new();
    for pair in pairs {
        let column = shape.columns().find(&pair.column);
        let is_same = |written: &str| {
            written == pair.column || (column.is_some() && shape.columns().find(written) == column)
        };
        match parts.iter_mut().find(|(first, _)| is_same(&first.column)) {
            Some((_, values)) => values.push(pair.value.clone()),
            None => parts.push((pair.clone(), vec![pair.value.clone()])),
        }
    }
    match parts.array_windows().all(|[a, b]| a.1.len() == b.1.len()) {
        true => Ok(parts),
        false => Err(Error::usage("--key gives some columns more values than others")
            .hint("give each key whole, as in --key a=1 --key b=2 --key a=3 --key b=4")),
    }
}

fn typed(shape: &Shape, parts: Grouped) -> Result<(Listed, Vec<String>)> {
    let (first, values): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    let columns = shape.key_named_by(&first)?.into_iter().cloned();
    Ok((Listed(columns.zip(values).collect()), Vec::new()))
}

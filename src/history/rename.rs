//! Giving columns other names, in the table and in all that is kept beside it.

use std::collections::BTreeSet;

use super::commit::{CommitPlan, Entry, Writer};
use super::edit::{Edit, Replacement};
use super::events::{FATE, Fate};
use super::log::{Commit, Operation, Rename};
use super::past::Versions;
use super::shape::{MetaColumns, Shape};
use super::store::{PREFIX, after_prefix};
use crate::definition::Definition;
use crate::error::{Error, Result, counted, listed, shell_word};
use crate::sql::{Column, Columns, Dialect, Ident, Sql, common_type, sql};
use crate::warehouse::Warehouse;

/// `--column OLD=NEW`, as written.
#[derive(Clone, Debug)]
pub struct Renaming {
    pub old: String,
    pub new: String,
}

impl Renaming {
    pub fn parse(text: &str) -> Result<Self> {
        match text.split_once('=').map(|(old, new)| (old.trim(), new.trim())) {
            Some((old, new)) if !old.is_empty() && !new.is_empty() => {
                Ok(Self { old: old.to_owned(), new: new.to_owned() })
            }
            _ => Err(Error::usage(format!("`{text}` is not two names"))
                .hint("write OLD=NEW, as in town=city")),
        }
    }

    fn new_name(&self, dialect: &'static dyn Dialect) -> Ident {
        let name = dialect.parse_name(&self.new).unwrap_or_else(|| dialect.quoted(&self.new));
        dialect.quoted(name.name())
    }
}

/// `definition` for the table as it is, if it has the new names of meta columns already.
pub fn before(
    warehouse: &dyn Warehouse,
    definition: &Definition,
    renamings: &[Renaming],
) -> Result<Definition> {
    let (dialect, mut definition) = (warehouse.dialect(), definition.clone());
    let held = warehouse.table(&definition.table)?.map(|table| table.columns).unwrap_or_default();
    let (held, names) = (Columns::new(dialect, &held), &mut definition.meta_columns);
    let own = [&mut names.scd_id, &mut names.updated_at, &mut names.valid_from];
    for written in own.into_iter().chain([&mut names.valid_to, &mut names.is_deleted]) {
        let name = dialect.parse_name(written).unwrap_or_else(|| Ident::new(&*written));
        let is_its = |it: &&Renaming| dialect.same_name(&it.new_name(dialect), &name);
        if let Some(renaming) = renamings.iter().find(is_its).filter(|_| !held.has(&name)) {
            written.clone_from(&renaming.old);
        }
    }
    Ok(definition)
}

/// `wanted` is the definition as the user has it.
pub fn rename_columns(
    writer: &mut Writer<'_>,
    renamings: &[Renaming],
    wanted: &Definition,
) -> Result<Option<Commit>> {
    let pairs = checked_pairs(&writer.current()?.1.shape, renamings)?;
    let message = pairs.iter().map(|(old, new)| format!("{} to {}", old.name(), new.name()));
    let message = format!("renamed {}", message.collect::<Vec<_>>().join(", "));
    gather_values(writer, &pairs)?;
    let entry = Entry::following(writer.current()?.0, Operation::Rename);
    let commit = apply(writer, Entry { message: Some(message), ..entry }, pairs)?;
    warn_of_definition(writer, wanted)?;
    Ok(commit)
}

/// Gives the columns of `target` the names that they had then. `None` if they have them.
pub(super) fn restore_names(writer: &mut Writer<'_>, target: &Commit) -> Result<Option<Commit>> {
    let names = |shape: &Shape| shape.columns.iter().map(|it| it.name.clone()).collect::<Vec<_>>();
    let pairs = names(&target.state.shape).into_iter().zip(names(target.shape_as_named()));
    let pairs: Vec<_> = pairs.filter(|(today, then)| today != then).collect();
    if pairs.is_empty() {
        return Ok(None);
    }
    let back = pairs.iter().map(|(today, then)| {
        format!("--column {}", shell_word(&format!("{}={}", then.name(), today.name())))
    });
    writer.warn(format!(
        "columns have their earlier names again; change the snapshot's definition to match, or run `dimsnap rename {} {}`",
        writer.definition().name,
        back.collect::<Vec<_>>().join(" ")
    ));
    let entry =
        Entry::following(writer.current()?.0, Operation::Rollback).restoring(target.version);
    apply(writer, entry, pairs)
}

fn checked_pairs(shape: &Shape, renamings: &[Renaming]) -> Result<Vec<(Ident, Ident)>> {
    let (dialect, mut pairs, mut named) = (shape.dialect, Vec::new(), Vec::<Ident>::new());
    for renaming in renamings {
        let old = shape.columns().require(&renaming.old, "the table")?.name.clone();
        let new = renaming.new_name(dialect);
        let is_data =
            |name: &Ident| shape.data_columns().any(|it| dialect.same_name(&it.name, name));
        let is_either =
            |name: &Ident| dialect.same_name(name, &old) || dialect.same_name(name, &new);
        let is_key = shape
            .key_columns()
            .iter()
            .any(|it| it.name == old || dialect.same_name(&it.name, &new));
        let problem = match () {
            () if dialect.same_name(&old, &new) => Some("that is its name".to_owned()),
            () if named.iter().any(is_either) => {
                Some("another --column has one of these names".to_owned())
            }
            () if after_prefix(&new).is_some() => {
                Some(format!("names starting with {PREFIX} are dimsnap's"))
            }
            () if new.name().len() > dialect.longest_name() => {
                Some(format!("{} allows {} bytes", dialect.title(), dialect.longest_name()))
            }
            () if shape.columns().has(&new) && (is_key || !is_data(&old) || !is_data(&new)) => {
                Some("the table has a column of that name".to_owned())
            }
            () => None,
        };
        if let Some(problem) = problem {
            let (old, new) = (old.name(), new.name());
            return Err(Error::usage(format!("cannot rename `{old}` to `{new}`: {problem}"))
                .hint("choose another name, or rename one column at a time"));
        }
        named.extend([old.clone(), new.clone()]);
        pairs.push((old, new));
    }
    Ok(pairs)
}

/// Where a run has already added a column with the new name, moves its values to the old one.
fn gather_values(writer: &mut Writer<'_>, pairs: &[(Ident, Ident)]) -> Result<()> {
    let (warehouse, (head, stored)) = (writer.warehouse(), writer.current()?);
    let mut shape = stored.shape.clone();
    let column = |name| stored.shape.columns().named(name);
    let both: Vec<_> = pairs.iter().filter_map(|(old, new)| column(old).zip(column(new))).collect();
    let has_value = Sql::any(both.iter().map(|(_, new)| sql!("{} is not null", new.name)));
    let events = writer.events()?;
    let remembered = |shape: &Shape| {
        let known = events.known(shape, &head.state)?;
        Some(sql!("(select * from {known} as known where {has_value})"))
    };
    let doomed = sql!("(select * from {} where {has_value})", stored.rows);
    let found = [doomed.clone()].into_iter().chain(remembered(&shape));
    let found = Sql::union_all(found.map(|rows| sql!("select 1 as one from {rows} as part")));
    if warehouse.value(&sql!("select 1 from ({found}) as found limit 1").in_steps())?.is_none() {
        return Ok(());
    }
    let mut moved = Vec::new();
    for (old, new) in &both {
        let refusal = |reason: String| {
            let (old, new) = (old.name.name(), new.name.name());
            Error::failed(format!("the table has both `{old}` and `{new}`, and {reason}"))
                .hint("choose another name, or first rename the second to something else")
        };
        let wide = common_type(shape.dialect, &old.data_type, &new.data_type)
            .ok_or_else(|| refusal("no type holds both".to_owned()))?;
        let [a, b] = [old, new].map(|it| sql!("cast({} as {wide})", it.name));
        let [x, y] = [&a, &b].map(|value| shape.dialect.comparable(value, &wide));
        let differing = sql!("(select * from {} as held where {x} <> {y})", stored.annotated());
        shape
            .key()
            .refuse(warehouse, &differing, |keys| refusal(format!("they differ for {keys}")))?;
        shape.columns.iter_mut().filter(|it| it == old).for_each(|it| it.data_type = wide.clone());
        moved.push((&old.name, sql!("coalesce({a}, {b})")));
        moved.push((&new.name, sql!("cast(null as {})", new.data_type)));
    }
    let values = shape.columns.iter().map(|Column { name, .. }| {
        moved.iter().find(|it| it.0 == name).map_or(sql!("{name}"), |it| it.1.clone().named(name))
    });
    let values = Sql::list(values);
    let mut replacement =
        Replacement::removing(shape.identity(), warehouse.staged("doomed", &doomed)?);
    let rows = sql!("(select {values} from {} as held)", replacement.matches_in(&stored));
    replacement.rows = warehouse.staged("gathered", &rows)?;
    let count = warehouse.count_rows(&replacement.rows)?;
    let mut entry = Entry::following(head, Operation::Rename);
    entry.message =
        Some(format!("moved the values of {} to the older column", counted(count, "row")));
    let again = remembered(&shape).map(|known| {
        let (columns, dropped) = (shape.columns().list(), Fate::Dropped.literal());
        sql!("(select {values}, {FATE} from {known} as known union all select {columns}, {dropped} from {known} as known)")
    });
    entry.remembered = again.map(|rows| warehouse.staged("events", &rows)).transpose()?;
    entry.state.shape = shape;
    writer.commit(entry, Edit::replacing(replacement), None)?;
    writer.warn(format!(
        "runs have already written under the new name; `dimsnap compact {}` merges the versions that this alone has made",
        writer.definition().name
    ));
    Ok(())
}

/// A column of the table that is in the way must be empty.
fn apply(
    writer: &mut Writer<'_>,
    mut entry: Entry,
    pairs: Vec<(Ident, Ident)>,
) -> Result<Option<Commit>> {
    let steps = steps_for(&writer.versions()?, pairs, writer.next_version());
    entry.state.rename(&steps);
    let has_left = |name: &Ident| steps.iter().any(|step| step.leaves_table && step.to == *name);
    entry.state.shape.columns.retain(|column| !has_left(&column.name));
    entry.state.dormant.retain(|name| !has_left(name));
    entry.state.unsourced.retain(|name| !has_left(name));
    entry.particulars.renamed = steps;
    writer.apply(CommitPlan { entry: Some(entry), ..writer.plan() }, None)
}

/// Orders the renames so that each takes a name that is free in every version.
fn steps_for(versions: &Versions<'_>, mut pairs: Vec<(Ident, Ident)>, version: u64) -> Vec<Rename> {
    let dialect = versions.store.warehouse.dialect();
    let of_commits = versions.commits.iter().flat_map(|commit| &commit.state.shape.columns);
    let mut taken: Vec<_> = of_commits.map(|column| column.name.clone()).collect();
    let mut steps = Vec::new();
    while let Some((_, wanted)) = pairs.first().cloned() {
        let is_free = |name: &Ident| !taken.iter().any(|it| dialect.same_name(it, name));
        let step = match pairs.iter().position(|(_, new)| is_free(new)) {
            Some(position) => {
                let (from, to) = pairs.remove(position);
                Rename { from, to, leaves_table: false }
            }
            None => {
                let start = gave_way_start(&wanted);
                let names = (0..).map(|n| Ident::new(format!("{start}{version}{}", "_".repeat(n))));
                let to = names.into_iter().find(is_free).unwrap_or_else(|| wanted.clone());
                let mover = pairs.iter_mut().find(|(old, _)| dialect.same_name(old, &wanted));
                let leaves_table = mover.map(|(old, _)| old.clone_from(&to)).is_none();
                Rename { from: wanted, to, leaves_table }
            }
        };
        taken.retain(|name| !dialect.same_name(name, &step.from));
        taken.push(step.to.clone());
        steps.push(step);
    }
    steps
}

/// Names the settings that still have an old name.
fn warn_of_definition(writer: &mut Writer<'_>, wanted: &Definition) -> Result<()> {
    let (head, table) = writer.current()?;
    let (shape, steps) = (&table.shape, &head.particulars.renamed);
    let old = steps.iter().filter(|step| !shape.columns().has(&step.from));
    let old: Vec<_> = old
        .map(|it| Column { name: it.from.clone(), data_type: shape.dialect.text_type() })
        .collect();
    let old = Columns::new(shape.dialect, &old);
    let meta = MetaColumns::named(shape.dialect, &wanted.meta_columns);
    let in_meta = meta.all().filter_map(|name| old.named(name));
    let in_expressions = wanted.expressions().flat_map(|it| old.mentioned(it));
    let stale: BTreeSet<_> = in_expressions.chain(in_meta).map(|it| it.name.name()).collect();
    if !stale.is_empty() {
        writer.warn(format!(
            "the snapshot's settings still mean {}; change them before the next run (meta columns are set in `snapshot_meta_column_names`)",
            listed(stale)
        ));
    }
    Ok(())
}

/// How the name starts that a column gets when another takes its own.
fn gave_way_start(name: &Ident) -> String {
    format!("{}_until_v", &name.name()[..name.name().floor_char_boundary(40)])
}

/// Whether `column` was once called `name`, and gave way to another.
pub(super) fn gave_way(column: &Ident, name: &Ident) -> bool {
    let version = column.name().strip_prefix(&gave_way_start(name));
    version.is_some_and(|version| version.starts_with(|c: char| c.is_ascii_digit()))
}

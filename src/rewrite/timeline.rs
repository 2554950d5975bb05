//! From observations to rows: each lasts until the next one of its key.

use super::observations::{FOLLOWS, GAP, HELD, KIND, LOOSE, MARKER, Observations, VERSION, set};
use super::rewriter::Rewriter;
use crate::error::Result;
use crate::history::columns::{AT, END, START};
use crate::history::ids;
use crate::sql::{Column, Sql, sql};

/// It says nothing that the observation before it has not said.
pub const REPEAT: &str = "_dimsnap_repeat";
const NEW_START: &str = "_dimsnap_new_start";
const NEW_ID: &str = "_dimsnap_new_id";
const MARKER_ID: &str = "_dimsnap_marker_id";
/// A marker that must take its values and id from the version before it.
const REMADE: &str = "_dimsnap_remade";
const UNTIL: &str = "_dimsnap_until";
const UNTIL_TEXT: &str = "_dimsnap_until_text";

impl Observations {
    /// With [`REPEAT`]. A key has one of them at any time. Without `compared`, no version repeats another.
    pub(super) fn judged(&self, compared: Option<&[Sql]>) -> Self {
        let before = sql!("lag({KIND}) over in_order");
        let is_equal = compared.map_or(sql!("false"), |compared| {
            let same =
                compared.iter().map(|it| sql!("{it} is not distinct from lag({it}) over in_order"));
            Sql::all([sql!("{LOOSE}"), sql!("{before} = {VERSION}")].into_iter().chain(same))
        });
        let repeat = Sql::case([
            (sql!("{KIND} = {VERSION}"), sql!("coalesce({is_equal}, false)")),
            (sql!("{KIND} = {GAP}"), sql!("coalesce({before} = {GAP}, true)")),
            // The version before a marker may have been pruned.
            (
                sql!("true"),
                sql!("coalesce({before} <> {VERSION}, not ({HELD} and {FOLLOWS} is null))"),
            ),
        ]);
        self.beside([repeat.named(REPEAT)])
    }

    /// Rows with the table's columns, of observations that have [`REPEAT`].
    pub(super) fn into_rows(self, rewriter: &Rewriter<'_>) -> Result<Sql> {
        let (shape, meta) = (rewriter.shape(), &rewriter.shape().meta);
        let started = self.filter(&sql!("not {REPEAT}")).started(rewriter)?;
        let (id, end) = (&meta.scd_id, &meta.valid_to);
        let is_text = shape.type_of(end).is_text() && shape.type_of(&meta.valid_from).is_text();
        let mut values = vec![sql!("lead({AT}) over in_order as {UNTIL}")];
        values.extend(
            is_text.then(|| sql!("lead({}) over in_order as {UNTIL_TEXT}", meta.valid_from)),
        );
        let last = |position: usize| sql!("_dimsnap_last_{position}");
        let is_inherited =
            |column: &Column| column.name == *id || !meta.all().any(|it| *it == column.name);
        let inherited = || shape.columns.iter().enumerate().filter(|(_, it)| is_inherited(it));
        if meta.is_deleted.is_some() {
            let is_as_held = sql!(
                "{HELD} and lag({HELD} and {START} = {NEW_START}) over in_order and lag({START}) over in_order = {FOLLOWS}"
            );
            values.push(sql!(
                "{KIND} = {MARKER} and lag({KIND}) over in_order is not null and not coalesce({is_as_held}, false) as {REMADE}"
            ));
            values.extend(
                inherited().map(|(n, it)| sql!("lag({}) over in_order as {}", it.name, last(n))),
            );
        }
        let mut rows = started.beside(values).rows;
        if let Some((position, _)) =
            inherited().find(|(_, it)| it.name == *id && meta.is_deleted.is_some())
        {
            let time = match shape.time_type().is_number() {
                true => sql!("{NEW_START}"),
                false => shape.dialect.wall_time(&NEW_START, &shape.time_type()),
            };
            rows = with_id(rewriter, &rows, &sql!("{REMADE}"), &[last(position), time], MARKER_ID)?;
        }
        let until =
            sql!("cast({} as {})", if is_text { UNTIL_TEXT } else { UNTIL }, shape.type_of(end));
        let values =
            shape.columns.iter().enumerate().map(|(n, column @ Column { name, data_type })| {
                let remade = |value: Sql| sql!("case when {REMADE} then {value} else {name} end");
                match name {
                    _ if name == end => Sql::case([
                        (sql!("{HELD} and {END} is not distinct from {UNTIL}"), sql!("{end}")),
                        (
                            sql!("true"),
                            sql!("coalesce({until}, {})", shape.open_end(rewriter.definition)),
                        ),
                    ]),
                    _ if meta.is_deleted.is_none() => sql!("{name}"),
                    _ if name == id => remade(sql!("cast({MARKER_ID} as {data_type})")),
                    _ if Some(name) == meta.is_deleted.as_ref() => {
                        remade(sql!("cast('True' as {data_type})"))
                    }
                    _ if is_inherited(column) => remade(last(n)),
                    _ => sql!("{name}"),
                }
                .named(name)
            });
        Ok(sql!(
            "select\n    {:4}\nfrom {rows} as timeline\nwhere {KIND} <> {GAP}",
            Sql::lines(values)
        )
        .step("rebuilt"))
    }

    /// With [`NEW_START`], and the id and `dbt_valid_from` that go with it.
    fn started(&self, rewriter: &Rewriter<'_>) -> Result<Self> {
        let (shape, meta) = (rewriter.shape(), &rewriter.shape().meta);
        let start = rewriter.first_start.as_ref().map_or(sql!("{AT}"), |first| {
            Sql::case([
                (sql!("lag({AT}) over in_order is not null"), sql!("{AT}")),
                (sql!("{HELD} and {FOLLOWS} is null"), sql!("{START}")),
                (sql!("{first} < {AT}"), first.clone()),
                (sql!("true"), sql!("{AT}")),
            ])
        });
        let start = sql!("cast({start} as {})", shape.time_type());
        let rows = self.beside([start.named(NEW_START)]).rows;
        let has_moved = sql!("{START} is distinct from {NEW_START}");
        let parts = [shape.key().names(), vec![sql!("{NEW_START}")]].concat();
        let rows =
            with_id(rewriter, &rows, &sql!("{KIND} = {VERSION} and {has_moved}"), &parts, NEW_ID)?;
        let (id, from) = (&meta.scd_id, &meta.valid_from);
        let stored = sql!("cast({NEW_START} as {})", shape.type_of(from));
        let assignments = [
            set(id, sql!("coalesce(cast({NEW_ID} as {}), {id})", shape.type_of(id))),
            // A gap has the text of the end that it comes from.
            set(
                from,
                sql!("case when {KIND} <> {GAP} and {has_moved} then {stored} else {from} end"),
            ),
        ];
        Ok(self.like(rows).keeping(&[NEW_START], assignments))
    }
}

/// `rows` with the hash of `parts` in the column `name`, where they `need` one.
fn with_id(
    rewriter: &Rewriter<'_>,
    rows: &Sql,
    need: &Sql,
    parts: &[Sql],
    name: &str,
) -> Result<Sql> {
    let hash = rewriter.definition.settings.scd_id_hash;
    let input =
        sql!("case when {need} then {} end", ids::input(hash, rewriter.shape().dialect, parts));
    ids::attach(rewriter.warehouse, hash, rows, &input, name)
}

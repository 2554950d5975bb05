//! Finding the snapshots that a query has in a table's place.

use std::ops::Range;
use std::sync::Arc;

use super::clause::{self, Clauses};
use super::syntax::{END_OF_TABLES, JOIN_WORDS, condition_length, is_any, starts_with};
use crate::error::{Error, Result};
use crate::project::{Project, Snapshot};
use crate::sql::tokens::{Token, TokenKind, dotted_name};
use crate::sql::{Dialect, Ident, Sql, sql};

pub struct Mention {
    pub snapshot: Arc<Snapshot>,
    /// `name.snapshots`.
    pub is_log: bool,
    /// `table name`.
    pub is_whole_query: bool,
    pub clauses: Clauses,
    pub range: Range<usize>,
    /// The name to give what replaces it, unless the user gave an alias.
    pub alias: Option<Ident>,
    pub place: Place,
}

/// What the rows' time may depend on, and where it can be tested.
pub enum Place {
    /// First in a FROM clause, or where it cannot read other tables.
    Alone,
    /// After other tables, which it may read.
    Lateral,
    /// In an inner or left join, under an alias, with these bytes as its condition.
    Joined(Sql, Range<usize>),
}

pub fn mentions(project: &Project, tokens: &[Token]) -> Result<Vec<Mention>> {
    let (names, dialect) = (project.snapshot_names()?, project.target().dialect);
    Finder { project, names, dialect, tokens }.mentions()
}

struct Finder<'a> {
    project: &'a Project,
    names: Vec<String>,
    dialect: &'static dyn Dialect,
    tokens: &'a [Token],
}

impl Finder<'_> {
    fn mentions(&self) -> Result<Vec<Mention>> {
        // For each open bracket, whether a list of tables is being read.
        let mut in_tables = vec![false];
        let (mut mentions, mut expects_table, mut at) = (Vec::new(), false, 0);
        while let Some(token) = self.tokens.get(at) {
            if expects_table && let Some((mention, length)) = self.mention_at(at)? {
                mentions.push(mention);
                (expects_table, at) = (false, at + length);
                continue;
            }
            let follows_distinct = at > 0 && self.tokens[at - 1].is("distinct");
            let starts_tables = (token.is("from") && !follows_distinct && !self.is_in_call(at))
                || is_any(token, &["join", "table"]);
            match token.nesting() {
                1 => in_tables.push(expects_table),
                -1 => drop(in_tables.pop()),
                _ => {}
            }
            let Some(reading) = in_tables.last_mut() else { break };
            *reading =
                starts_tables || (*reading && !is_any(token, &END_OF_TABLES) && !token.is("with"));
            expects_table = starts_tables || (*reading && is_any(token, &[",", "("]));
            at += 1;
        }
        Ok(mentions)
    }

    /// Whether the token is directly inside a call such as `extract(year from t)`.
    fn is_in_call(&self, at: usize) -> bool {
        let mut depth = 0;
        let opening = self.tokens[..at].iter().rposition(|token| {
            depth += token.nesting();
            depth > 0
        });
        let function = opening.and_then(|opening| self.tokens.get(opening.checked_sub(1)?));
        function.is_some_and(|name| is_any(name, &["extract", "substring", "trim", "overlay"]))
    }

    /// The snapshot named at `at`, and how many tokens it and its clauses take up.
    fn mention_at(&self, at: usize) -> Result<Option<(Mention, usize)>> {
        let mut name = dotted_name(&self.tokens[at..], self.dialect);
        let Some(name_length) = (2 * name.len()).checked_sub(1) else { return Ok(None) };
        let clauses = clause::parse(&self.tokens[at + name_length..])?;
        let (length, written) = (name_length + clauses.length, name[name.len() - 1].clone());
        let mut snapshot = self.snapshot_named(&name, clauses.length > 0)?;
        let is_log = snapshot.is_none()
            && name.len() > 1
            && written.name().eq_ignore_ascii_case("snapshots");
        if is_log {
            name.pop();
            snapshot = self.snapshot_named(&name, true)?;
        }
        let after = &self.tokens[at + length..];
        let Some(snapshot) = snapshot.filter(|_| !starts_with(after, &["("])) else {
            return match clauses.length {
                0 => Ok(None),
                _ => Err(Error::usage(format!(
                    "`{}` is not a snapshot, so it takes no temporal clause",
                    written.name()
                ))
                .suggest(written.name(), &self.names)),
            };
        };
        let has_alias = after.first().is_some_and(|next| match &next.kind {
            TokenKind::Word(_) => !is_any(next, &END_OF_TABLES) && !is_any(next, &JOIN_WORDS),
            kind => matches!(kind, TokenKind::QuotedName(_)),
        });
        if has_alias && clause::parse(&after[1..]).is_ok_and(|late| late.length > 0) {
            return Err(Error::usage("an alias stands before a temporal clause")
                .hint("put the alias after the clause"));
        }
        let is_whole_query = at > 0 && self.tokens[at - 1].is("table");
        let range = self.tokens[at - usize::from(is_whole_query)].range.start
            ..self.tokens[at + length - 1].range.end;
        let place = self.place(at, at + length, &written, has_alias);
        let alias = (!has_alias).then_some(written);
        let mention = Mention { place, snapshot, is_log, is_whole_query, clauses, range, alias };
        Ok(Some((mention, length)))
    }

    /// Of the table whose tokens are those from `start` up to `end`.
    fn place(&self, start: usize, end: usize, name: &Ident, has_alias: bool) -> Place {
        let (before, mut after) = (&self.tokens[..start], &self.tokens[end..]);
        let mut words = before.iter().rev().filter(|token| !token.is("outer"));
        let is_joined = words.next().is_some_and(|token| token.is("join"));
        let keeps_all = ["right", "full", "asof", "positional"];
        if is_joined && words.next().is_some_and(|kind| is_any(kind, &keeps_all)) {
            return Place::Alone;
        }
        let mut alias = Some(name.clone());
        if has_alias {
            after = &after[usize::from(after[0].is("as"))..];
            alias = after.first().and_then(|token| token.name(self.dialect));
            after = after.get(1..).unwrap_or_default();
        }
        let condition = match after {
            [on, rest @ ..] if is_joined && on.is("on") => &rest[..condition_length(rest)],
            _ => &[],
        };
        match (alias, condition.first().zip(condition.last())) {
            (Some(alias), Some((first, last))) => {
                Place::Joined(sql!("{alias}"), first.range.start..last.range.end)
            }
            _ if is_joined || before.last().is_some_and(|token| token.is(",")) => Place::Lateral,
            _ => Place::Alone,
        }
    }

    /// By its own name, or with `by_table`, by its table's.
    fn snapshot_named(&self, name: &[Ident], by_table: bool) -> Result<Option<Arc<Snapshot>>> {
        if let [only] = name {
            let is_own = |own: &&String| own.eq_ignore_ascii_case(only.name());
            if let Some(own) =
                self.names.iter().find(is_own).filter(|_| !self.is_common_table(only))
            {
                return self.project.snapshot(own).map(Some);
            }
        }
        let is_its_table = |snapshot: &Arc<Snapshot>| {
            let table = &snapshot.definition.table;
            let parts: Vec<_> =
                table.database.iter().chain(&table.schema).chain([&table.name]).collect();
            name.len() <= parts.len()
                && name
                    .iter()
                    .rev()
                    .zip(parts.into_iter().rev())
                    .all(|(a, b)| self.dialect.same_name(a, b))
        };
        let candidates = self.names.iter().filter(|_| by_table);
        Ok(candidates.filter_map(|own| self.project.snapshot(own).ok()).find(is_its_table))
    }

    /// Whether the query has `name as (` or `name (a, b) as (`, which hides a snapshot of that name.
    fn is_common_table(&self, name: &Ident) -> bool {
        self.tokens.iter().enumerate().any(|(at, own)| {
            let mut rest = &self.tokens[at + 1..];
            if starts_with(rest, &["("]) {
                rest = &rest[rest.iter().position(|token| token.is(")")).map_or(0, |close| close + 1)..];
            }
            own.name(self.dialect).is_some_and(|own| self.dialect.same_name(&own, name))
                && matches!(rest, [keyword, next, ..] if keyword.is("as") && is_any(next, &["(", "materialized", "not"]))
        })
    }
}

//! A user's SELECT with snapshots' names and temporal clauses, rewritten as plain SQL.
//!
//! Only what stands in a table's place is replaced. The rest stays byte for byte.

mod clause;
mod finder;
mod syntax;
mod template;

use std::collections::BTreeSet;
use std::ops::Range;

use self::clause::{Commits, ValidAt};
use self::finder::{Mention, Place};
use self::syntax::is_any;
use super::changes::Feed;
use super::{Filter, Period};
use crate::definition::Definition;
use crate::error::{Error, Result, listed};
use crate::history::{Reader, Ref, Versions, View};
use crate::project::Project;
use crate::run::RunTime;
use crate::sql::tokens::{check_enclosed, tokenize};
use crate::sql::{Sql, sql};
use crate::time::Moment;
use crate::warehouse::Warehouse;

const QUERY_STARTS: [&str; 6] = ["select", "with", "from", "values", "table", "("];

/// Each level doubles the SQL.
const DEEPEST_TIME: usize = 4;

/// Functions that a read-only transaction does not stop.
const FILE_WRITERS: [&str; 3] = ["enable_logging", "enable_profiling", "lo_export"];

pub struct Statement {
    text: String,
    /// Each with the expression that gives its time, which may mention snapshots too.
    mentions: Vec<(Mention, Option<Statement>)>,
}

/// Bytes of the query, and what takes their place.
type Splice = (Range<usize>, String);

impl Statement {
    pub fn parse(project: &Project, text: &str) -> Result<Self> {
        let text = &template::render(project, text)?;
        let mut tokens = tokenize(text, project.target().dialect.lexis())?;
        let end = tokens.iter().rposition(|token| !token.is(";")).map_or(0, |last| last + 1);
        let text = &text[..tokens.get(end).map_or(text.len(), |semicolon| semicolon.range.start)];
        tokens.truncate(end);
        if !tokens.first().is_some_and(|first| is_any(first, &QUERY_STARTS)) {
            return Err(Error::usage("`sql` runs one SELECT, and cannot write")
                .hint("to save a result, use --output FILE"));
        }
        check_enclosed(&tokens)?;
        if let Some(function) =
            FILE_WRITERS.iter().find(|name| tokens.iter().any(|token| token.is(name)))
        {
            return Err(Error::usage(format!("`{function}` writes files, which `sql` does not"))
                .hint("call it from the engine's own client"));
        }
        Self::of(project, text, 0)
    }

    fn of(project: &Project, text: &str, depth: usize) -> Result<Self> {
        if depth > DEEPEST_TIME {
            return Err(Error::usage(format!(
                "BUSINESS_TIME is nested over the limit of {DEEPEST_TIME}"
            ))
            .hint("work the time out in a common table expression"));
        }
        let with_time = |mention: Mention| {
            let time = match &mention.clauses.valid_at {
                Some(ValidAt::Expression(range)) => {
                    Some(Self::of(project, &text[range.clone()], depth + 1)?)
                }
                _ => None,
            };
            Ok((mention, time))
        };
        let mentions =
            finder::mentions(project, &tokenize(text, project.target().dialect.lexis())?)?
                .into_iter()
                .map(with_time);
        Ok(Self { text: text.to_owned(), mentions: mentions.collect::<Result<_>>()? })
    }

    pub fn definitions(&self) -> Vec<&Definition> {
        let own = self.mentions.iter().map(|(mention, _)| &mention.snapshot.definition);
        own.chain(self.mentions.iter().flat_map(|it| &it.1).flat_map(Self::definitions)).collect()
    }

    /// The plain SQL, and any warnings. If it `is_kept`, it must hold after later commits too.
    pub fn rewrite(&self, warehouse: &dyn Warehouse, is_kept: bool) -> Result<(Sql, Vec<String>)> {
        let (mut splices, mut warnings, mut zones) = (Vec::new(), Vec::new(), BTreeSet::new());
        for mentions in
            self.mentions.chunk_by(|a, b| a.0.snapshot.unique_id == b.0.snapshot.unique_id)
        {
            let definition = &mentions[0].0.snapshot.definition;
            let mut times = Vec::new();
            for (_, time) in mentions {
                let time = time.as_ref().map(|it| it.rewrite(warehouse, is_kept)).transpose()?;
                times.push(time.map(|(time, own)| {
                    warnings.extend(own);
                    sql!("({time})")
                }));
            }
            let reader = Reader::open(warehouse, definition)?;
            let mut log = Log { reader, is_kept, read: None, warnings: &mut warnings };
            zones.extend(log.reader.zone().map(str::to_owned));
            for ((mention, _), time) in mentions.iter().zip(times) {
                let own = mention.splices(&mut log, time);
                splices.extend(own.map_err(|error| error.about(&definition.name))?);
            }
        }
        if zones.len() > 1 && self.mentions.iter().any(|(_, time)| time.is_some()) {
            warnings.push(format!(
                "the snapshots have the zones {}, and the query has one; give each BUSINESS_TIME in its snapshot's own terms, with `at time zone`",
                listed(zones)
            ));
        }
        splices.sort_by_key(|(range, _)| range.start);
        let (mut plain, mut copied) = (String::new(), 0);
        for (range, text) in splices {
            plain = plain + &self.text[copied..range.start] + &text;
            copied = range.end;
        }
        Ok((Sql::raw(&(plain + &self.text[copied..])), warnings))
    }
}

/// A snapshot's log, which is read once for all the mentions in a row that need it.
struct Log<'a> {
    reader: Reader<'a>,
    is_kept: bool,
    read: Option<Versions<'a>>,
    warnings: &'a mut Vec<String>,
}

impl<'a> Log<'a> {
    fn versions(&mut self) -> Result<&Versions<'a>> {
        if let Some(ref versions) = self.read {
            return Ok(versions);
        }
        let mut versions = self.reader.versions()?;
        versions.is_kept = self.is_kept;
        if self.is_kept && !versions.can_last() {
            self.warnings.push("the table has not changed since its first commit, so this SQL holds only until it does".to_owned());
        }
        Ok(self.read.insert(versions))
    }
}

impl Mention {
    /// `time` is its BUSINESS_TIME, if that is an expression.
    fn splices(&self, log: &mut Log<'_>, time: Option<Sql>) -> Result<Vec<Splice>> {
        let (mut splices, dialect) = (Vec::new(), log.reader.warehouse().dialect());
        let rows = match time {
            None => self.rows(log)?,
            Some(time) => {
                let View { shape, rows } = self.view(log)?;
                // Worked out apart, so that no name in it is taken for one of the snapshot's columns.
                let valid = || {
                    let test =
                        shape.is_joined_at(&sql!("_dimsnap_versions"), &sql!("_dimsnap_when"));
                    sql!(
                        "
                        select _dimsnap_versions.*
                        from (select {time} as _dimsnap_when) as _dimsnap_clock, {rows} as _dimsnap_versions
                        where {}",
                        shape.unmarked(test)
                    )
                    .parenthesized()
                };
                match &self.place {
                    // The test goes where a hand-written join has it.
                    Place::Joined(alias, condition) => {
                        let test = sql!(") and {}", shape.is_joined_at(alias, &time));
                        splices.push((condition.start..condition.start, "(".to_owned()));
                        splices.push((condition.end..condition.end, dialect.written(&test)));
                        sql!(
                            "(select * from {rows} as versions where {})",
                            shape.unmarked(sql!("true"))
                        )
                    }
                    Place::Lateral => sql!("lateral {}", valid()),
                    Place::Alone => valid(),
                }
            }
        };
        let named = self.alias.as_ref().map_or(rows.clone(), |alias| sql!("{rows} as {alias}"));
        let start = if self.is_whole_query { "select * from " } else { "" };
        splices.push((self.range.clone(), format!("{start}{}", dialect.written(&named))));
        Ok(splices)
    }

    fn view(&self, log: &mut Log<'_>) -> Result<View> {
        match &self.clauses.commits {
            _ if self.is_log => Err(Error::usage("`.snapshots` takes no temporal clause")
                .hint("filter on `version` or `committed_at`")),
            Commits::At(at) if *at != Ref::main() => {
                let versions = log.versions()?;
                Ok(versions.view_as_named(versions.resolve(at)?))
            }
            _ => log.reader.table(),
        }
    }

    fn rows(&self, log: &mut Log<'_>) -> Result<Sql> {
        let view = match &self.clauses.commits {
            _ if self.is_log && self.clauses.length == 0 => {
                return Ok(log.reader.log_rows()?.parenthesized());
            }
            Commits::Between(from, to) if !self.is_log => {
                let feed = Feed::new(log.versions()?, Some(from), to)?;
                log.warnings.extend(feed.warnings.iter().cloned());
                return Ok(feed.united().parenthesized());
            }
            _ => self.view(log)?,
        };
        let Some(ValidAt::Time(time)) = self.clauses.valid_at else { return Ok(view.rows) };
        // The query runs in one zone, and each snapshot has its own.
        let time = RunTime::read(log.reader.warehouse(), Some(time))?;
        let time = match view.shape.time_type().is_instant() {
            true => Moment::Instant(time.utc.and_utc()),
            false => Moment::Wall(time.wall),
        };
        Ok(super::rows(&view, &Filter { period: Period::AsOf(time), ..Filter::default() })?
            .parenthesized())
    }
}

//! Sources: the tables and files that `source()` names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Project;
use super::config::Config;
use super::package::Package;
use super::properties::Entry;
use super::relation::TemplateRelation;
use super::setting::{Fields, Setting};
use crate::error::{Error, Result};
use crate::sql::Sql;

/// A source that is one local file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileInput {
    pub path: PathBuf,
    /// The source's `meta.dimsnap`.
    pub options: BTreeMap<String, String>,
}

impl FileInput {
    /// `None` if only the engine can read from `location`.
    pub(super) fn at(location: &str, root: &Path, settings: &Fields) -> Result<Option<Self>> {
        let unquoted = location.strip_prefix('\'').and_then(|it| it.strip_suffix('\''));
        let written = unquoted.map_or(location.to_owned(), |path| path.replace("''", "'"));
        let path = root.join(&written);
        let is_pattern_or_remote =
            written.contains(['(', '*', '?', '[']) || written.contains("://");
        if !path.is_file() && (is_pattern_or_remote || path.is_dir()) {
            return Ok(None);
        }
        let option = |setting: &Setting| {
            let texts = setting.items()?.iter().map(Setting::text).collect::<Result<Vec<_>>>()?;
            Ok((setting.name.clone(), texts.join(",")))
        };
        let options = settings.iter().map(option).collect::<Result<_>>()?;
        Ok(Some(Self { path, options }))
    }
}

/// One table of a source.
#[derive(Default)]
pub struct Source<'a> {
    pub name: String,
    pub table: String,
    pub config: Config,
    /// Lowest first: the source and its overrides, then the table's entries in those.
    source_entries: Vec<Entry<'a>>,
    table_entries: Vec<Entry<'a>>,
}

impl Source<'_> {
    /// Where it is declared, if it is.
    pub fn entry(&self) -> Option<Entry<'_>> {
        self.table_entries.first().copied()
    }

    fn entries(&self) -> impl Iterator<Item = &Entry<'_>> {
        self.source_entries.iter().chain(&self.table_entries)
    }

    /// dbt-duckdb takes its options from `config` or from `meta`.
    fn option(&self, name: &str) -> Result<Option<Setting>> {
        Ok(self.config.fields.get(name)?.or(self.config.meta.get(name)?))
    }

    /// `external_location` with its placeholders filled in.
    fn location(&self, relation: &TemplateRelation) -> Result<Option<String>> {
        let Some(template) = self.option("external_location")? else { return Ok(None) };
        let styles =
            [("newstyle", ("{", "}")), ("oldstyle", ("%(", ")s")), ("template", ("${", "}"))];
        let style = self.option("formatter")?.map(|it| it.choice(&styles)).transpose()?;
        let (opening, closing) = style.unwrap_or(styles[0].1);
        let value = |key: &str| {
            match (self.option(key)?, key) {
            (Some(option), _) => option.printed(),
            (None, "name") => Ok(self.table.clone()),
            (None, "identifier") => Ok(relation.identifier().unwrap_or_default().to_owned()),
            (None, "schema") => Ok(relation.schema().unwrap_or_default().to_owned()),
            (None, "database") => Ok(relation.database().unwrap_or_default().to_owned()),
            (None, _) => Err(template
                .error(format!("has an unknown placeholder `{key}`"))
                .hint("use name, identifier, schema, database or a key of `meta`, or set `formatter: oldstyle`")),
        }
        };
        // Each style escapes its own marker by doubling it.
        let escapes: &[&str] = match opening {
            "{" => &["{{", "}}"],
            "%(" => &["%%"],
            _ => &["$$"],
        };
        let text = template.filled()?;
        let (mut rest, mut location) = (text.as_str(), String::new());
        while let Some(first) = rest.chars().next() {
            let bare = rest.strip_prefix('$').filter(|_| opening == "${").map(|name| {
                name.split_at(
                    name.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(name.len()),
                )
            });
            if escapes.iter().any(|escape| rest.starts_with(escape)) {
                location.push(first);
                rest = &rest[2..];
            } else if let Some((key, after)) =
                rest.strip_prefix(opening).and_then(|it| it.split_once(closing)).or(bare)
            {
                location += &value(key)?;
                rest = after;
            } else {
                location.push(first);
                rest = &rest[first.len_utf8()..];
            }
        }
        Ok(Some(location))
    }
}

fn table_in<'a>(source: &Entry<'a>, name: &str) -> Result<Option<Entry<'a>>> {
    Ok(source.list("tables")?.into_iter().find(|table| table.is_named(name)))
}

fn last_text(entries: &[Entry<'_>], key: &str) -> Result<Option<String>> {
    entries.iter().rev().find_map(|entry| entry.text(key).transpose()).transpose()
}

impl Project {
    pub(super) fn find_source(
        &self,
        name: &str,
        table: &str,
        from: &Package,
    ) -> Result<Source<'_>> {
        let properties = &self.catalog()?.properties;
        let is_override = |entry: &Entry<'_>| entry.yaml.get("overrides").is_some();
        let (overrides, mut declared): (Vec<_>, Vec<_>) =
            properties.named("sources", name)?.into_iter().partition(is_override);
        declared.sort_by_key(|entry| self.search_rank(&entry.file.package, from));
        let mut source = Source { name: name.into(), table: table.into(), ..Source::default() };
        let mut disabled = None;
        for entry in &declared {
            let Some(table_entry) = table_in(entry, table)? else { continue };
            source.source_entries = [&[*entry], &overrides[..]].concat();
            source.table_entries = vec![table_entry];
            for patch in &overrides {
                source.table_entries.extend(table_in(patch, table)?);
            }
            let (package, mut config) = (&entry.file.package, Config::default());
            let fqn = entry.file.file.fqn(package, &[name, table]);
            config.apply_project(package, "sources", &fqn)?;
            source.entries().try_for_each(|entry| config.apply_entry(*entry))?;
            if package.name != self.name() {
                config.apply_project(self.root_package(), "sources", &fqn)?;
            }
            if config.is_enabled()? {
                return Ok(Source { config, ..source });
            }
            disabled = Some(table_entry.yaml.at());
        }
        if let Some(at) = disabled {
            return Err(Error::usage(format!("source('{name}', '{table}') is disabled at {at}")));
        }
        if self.root_package().file.is_none() {
            return Ok(source);
        }
        let tables = declared.iter().flat_map(|entry| entry.list("tables").unwrap_or_default());
        Err(match declared.first() {
            Some(entry) => Error::usage(format!("the source `{name}` has no table `{table}`"))
                .suggest(table, tables.filter_map(|it| it.name().ok()))
                .hint(format!("add it to `tables` at {}", entry.yaml.at())),
            None => self.mention_missing_packages(
                Error::usage(format!("there is no source `{name}`"))
                    .suggest(name, properties.readable("sources").filter_map(|it| it.name().ok()))
                    .hint("declare it under `sources:` in a YAML file of models/ or snapshots/"),
            ),
        })
    }

    /// The table that the source would be if it had no `external_location`.
    pub(super) fn source_table(&self, source: &Source<'_>) -> Result<TemplateRelation> {
        let database = last_text(&source.source_entries, "database")?;
        let schema = last_text(&source.source_entries, "schema")?;
        let identifier = last_text(&source.table_entries, "identifier")?;
        let is_filled = |name: &String| !name.is_empty();
        let names = [
            database.or_else(|| self.target().database.clone()).filter(is_filled),
            schema.filter(is_filled).or_else(|| Some(source.name.clone())),
            identifier.filter(is_filled).or_else(|| Some(source.table.clone())),
        ];
        let mut relation = TemplateRelation::new(self.target().dialect, names);
        // As in dbt, the project's own `quoting` does not reach sources.
        for entry in source.entries() {
            if let Some(quoting) = entry.setting("quoting")? {
                relation.apply_quoting(&quoting.fields()?)?;
            }
        }
        Ok(relation)
    }

    /// Whether the adapter reads a source's `external_location`, and not its table.
    pub fn knows_external_sources(&self) -> bool {
        self.0.profile.adapter.snapshots.knows_external_sources
    }

    pub(super) fn source_relation(&self, source: &Source<'_>) -> Result<TemplateRelation> {
        let relation = self.source_table(source)?;
        if !self.knows_external_sources() {
            return Ok(relation);
        }
        if let Some(plugin) = source.option("plugin")? {
            return Err(plugin
                .error("needs the Python plugins of dbt's adapter, which dimsnap cannot run")
                .hint("run this snapshot inside `dbt build`; `dimsnap init --dbt` sets that up"));
        }
        Ok(match source.location(&relation)? {
            Some(sql) if sql.contains('(') || sql.starts_with('\'') => relation.written_as(sql),
            Some(path) => relation.written_as(Sql::literal(&path).text()),
            None => relation,
        })
    }

    pub(super) fn source_file(&self, source: &Source<'_>) -> Result<Option<FileInput>> {
        let Some(location) = source.location(&self.source_table(source)?)? else { return Ok(None) };
        FileInput::at(&location, self.root(), &source.config.dimsnap)
    }
}

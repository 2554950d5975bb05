//! Finding the snapshots that files define, and the files that were meant to define one.

use std::sync::Arc;

use super::Reference;
use super::jinja::blocks::blocks;
use super::jinja::lexer::{Tag, tags};
use super::node::{Node, NodeKind};
use super::package::{Package, PackageFile};
use super::properties::{Entry, Properties};
use super::text::{Code, FileText, line_at};
use crate::error::{Error, Location, Result};

#[derive(Default)]
pub struct Findings {
    pub nodes: Vec<Node>,
    pub broken: Vec<Error>,
    pub near_misses: Vec<Error>,
}

impl Findings {
    pub fn read_blocks(&mut self, package: &Arc<Package>, file: &PackageFile) {
        let source = package.read_file(&file.path);
        let found = match blocks(&source, &["snapshot"]) {
            Ok(found) => found,
            Err(error) => return self.broken.push(error),
        };
        if found.is_empty() {
            self.explain_no_blocks(&source);
        }
        let (mut line, mut counted) = (1, 0);
        for block in found {
            line += line_at(&source.text[counted..], block.opening.range.end - counted) - 1;
            counted = block.opening.range.end;
            let start = Location::new(&source.path, Some(line));
            let Some(name) = block.name() else {
                let error = Error::usage("this snapshot block has no name").at(start);
                self.broken.push(error.hint("write {% snapshot NAME %}, without quotes"));
                continue;
            };
            let code = source.exact().and_then(|text| match block.body() {
                Some(body) => Ok(Code::new(&text[body], start)),
                None => Err(Error::usage(format!("the snapshot `{name}` is never closed"))
                    .at(start)
                    .hint(
                        "end it with {% endsnapshot %}, and close the tags and quotes before that",
                    )),
            });
            let node =
                Node::new(NodeKind::Snapshot, name, package, file.clone(), &[&file.stem(), name]);
            self.nodes.push(node.with_code(code));
        }
    }

    fn explain_no_blocks(&mut self, source: &FileText) {
        let tags = tags(&source.text);
        let mistake = |message: &str, tag: &Tag<'_>| {
            let hint = "put the snapshot between {% snapshot NAME %} and {% endsnapshot %}";
            let line = line_at(&source.text, tag.range.start);
            Error::usage(message).at(Location::new(&source.path, Some(line))).hint(hint)
        };
        if let Some(flaw) = &source.flaw {
            self.broken.push(flaw.clone());
        } else if let Some(end) = tags.iter().find(|tag| tag.keyword() == Some("endsnapshot")) {
            self.broken.push(mistake("`endsnapshot` closes nothing", end));
        } else if let Some(config) = tags.iter().find(|tag| tag.calls("config").next().is_some()) {
            self.near_misses.push(mistake("this file defines no snapshot", config));
        }
    }

    /// Call it once the blocks are known, since an entry may only describe one of them.
    pub fn read_yaml(&mut self, properties: &Properties) {
        for file in properties.files_with("snapshots") {
            let entries = file.entries("snapshots").map_err(|error| self.broken.push(error));
            for entry in entries.unwrap_or_default() {
                if let Err(error) = self.read_entry(entry) {
                    self.broken.push(error);
                }
            }
        }
        for file in properties.files_without_sections().filter(|file| file.mentions("relation:")) {
            let error = Error::usage("this file defines no snapshot")
                .at(Location::new(file.package.prefix.join(&file.file.path), None));
            self.near_misses.push(error.hint("list snapshots under a top-level `snapshots:`"));
        }
    }

    fn read_entry(&mut self, entry: Entry<'_>) -> Result<()> {
        if entry.yaml.get("relation").is_none() {
            let is_near = |key: &&str| strsim::damerau_levenshtein(key, "relation") <= 2;
            let misspelt = entry.yaml.entries().map(|(key, _)| key).find(is_near);
            let strategy = entry.yaml.get("config").and_then(|config| config.get("strategy"));
            let is_described = || self.nodes.iter().any(|node| entry.is_named(&node.name));
            if (misspelt.is_some() || strategy.is_some()) && !is_described() {
                let error =
                    entry.yaml.error(format!("the snapshot `{}` has no `relation`", entry.name()?));
                let error =
                    error.hint("name what it reads, as in `relation: source('raw', 'customers')`");
                match misspelt.filter(|key| *key != "relation") {
                    Some(key) => return Err(error.hint(format!("write `relation` for `{key}`"))),
                    None => self.near_misses.push(error),
                }
            }
            return Ok(());
        }
        let name = entry.name()?;
        let node = Node::new(
            NodeKind::Snapshot,
            &name,
            &entry.file.package,
            entry.file.file.clone(),
            &[&name],
        );
        self.nodes.push(node.with_code(query(entry)));
        Ok(())
    }
}

fn query(entry: Entry<'_>) -> Result<Code> {
    let relation =
        entry.text("relation").map_err(|error| error.hint("write `relation` without {{ }}"))?;
    let relation = relation.unwrap_or_default();
    let at = entry.yaml.get("relation").unwrap_or(entry.yaml).at();
    Reference::parse(&relation).map_err(|error| error.at(at.clone()))?;
    Ok(Code::new(&format!("select * from {{{{ {} }}}}", relation.trim()), at))
}

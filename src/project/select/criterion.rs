//! One term of a selection, such as `2+tag:nightly+`.

use std::path::Path;
use std::sync::Arc;

use glob::Pattern;
use minijinja::Value;

use crate::error::{Error, Result, listed};
use crate::project::Project;
use crate::project::config::Config;
use crate::project::node::Node;
use crate::project::package::{Package, PackageFile};
use crate::project::source::Source;
use crate::project::text::{covers, without_dot};

#[derive(Clone, Default, PartialEq)]
enum Method {
    #[default]
    Fqn,
    Tag,
    Path,
    File,
    Source,
    Package,
    ResourceType,
    /// The keys after `config.`.
    Config(Vec<String>),
}

const METHODS: [(&str, Method); 8] = [
    ("fqn", Method::Fqn),
    ("tag", Method::Tag),
    ("path", Method::Path),
    ("file", Method::File),
    ("source", Method::Source),
    ("package", Method::Package),
    ("resource_type", Method::ResourceType),
    ("config", Method::Config(Vec::new())),
];

impl Method {
    fn named(name: &str) -> Result<Self> {
        if let Some(keys) = name.strip_prefix("config.") {
            return Ok(Self::Config(keys.split('.').map(str::to_owned).collect()));
        }
        let found = METHODS.into_iter().find(|(known, _)| *known == name);
        found.map(|(_, method)| method).ok_or_else(|| {
            let names = METHODS.map(|(name, _)| name);
            Error::usage(format!("dimsnap cannot select by `{name}:`"))
                .suggest(name, names)
                .hint(format!("it selects by {}", listed(names)))
        })
    }
}

#[derive(Clone, Default)]
pub struct Criterion {
    pub written: String,
    method: Method,
    value: String,
    /// How many generations to add.
    pub parents: Option<usize>,
    pub children: Option<usize>,
    pub childrens_parents: bool,
}

pub enum Subject<'a> {
    Node(&'a Arc<Node>),
    Source(&'a Source<'a>),
}

impl Criterion {
    pub fn parse(written: &str) -> Result<Self> {
        let depth =
            |digits: &str| if digits.is_empty() { Some(usize::MAX) } else { digits.parse().ok() };
        let (at_sign, rest) =
            written.strip_prefix('@').map_or((false, written), |rest| (true, rest));
        let before = rest.split_once('+').and_then(|(digits, rest)| Some((depth(digits)?, rest)));
        let (parents, rest) = before.map_or((None, rest), |(depth, rest)| (Some(depth), rest));
        let after = rest.rsplit_once('+').and_then(|(rest, digits)| Some((rest, depth(digits)?)));
        let (rest, children) = after.map_or((rest, None), |(rest, depth)| (rest, Some(depth)));
        let (method, value) =
            rest.split_once(':').map_or((None, rest), |(method, value)| (Some(method), value));
        let criterion =
            Self { written: written.to_owned(), parents, children, ..Self::new(method, value)? };
        Ok(if at_sign { criterion.with_childrens_parents() } else { criterion })
    }

    pub fn new(method: Option<&str>, value: &str) -> Result<Self> {
        let written = method.map_or(value.to_owned(), |method| format!("{method}:{value}"));
        let is_file = [".sql", ".py", ".csv"]
            .iter()
            .any(|extension| value.to_lowercase().ends_with(extension));
        let method = match method {
            None if value.contains(['/', std::path::MAIN_SEPARATOR]) => Method::Path,
            None if is_file => Method::File,
            None => Method::Fqn,
            Some(method) => Method::named(method)?,
        };
        Ok(Self { written, method, value: value.to_owned(), ..Self::default() })
    }

    pub fn with_childrens_parents(self) -> Self {
        Self {
            parents: Some(usize::MAX),
            children: Some(usize::MAX),
            childrens_parents: true,
            ..self
        }
    }

    pub fn follows_graph(&self) -> bool {
        self.parents.is_some() || self.children.is_some()
    }

    pub fn plain_name(&self) -> Option<&str> {
        (self.method == Method::Fqn && !self.follows_graph()).then_some(&self.value)
    }

    pub fn matches(&self, project: &Project, subject: &Subject<'_>) -> Result<bool> {
        let value = self.value.as_str();
        let (package, file): (&Package, &PackageFile) = match subject {
            Subject::Node(node) => (&node.package, &node.file),
            Subject::Source(source) => match source.entry() {
                Some(entry) => (&entry.file.package, &entry.file.file),
                None => {
                    return Ok(self.method == Method::Source
                        && matches_source(value, project.name(), source));
                }
            },
        };
        let config = || -> Result<&Config> {
            match subject {
                Subject::Node(node) => project.config(node),
                Subject::Source(source) => Ok(&source.config),
            }
        };
        let kind = if let Subject::Node(node) = subject { node.kind.name() } else { "source" };
        Ok(match (&self.method, subject) {
            (Method::Fqn, Subject::Node(node)) => {
                matches_fqn(value, node, &node.fqn) || matches_fqn(value, node, &node.fqn[1..])
            }
            (Method::Source, Subject::Source(source)) => {
                matches_source(value, &package.name, source)
            }
            (Method::Fqn | Method::Source, _) => false,
            (Method::Tag, _) => config()?.tags()?.iter().any(|tag| wildcard(value, tag)),
            (Method::Path, Subject::Node(node)) => {
                let described_in = project.entries(node).unwrap_or_default();
                let mut files = described_in.iter().map(|entry| &entry.file.file).chain([file]);
                files.any(|file| matches_path(value, &file.path, project.root()))
            }
            (Method::Path, _) => matches_path(value, &file.path, project.root()),
            (Method::File, _) => {
                wildcard(value, &file.path.file_name().unwrap_or_default().to_string_lossy())
                    || wildcard(value, &file.stem())
            }
            (Method::Package, _) => {
                wildcard(if value == "this" { project.name() } else { value }, &package.name)
            }
            (Method::ResourceType, _) => value == kind,
            (Method::Config(keys), _) => {
                let whole = config()?.to_value(if kind == "model" { "view" } else { kind });
                let found =
                    keys.iter().fold(whole, |value, key| value.get_attr(key).unwrap_or_default());
                let is_it = |found: &Value| {
                    found
                        .as_str()
                        .map_or(found.to_string().eq_ignore_ascii_case(value), |it| it == value)
                };
                is_it(&found)
                    || (found.as_str().is_none()
                        && found.try_iter().is_ok_and(|mut items| items.any(|it| is_it(&it))))
            }
        })
    }
}

fn wildcard(pattern: &str, text: &str) -> bool {
    pattern == text
        || Pattern::new(&pattern.replace("**", "*")).is_ok_and(|pattern| pattern.matches(text))
}

/// The node's name, a leading part of `fqn`, or a wildcard over either.
fn matches_fqn(value: &str, node: &Node, fqn: &[String]) -> bool {
    let versioned =
        node.version.as_ref().map(|version| format!("{}_v{}", node.name, version.label));
    if versioned.is_some_and(|name| name == value.replace('.', "_"))
        || wildcard(value, &node.name) && !value.contains('.')
    {
        return true;
    }
    let dotted = fqn.join(".");
    let is_leading =
        dotted.strip_prefix(value).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    value == node.name || is_leading || wildcard(value, &dotted)
}

fn matches_source(value: &str, package: &str, source: &Source<'_>) -> bool {
    let (in_package, name, table) = match value.split('.').collect::<Vec<_>>()[..] {
        [name] => ("*", name, "*"),
        [name, table] => ("*", name, table),
        [package, name, table] => (package, name, table),
        _ => return false,
    };
    wildcard(in_package, package) && wildcard(name, &source.name) && wildcard(table, &source.table)
}

/// The file itself or a folder above it.
fn matches_path(value: &str, path: &Path, root: &Path) -> bool {
    let wanted = without_dot(Path::new(value).strip_prefix(root).unwrap_or(Path::new(value)));
    path.ancestors().any(|it| it == wanted)
        || Pattern::new(&wanted.to_string_lossy()).is_ok_and(|pattern| covers(&pattern, path))
}

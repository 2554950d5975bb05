//! What `ref()` and `source()` name.

use std::fmt;

use super::jinja::lexer::{Token, tags};
use crate::error::{Error, Result};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reference {
    Source { source: String, table: String },
    Ref { name: String, package: Option<String>, version: Option<String> },
}

impl Reference {
    /// `ref('name')`.
    pub fn named(name: &str) -> Self {
        Self::Ref { name: name.to_owned(), package: None, version: None }
    }

    /// Reads `source('a', 'b')` or `ref('x')`.
    pub fn parse(text: &str) -> Result<Self> {
        let template = format!("{{{{ {text} }}}}");
        let parsed = match &tags(&template)[..] {
            [tag] => Self::from_call(&tag.tokens).filter(|(_, length)| *length == tag.tokens.len()),
            _ => None,
        };
        parsed.map(|(reference, _)| reference).ok_or_else(|| {
            Error::usage(format!("`{text}` is neither a source nor a ref"))
                .hint("write source('source_name', 'table_name') or ref('model_name')")
        })
    }

    /// The calls in a template whose arguments are literals.
    pub(super) fn written_in(template: &str) -> Vec<Self> {
        let mut references = Vec::new();
        for tag in tags(template) {
            let calls = tag.calls("ref").chain(tag.calls("source"));
            references.extend(calls.filter_map(|at| Some(Self::from_call(&tag.tokens[at..])?.0)));
        }
        references
    }

    /// The call that `tokens` start with, and how many of them it takes.
    fn from_call(tokens: &[Token<'_>]) -> Option<(Self, usize)> {
        let end = tokens.iter().position(|token| token.text == ")")?;
        let [function, Token { text: "(", .. }, inside @ ..] = &tokens[..end] else { return None };
        let (mut names, mut version) = (Vec::new(), None);
        for argument in inside.split(|token| token.text == ",").filter(|it| !it.is_empty()) {
            match argument {
                [name] => names.push(name.string()?.to_owned()),
                [Token { text: "v" | "version", .. }, Token { text: "=", .. }, value @ ..] => {
                    let literal = |token: &Token<'_>| {
                        let number = (token.is_number() || token.text == ".").then_some(token.text);
                        token.string().or(number).map(str::to_owned)
                    };
                    version = Some(value.iter().map(literal).collect::<Option<String>>()?);
                }
                _ => return None,
            }
        }
        Some((Self::from_arguments(function.text, &names, version)?, end + 1))
    }

    pub(super) fn from_arguments(
        function: &str,
        names: &[String],
        version: Option<String>,
    ) -> Option<Self> {
        match (function, names) {
            ("source", [source, table]) => {
                Some(Self::Source { source: source.clone(), table: table.clone() })
            }
            ("ref", [package @ .., name]) if package.len() <= 1 => {
                Some(Self::Ref { name: name.clone(), package: package.first().cloned(), version })
            }
            _ => None,
        }
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Source { source, table } => write!(f, "source('{source}', '{table}')"),
            Self::Ref { name, package, version } => {
                let package = package.as_ref().map(|it| format!("'{it}', ")).unwrap_or_default();
                let version = version.as_ref().map(|it| format!(", v={it}")).unwrap_or_default();
                write!(f, "ref({package}'{name}'{version})")
            }
        }
    }
}

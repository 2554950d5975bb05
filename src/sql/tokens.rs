//! Just enough reading of users' SQL to find names, commas and keywords outside strings and
//! comments.

use std::ops::Range;

use sqlparser::dialect::PostgreSqlDialect;
use sqlparser::tokenizer::{self, Tokenizer};

use super::{Dialect, Ident, Relation};
use crate::error::{Error, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word(String),
    QuotedName(String),
    Text(String),
    Number(String),
    Symbol(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    /// In bytes.
    pub range: Range<usize>,
}

impl Token {
    /// Whether this is the keyword or symbol `text`.
    pub fn is(&self, text: &str) -> bool {
        match &self.kind {
            TokenKind::Word(own) | TokenKind::Symbol(own) => own.eq_ignore_ascii_case(text),
            _ => false,
        }
    }

    pub fn name(&self, dialect: Dialect) -> Option<Ident> {
        match &self.kind {
            TokenKind::Word(word) => Some(dialect.unquoted(word)),
            TokenKind::QuotedName(name) => Some(Ident::new(name)),
            _ => None,
        }
    }

    /// How this token changes the depth of brackets.
    pub fn nesting(&self) -> i32 {
        let is_any = |brackets: [&str; 3]| i32::from(brackets.iter().any(|text| self.is(text)));
        is_any(["(", "[", "{"]) - is_any([")", "]", "}"])
    }
}

/// Everything but white space and comments.
pub fn tokenize(text: &str) -> Result<Vec<Token>> {
    let found = Tokenizer::new(&PostgreSqlDialect {}, text)
        .tokenize_with_location()
        .map_err(|error| Error::usage(format!("cannot read the SQL: {error}")))?;
    let (mut offset, mut line, mut column) = (0, 1, 1);
    let mut advance_to = |place: tokenizer::Location| {
        for character in text[offset..].chars() {
            if (line, column) >= (place.line, place.column) {
                break;
            }
            offset += character.len_utf8();
            (line, column) = if character == '\n' { (line + 1, 1) } else { (line, column + 1) };
        }
        offset
    };
    let tokens = found.into_iter().filter_map(|token| {
        let range = advance_to(token.span.start)..advance_to(token.span.end);
        let kind = match token.token {
            tokenizer::Token::Whitespace(_) => return None,
            tokenizer::Token::Word(word) if word.quote_style.is_none() => {
                TokenKind::Word(word.value)
            }
            tokenizer::Token::Word(word) => TokenKind::QuotedName(word.value),
            tokenizer::Token::SingleQuotedString(text) => TokenKind::Text(text),
            tokenizer::Token::Number(digits, _) => TokenKind::Number(digits),
            other => TokenKind::Symbol(other.to_string()),
        };
        Some(Token { kind, range })
    });
    Ok(tokens.collect())
}

/// The parts of `a, f(b, c)`. Text that cannot be read is one part, left for the engine to judge.
pub fn split_list(text: &str) -> Vec<&str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
    for token in tokenize(text).unwrap_or_default() {
        depth += token.nesting();
        if depth == 0 && token.is(",") {
            parts.push(text[start..token.range.start].trim());
            start = token.range.end;
        }
    }
    parts.push(text[start..].trim());
    parts
}

/// The statements of a script, without their semicolons.
pub fn split_statements(text: &str) -> Vec<&str> {
    let Some(tokens) = text.contains(';').then(|| tokenize(text).ok()).flatten() else {
        return vec![text];
    };
    let statements = tokens.split(|token| token.is(";"));
    statements.filter_map(|it| Some(&text[it.first()?.range.start..it.last()?.range.end])).collect()
}

/// The two halves of `expression as name`.
pub fn split_alias(text: &str) -> Option<(&str, &str)> {
    match tokenize(text).ok()?.as_slice() {
        [_, .., keyword, alias] if keyword.is("as") && alias.nesting() == 0 => {
            Some((text[..keyword.range.start].trim(), &text[alias.range.clone()]))
        }
        _ => None,
    }
}

/// The dotted name at the start of `tokens`, which takes up `2 * parts - 1` of them.
pub fn dotted_name(tokens: &[Token], dialect: Dialect) -> Vec<Ident> {
    let mut parts = Vec::new();
    for pair in tokens.chunks(2) {
        let Some(part) = pair[0].name(dialect) else { break };
        parts.push(part);
        if !pair.get(1).is_some_and(|next| next.is(".")) {
            break;
        }
    }
    parts
}

/// The table that all of `tokens` name.
pub fn relation_named(tokens: &[Token], dialect: Dialect) -> Option<Relation> {
    let mut parts = dotted_name(tokens, dialect);
    if parts.len() > 3 || tokens.len() + 1 != 2 * parts.len() {
        return None;
    }
    Some(Relation { name: parts.pop()?, schema: parts.pop(), database: parts.pop() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commas_in_calls_strings_and_comments_do_not_split() {
        assert_eq!(
            split_list("зона, f(b, c) /* , */,\n'x,y'"),
            ["зона", "f(b, c) /* , */", "'x,y'"]
        );
    }

    #[test]
    fn only_semicolons_outside_strings_and_comments_end_statements() {
        assert_eq!(
            split_statements("select ';' /* ; */ as a;; drop x; -- end"),
            ["select ';' /* ; */ as a", "drop x"]
        );
    }

    #[test]
    fn only_a_final_as_is_an_alias() {
        assert_eq!(split_alias("upper(s) AS \"S\""), Some(("upper(s)", "\"S\"")));
        assert_eq!(split_alias("cast(s as text)"), None);
    }
}

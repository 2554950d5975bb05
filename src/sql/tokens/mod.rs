//! Just enough reading of users' SQL to find names, commas and keywords outside strings and
//! comments.

mod lexis;
pub mod purity;
pub(super) mod scan;

use std::ops::Range;

pub use self::lexis::Lexis;
use self::scan::{Piece, pieces};
use super::{Dialect, Ident, Relation};
use crate::error::{Error, Result};

const MAX_BYTES: usize = 32 << 20;
const MAX_TOKENS: usize = 2_000_000;
/// The engines' parsers recurse.
const MAX_OPEN_BRACKETS: usize = 1_000;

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

    pub fn name(&self, dialect: &dyn Dialect) -> Option<Ident> {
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

const MOVE_DATA: &str = "load long lists of values into a table, and select from that";

fn over(limit: String, way_out: &str) -> Result<()> {
    Err(Error::usage(format!("the SQL is over the limit of {limit}")).hint(way_out))
}

/// For SQL that is still being put together.
pub fn check_length(bytes: usize) -> Result<()> {
    if bytes > MAX_BYTES { over(format!("{} MiB", MAX_BYTES >> 20), MOVE_DATA) } else { Ok(()) }
}

/// Refuses SQL past the stated limits. Any other mistake in it is left for the engine to judge.
pub fn check_limits(text: &str) -> Result<()> {
    check_length(text.len())?;
    let mut open = 0_usize;
    for (count, (_, range)) in pieces(text, Lexis::STANDARD).enumerate() {
        match &text[range] {
            "(" | "[" | "{" => open += 1,
            ")" | "]" | "}" => open = open.saturating_sub(1),
            _ => {}
        }
        if open > MAX_OPEN_BRACKETS {
            return over(format!("{MAX_OPEN_BRACKETS} open brackets"), "split it up with WITH");
        }
        if count >= MAX_TOKENS {
            return over(format!("{MAX_TOKENS} words and symbols"), MOVE_DATA);
        }
    }
    Ok(())
}

/// Everything but white space and comments.
pub fn tokenize(text: &str, lexis: Lexis) -> Result<Vec<Token>> {
    check_limits(text)?;
    let token = |(piece, range): (Piece, Range<usize>)| {
        let written = &text[range.clone()];
        let unquoted =
            || written[1..written.len() - 1].replace(&written[..1].repeat(2), &written[..1]);
        let kind = match piece {
            Piece::Word => TokenKind::Word(written.to_owned()),
            Piece::QuotedName => {
                TokenKind::QuotedName(lexis.name_in(written).unwrap_or_else(unquoted))
            }
            Piece::Text => TokenKind::Text(unquoted()),
            Piece::Number => TokenKind::Number(written.to_owned()),
            Piece::OtherLiteral | Piece::Symbol => TokenKind::Symbol(written.to_owned()),
            Piece::Unclosed(what) => {
                let line = text[..range.start].matches('\n').count() + 1;
                return Err(Error::usage(format!(
                    "cannot read the SQL: {what} that starts on line {line} is never closed"
                )));
            }
        };
        Ok(Token { kind, range })
    };
    pieces(text, lexis).map(token).collect()
}

/// `text`, a column's name or an expression, reading the column `new` wherever it read `old`.
pub fn with_name_replaced(text: &str, dialect: &dyn Dialect, old: &Ident, new: &Ident) -> String {
    let (quoted, tokens) =
        (dialect.quote(new), tokenize(text, dialect.lexis()).unwrap_or_default());
    if text == old.name() {
        return new.name().to_owned();
    }
    let mut replaced = text.to_owned();
    for (index, token) in tokens.iter().enumerate().rev() {
        let is_old = token.name(dialect).is_some_and(|name| dialect.same_name(&name, old));
        if is_old && may_be_column(&tokens[..index], tokens.get(index + 1)) {
            // As a user would write it, so that the text equals the definition's.
            let is_bare = matches!(token.kind, TokenKind::Word(_))
                && dialect.parse_name(new.name()).as_ref() == Some(new);
            replaced.replace_range(token.range.clone(), if is_bare { new.name() } else { &quoted });
        }
    }
    replaced
}

/// False for a name that is a function, a type, a struct's field or a unit of time.
fn may_be_column(before: &[Token], next: Option<&Token>) -> bool {
    let is_literal =
        |token: &Token| matches!(token.kind, TokenKind::Text(_) | TokenKind::Number(_));
    let leads_elsewhere = match before {
        [.., function, bracket] if function.is("extract") && bracket.is("(") => true,
        [.., last] => is_literal(last) || ["as", "::", "."].iter().any(|text| last.is(text)),
        [] => false,
    };
    !leads_elsewhere && next.is_none_or(|next| !next.is("(") && !is_literal(next))
}

/// The parts of `a, f(b, c)`. Text that cannot be read is one part, left for the engine to judge.
pub fn split_list(text: &str, lexis: Lexis) -> Vec<&str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
    for token in tokenize(text, lexis).unwrap_or_default() {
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
pub fn split_statements(text: &str, lexis: Lexis) -> Vec<&str> {
    let Some(tokens) = text.contains(';').then(|| tokenize(text, lexis).ok()).flatten() else {
        return vec![text];
    };
    let statements = tokens.split(|token| token.is(";"));
    statements.filter_map(|it| Some(&text[it.first()?.range.start..it.last()?.range.end])).collect()
}

/// The first word of a statement that would start or end a transaction.
pub fn transaction_control(statements: &str, lexis: Lexis) -> Option<&'static str> {
    let tokens = tokenize(statements, lexis).ok()?;
    // `rollback to` a savepoint stays within the transaction.
    let mut statements =
        tokens.split(|it| it.is(";")).filter(|it| !it.iter().any(|it| it.is("to")));
    statements.find_map(|statement| {
        let first = statement.first()?;
        ["begin", "start", "commit", "end", "rollback", "abort"]
            .into_iter()
            .find(|word| first.is(word))
    })
}

/// The two halves of `expression as name`.
pub fn split_alias(text: &str, lexis: Lexis) -> Option<(&str, &str)> {
    match tokenize(text, lexis).ok()?.as_slice() {
        [_, .., keyword, alias] if keyword.is("as") && alias.nesting() == 0 => {
            Some((text[..keyword.range.start].trim(), &text[alias.range.clone()]))
        }
        _ => None,
    }
}

/// The dotted name at the start of `tokens`, which takes up `2 * parts - 1` of them.
pub fn dotted_name(tokens: &[Token], dialect: &dyn Dialect) -> Vec<Ident> {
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
pub fn relation_named(tokens: &[Token], dialect: &dyn Dialect) -> Option<Relation> {
    let mut parts = dotted_name(tokens, dialect);
    if parts.len() > 3 || tokens.len() + 1 != 2 * parts.len() {
        return None;
    }
    // One pair of backticks may hold the whole path.
    if let [path] = &parts[..]
        && !dialect.lexis().quotes_names_as_standard()
    {
        parts = path.name().rsplitn(3, '.').map(Ident::new).collect();
        parts.reverse();
    }
    Some(Relation { name: parts.pop()?, schema: parts.pop(), database: parts.pop() })
}

/// Refuses SQL that would reach out of the parentheses that it is put in.
pub fn check_enclosed(tokens: &[Token]) -> Result<()> {
    let mut depth = 0;
    let escapes = tokens.iter().any(|token| {
        depth += token.nesting();
        depth < 0 || token.is(";")
    });
    match escapes || depth != 0 {
        true => Err(Error::usage("the SQL has a `;` or unbalanced brackets")
            .hint("give one query or condition; it cannot write")),
        false => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(text: &str) -> Vec<&str> {
        tokenize(text, Lexis::STANDARD)
            .unwrap()
            .into_iter()
            .map(|token| &text[token.range])
            .collect()
    }

    #[test]
    fn each_kind_of_token_ends_where_the_engines_end_it() {
        for tokens in [
            &[r"'a\'", "'it''s; --'", r"E'a\'; b'", r"e'\\'", "x'ff'", r"U&'\0041'", "''"][..],
            &["$$ '; $$", "$é$ $$ $e$ $é$", "$1", "$name", "a$b$", "$$$$"],
            &[r#""a""; b""#, r#""\""#, "зона_1", "_", "€uro", "table"],
            &["1", "1.", ".5", "1.5e-3", "2E6", "1_000", "0xFF"],
            &["::", ":=", "<>", "->>", "<->", "||", "!~*", "@>", "=>", "**", "//", "{", "\\"],
        ] {
            assert_eq!(cut(&tokens.join(" ")), tokens);
        }
        assert_eq!(
            cut("a*-1e+b::t[2:]"),
            ["a", "*", "-", "1", "e", "+", "b", "::", "t", "[", "2", ":", "]"]
        );
        assert_eq!(
            cut("t.*/* /* ' */ ; */<--;\r1\u{a0}date'\\'"),
            ["t", ".", "*", "<", "1", "date", r"'\'"]
        );
    }

    #[test]
    fn quotes_are_taken_off_texts_and_names() {
        let kinds = tokenize(r#"'it''s' "a""b" E'c'"#, Lexis::STANDARD)
            .unwrap()
            .into_iter()
            .map(|it| it.kind);
        let (text, name) = (TokenKind::Text("it's".into()), TokenKind::QuotedName("a\"b".into()));
        assert_eq!(Vec::from_iter(kinds), [text, name, TokenKind::Symbol("E'c'".into())]);
    }

    #[test]
    fn what_is_never_closed_is_named_with_its_line() {
        for (text, what) in [
            ("'a''", "a string"),
            (r"E'a\'", "a string"),
            ("\"a", "a quoted name"),
            ("/* /* */", "a comment"),
            ("$a$ $b$", "a dollar-quoted string"),
        ] {
            let message =
                tokenize(&format!("select\n{text}"), Lexis::STANDARD).unwrap_err().message();
            assert!(message.contains(&format!("{what} that starts on line 2")), "{message}");
        }
    }

    #[test]
    fn tokens_of_any_text_are_in_order_and_whole_characters() {
        let (mut random, alphabet) = (fastrand::Rng::with_seed(1), "'\"$eExU&\\/*-+.0_é\u{a0}\n:");
        let alphabet = Vec::from_iter(alphabet.chars());
        for _ in 0..20_000 {
            let text = String::from_iter((0..8).filter_map(|_| random.choice(&alphabet)));
            let mut end = 0;
            for (_, range) in pieces(&text, Lexis::STANDARD) {
                assert!(end <= range.start && !text[range.clone()].is_empty(), "{text}");
                end = range.end;
            }
        }
    }

    #[test]
    fn sql_past_a_limit_is_refused() {
        for (text, limit) in [
            ("(".repeat(100_000), "1000 open brackets"),
            ("+-".repeat(1_000_001), "2000000 words"),
            (format!("'{}'", "x".repeat(32 << 20)), "32 MiB"),
        ] {
            assert!(
                tokenize(&text, Lexis::STANDARD).unwrap_err().message().contains(limit),
                "{limit}"
            );
        }
        let hidden = format!("{} '{}' {}", "()".repeat(5000), "(".repeat(5000), "/*".repeat(5000));
        assert!(check_limits(&hidden).is_ok());
    }

    #[test]
    fn commas_in_calls_strings_and_comments_do_not_split() {
        assert_eq!(
            split_list("зона, f(b, c) /* , */,\n'x,y'", Lexis::STANDARD),
            ["зона", "f(b, c) /* , */", "'x,y'"]
        );
    }

    #[test]
    fn only_semicolons_outside_strings_and_comments_end_statements() {
        assert_eq!(
            split_statements("select ';' /* ; */ as a;; drop x; -- end", Lexis::STANDARD),
            ["select ';' /* ; */ as a", "drop x"]
        );
    }

    #[test]
    fn only_a_final_as_is_an_alias() {
        assert_eq!(split_alias("upper(s) AS \"S\"", Lexis::STANDARD), Some(("upper(s)", "\"S\"")));
        assert_eq!(split_alias("cast(s as text)", Lexis::STANDARD), None);
    }
}

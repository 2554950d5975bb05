//! Telling SQL that gives the same answer whenever it reads the same rows. In doubt, it does not.

use super::{Token, TokenKind, dotted_name, tokenize};
use crate::sql::{Dialect, Ident};

/// What may stand before a bracket: functions of their arguments alone, keywords and types.
const CALLS: &str = "abs and as between case cast ceil char coalesce concat concat_ws date_trunc decimal \
    else floor greatest in least left length like lower lpad ltrim md5 not nullif numeric or replace \
    right round rpad rtrim select split_part substr substring then timestamp trim try_cast upper \
    varchar when where";

/// Words that read the clock, the session or other rows, or that choose rows by chance.
const DOUBTFUL: &str = "current_catalog current_date current_role current_schema current_time \
    current_timestamp current_user fetch from join limit localtime localtimestamp offset on over rowid \
    sample select session_user system_user table tablesample user using";

/// PostgreSQL reads these texts as times.
const RELATIVE_TIMES: [&str; 4] = ["now", "today", "tomorrow", "yesterday"];

fn is_among(token: &Token, words: &str) -> bool {
    words.split_whitespace().any(|word| token.is(word))
}

fn are_pure(tokens: &[Token]) -> bool {
    let is_pure = |(at, token): (usize, &Token)| match &token.kind {
        TokenKind::Word(_) | TokenKind::QuotedName(_)
            if tokens.get(at + 1).is_some_and(|it| it.is("(")) =>
        {
            is_among(token, CALLS)
                && !is_among(token, DOUBTFUL)
                && (at == 0 || !tokens[at - 1].is("."))
        }
        TokenKind::Text(text) => {
            !RELATIVE_TIMES.iter().any(|word| text.to_lowercase().contains(word))
        }
        TokenKind::Symbol(text) => !text.contains(['$', '\'']),
        _ => !is_among(token, DOUBTFUL),
    };
    tokens.iter().enumerate().all(is_pure)
}

pub fn is_pure_expression(text: &str, dialect: &dyn Dialect) -> bool {
    tokenize(text, dialect.lexis()).is_ok_and(|tokens| are_pure(&tokens))
}

/// Whether `query` is `select .. from table [where ..]`, with nothing but pure expressions.
pub fn is_pure_reading(query: &str, table: &Ident, dialect: &dyn Dialect) -> bool {
    let tokens = tokenize(query, dialect.lexis()).unwrap_or_default();
    let Some(from) = tokens.iter().position(|token| token.is("from")) else { return false };
    let ([select, values @ ..], [_, rest @ ..]) = tokens.split_at(from) else { return false };
    if !select.is("select") || dotted_name(rest, dialect) != std::slice::from_ref(table) {
        return false;
    }
    let (alias, condition) = rest[1..]
        .split_at(rest[1..].iter().position(|it| it.is("where")).unwrap_or(rest.len() - 1));
    let is_alias = alias.len() <= 2 && alias.iter().all(|token| token.name(dialect).is_some());
    is_alias && [values, alias, condition].into_iter().all(are_pure)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::warehouse::EMBEDDED;

    #[test]
    fn any_doubt_counts() {
        let is_pure = |query| is_pure_reading(query, &Ident::new("f"), EMBEDDED);
        assert!(is_pure("select * from \"f\""));
        assert!(is_pure(
            "select id, lower(trim(a)) as a, cast(b as decimal(9, 2)) from f as t where c in (1, 2)"
        ));
        for query in [
            "select *, random() from f",
            "select *, current_date from f",
            "select * from f where seen < 'today'",
            "select * from f, g",
            "select * from f join g using (id)",
            "select * from f where id in (select id from g)",
            "select *, (select 1 from g) from f",
            "select * from f limit 3",
            "select * from f using sample 10",
            "select distinct on (id) * from f",
            "select mine.lower(a) from f",
            "select \"next\"(a) from f",
            "select * from g",
            "select * from f.g",
        ] {
            assert!(!is_pure(query), "{query}");
        }
    }
}

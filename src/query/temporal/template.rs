//! Jinja in a user's query. Comments are not templates, nor are strings unless they call `var`.

use super::syntax::starts_with;
use crate::error::Result;
use crate::project::{Project, RenderContext};
use crate::sql::tokens::{TokenKind, tokenize};

const OPENERS: [&str; 3] = ["{{", "{%", "{#"];

pub fn render(project: &Project, text: &str) -> Result<String> {
    // With no connection to lend, a template cannot write through `run_query`.
    let context = RenderContext::default();
    let Ok(tokens) = tokenize(text, project.target().dialect.lexis()) else {
        return project.render_query(text, &context);
    };
    let (mut template, mut copied, mut depth) = (String::new(), 0, 0);
    for (index, token) in tokens.iter().enumerate() {
        let (between, own) = (&text[copied..token.range.start], &text[token.range.clone()]);
        let is_literal = own.len() > 1 && own.ends_with(['\'', '"', '$']);
        let is_outside = depth == 0;
        depth += i32::from(token.is("{")) - i32::from(token.is("}"));
        template += &if is_outside { verbatim(between) } else { between.to_owned() };
        // `ref('x')` and `source('a', 'b')` need no braces.
        let is_call = |at: usize| {
            let opens = |name| starts_with(&tokens[at..], &[name, "("]);
            let argument = tokens.get(at + 2).map(|argument| &argument.kind);
            (opens("ref") || opens("source")) && matches!(argument, Some(TokenKind::Text(_)))
        };
        let ends_call = token.is(")")
            && [3, 5].iter().any(|length| index.checked_sub(*length).is_some_and(is_call));
        template += &match (is_outside, is_literal) {
            (true, true) if !own.replace(' ', "").contains("{{var(") => verbatim(own),
            (true, false) if is_call(index) => format!("{{{{ {own}"),
            (true, false) if ends_call => format!("{own} }}}}"),
            _ => own.to_owned(),
        };
        copied = token.range.end;
    }
    project.render_query(&(template + &verbatim(&text[copied..])), &context)
}

fn verbatim(text: &str) -> String {
    match OPENERS.iter().any(|opener| text.contains(opener)) {
        true => text.replace('{', "{{ '{' }}"),
        false => text.to_owned(),
    }
}

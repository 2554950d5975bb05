//! Values that must appear in no message, log table or artifact.

use std::sync::{PoisonError, RwLock};

const MASK: &str = "*****";

static SECRETS: RwLock<Vec<Secret>> = RwLock::new(Vec::new());

#[derive(PartialEq)]
struct Secret {
    text: String,
    whole_words_only: bool,
}

/// Masks `value` wherever it occurs from now on.
pub fn register(value: &str) {
    add(value, false);
}

/// Masks a password. A short one such as `dbt` is masked only as a word of its own, since
/// masking it inside `dbt_valid_to` would give it away and garble the message.
pub fn register_password(value: &str) {
    add(value, value.len() < 8);
}

fn add(value: &str, whole_words_only: bool) {
    if value.trim().is_empty() {
        return;
    }
    let mut secrets = SECRETS.write().unwrap_or_else(PoisonError::into_inner);
    let in_json = serde_json::Value::from(value).to_string();
    for text in [value, &value.replace('\'', "''"), &in_json[1..in_json.len() - 1]] {
        let secret = Secret { text: text.to_owned(), whole_words_only };
        if !secrets.contains(&secret) {
            secrets.push(secret);
        }
    }
    // A secret that contains another must go first, or its remainder would show.
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.text.len()));
}

/// `text` with every registered secret masked.
pub fn scrub(text: &str) -> String {
    let secrets = SECRETS.read().unwrap_or_else(PoisonError::into_inner);
    secrets.iter().fold(text.to_owned(), |text, secret| mask(&text, secret))
}

/// Like [`scrub`], for text that programs read. No template can reach a password, so a short one
/// such as `dbt` that appears there is just a word, and masking it would break the text.
pub fn scrub_document(text: &str) -> String {
    let secrets = SECRETS.read().unwrap_or_else(PoisonError::into_inner);
    let unmistakable = secrets.iter().filter(|secret| !secret.whole_words_only);
    unmistakable.fold(text.to_owned(), |text, secret| mask(&text, secret))
}

fn mask(text: &str, secret: &Secret) -> String {
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut masked = String::new();
    let mut copied = 0;
    for (start, found) in text.match_indices(&secret.text) {
        let end = start + found.len();
        let joined = text[..start].ends_with(in_word) || text[end..].starts_with(in_word);
        if !(secret.whole_words_only && joined) {
            masked += &text[copied..start];
            masked += MASK;
            copied = end;
        }
    }
    masked + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_as_written_and_as_quoted() {
        register("it's \"hush\"");
        assert_eq!(
            scrub("xit's \"hush\"x 'it''s \"hush\"' it's \\\"hush\\\""),
            "x*****x '*****' *****"
        );
    }

    #[test]
    fn a_short_password_is_masked_only_as_a_word() {
        register_password("zq7");
        assert_eq!(scrub("u:zq7@host zq7_valid_to"), "u:*****@host zq7_valid_to");
    }
}

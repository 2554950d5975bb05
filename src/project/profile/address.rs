//! Paths and URLs in a profile, and the secrets in them.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::error::Error;

/// A URL as the fields of a profile.
pub type UrlFields = Vec<(String, String)>;

/// dbt takes a relative path from the working directory. If nothing is there, the project's folder
/// is the better guess, and gives the same file wherever the command is run.
pub fn locate(path: &str, root: &Path) -> PathBuf {
    let in_home =
        path.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
    let here = std::path::absolute(path).ok().filter(|path| path.exists());
    in_home.or(here).unwrap_or_else(|| root.join(path))
}

/// For a server's URL, which should look like `example`.
pub fn invalid_url(cause: impl Display, example: &str) -> Error {
    Error::usage(format!("--url is not a valid URL: {cause}"))
        .hint(format!("write {example}, with any of @ : / ? # in the password percent-encoded"))
}

/// Masks the password in a URL or in a `key=value` connection string.
pub fn register_credentials(address: &str) {
    let pairs = address.split(['?', '&', ';', ' ', ':']).filter_map(|pair| pair.split_once('='));
    let in_pairs =
        pairs.filter(|(key, _)| is_secret(key)).map(|(_, value)| value.trim_matches('\''));
    let user_info = address.split_once("://").and_then(|(_, rest)| rest.rsplit_once('@'));
    for password in
        in_pairs.chain(user_info.and_then(|(user_info, _)| Some(user_info.split_once(':')?.1)))
    {
        crate::secrets::register_password(password);
        crate::secrets::register_password(&decoded(password));
    }
}

pub fn is_secret(key: &str) -> bool {
    let key = key.to_lowercase();
    ["pass", "secret", "token", "key", "connection_string"].iter().any(|word| key.contains(word))
}

pub fn decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

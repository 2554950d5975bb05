//! Finding a project's files and reading them as text.

use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::error::{Error, Location, Result};
use crate::sql::Sql;
use crate::sql::tokens::check_limits;

const MAX_FILE_BYTES: u64 = 32 << 20;

/// A file's text with `\n` line ends.
pub struct FileText {
    /// As messages name it.
    pub path: PathBuf,
    /// With a `flaw`, this is empty, or else right in its ASCII, which tells whether the file is needed.
    pub text: String,
    pub flaw: Option<Error>,
}

impl FileText {
    pub fn read(file: &Path, shown_as: &Path) -> Self {
        let flaw = |message: String, line| Error::usage(message).at(Location::new(shown_as, line));
        let with = |text, flaw| Self { path: shown_as.to_owned(), text, flaw };
        let mut bytes = Vec::new();
        let read = std::fs::File::open(file)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
        if let Err(error) = read {
            return with(String::new(), Some(flaw(format!("cannot be read: {error}"), None)));
        }
        if bytes.len() as u64 > MAX_FILE_BYTES {
            let message = format!("the file is over the limit of {} MiB", MAX_FILE_BYTES >> 20);
            return with(
                String::new(),
                Some(flaw(message, None).hint("split it into several files")),
            );
        }
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let not_text = |offset| {
            flaw("this is not UTF-8 text".into(), Some(line_at(&text, offset)))
                .hint("save the file as UTF-8")
        };
        // Neither YAML nor SQL may hold a NUL.
        if let Some(offset) = text.find('\0') {
            return with(String::new(), Some(not_text(offset)));
        }
        let flaw = text.find(char::REPLACEMENT_CHARACTER).filter(|_| is_malformed).map(not_text);
        with(text, flaw)
    }

    /// Refuses a file of which nothing could be read, since it may define anything.
    pub fn check_legible(&self) -> Result<()> {
        self.flaw.clone().filter(|_| self.text.is_empty()).map_or(Ok(()), Err)
    }

    pub fn exact(&self) -> Result<&str> {
        self.flaw.clone().map_or(Ok(&self.text), Err)
    }
}

/// A template and the place where it starts.
#[derive(Clone, Debug)]
pub struct Code {
    pub text: Arc<str>,
    pub at: Location,
}

impl Code {
    pub fn new(text: &str, at: Location) -> Self {
        Self { text: text.into(), at }
    }

    pub fn location_of(&self, offset: usize) -> Location {
        let line = self.at.line.map(|first| first + line_at(&self.text, offset) - 1);
        Location::new(&self.at.path, line)
    }
}

/// The line, from 1, that holds the byte at `offset`.
pub fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}

/// The files under `folder`, relative to it and sorted. Like dbt, it skips editors' leftovers and
/// does not follow links to folders.
pub fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let mut pending = vec![PathBuf::new()];
    while let Some(inner) = pending.pop() {
        let path = folder.join(&inner);
        if !path.is_dir() {
            continue;
        }
        let unreadable = |error| Error::usage(format!("cannot list {}: {error}", path.display()));
        for entry in std::fs::read_dir(&path).map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let (name, kind) = (entry.file_name(), entry.file_type().map_err(unreadable)?);
            if kind.is_dir() {
                pending.push(inner.join(name));
            } else if !name.to_string_lossy().starts_with(['.', '#', '~'])
                && (kind.is_file() || entry.path().is_file())
            {
                files.push(inner.join(name));
            }
        }
    }
    files.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(files)
}

/// `path` without a leading `./`.
pub fn without_dot(path: &Path) -> PathBuf {
    path.components().filter(|part| *part != Component::CurDir).collect()
}

/// Whether `pattern` matches the file itself or a folder above it.
pub fn covers(pattern: &glob::Pattern, file: &Path) -> bool {
    let options =
        glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
    file.ancestors().any(|it| pattern.matches_path_with(it, options))
}

/// What a template made, if it is within the limits on SQL.
pub fn user_sql(text: &str) -> Result<Sql> {
    check_limits(text).map(|()| Sql::raw(text))
}

/// `sql` from its first word on: past blanks and comments.
pub fn after_comments(mut sql: &str) -> &str {
    loop {
        sql = sql.trim_start();
        let closing = match sql.get(..2) {
            Some("--") => "\n",
            Some("/*") => "*/",
            _ => return sql,
        };
        sql = sql[2..].split_once(closing).map_or("", |(_, rest)| rest);
    }
}

/// What follows `word`, if `sql` starts with it.
pub fn after_keyword<'a>(sql: &'a str, word: &str) -> Option<&'a str> {
    let (first, rest) = after_comments(sql).split_at_checked(word.len())?;
    let is_whole = !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_');
    (first.eq_ignore_ascii_case(word) && is_whole).then_some(rest)
}

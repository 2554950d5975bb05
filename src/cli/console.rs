//! Standard error: progress, warnings and errors. What users wrote never acts on the terminal.

use std::borrow::Cow;
use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::args::{GlobalArgs, LogFormat};
use crate::error::{Error, Result, counted};
use crate::project::LogLevel;
use crate::secrets::scrub;

#[derive(Clone, Copy, Default)]
struct Settings {
    quiet: bool,
    debug: bool,
    json: bool,
    colours: bool,
}

static SETTINGS: OnceLock<Settings> = OnceLock::new();
static WARNINGS: AtomicU64 = AtomicU64::new(0);
static WARN_ERROR: AtomicBool = AtomicBool::new(false);
static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

fn settings() -> Settings {
    SETTINGS.get().copied().unwrap_or_default()
}

pub fn configure(global: &GlobalArgs) {
    make_warnings_errors(global.warn_error);
    let no_color = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let is_dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
    SETTINGS.get_or_init(|| Settings {
        quiet: global.quiet && !global.no_quiet,
        debug: global.debug && !global.no_debug,
        json: global.log_format == LogFormat::Json,
        colours: !(no_color || is_dumb || global.no_use_colors),
    });
}

pub fn make_warnings_errors(wanted: bool) {
    WARN_ERROR.fetch_or(wanted, Ordering::Relaxed);
}

/// The project can ask for that too, so this is known only once it is loaded.
pub fn warnings_are_errors() -> bool {
    WARN_ERROR.load(Ordering::Relaxed)
}

pub fn has_colours(stream: &impl IsTerminal) -> bool {
    settings().colours && stream.is_terminal()
}

/// `text` with control characters, and those that reorder text, spelt out.
pub fn inert(text: &str) -> Cow<'_, str> {
    let acts =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(acts) {
        return text.into();
    }
    text.chars()
        .map(|c| if acts(c) { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

/// Like [`inert`], but lines and tabs stay.
pub fn inert_lines(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(inert).collect::<Vec<_>>().join("\t");
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

fn print(level: &str, label: Option<(&str, u8)>, text: &str) {
    let text = scrub(text);
    let line = match label {
        _ if settings().json => {
            let info = serde_json::json!({"level": level, "msg": text, "ts": chrono::Utc::now()});
            serde_json::json!({ "info": info }).to_string()
        }
        None => inert_lines(&text),
        Some((label, colour)) => {
            // Indented, so that no value can pass for a message of its own.
            let text = inert_lines(&text).replace('\n', "\n  ");
            match has_colours(&std::io::stderr()) {
                true => format!("\x1b[1;{colour}m{label}:\x1b[0m {text}"),
                false => format!("{label}: {text}"),
            }
        }
    };
    // With standard error gone there is nobody left to tell.
    let write = || drop(writeln!(std::io::stderr(), "{line}"));
    match &*BAR.lock().unwrap_or_else(PoisonError::into_inner) {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

pub fn debug(text: &str) {
    if settings().debug {
        print("debug", None, text);
    }
}

pub fn info(text: &str) {
    if !settings().quiet {
        print("info", None, text);
    }
}

pub fn warning(text: &str) {
    WARNINGS.fetch_add(1, Ordering::Relaxed);
    if !settings().quiet || warnings_are_errors() {
        print("warn", Some(("warning", 33)), text);
    }
}

/// Warnings about the snapshot `name`.
pub fn warnings<'a>(name: &str, texts: impl IntoIterator<Item = &'a String>) {
    texts.into_iter().for_each(|text| warning(&format!("snapshot `{name}`: {text}")));
}

/// Notes about the snapshot `name`.
pub fn notes(name: &str, texts: &[String]) {
    texts.iter().for_each(|text| info(&format!("{name}: {text}")));
}

pub fn error(error: &Error) {
    if settings().json {
        return print("error", None, &error.to_string());
    }
    print("error", Some(("error", 31)), &error.message());
    error.hints().iter().for_each(|hint| print("error", Some(("hint", 36)), hint));
}

/// For what templates log.
pub fn log(level: LogLevel, text: &str) {
    match level {
        LogLevel::Debug => debug(text),
        LogLevel::Info => info(text),
        LogLevel::Warning => warning(text),
    }
}

pub fn check_warnings() -> Result<()> {
    match WARNINGS.load(Ordering::Relaxed) {
        count if count > 0 && warnings_are_errors() => {
            Err(Error::failed(format!("{}, and --warn-error is on", counted(count, "warning"))))
        }
        _ => Ok(()),
    }
}

/// A bar on a terminal, and a plain line for each step in a log.
pub struct Progress {
    bar: Option<ProgressBar>,
    started: AtomicU64,
    total: usize,
}

impl Progress {
    pub fn new(total: usize) -> Self {
        let Settings { quiet, json, .. } = settings();
        let bar = (std::io::stderr().is_terminal() && !quiet && !json).then(|| {
            let style = ProgressStyle::with_template(
                "{spinner} [{bar:24}] {pos}/{len} {elapsed} {wide_msg}",
            );
            let style =
                style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
            let bar = ProgressBar::new(total as u64).with_style(style);
            bar.enable_steady_tick(Duration::from_millis(120));
            bar
        });
        BAR.lock().unwrap_or_else(PoisonError::into_inner).clone_from(&bar);
        Self { bar, started: AtomicU64::new(0), total }
    }

    pub fn start(&self, step: &str) {
        let number = self.started.fetch_add(1, Ordering::Relaxed) + 1;
        match &self.bar {
            Some(bar) => bar.set_message(inert(&scrub(step)).into_owned()),
            None => info(&format!("[{number}/{}] {step}", self.total)),
        }
    }

    pub fn finish_step(&self) {
        self.bar.iter().for_each(|bar| bar.inc(1));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        BAR.lock().unwrap_or_else(PoisonError::into_inner).take();
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

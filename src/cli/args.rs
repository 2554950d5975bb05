//! Flags that several commands share.

use std::path::PathBuf;

use chrono::TimeDelta;
use clap::builder::FalseyValueParser;
use clap::{Args, ValueEnum};

use crate::error::Error;
use crate::history::{Ref, WriteOptions};
use crate::project::Selection;
use crate::time::{Moment, parse_duration};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum OutputFormat {
    Table,
    Csv,
    Json,
    Jsonl,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum LogFormat {
    #[value(alias = "default", alias = "debug")]
    Text,
    Json,
}

#[derive(Clone, Args)]
#[command(next_help_heading = "Options of every command", next_display_order = 100)]
pub struct GlobalArgs {
    /// The project's folder [default: the nearest one with a dbt_project.yml, or this one]
    #[arg(long, global = true, value_name = "DIR", env = "DBT_PROJECT_DIR", hide_env = true)]
    pub project_dir: Option<PathBuf>,
    /// Where profiles.yml is [default: this folder, then ~/.dbt]
    #[arg(long, global = true, value_name = "DIR", env = "DBT_PROFILES_DIR", hide_env = true)]
    pub profiles_dir: Option<PathBuf>,
    /// The profile to use, in place of the project's
    #[arg(long, global = true, value_name = "NAME", env = "DBT_PROFILE", hide_env = true)]
    pub profile: Option<String>,
    /// The profile's target
    #[arg(short, long, global = true, value_name = "NAME", env = "DBT_TARGET", hide_env = true)]
    pub target: Option<String>,
    /// Values for var(), as YAML
    #[arg(long, global = true, value_name = "YAML")]
    pub vars: Option<String>,
    /// A DuckDB file or a postgres:// or trino:// URL, in place of a profile
    #[arg(long, global = true, env = "DIMSNAP_URL", hide_env = true)]
    pub url: Option<String>,
    /// Connect through dbt's own adapter, with its drivers, plugins and log-in methods
    #[arg(long, global = true, env = "DIMSNAP_VIA_DBT", hide_env = true, value_parser = FalseyValueParser::new())]
    pub via_dbt: bool,
    /// How results are printed
    #[arg(long, global = true, default_value = "table")]
    pub format: OutputFormat,
    /// Write CSV cells exactly, even those that a spreadsheet would run as formulas
    #[arg(long, global = true)]
    pub no_escape_formulas: bool,
    /// How long to wait for another writer, such as 30s
    #[arg(long, global = true, value_name = "TIME", default_value = "5m", value_parser = seconds_or_duration)]
    pub lock_timeout: TimeDelta,
    /// The memory that DuckDB may use before it spills to disk, such as 2GB
    #[arg(long, global = true, value_name = "SIZE")]
    pub memory_limit: Option<String>,
    /// Where run_results.json and compiled SQL go [default: target]
    #[arg(long, global = true, value_name = "DIR", env = "DBT_TARGET_PATH", hide_env = true)]
    pub target_path: Option<PathBuf>,
    /// Print only results and errors
    #[arg(short, long, global = true, env = "DBT_QUIET", hide_env = true, value_parser = FalseyValueParser::new())]
    pub quiet: bool,
    /// Print every SQL statement
    #[arg(short, long, global = true, env = "DBT_DEBUG", hide_env = true, value_parser = FalseyValueParser::new())]
    pub debug: bool,
    /// Treat warnings as errors; a run that has any writes nothing
    #[arg(long, global = true, env = "DBT_WARN_ERROR", hide_env = true, value_parser = FalseyValueParser::new())]
    pub warn_error: bool,
    /// Start no more snapshots after one fails
    #[arg(short = 'x', long, global = true, env = "DBT_FAIL_FAST", hide_env = true, value_parser = FalseyValueParser::new())]
    pub fail_fast: bool,
    /// Write no run_results.json
    #[arg(long, global = true)]
    pub no_write_json: bool,
    // These undo a variable, or a flag in dbt_project.yml.
    #[arg(long, global = true, hide = true)]
    pub no_fail_fast: bool,
    #[arg(long, global = true, hide = true)]
    pub no_empty: bool,
    #[arg(long, global = true, hide = true)]
    pub no_quiet: bool,
    #[arg(long, global = true, hide = true)]
    pub no_debug: bool,
    /// How progress, warnings and errors are printed
    #[arg(
        long,
        global = true,
        value_name = "FORMAT",
        default_value = "text",
        env = "DBT_LOG_FORMAT",
        hide_env = true,
        ignore_case = true
    )]
    pub log_format: LogFormat,
    /// Print no colours, as NO_COLOR does
    #[arg(long, global = true, hide = true)]
    pub no_use_colors: bool,
}

#[derive(Args)]
pub struct SelectArgs {
    /// Snapshots by name, wildcard, tag:, path: or source:, with + and commas as in dbt
    #[arg(short, long, num_args = 1.., value_name = "SELECTOR", aliases = ["models", "model"])]
    select: Vec<String>,
    /// Snapshots to leave out
    #[arg(long, num_args = 1.., value_name = "SELECTOR")]
    exclude: Vec<String>,
    /// A selector from selectors.yml
    #[arg(long, value_name = "NAME")]
    selector: Option<String>,
}

impl SelectArgs {
    pub const IDS: [&str; 3] = ["select", "exclude", "selector"];

    pub fn is_given(&self) -> bool {
        !self.select.is_empty() || !self.exclude.is_empty() || self.selector.is_some()
    }

    pub fn selection(&self) -> Selection {
        Selection {
            select: self.select.clone(),
            exclude: self.exclude.clone(),
            selector: self.selector.clone(),
        }
    }
}

#[derive(Args)]
pub struct DryRunArg {
    /// Say what would happen, and write nothing
    #[arg(long)]
    pub dry_run: bool,
}

impl DryRunArg {
    pub fn options(&self) -> WriteOptions {
        WriteOptions { dry_run: self.dry_run, message: None }
    }
}

#[derive(Args)]
pub struct CommitArgs {
    #[command(flatten)]
    dry_run: DryRunArg,
    /// A message for the log
    #[arg(short, long, value_name = "TEXT")]
    message: Option<String>,
}

impl CommitArgs {
    pub fn options(&self) -> WriteOptions {
        WriteOptions { message: self.message.clone(), ..self.dry_run.options() }
    }
}

/// For commands that delete history.
#[derive(Args)]
pub struct ConfirmedArgs {
    #[command(flatten)]
    pub commit: CommitArgs,
    /// Really delete
    #[arg(long)]
    yes: bool,
}

impl ConfirmedArgs {
    pub fn options(&self) -> Result<WriteOptions, Error> {
        let options = self.commit.options();
        match self.yes || options.dry_run {
            true => Ok(options),
            false => Err(Error::usage("this deletes history")
                .hint("see what would go with --dry-run, then confirm with --yes")),
        }
    }
}

#[derive(Args)]
pub struct AtArg {
    /// Read the table as it was at this version, tag, branch or commit time
    #[arg(long, value_name = "REF", value_parser = Ref::parse)]
    pub at: Option<Ref>,
}

#[derive(Args)]
pub struct OutputArg {
    /// Write a .csv, .tsv, .json, .jsonl or .parquet file instead of printing
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// For the Python module, which reads the file back.
    #[arg(long, hide = true, requires = "output")]
    pub exact_parquet: bool,
}

fn seconds_or_duration(text: &str) -> Result<TimeDelta, Error> {
    match text.parse::<f64>() {
        Ok(seconds) if (0.0..1e9).contains(&seconds) => {
            Ok(TimeDelta::milliseconds((seconds * 1e3) as i64))
        }
        _ => parse_duration(text),
    }
}

/// A time, or a duration that means so long ago.
pub fn time_or_age(text: &str) -> Result<Moment, Error> {
    match parse_duration(text) {
        Ok(age) => Ok(Moment::Instant(chrono::Utc::now() - age)),
        Err(_) => Moment::parse(text).map_err(|error| error.hint("or give an age, such as 30d")),
    }
}

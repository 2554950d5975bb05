//! NAME, or a selection in its place.

use std::sync::Arc;

use clap::ArgMatches;

use super::args::SelectArgs;
use crate::error::{Error, Result};
use crate::history::Ref;
use crate::project::{Project, Selection, Snapshot};

#[derive(clap::Args)]
pub struct Targets {
    /// The snapshot; or choose several with --select, --exclude or --selector
    #[arg(required_unless_present_any = SelectArgs::IDS, conflicts_with_all = SelectArgs::IDS)]
    name: Option<String>,
    #[command(flatten)]
    select: SelectArgs,
}

impl Targets {
    pub fn chosen(&self) -> Chosen {
        Chosen::of(self.name.as_deref(), &self.select)
    }
}

/// [`Targets`] in a command that needs neither.
#[derive(clap::Args)]
pub struct TargetsOrAll {
    /// The snapshot [default: all]
    #[arg(conflicts_with_all = SelectArgs::IDS)]
    name: Option<String>,
    #[command(flatten)]
    pub select: SelectArgs,
}

impl TargetsOrAll {
    pub fn chosen(&self) -> Chosen {
        Chosen::of(self.name.as_deref(), &self.select)
    }
}

/// [`Targets`] in a command that takes one more word.
#[derive(clap::Args)]
pub struct TargetsBefore {
    /// The snapshot; or choose several with --select, --exclude or --selector
    name: Option<String>,
    #[command(flatten)]
    select: SelectArgs,
}

impl TargetsBefore {
    /// With the word, which a selection moves to NAME's place or takes into its list.
    pub fn split(
        &self,
        matches: &ArgMatches,
        word: Option<&String>,
        what: &str,
    ) -> Result<(Chosen, String)> {
        let mut selection = self.select.selection();
        let lacks = || {
            Error::usage(format!("a snapshot or a selection must be followed by {what}"))
                .hint("see the examples in --help")
        };
        let word = match (&self.name, word) {
            (Some(name), Some(word)) if !self.select.is_given() => {
                return Ok((Chosen::Named(name.clone()), word.clone()));
            }
            (Some(_), Some(_)) => return Err(both()),
            _ if !self.select.is_given() => None,
            (Some(word), None) => Some(word.clone()),
            (None, _) => {
                let Selection { select, exclude, .. } = &mut selection;
                let list = if ends_with_exclude(matches) { exclude } else { select };
                list.pop().filter(|_| !list.is_empty())
            }
        };
        Ok((Chosen::Selected(selection), word.ok_or_else(lacks)?))
    }
}

pub fn both() -> Error {
    Error::usage("a snapshot is named, and a selection is given too").hint("give one or the other")
}

pub fn none_selected() -> Error {
    Error::usage("no snapshot is selected").hint("`dimsnap ls` lists them")
}

/// Whether the list of --exclude ends later on the command line than that of --select.
fn ends_with_exclude(matches: &ArgMatches) -> bool {
    let end = |id| matches.indices_of(id).and_then(Iterator::max);
    match matches.subcommand() {
        Some((_, inner)) => ends_with_exclude(inner),
        None => end("exclude") > end("select"),
    }
}

pub enum Chosen {
    Named(String),
    Selected(Selection),
}

impl Chosen {
    pub fn of(name: Option<&str>, select: &SelectArgs) -> Self {
        name.map_or_else(|| Self::Selected(select.selection()), |it| Self::Named(it.to_owned()))
    }

    pub fn snapshots(&self, project: &Project) -> Result<Vec<Arc<Snapshot>>> {
        match self {
            Self::Named(name) => Ok(vec![project.snapshot(name)?]),
            Self::Selected(selection) => project.select(selection),
        }
    }

    /// Refuses a version number for a selection.
    pub fn check_ref(&self, reference: &Ref) -> Result<()> {
        match (self, reference) {
            (Self::Selected(_), Ref::Version(_)) => {
                Err(Error::usage(format!("{reference} is another commit in each snapshot"))
                    .hint("with a selection, give a tag, a time or a run id"))
            }
            _ => Ok(()),
        }
    }
}

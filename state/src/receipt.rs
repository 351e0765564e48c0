//! What a turn did, as the engine saw it. No model has a say in it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Text;
use crate::change::{Change, Changes, Diff, Gap};

/// The facts of one turn, its subagents' work included.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    /// The net change to each file in the order of their paths, with its counts of lines but no hunks.
    pub files: Vec<Change>,
    /// What may have changed as well, and cannot be undone.
    pub gaps: Vec<Gap>,
    /// The last command, unless a later call has changed a file.
    pub command: Option<EndedCommand>,
    pub duration: Duration,
}

impl Receipt {
    /// Takes the counts of some of its files from a comparison of their contents.
    pub(crate) fn recount(&mut self, compared: &[Change]) {
        for change in compared {
            if let Ok(index) = self.files.binary_search_by(|file| file.path.cmp(&change.path)) {
                self.files[index].diff.clone_from(&change.diff);
            }
        }
    }
}

/// A command that the model ran in the foreground.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EndedCommand {
    pub script: Text,
    /// `None` if it was stopped, or could not be started.
    pub status: Option<i32>,
}

/// Gathers a [`Receipt`] as a turn goes on.
#[derive(Default)]
pub(crate) struct Tally {
    changes: Changes,
    pub command: Option<EndedCommand>,
}

impl Tally {
    pub fn add(&mut self, changes: &Changes) {
        self.command.take_if(|_| !changes.files.is_empty());
        for change in &changes.files {
            let diff = Diff { hunks: Text::default(), ..change.diff };
            self.changes.files.push(Change { diff, ..change.clone() });
        }
        self.changes.gaps.extend(changes.gaps.iter().cloned());
    }

    /// Those of the net `files` that changed more than once, so that only comparing their contents gives their counts.
    pub fn repeated(&self, files: &[Change]) -> Vec<Change> {
        let histories = self.changes.by_path();
        files.iter().filter(|file| histories[file.path.as_path()].len() > 1).cloned().collect()
    }

    pub fn receipt(&self, duration: Duration) -> Receipt {
        let mut gaps = self.changes.gaps.clone();
        gaps.sort();
        gaps.dedup();
        Receipt { files: self.changes.net(), gaps, command: self.command.clone(), duration }
    }
}

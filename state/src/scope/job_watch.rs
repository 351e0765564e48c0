//! What jobs do to files between the calls of a turn.
//!
//! While a job runs, one long checkpoint stays open from call to call, and the turn looks at it before each call that
//! changes anything and when it ends. A job of this turn is one of its commands, so undo takes back what it changes.
//! An older job, such as a server, runs while the user works too. Their changes cannot be told apart, so those files
//! are only named.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::Jobs;
use crate::change::{Change, Changes, Diff, Gap};

const OLDER_JOB: &str = "changed between calls, by you or by a job of an earlier turn";
const OUTLIVES_THE_TURN: &str = "it went on as a background job, and only what it changed in this turn is covered";

/// The jobs that may change files, and the long checkpoint that is open for them.
#[derive(Default)]
pub struct JobWatch {
    /// Those that have run since the last look, by their numbers.
    jobs: BTreeMap<u64, Started>,
    is_in_turn: bool,
    /// The roots of the long checkpoint, while it is open.
    roots: Option<Vec<PathBuf>>,
    /// The changes that have been dealt with while it was open. It finds those of `write` and `edit` a second time.
    recorded: Vec<Change>,
    /// How many checkpoints have begun and not ended, the long one included.
    pub open_checkpoints: usize,
}

/// When a job was started.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Started {
    Earlier,
    InThisTurn,
}

/// One look at what has changed since the last checkpoint ended.
#[derive(Clone)]
pub struct Look {
    pub roots: Vec<PathBuf>,
    /// The newest of the jobs that have run meanwhile.
    newest: Started,
    /// It ends the long checkpoint.
    pub is_last: bool,
}

impl JobWatch {
    pub fn begin_turn(&mut self, jobs: &Jobs) {
        self.jobs.retain(|id, _| jobs.running.contains_key(id));
        self.jobs.values_mut().for_each(|started| *started = Started::Earlier);
        self.is_in_turn = true;
    }

    pub fn add(&mut self, job: u64) {
        self.jobs.insert(job, Started::InThisTurn);
    }

    /// Opens the long checkpoint if a job needs one, and then returns the roots to begin it on.
    pub fn open(&mut self, roots: impl FnOnce() -> Vec<PathBuf>) -> Option<Vec<PathBuf>> {
        if !self.is_in_turn || self.roots.is_some() || self.jobs.is_empty() {
            return None;
        }
        self.recorded.clear();
        Some(self.roots.insert(roots()).clone())
    }

    /// The look that is due before a call. It is the last once the jobs have ended, if no other call is running.
    pub fn look(&mut self, jobs: &Jobs, runs_alone: bool) -> Option<Look> {
        // A call that runs beside this one may have a hook at work, whose changes are its own.
        if !runs_alone && self.open_checkpoints > 1 {
            return None;
        }
        let (roots, newest) = (self.roots.clone()?, *self.jobs.values().max()?);
        if runs_alone {
            self.jobs.retain(|id, _| jobs.running.contains_key(id));
            self.roots.take_if(|_| self.jobs.is_empty());
        }
        Some(Look { roots, newest, is_last: self.roots.is_none() })
    }

    /// The last look of a turn, and the gap that a job of that turn leaves by running on.
    pub fn end_turn(&mut self, jobs: &Jobs) -> (Option<Look>, Option<Gap>) {
        let look = self.look(jobs, true).map(|look| Look { is_last: true, ..look });
        (self.is_in_turn, self.roots) = (false, None);
        let runs_on = self.jobs.values().any(|started| *started == Started::InThisTurn);
        (look, runs_on.then(|| Gap::Workspace { reason: OUTLIVES_THE_TURN.into() }))
    }

    pub(super) fn follow(&mut self, changes: &Changes) {
        if self.roots.is_some() {
            self.recorded.extend(changes.files.iter().map(|change| Change { diff: Diff::default(), ..change.clone() }));
        }
    }

    /// What is to be recorded of the changes that a `look` has `found`.
    pub fn attribute(&mut self, look: &Look, found: &Changes) -> Changes {
        let changes = found.beyond(&self.recorded);
        self.follow(&changes);
        if look.newest == Started::InThisTurn {
            return changes;
        }
        let files = changes.files.into_iter().filter(|change| !change.is_folder());
        let gaps = files.map(|change| Gap::File { path: change.path, reason: OLDER_JOB.into() });
        Changes { files: Vec::new(), gaps: gaps.collect() }
    }
}

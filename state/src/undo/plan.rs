//! Which files an undo puts back, and which it leaves.
//!
//! Each file's changes are taken back from the newest, for as long as the file holds just what the change left. So
//! nothing that anyone else did to a file between two calls is ever lost.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::change::{Change, Changes, FileState, Gap};

/// What taking back some changes would do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// In the order of their paths, so a folder comes before what is in it.
    pub steps: Vec<Step>,
    pub left: Vec<Left>,
}

/// A path that is to be given another state, provided that it is still in the state `from`. `None` is its absence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub path: PathBuf,
    pub from: Option<FileState>,
    pub to: Option<FileState>,
    /// The file was made a hard link to another, which must not change with it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub detach: bool,
}

impl Step {
    pub fn reversed(self) -> Self {
        Self { from: self.to, to: self.from, ..self }
    }
}

/// Something that an undo or a redo does not put back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Left {
    /// `None` stands for all that some program did.
    pub path: Option<PathBuf>,
    pub reason: Reason,
}

/// Why something was left.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// Restoring it was tried, and this went wrong.
    Failed(String),
    ChangedSince,
    /// Only the changes after someone else's edit are taken back.
    EditedBetween,
    ByGit,
    NotEmpty,
    NotCovered(String),
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::ChangedSince => "changed since",
            Self::EditedBetween => "edited between two calls, so only the later changes are taken back",
            Self::ByGit => "changed by git when a command moved HEAD",
            Self::NotEmpty => "still holding ignored files, git's or yours",
            Self::Failed(reason) | Self::NotCovered(reason) => reason,
        })
    }
}

/// What an undo or a redo did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Restoration {
    pub done: Vec<Step>,
    pub left: Vec<Left>,
}

impl Restoration {
    /// Whether something that was to be restored could not be.
    pub fn has_failures(&self) -> bool {
        self.left.iter().any(|left| matches!(left.reason, Reason::Failed(_)))
    }
}

/// Plans to take back `changes`, oldest first, from the `current` state of those of their paths that exist.
pub fn plan(changes: &Changes, current: &BTreeMap<PathBuf, FileState>) -> Plan {
    let mut plan = Plan::default();
    for (path, history) in changes.by_path() {
        let from = current.get(path).cloned();
        let (to, obstacle) = take_back(&history, from.clone());
        if to != from {
            let detach = history.iter().any(|change| change.linked);
            plan.steps.push(Step { path: path.into(), from: from.clone(), to, detach });
        }
        let is_folder = history.iter().all(|change| change.is_folder());
        plan.left.extend(obstacle.filter(|_| !is_folder).map(|reason| Left { path: Some(path.into()), reason }));
    }
    let mut gaps = BTreeMap::new();
    for gap in &changes.gaps {
        match gap {
            Gap::File { path, reason } => gaps.insert((Some(path), None), reason),
            Gap::Workspace { reason } => gaps.insert((None, Some(reason)), reason),
        };
    }
    plan.left.retain(|left| !gaps.contains_key(&(left.path.as_ref(), None)));
    for ((path, _), reason) in gaps {
        plan.left.push(Left { path: path.cloned(), reason: Reason::NotCovered(reason.clone()) });
    }
    plan
}

/// The earliest state that one path can go back to from `current`, and what keeps it from going further.
fn take_back(history: &[&Change], current: Option<FileState>) -> (Option<FileState>, Option<Reason>) {
    let mut state = current.clone();
    for run in history.chunk_by(|a, b| a.by_git && b.by_git).rev() {
        let (before, after) = (&run[0].before, &run[run.len() - 1].after);
        if is_same(&state, before) {
            continue;
        }
        let obstacle = if run[0].by_git {
            Reason::ByGit
        } else if let Some(earlier) = step_back(&state, before, after) {
            state = earlier;
            continue;
        } else if state == current {
            Reason::ChangedSince
        } else {
            Reason::EditedBetween
        };
        let is_back = is_same(&state, &history[0].before);
        return (state, Some(obstacle).filter(|_| !is_back));
    }
    (state, None)
}

/// What `state` is without the change from `before` to `after`. `None` if it is not what that change left.
fn step_back(
    state: &Option<FileState>,
    before: &Option<FileState>,
    after: &Option<FileState>,
) -> Option<Option<FileState>> {
    use FileState::{Content, File};
    match (state, before, after) {
        (Some(File { mode, .. }), Some(Content(content)), _) if is_same(state, after) => {
            Some(Some(File { content: content.clone(), mode: *mode }))
        }
        _ if is_same(state, after) => Some(before.clone()),
        // The user has only changed its mode, and that stays.
        (Some(File { content: now, mode }), Some(File { content, .. }), Some(File { content: left, .. }))
            if now == left =>
        {
            Some(Some(File { content: content.clone(), mode: *mode }))
        }
        _ => None,
    }
}

fn is_same(state: &Option<FileState>, recorded: &Option<FileState>) -> bool {
    match (state, recorded) {
        (Some(state), Some(FileState::Content(content))) => state.content() == Some(content),
        _ => state == recorded,
    }
}

//! Undo where sessions and checkpoints meet: after a kill, and for a script that has no engine.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::{array, env};

use anyhow::{Context, Result, bail};
use crystal_state::id::SessionId;
use crystal_state::query::Saved;
use crystal_state::undo::{self, Restoration};

use crate::checkpoint::Checkpoints;
use crate::driver::Clock;
use crate::home::Home;
use crate::path::repository_root;
use crate::store::Store;

/// Adds to each killed session's archive the changes that it made and never recorded.
pub(crate) fn recover(store: &Store, checkpoints: &Checkpoints) {
    for session in checkpoints.unsettled() {
        // A session that is still running, or cannot be written now, keeps its notes.
        if store.is_gone(&session) {
            checkpoints.forget(&session);
        } else if let Ok(saved) = store.open(&session) {
            let _ = checkpoints.recover(&session, |changes| store.add_changes(&saved.snapshot, changes));
            store.release(&session);
        }
    }
}

/// Finishes any undo or redo in the workspace that a kill cut short, and says what came of each.
pub(crate) fn finish_interrupted(checkpoints: &Checkpoints, root: &Path) -> impl Iterator<Item = String> {
    checkpoints.finish_interrupted(root).into_iter().map(|restoration| {
        format!(
            "Crystal was stopped during an undo or a redo, and has now finished it.\n{}",
            restoration.sentences(root).join("\n")
        )
    })
}

/// The root that an engine in `workspace` has. A command may have deleted the workspace, so it is not opened.
fn covered_root(home: &Home, workspace: &Path) -> PathBuf {
    let user_home = env::home_dir().and_then(|folder| folder.canonicalize().ok());
    repository_root(workspace, user_home.as_deref()).filter(|_| !home.is_space(workspace)).unwrap_or(workspace).into()
}

/// A saved session that this process holds in order to take back its last turn, or an undo.
pub struct SavedSession {
    store: Store,
    checkpoints: Checkpoints,
    id: SessionId,
    root: PathBuf,
    pub workspace: PathBuf,
    /// What the user should know of the state that the workspace was found in.
    pub notes: Vec<String>,
}

impl SavedSession {
    /// Fails if another process has the session open.
    pub fn open(home: &Home, id: SessionId) -> Result<Self> {
        let (store, checkpoints) = (Store::new(home.clone()), Checkpoints::new(home.clone()));
        recover(&store, &checkpoints);
        let workspace = store.open(&id)?.snapshot.header.workspace;
        let root = covered_root(home, &workspace);
        let notes = finish_interrupted(&checkpoints, &root).collect();
        Ok(Self { store, checkpoints, id, root, workspace, notes })
    }

    /// Takes back the last turn. Returns the session that goes on from before it too, unless that would be empty.
    pub fn undo(&self) -> Result<(Restoration, Option<SessionId>)> {
        let Self { store, checkpoints, id, root, .. } = self;
        let message = store.points(id)?.last().context("That session has no turn to take back.")?.item;
        let since = store.since_message(id, message)?;
        let plan = undo::plan(&since.changes, &since.current);
        if let Some(branch) = checkpoints.branch_of_undo(root, id).filter(|_| plan.steps.is_empty()) {
            let earlier = store.is_saved(&branch).then(|| format!(" To go further back, undo {branch}."));
            bail!("The last turn of that session has been undone already.{}", earlier.unwrap_or_default());
        }

        let now = Clock::default().now();
        let random = RandomState::new();
        let branch = SessionId::new(now, &array::from_fn(|index| random.hash_one(index) as u8));
        let mut snapshot = store.branch(id, &branch, Some(message))?.snapshot;
        // The files go first: once their undo is noted, the next start finishes it whatever becomes of this process.
        let restoration = checkpoints.undo(root, id, &branch, plan)?;
        snapshot.renew_header(now);
        let has_turns = snapshot.header.turns > 0;
        if has_turns {
            store.begin_save(snapshot)?.write()?;
        }
        store.release(&branch);
        Ok((restoration, Some(branch).filter(|_| has_turns)))
    }

    /// Takes back the newest undo that left or made this session, and returns the session that it left.
    pub fn redo(&self) -> Result<(Restoration, SessionId)> {
        let (restoration, whole) = self.checkpoints.redo(&self.root, &self.id, false)?;
        // It becomes the newest session, so that `--continue` goes on with the conversation that fits the files.
        self.store.release(&self.id);
        if let Ok(Saved { mut snapshot, .. }) = self.store.open(&whole) {
            snapshot.renew_header(Clock::default().now());
            self.store.begin_save(snapshot)?.write()?;
        }
        Ok((restoration, whole))
    }
}

//! What an executor is, and what it has to hand.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use anyhow::{Result, ensure};
use crystal_state::change::Changes;
use crystal_state::tool::{Encodings, Execution, Outcome, Question};

use super::Toolbox;
use super::editing::proposal::Proposal;
use crate::Cancel;

/// Carries out the calls of one tool. It is implemented for the tool's arguments.
pub trait Executor {
    /// Blocks until the call is done or cancelled. An error becomes a failed result.
    fn run(&self, context: &Context) -> Result<Outcome>;

    /// What the call would do to files, for the user to approve. It changes nothing.
    fn propose(&self, _: &Paths) -> Result<Vec<Proposal>> {
        Ok(Vec::new())
    }
}

/// What an executor tells the engine before it is done.
pub enum Progress {
    /// More of a command's output.
    Output(String),
    Changed(Changes),
    /// The executor waits for the user's replies, or for `None` if they give none.
    Asked(Vec<Question>, Sender<Option<Vec<String>>>),
}

/// What an executor has to hand while it serves one call.
pub struct Context<'a> {
    pub toolbox: &'a Toolbox,
    pub execution: &'a Execution,
    pub cancel: &'a Cancel,
    pub report: &'a (dyn Fn(Progress) + Sync),
}

impl Context<'_> {
    pub fn check_cancelled(&self) -> Result<()> {
        ensure!(!self.cancel.is_cancelled(), "Interrupted.");
        Ok(())
    }

    pub fn paths(&self) -> Paths<'_> {
        let Execution { workspace, judged, encodings, .. } = self.execution;
        Paths { toolbox: self.toolbox, workspace, judged, encodings }
    }

    /// `path` as the model would write it.
    pub fn shorten<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.execution.workspace).unwrap_or(path)
    }
}

/// The way from the paths that a call names to files.
pub struct Paths<'a> {
    pub toolbox: &'a Toolbox,
    pub workspace: &'a Path,
    /// Where each led when the call was judged. It is empty until then.
    pub judged: &'a BTreeMap<String, PathBuf>,
    pub encodings: &'a Encodings,
}

impl Paths<'_> {
    /// Whether the last part of `name` is a link.
    pub fn is_link(&self, name: &str) -> bool {
        self.workspace.join(self.toolbox.sandboxes.finder.expand(name)).is_symlink()
    }

    /// Where `name` really leads, if it may be opened.
    pub fn reach(&self, name: &str) -> Result<PathBuf> {
        let path = self.toolbox.locate(self.workspace, name)?;
        let is_secret = self.toolbox.places_of(self.workspace).is_unreadable(&path);
        ensure!(!is_secret, "Refused: {name} holds credentials or private keys, which no tool may touch.");
        // Another process may have changed a link while somebody was deciding.
        ensure!(
            self.judged.get(name).is_none_or(|judged| *judged == path),
            "{name} leads somewhere else than when this call was approved, so it did not run. Make the call again."
        );
        Ok(path)
    }
}

//! The folders that matter to approval and to the sandbox.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// All are absolute, with links resolved.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Places {
    /// Outside the workspace, but as good as inside it for reading.
    pub readable: Vec<PathBuf>,
    /// Where the sandbox lets a command write.
    pub writable: Vec<PathBuf>,
    /// Not made writable by lying inside a writable folder: the user's home.
    pub fenced: Vec<PathBuf>,
    /// Not made readable or writable by lying inside any other folder: Crystal's home.
    pub hidden: Vec<PathBuf>,
    /// Credentials and private keys.
    pub secret: Vec<PathBuf>,
    /// Whether this system can sandbox a command at all.
    pub sandbox_available: bool,
}

impl Places {
    pub fn is_secret(&self, path: &Path) -> bool {
        self.secret.iter().any(|secret| path.starts_with(secret))
    }

    /// Whether `path` is one of the files kept beside private keys that give nothing away.
    pub fn is_public(path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension == "pub")
            || [".ssh/config", ".ssh/known_hosts"].iter().any(|name| path.ends_with(name))
    }

    /// What no command may read, though it may read the folders around it.
    pub fn closed_to_reading(&self) -> impl Iterator<Item = &PathBuf> + Clone {
        self.hidden.iter().chain(&self.secret)
    }

    pub fn closed_to_writing(&self) -> impl Iterator<Item = &PathBuf> + Clone {
        self.closed_to_reading().chain(&self.fenced)
    }

    /// Whether `path` may be read without asking.
    pub fn counts_as_inside(&self, workspace: &Path, path: &Path) -> bool {
        let mut folders = self.readable.iter().map(PathBuf::as_path).chain([workspace]);
        folders.any(|folder| reaches(folder, path, self.closed_to_reading()))
    }

    pub(super) fn is_writable(&self, workspace: &Path, path: &Path) -> bool {
        let mut folders = self.writable.iter().map(PathBuf::as_path).chain([workspace]);
        !self.hidden.iter().any(|hidden| hidden == workspace)
            && folders.any(|folder| reaches(folder, path, self.closed_to_writing()))
    }
}

/// Whether `path` is inside `folder`, with nothing `closed` on the way down to it.
fn reaches<'a>(folder: &Path, path: &Path, mut closed: impl Iterator<Item = &'a PathBuf>) -> bool {
    path.starts_with(folder) && !closed.any(|closed| path.starts_with(closed) && !folder.starts_with(closed))
}

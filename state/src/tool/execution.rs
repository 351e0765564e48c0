//! What the engine and the executors tell each other about a call.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Allowance, Operation};
use crate::change::{Diff, Fingerprint};
use crate::id::ArchiveId;
use crate::instructions::Instructions;

/// The encodings that the model has named for files. Each holds only while its file has the content beside it.
pub type Encodings = BTreeMap<PathBuf, (Fingerprint, String)>;

/// Asks for the facts that approval needs. Inspecting changes nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inspection {
    pub workspace: PathBuf,
    pub operation: Operation,
    /// The paths that the call names, as it spells them.
    pub paths: Vec<String>,
    /// The paths are words of a command, so a shell will expand their wildcards.
    pub are_shell_words: bool,
    pub encodings: Encodings,
    /// Absolute globs of the paths that no file of instructions may bring in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub guarded: Vec<String>,
}

/// The answer to an [`Inspection`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Findings {
    /// Where the inspected paths really lead, in their order, followed by all that their wildcards match.
    pub paths: Vec<PathBuf>,
    /// Those of `paths` that are folders.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub folders: Vec<PathBuf>,
    /// Those of a command's `paths` that exist and are no folders.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<PathBuf>,
    /// What the call would do to each file that it changes.
    pub previews: Vec<Preview>,
    /// Why the call cannot work. It may quote a file.
    pub problem: Option<String>,
    /// The instructions of the folders between the workspace and the paths.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub instructions: Vec<Instructions>,
    /// What the user should know of those files, such as that one was too large to read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// A change that has not been made yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preview {
    /// With links resolved.
    pub path: PathBuf,
    /// `None` if the file does not exist.
    pub current: Option<Fingerprint>,
    pub diff: Diff,
    /// Those of Crystal's [markers](super::marker) that the file would hold more of.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub markers: Vec<String>,
}

/// A call that has been allowed to run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Execution {
    /// The archive of the conversation which made the call.
    pub archive: ArchiveId,
    pub workspace: PathBuf,
    /// The folder whose store keeps the earlier contents of files.
    pub root: PathBuf,
    pub operation: Operation,
    /// Where each path led when the call was judged. If one leads elsewhere by now, the call does not run.
    pub judged: BTreeMap<String, PathBuf>,
    /// What each file that existed held when it was previewed. If any differs by now, all are left alone.
    pub expected: BTreeMap<PathBuf, Fingerprint>,
    pub encodings: Encodings,
    pub allowance: Allowance,
    pub sandboxed: bool,
    #[serde(default, skip_serializing_if = "Bounds::is_empty")]
    pub bounds: Bounds,
    /// For a command that names no timeout of its own.
    pub timeout: Option<Duration>,
}

/// How the user has widened or narrowed what a call can reach, beyond the paths that it names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    /// The folders that count as part of the workspace.
    pub added: Vec<PathBuf>,
    /// Absolute globs of the paths that a search leaves out, and that the sandbox closes where it can.
    pub denied: Vec<String>,
    /// The command makes no files, so the sandbox can close denied paths in writable folders too.
    pub only_reads: bool,
}

impl Bounds {
    fn is_empty(&self) -> bool {
        self.added.is_empty() && self.denied.is_empty()
    }
}

impl Findings {
    pub fn exists(&self, path: &Path) -> bool {
        self.files.iter().chain(&self.folders).any(|existing| existing == path)
    }

    /// The [`Execution::expected`] of a call with these findings.
    pub fn expected(&self) -> BTreeMap<PathBuf, Fingerprint> {
        self.previews.iter().filter_map(|preview| Some((preview.path.clone(), preview.current.clone()?))).collect()
    }
}

//! The folders that matter to approval and to the sandbox.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// The folders around one workspace, by what may be done in them. All are absolute, with links resolved.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Places {
    /// What the user has added to the workspace.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<PathBuf>,
    /// Folders outside the workspace that may be read without asking.
    pub readable: Vec<PathBuf>,
    /// Where the sandbox lets a command write.
    pub writable: Vec<PathBuf>,
    /// Those of the writable folders that are for temporary files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub temporary: Vec<PathBuf>,
    /// The user's home, which stays closed to writing even if it lies inside a writable folder.
    pub fenced: Vec<PathBuf>,
    /// Crystal's home, which stays closed to reading and writing even if it lies inside an open folder.
    pub hidden: Vec<PathBuf>,
    /// The parts of Crystal's home that hold the output and the files of all projects.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub records: Vec<PathBuf>,
    /// Credentials and private keys.
    pub secret: Vec<PathBuf>,
    /// The credentials that `sandbox.readable` opens for reading.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub opened: Vec<PathBuf>,
    /// Whether this system can sandbox a command at all.
    pub sandbox_available: bool,
}

impl Places {
    pub fn is_secret(&self, path: &Path) -> bool {
        self.secret.iter().any(|secret| Self::may_be_in(secret, path))
    }

    /// Whether `path` is inside `folder` on a disk that ignores the case of letters, as the usual ones of macOS do.
    ///
    /// What is closed is compared so on every system, and what is open is compared exactly.
    pub fn may_be_in(folder: &Path, path: &Path) -> bool {
        let mut names = path.iter();
        folder.iter().all(|wanted| names.next().is_some_and(|name| is_same_name(wanted, name)))
    }

    /// Whether `path` is secret, and is not one of the exceptions that may be read.
    pub fn is_unreadable(&self, path: &Path) -> bool {
        self.is_secret(path) && !Self::is_public(path) && !is_in_any(&self.opened, path)
    }

    /// Whether `path` is one of the files kept beside private keys that give nothing away.
    pub fn is_public(path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension == "pub")
            || [".ssh/config", ".ssh/known_hosts"].iter().any(|name| path.ends_with(name))
    }

    /// What no command may read, though it may read the folders around it.
    pub fn closed_to_reading(&self) -> impl Iterator<Item = &PathBuf> + Clone {
        self.hidden.iter().chain(&self.records).chain(&self.secret)
    }

    pub fn closed_to_writing(&self) -> impl Iterator<Item = &PathBuf> + Clone {
        self.closed_to_reading().chain(&self.fenced)
    }

    /// Whether `path` may be read without asking.
    pub fn counts_as_inside(&self, workspace: &Path, path: &Path) -> bool {
        let mut folders = self.readable.iter().chain(&self.added).map(PathBuf::as_path).chain([workspace]);
        folders.any(|folder| reaches(folder, path, self.closed_to_reading()))
    }

    pub(super) fn is_writable(&self, workspace: &Path, path: &Path) -> bool {
        let mut folders = self.writable.iter().chain(&self.added).map(PathBuf::as_path).chain([workspace]);
        !self.hidden.iter().any(|hidden| Self::may_be_in(hidden, workspace) && Self::may_be_in(workspace, hidden))
            && folders.any(|folder| reaches(folder, path, self.closed_to_writing()))
    }

    pub(super) fn is_added(&self, path: &Path) -> bool {
        is_in_any(&self.added, path)
    }

    pub(super) fn is_record(&self, path: &Path) -> bool {
        self.records.iter().any(|records| Self::may_be_in(records, path))
    }

    /// Whether `path` is in a temporary folder, and is nothing of the user's that happens to lie there.
    pub(super) fn is_temporary(&self, root: &Path, path: &Path) -> bool {
        !path.starts_with(root)
            && !self.is_added(path)
            && self.temporary.iter().any(|folder| reaches(folder, path, self.closed_to_writing()))
    }

    /// Why `folder` cannot be opened as a whole, if it cannot.
    pub fn why_not_opened(&self, folder: &Path) -> Option<&'static str> {
        if folder.parent().is_none() || self.fenced.iter().any(|home| Self::may_be_in(folder, home)) {
            return Some("it holds your whole home folder");
        }
        let overlaps = |closed: &PathBuf| Self::may_be_in(folder, closed) || Self::may_be_in(closed, folder);
        self.closed_to_reading().any(overlaps).then_some("it may hold credentials or Crystal's own files")
    }

    /// Whether `folder` is a likely place for a project: a neighbour of `root`, or a plain folder in the user's home.
    pub(super) fn is_for_projects(&self, root: &Path, folder: &Path) -> bool {
        let beside = root.parent().filter(|parent| parent.parent().is_some());
        let mut bases = self.fenced.iter().chain(&self.temporary).map(PathBuf::as_path).chain(beside);
        let is_plain = |name: &OsStr| !name.as_encoded_bytes().starts_with(b".") && name != "bin";
        bases.any(|base| folder.strip_prefix(base).is_ok_and(|rest| rest.iter().all(is_plain)))
    }
}

fn is_same_name(one: &OsStr, other: &OsStr) -> bool {
    // Some letters, such as the long s, fold to ASCII only by way of their capitals.
    let folded = |name: &OsStr| name.to_string_lossy().to_uppercase().to_lowercase();
    if one.is_ascii() && other.is_ascii() { one.eq_ignore_ascii_case(other) } else { folded(one) == folded(other) }
}

fn is_in_any(folders: &[PathBuf], path: &Path) -> bool {
    folders.iter().any(|folder| path.starts_with(folder))
}

/// Whether `path` is inside `folder`, with nothing `closed` on the way down to it.
fn reaches<'a>(folder: &Path, path: &Path, mut closed: impl Iterator<Item = &'a PathBuf>) -> bool {
    path.starts_with(folder)
        && !closed.any(|closed| Places::may_be_in(closed, path) && !Places::may_be_in(closed, folder))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_closed_path_is_closed_in_any_letter_case() {
        let home = Path::new("/Users/me");
        let places =
            Places { secret: vec![home.join(".ssh")], hidden: vec![home.join(".crystal")], ..Places::default() };
        for path in ["/Users/me/.SSH/id_rsa", "/users/ME/.ssh/id_rsa", "/Users/me/.\u{17f}sh/id_rsa"] {
            assert!(places.is_unreadable(path.as_ref()), "{path}");
        }
        assert!(!places.is_secret(&home.join(".sshfs")));
        assert!(!places.is_writable(home, &home.join(".Crystal/config.json")));
        assert!(places.why_not_opened("/users".as_ref()).is_some());
    }
}

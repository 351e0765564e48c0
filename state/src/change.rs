//! Changes to files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Text;

/// What one call or hook did to files. It is an item of the session's archive, whichever agent made the call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Changes {
    pub files: Vec<Change>,
    /// What may have changed as well, and cannot be brought back.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<Gap>,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.gaps.is_empty()
    }

    /// What these changes add to some that were `recorded` in the same span of time.
    pub(crate) fn beyond(&self, recorded: &[Change]) -> Self {
        let latest: BTreeMap<_, _> = recorded.iter().map(|change| (&change.path, &change.after)).collect();
        let files = self.files.iter().filter_map(|change| match latest.get(&change.path) {
            Some(&after) if *after == change.after => None,
            Some(&after) if *after != change.before => {
                Some(Change { before: after.clone(), diff: Diff::default(), ..change.clone() })
            }
            _ => Some(change.clone()),
        });
        Self { files: files.collect(), gaps: self.gaps.clone() }
    }

    /// The changes of each path, oldest first.
    pub fn by_path(&self) -> BTreeMap<&Path, Vec<&Change>> {
        let mut by_path: BTreeMap<&Path, Vec<&Change>> = BTreeMap::new();
        for change in &self.files {
            by_path.entry(&change.path).or_default().push(change);
        }
        by_path
    }

    /// One change for each file that ends up other than it began. Its counts are sums, so they may be too high.
    pub fn net(&self) -> Vec<Change> {
        let net = |history: Vec<&Change>| {
            let (first, last) = (history.first()?, history.last()?);
            let added = history.iter().map(|change| change.diff.added).sum();
            let removed = history.iter().map(|change| change.diff.removed).sum();
            let diff = Diff { added, removed, ..Diff::default() };
            let change = Change { before: first.before.clone(), diff, ..Change::clone(last) };
            (change.before != change.after && !change.is_folder()).then_some(change)
        };
        self.by_path().into_values().filter_map(net).collect()
    }
}

impl FromIterator<Changes> for Changes {
    fn from_iter<I: IntoIterator<Item = Changes>>(sets: I) -> Self {
        let mut all = Self::default();
        for set in sets {
            all.files.extend(set.files);
            all.gaps.extend(set.gaps);
        }
        all
    }
}

/// Something that a checkpoint does not cover.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gap {
    /// This file changed, but no copy of it was kept.
    File { path: PathBuf, reason: String },
    /// No change that the program made is known.
    Workspace { reason: String },
}

/// A file, link or folder that was made, altered or deleted. The content that it had `before` is kept in the home.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// Absolute, with the links of its folders resolved.
    pub path: PathBuf,
    /// `None` if it was made.
    pub before: Option<FileState>,
    /// `None` if it was deleted.
    pub after: Option<FileState>,
    #[serde(default)]
    pub diff: Diff,
    /// Git made this change while it moved HEAD, so undoing it would only make the tree disagree with HEAD.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_git: bool,
    /// The path was made a hard link to another file.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub linked: bool,
}

impl Change {
    pub fn new(path: PathBuf, before: Option<FileState>, after: Option<FileState>) -> Self {
        Self { path, before, after, diff: Diff::default(), by_git: false, linked: false }
    }

    /// Whether the path was never anything but a folder.
    pub fn is_folder(&self) -> bool {
        self.before.iter().chain(&self.after).all(FileState::is_folder)
    }
}

/// All that undo restores of one path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileState {
    File {
        content: Fingerprint,
        mode: u32,
    },
    Link {
        target: PathBuf,
    },
    Folder {
        mode: u32,
    },
    /// A file in a session of format 1, which recorded no mode.
    #[serde(untagged)]
    Content(Fingerprint),
}

impl FileState {
    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder { .. })
    }

    /// `None` for a link or a folder.
    pub fn content(&self) -> Option<&Fingerprint> {
        match self {
            Self::File { content, .. } | Self::Content(content) => Some(content),
            Self::Link { .. } | Self::Folder { .. } => None,
        }
    }
}

/// How a text file changed. The counts are whole even where the hunks are cut or left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Diff {
    /// The hunks of a unified diff, with no file header.
    pub hunks: Text,
    pub added: usize,
    pub removed: usize,
}

impl Diff {
    /// The old and new line numbers at which a hunk starts, if `line` is its header.
    pub fn hunk_starts(line: &str) -> Option<(usize, usize)> {
        let ranges = line.strip_prefix("@@ -")?.split(" +");
        let mut starts = ranges.map(|range| range.split([',', ' ']).next()?.parse().ok());
        Some((starts.next()??, starts.next()??))
    }
}

/// A hash of some bytes, in hex.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fingerprint(pub String);

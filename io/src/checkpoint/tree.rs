//! What a scan found: every path outside ignored folders, with the stamps that show whether it has changed since.

use std::ffi::{OsStr, OsString};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crystal_state::change::FileState;
use serde::{Deserialize, Serialize};

use super::hash::Hash;
use super::rules::Rules;
use crate::file::permissions;

/// A file, a link, or a folder with all that is in it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Node {
    pub stamp: Stamp,
    /// The stamp was old when it was taken, so any later change gives another.
    pub settled: bool,
    /// Git ignores the path. It is covered all the same if it was before the rule came.
    pub ignored: bool,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Kind {
    File(Hash),
    Link(OsString),
    Folder(Box<Folder>),
    /// A file that the scan has yet to read.
    Unread,
    /// Only the stamp is known.
    Uncovered(Obstacle),
}

/// Why no copy of a path is kept.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Obstacle {
    Ignored,
    TooLarge,
    TooDeep,
    Unreadable,
    Special,
}

impl Obstacle {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Ignored => "ignored by git, so no copy was kept",
            Self::TooLarge => "too large to keep a copy of",
            Self::TooDeep => "nested too deeply",
            Self::Unreadable => "not readable",
            Self::Special => "a pipe, socket or device",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Folder {
    pub rules: Rules,
    /// In the order of their names.
    pub entries: Vec<(OsString, Node)>,
}

impl Folder {
    pub fn get(&self, name: &OsStr) -> Option<&Node> {
        let index = self.entries.binary_search_by(|(entry, _)| entry.as_os_str().cmp(name)).ok()?;
        Some(&self.entries[index].1)
    }
}

/// What the system says of a path without reading it. The times are in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Stamp {
    pub size: u64,
    pub inode: u64,
    pub modified: i64,
    pub changed: i64,
    pub mode: u32,
}

const SECOND: i64 = 1_000_000_000;

/// A time as a stamp has it.
pub(super) fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |time| time.as_nanos() as i64)
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let time = |seconds: i64, nanoseconds: i64| seconds.saturating_mul(SECOND).saturating_add(nanoseconds);
        Self {
            size: metadata.size(),
            inode: metadata.ino(),
            modified: time(metadata.mtime(), metadata.mtime_nsec()),
            changed: time(metadata.ctime(), metadata.ctime_nsec()),
            mode: metadata.mode(),
        }
    }

    /// Whether a change after `now` is sure to give another stamp. Some file systems count in steps of two seconds.
    pub fn is_settled(&self, now: i64) -> bool {
        let step = if self.changed % SECOND == 0 { 2 * SECOND } else { SECOND / 20 };
        self.changed < now - step
    }
}

impl Node {
    pub fn folder(&self) -> Option<&Folder> {
        match &self.kind {
            Kind::Folder(folder) => Some(folder),
            _ => None,
        }
    }

    /// Whether the scan went no further than to see that git ignores the path.
    pub fn is_left_out(&self) -> bool {
        matches!(self.kind, Kind::Uncovered(Obstacle::Ignored))
    }

    /// The roots of the repositories at `path`, which is this node's, and below it. An inner one follows the outer.
    pub fn repositories(&self, path: &Path) -> Vec<PathBuf> {
        let Some(folder) = self.folder() else { return Vec::new() };
        let folders = folder.entries.iter().filter(|(_, node)| node.folder().is_some());
        let inner = folders.flat_map(|(name, node)| node.repositories(&path.join(name)));
        folder.rules.is_repository.then(|| path.to_owned()).into_iter().chain(inner).collect()
    }

    pub fn state(&self) -> Result<FileState, Obstacle> {
        let mode = permissions(self.stamp.mode);
        match &self.kind {
            Kind::File(hash) => Ok(FileState::File { content: hash.fingerprint(), mode }),
            Kind::Link(target) => Ok(FileState::Link { target: target.into() }),
            Kind::Folder(_) => Ok(FileState::Folder { mode }),
            Kind::Unread => Err(Obstacle::Unreadable),
            Kind::Uncovered(obstacle) => Err(*obstacle),
        }
    }

    /// Whether the path itself is as it was, whatever became of those below it.
    fn is_like(&self, other: &Self) -> bool {
        self.stamp.mode == other.stamp.mode
            && match (&self.kind, &other.kind) {
                (Kind::Folder(_), Kind::Folder(_)) => true,
                (Kind::Uncovered(_), _) | (_, Kind::Uncovered(_)) => self.stamp == other.stamp,
                (own, other) => own == other,
            }
    }
}

/// A path that differs between two scans.
pub(super) struct Difference<'a> {
    pub path: PathBuf,
    pub before: Option<&'a Node>,
    pub after: Option<&'a Node>,
}

/// Adds the differences at `path` and below it to `found`, a folder before what is in it.
pub(super) fn compare<'a>(
    path: &Path,
    before: Option<&'a Node>,
    after: Option<&'a Node>,
    found: &mut Vec<Difference<'a>>,
) {
    // Builds make and alter ignored files all the time. Only the loss of one is worth telling.
    if after.is_some_and(Node::is_left_out) {
        return;
    }
    if !before.zip(after).is_some_and(|(before, after)| before.is_like(after)) {
        found.push(Difference { path: path.into(), before, after });
    }
    // What is in a folder that cannot be listed is unknown, so it was neither made nor deleted.
    let is_closed = |node: &Node| matches!(node.kind, Kind::Uncovered(Obstacle::Unreadable | Obstacle::TooDeep));
    if before.into_iter().chain(after).any(is_closed) {
        return;
    }
    let entries = |node: Option<&'a Node>| node.and_then(Node::folder).map_or(&[][..], |folder| &folder.entries);
    let (mut old, mut new) = (entries(before).iter().peekable(), entries(after).iter().peekable());
    while let Some(name) = old.peek().into_iter().chain(new.peek()).map(|&(name, _)| name).min() {
        let before = old.next_if(|entry| entry.0 == *name).map(|entry| &entry.1);
        let after = new.next_if(|entry| entry.0 == *name).map(|entry| &entry.1);
        if before.is_some_and(|node| node.folder().is_some()) || before != after {
            compare(&path.join(name), before, after, found);
        }
    }
}

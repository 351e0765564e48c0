//! Checkpoints: finding what a program did to a workspace's files, and keeping what they held before.
//!
//! The workspace is scanned before and after the program runs. A scan compares stamps with the last one's, and copies
//! only what is new into the workspace's store, which is in the home and never in the user's repository.

mod git;
mod hash;
mod packs;
mod report;
mod rules;
mod scan;
mod tracker;
mod tree;

use std::collections::HashMap;
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crystal_state::change::{Changes, FileState, Fingerprint};
use hash::Hash;
use scan::Limits;
use tracker::Tracker;

use crate::home::Home;
use crate::store::Fingerprinting;
use crate::{Cancel, file};

/// The checkpoints of every workspace that this process works in, each known by its `root` folder.
pub struct Checkpoints {
    home: Home,
    limits: Limits,
    trackers: Mutex<HashMap<PathBuf, Arc<Tracker>>>,
}

impl Checkpoints {
    /// Nothing is read or written until a workspace needs it.
    pub fn new(home: Home) -> Self {
        Self { home, limits: Limits::USUAL, trackers: Mutex::default() }
    }

    /// Starts the first scan in the background, so that a command that follows need not wait for it.
    pub fn prepare(&self, root: &Path) {
        self.tracker(root).prepare();
    }

    /// Call this before a program runs, and [`Self::end`] exactly once after it. What has changed until now is the
    /// user's work, unless another program is still running.
    pub fn begin(&self, root: &Path, cancel: &Cancel) {
        self.tracker(root).begin(cancel);
    }

    /// What has changed since [`Self::begin`], and has not been reported for another program.
    pub fn end(&self, root: &Path) -> Changes {
        self.tracker(root).end()
    }

    /// Stores a content for undo or redo. It may be that of a file that no scan covers.
    pub fn keep(&self, root: &Path, bytes: &[u8]) -> io::Result<Fingerprint> {
        let tracker = self.tracker(root);
        let mut packs = tracker.packs();
        let hash = packs.put(bytes)?;
        packs.flush()?;
        packs.renew([hash]);
        Ok(hash.fingerprint())
    }

    /// A content that was kept. The error is `NotFound` if it has expired.
    pub fn content(&self, root: &Path, content: &Fingerprint) -> io::Result<Vec<u8>> {
        self.tracker(root).packs().get(&Hash::parse(content).ok_or(io::ErrorKind::NotFound)?)
    }

    fn tracker(&self, root: &Path) -> Arc<Tracker> {
        let mut trackers = self.trackers.lock().unwrap();
        trackers.entry(root.into()).or_insert_with(|| Arc::new(Tracker::new(&self.home, root, self.limits))).clone()
    }
}

/// What is at `path` now. `None` if nothing is there, or nothing that can be read.
pub fn state_of(path: &Path) -> Option<FileState> {
    let metadata = fs::symlink_metadata(path).ok()?;
    let mode = file::permissions(metadata.mode());
    Some(if metadata.is_symlink() {
        FileState::Link { target: fs::read_link(path).ok()? }
    } else if metadata.is_dir() {
        FileState::Folder { mode }
    } else {
        FileState::File { content: Fingerprinting::new(file::open(path).ok()?).finish().ok()?, mode }
    })
}

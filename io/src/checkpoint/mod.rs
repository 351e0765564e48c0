//! Checkpoints: finding what a program did to a workspace's files, and keeping what they held before.
//!
//! The workspace is scanned before and after the program runs. A scan compares stamps with the last one's, and copies
//! only what is new into the workspace's store, which is in the home and never in the user's repository.

mod git;
mod hash;
mod journal;
mod kept;
mod packs;
mod report;
mod restore;
mod rules;
mod scan;
mod tracker;
mod tree;
mod undo;
mod unrecorded;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crystal_state::change::{Changes, FileState, Fingerprint};
use crystal_state::id::SessionId;
use scan::Limits;
use tracker::Tracker;
use unrecorded::Unrecorded;

use crate::home::Home;
use crate::store::Fingerprinting;
use crate::{Cancel, file};

/// The checkpoints of every workspace that this process works in, each known by its `root` folder.
pub struct Checkpoints {
    home: Home,
    limits: Limits,
    trackers: Mutex<HashMap<PathBuf, Arc<Tracker>>>,
    /// How many sets of changes are on their way to each session's archive.
    announced: Mutex<BTreeMap<SessionId, usize>>,
}

impl Checkpoints {
    /// Nothing is read or written until a workspace needs it.
    pub fn new(home: Home) -> Self {
        Self { home, limits: Limits::USUAL, trackers: Mutex::default(), announced: Mutex::default() }
    }

    /// Call this before a program runs, and [`Self::end`] exactly once after it. What has changed until now is the
    /// user's work, unless another program is still running.
    pub fn begin(&self, root: &Path, session: &SessionId, cancel: &Cancel) {
        self.tracker(root).begin(Unrecorded::of(&self.home, session), cancel);
    }

    /// What has changed since [`Self::begin`], and has not been reported for another program. It is announced already.
    pub fn end(&self, root: &Path, session: &SessionId) -> Changes {
        // The changes are on their way to the archive, whether or not they could be noted.
        self.tracker(root).end(|changes| drop(self.announce(session, changes)))
    }

    /// Stores a content for undo or redo. It may be that of a file that no scan covers.
    pub fn keep(&self, root: &Path, bytes: &[u8]) -> io::Result<Fingerprint> {
        let tracker = self.tracker(root);
        let mut packs = tracker.packs();
        let hash = packs.put(bytes)?;
        packs.flush()?;
        Ok(hash.fingerprint())
    }

    /// Notes changes that are about to be made or archived, in case Crystal is killed before [`Self::settle`].
    pub fn announce(&self, session: &SessionId, changes: &Changes) -> io::Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let mut announced = self.announced.lock().unwrap();
        *announced.entry(session.clone()).or_default() += 1;
        Unrecorded::of(&self.home, session).add(changes)
    }

    /// Says that one set of announced changes is in the archive, or was never made.
    pub fn settle(&self, session: &SessionId) {
        let mut announced = self.announced.lock().unwrap();
        match announced.remove(session) {
            Some(count @ 2..) => drop(announced.insert(session.clone(), count - 1)),
            _ => Unrecorded::of(&self.home, session).forget_changes(),
        }
    }

    /// The sessions whose archives may lack some changes, because they are running or were killed.
    pub fn unsettled(&self) -> impl Iterator<Item = SessionId> + use<> {
        unrecorded::sessions(&self.home).into_iter()
    }

    /// Hands `record` the changes that a killed session never archived, and sweeps away what the kill left.
    pub fn recover<E>(&self, session: &SessionId, record: impl FnOnce(Changes) -> Result<(), E>) -> Result<(), E> {
        let notes = Unrecorded::of(&self.home, session);
        let mut changes = notes.changes();
        let folders: BTreeSet<_> = changes.files.iter().filter_map(|change| change.path.parent()).collect();
        folders.into_iter().for_each(file::sweep_drafts);
        changes.files.retain_mut(|change| {
            let state = state_of(&change.path);
            // The mode of a new file or folder is not known until it has been made.
            if change.before.is_none() && restore::is_alike(&state, &change.after) {
                change.after.clone_from(&state);
            }
            state != change.before
        });
        let of_program = notes.interrupted().map(|program| self.tracker(&program.start.root).changes_of(&program));
        record([changes].into_iter().chain(of_program).collect())?;
        notes.forget_all();
        Ok(())
    }

    /// Drops the notes of a session that no longer exists.
    pub fn forget(&self, session: &SessionId) {
        Unrecorded::of(&self.home, session).forget_all();
    }

    fn tracker(&self, root: &Path) -> Arc<Tracker> {
        let mut trackers = self.trackers.lock().unwrap();
        trackers.entry(root.into()).or_insert_with(|| Arc::new(Tracker::new(&self.home, root, self.limits))).clone()
    }
}

/// What is at `path` now. `None` if nothing that can be read is there, or if a link above it leads elsewhere.
pub fn state_of(path: &Path) -> Option<FileState> {
    let metadata = fs::symlink_metadata(path).ok().filter(|_| file::is_resolved(path))?;
    let mode = file::permissions(metadata.mode());
    Some(if metadata.is_symlink() {
        FileState::Link { target: fs::read_link(path).ok()? }
    } else if metadata.is_dir() {
        FileState::Folder { mode }
    } else {
        FileState::File { content: Fingerprinting::new(file::open(path).ok()?).finish().ok()?, mode }
    })
}

/// The state of each path of `changes` that has one.
pub fn states_of(changes: &Changes) -> BTreeMap<PathBuf, FileState> {
    changes.by_path().into_keys().filter_map(|path| Some((path.into(), state_of(path)?))).collect()
}

#[cfg(test)]
mod tests;

//! The promises about files: a receipt names what its turn changed, and undo takes that back and nothing of the user's.
//!
//! They are judged from who really wrote each file, which the engine is never told.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crystal_state::receipt::Receipt;

use crate::bench::*;

type Files = BTreeMap<PathBuf, Fingerprint>;

/// Who changed a file.
#[derive(Clone, Copy, PartialEq)]
pub enum Writer {
    /// A call, a hook, or a job of the running turn.
    Turn,
    /// The user, or a job of an earlier turn, once the running turn has begun to change things.
    Watched,
    /// The same at any other time.
    User,
    /// Nothing is promised: the user wrote while a program of the turn ran, or a kill came before the checkpoint.
    Unknown,
}

/// The history of the workspace.
#[derive(Default)]
pub struct History {
    writes: Vec<(PathBuf, Writer)>,
    /// What each file was last given.
    written: Files,
    /// For each message that began a turn of this session: the files then, and how many writes had come before.
    starts: BTreeMap<ItemNumber, (Files, usize)>,
    turn_start: Option<(Files, usize)>,
    /// The message that is being gone back to.
    going_back: Option<ItemNumber>,
}

impl History {
    pub fn wrote(&mut self, path: &str, content: &str, writer: Writer) {
        let path = PathBuf::from("/project").join(path);
        self.written.insert(path.clone(), Fingerprint(content.into()));
        self.writes.push((path, writer));
    }

    /// Another line of work goes on from here, so nothing is known of going back past this point.
    pub fn forget(&mut self) {
        *self = Self::default();
    }

    pub fn turn_began(&mut self, files: &Files) {
        self.turn_start = Some((files.clone(), self.writes.len()));
    }

    pub fn message_archived(&mut self, item: ItemNumber, files: &Files) {
        self.starts.insert(item, (files.clone(), self.writes.len()));
    }

    fn writers(&self, since: usize) -> BTreeMap<&PathBuf, Vec<Writer>> {
        let mut writers = BTreeMap::<_, Vec<_>>::new();
        self.writes[since..].iter().for_each(|(path, writer)| writers.entry(path).or_default().push(*writer));
        writers
    }

    pub fn check_receipt(&self, receipt: &Receipt, files: &Files) {
        let Some((before, since)) = &self.turn_start else { return };
        for (path, writers) in self.writers(*since) {
            let is_listed = receipt.files.iter().any(|change| change.path == *path);
            let is_named = receipt.gaps.iter().any(|gap| matches!(gap, Gap::File { path: named, .. } if named == path));
            let has_changed = before.get(path) != files.get(path);
            if writers.iter().all(|writer| *writer == Writer::Turn) {
                assert_eq!(is_listed, has_changed, "the receipt is wrong about {path:?}");
            } else if writers.iter().all(|writer| *writer == Writer::Watched) {
                assert!(!is_listed && (is_named || !has_changed), "{path:?} is not named as a job's or the user's");
            }
        }
    }

    pub fn goes_back_to(&mut self, message: ItemNumber) {
        self.going_back = Some(message);
    }

    pub fn check_undo(&mut self, files: &Files) {
        let message = self.going_back.take().expect("an undo follows a branch");
        let Some((before, since)) = self.starts.split_off(&message).remove(&message) else {
            return self.forget();
        };
        for (path, writers) in self.writers(since) {
            if writers.iter().all(|writer| *writer == Writer::Turn) {
                assert_eq!(files.get(path), before.get(path), "{path:?} was not restored");
            } else if matches!(writers.last(), Some(Writer::User | Writer::Watched)) {
                assert_eq!(files.get(path), self.written.get(path), "the user's {path:?} was overwritten");
            }
        }
        self.written = files.clone();
        // A file that others wrote too may have gone back only in part.
        let mut later = self.writes.split_off(since);
        later.retain(|(path, _)| files.get(path) != before.get(path));
        self.writes.extend(later.into_iter().map(|(path, _)| (path, Writer::Unknown)));
    }
}

//! The record of each undo in a workspace, which lets the next start finish it and a redo reverse it.
//!
//! A record is written before any file is touched, and is locked while it is carried out. The end of its name says how
//! far it has got.

use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crystal_state::id::SessionId;
use crystal_state::undo::Step;
use serde::{Deserialize, Serialize};

use crate::file::{self, private};

/// One undo.
#[derive(Serialize, Deserialize)]
pub(super) struct Undo {
    /// The session that went back, and the branch that it went on in.
    pub session: SessionId,
    pub branch: SessionId,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Undoing,
    Undone,
    Redoing,
}

impl Stage {
    fn extension(self) -> &'static str {
        match self {
            Self::Undoing => "undoing",
            Self::Undone => "undone",
            Self::Redoing => "redoing",
        }
    }
}

/// A record that this process has locked.
pub(super) struct Entry {
    pub undo: Undo,
    pub stage: Stage,
    path: PathBuf,
    lock: File,
}

impl Entry {
    pub fn create(store: &Path, undo: Undo) -> io::Result<Self> {
        private::create_folder(store)?;
        let mut draft = tempfile::NamedTempFile::new_in(store)?;
        draft.as_file().lock()?;
        draft.write_all(&serde_json::to_vec(&undo)?)?;
        draft.as_file().sync_data()?;
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let path = store.join(format!("{now:020}.{}", Stage::Undoing.extension()));
        Ok(Self { lock: draft.persist(&path)?, undo, stage: Stage::Undoing, path })
    }

    /// The records at one of these stages that no other process is carrying out, newest first.
    pub fn find(store: &Path, stages: &[Stage]) -> impl Iterator<Item = Self> + use<> {
        let stage_of =
            |path: &Path| stages.iter().copied().find(|stage| path.extension() == Some(stage.extension().as_ref()));
        let paths = file::entries(store).map(|entry| entry.path());
        let mut found: Vec<_> = paths.filter_map(|path| Some((stage_of(&path)?, path))).collect();
        found.sort_by(|a, b| b.1.cmp(&a.1));
        found.into_iter().filter_map(|(stage, path)| {
            let lock = File::open(&path).ok()?;
            // Another process may have moved the record on between the listing and the lock.
            lock.try_lock().ok().filter(|()| path.exists())?;
            Some(Self { undo: serde_json::from_reader(BufReader::new(&lock)).ok()?, stage, path, lock })
        })
    }

    pub fn move_to(&mut self, stage: Stage) -> io::Result<()> {
        let path = self.path.with_extension(stage.extension());
        fs::rename(&self.path, &path)?;
        (self.path, self.stage) = (path, stage);
        Ok(())
    }

    pub fn remove(self) -> io::Result<()> {
        fs::remove_file(&self.path)
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        // Closing the file is not enough while a child that another thread has just forked shares it.
        let _ = self.lock.unlock();
    }
}

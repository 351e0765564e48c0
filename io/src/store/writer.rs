//! The one process that may write a session.

use std::fs::{File, TryLockError};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result, bail};
use crystal_state::conversation::Record;
use crystal_state::id::SessionId;
use crystal_state::session::Snapshot;

use super::snapshot;
use crate::file::{self, private};

/// How much is held in memory for a disk that takes nothing.
const LARGEST_BACKLOG: usize = 64 << 20;
const LOST: &[u8] = b"lost";

/// Appends to one archive, and holds what the disk will not take yet.
pub struct Writer {
    path: PathBuf,
    /// Locked while it is open. An archive is never replaced, so it can carry its own lock.
    file: Option<Arc<File>>,
    length: u64,
    backlog: Vec<u8>,
    /// A hash of the snapshot that was last written.
    last_written: Arc<AtomicU64>,
}

/// Opens an archive for appending, unless another process has it.
pub fn lock(path: &Path) -> Result<File, TryLockError> {
    let open = || {
        private::create_folder(path.parent().unwrap_or(path))?;
        private::options().read(true).append(true).create(true).open(path)
    };
    let file = open().map_err(TryLockError::Error)?;
    file.try_lock()?;
    Ok(file)
}

impl Writer {
    pub fn new(path: PathBuf) -> Self {
        Self { path, file: None, length: 0, backlog: Vec::new(), last_written: Arc::default() }
    }

    /// Fails only if another process has the session: one that cannot be written can still be talked in.
    pub fn claim(&mut self, session: &SessionId) -> Result<()> {
        match self.open() {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => bail!(
                "The session {session} is open in another Crystal. Close it there, or go on in a copy with --fork or /fork."
            ),
            _ => Ok(()),
        }
    }

    fn open(&mut self) -> io::Result<Arc<File>> {
        if let Some(file) = &self.file {
            return Ok(file.clone());
        }
        let file = lock(&self.path)?;
        self.length = file.metadata()?.len();
        if self.length > 0 && !file::ends_with(&file, b"\n")? {
            // A torn line must not swallow the next one.
            self.backlog.insert(0, b'\n');
        }
        Ok(self.file.insert(file.into()).clone())
    }

    pub fn append(&mut self, record: &Record) -> Result<()> {
        if self.backlog.len() < LARGEST_BACKLOG {
            self.backlog.extend(serde_json::to_vec(record)?);
        } else {
            // Readers report it as they do any damaged line, so the gap is never silent.
            self.backlog.extend(LOST);
        }
        self.backlog.push(b'\n');
        self.flush()
    }

    pub fn is_behind(&self) -> bool {
        !self.backlog.is_empty()
    }

    pub fn flush(&mut self) -> Result<()> {
        self.write_backlog().with_context(|| format!("Cannot write {}", self.path.display()))
    }

    fn write_backlog(&mut self) -> io::Result<()> {
        let mut file = self.open()?;
        file.write_all(&self.backlog).inspect_err(|_| drop(file.set_len(self.length)))?;
        self.length += std::mem::take(&mut self.backlog).len() as u64;
        Ok(())
    }

    pub fn begin_save(&mut self, snapshot: Snapshot, path: PathBuf) -> Result<PendingSave> {
        self.flush()?;
        let archive = self.file.clone().expect("a flush opens the archive");
        Ok(PendingSave { snapshot, path, archive, archived: self.length, last_written: self.last_written.clone() })
    }
}

/// A snapshot that has yet to be written. Those of one session must be written in the order in which they began.
pub struct PendingSave {
    snapshot: Snapshot,
    path: PathBuf,
    archive: Arc<File>,
    archived: u64,
    last_written: Arc<AtomicU64>,
}

impl PendingSave {
    pub fn write(self) -> Result<()> {
        let bytes = snapshot::encode(&self.snapshot, self.archived)?;
        let mut hasher = DefaultHasher::new();
        hasher.write(&bytes);
        if self.last_written.load(Ordering::Relaxed) == hasher.finish() {
            return Ok(());
        }
        // The first snapshot replaces nothing, so nothing is lost if it never reaches the disk.
        let durable = self.path.exists();
        let write = || {
            if durable {
                self.archive.sync_data()?;
            }
            snapshot::replace(&self.path, &bytes, durable)
        };
        write().with_context(|| format!("Cannot write {}", self.path.display()))?;
        self.last_written.store(hasher.finish(), Ordering::Relaxed);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_that_the_backlog_has_no_room_for_leaves_a_mark() {
        use crystal_state::conversation::{Item, Revision};

        let folder = tempfile::tempdir().unwrap();
        let mut writer = Writer { backlog: vec![b'\n'; LARGEST_BACKLOG], ..Writer::new(folder.path().into()) };
        let record = Record { number: 1, at: Default::default(), item: Item::Revision(Revision::DropOpaque) };
        assert!(writer.append(&record).is_err());
        assert_eq!(&writer.backlog[LARGEST_BACKLOG..], b"lost\n");
    }
}

//! The one process that may write a session.

use std::fs::{File, TryLockError};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use crystal_state::conversation::Record;
use crystal_state::id::SessionId;
use crystal_state::session::Snapshot;

use super::snapshot;
use crate::file::{self, private};

/// How much is held in memory for a disk that takes nothing.
const LARGEST_BACKLOG: usize = 64 << 20;
const LOST: &[u8] = b"lost";

pub struct Writer {
    path: PathBuf,
    /// Locked while it is open. An archive is never replaced, so it can carry its own lock.
    file: Option<File>,
    length: u64,
    backlog: Vec<u8>,
    /// A hash of the snapshot that was last written.
    saved: Option<u64>,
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
        Self { path, file: None, length: 0, backlog: Vec::new(), saved: None }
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

    fn open(&mut self) -> io::Result<&File> {
        if let Some(file) = self.file.take() {
            return Ok(self.file.insert(file));
        }
        let file = lock(&self.path)?;
        self.length = file.metadata()?.len();
        if self.length > 0 && !file::ends_with(&file, b"\n")? {
            // A torn line must not swallow the next one.
            self.backlog.insert(0, b'\n');
        }
        Ok(self.file.insert(file))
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
        self.open()?;
        let Some(file) = &mut self.file else { return Ok(()) };
        file.write_all(&self.backlog).inspect_err(|_| drop(file.set_len(self.length)))?;
        self.length += std::mem::take(&mut self.backlog).len() as u64;
        Ok(())
    }

    pub fn save(&mut self, snapshot: &Snapshot, path: &Path) -> Result<()> {
        self.flush()?;
        let bytes = snapshot::encode(snapshot, self.length)?;
        let mut hasher = DefaultHasher::new();
        hasher.write(&bytes);
        if self.saved == Some(hasher.finish()) {
            return Ok(());
        }
        // The first snapshot replaces nothing, and the first request should not wait for a disk.
        let durable = path.exists();
        let write = || {
            self.file.iter().filter(|_| durable).try_for_each(File::sync_data)?;
            snapshot::replace(path, &bytes, durable)
        };
        write().with_context(|| format!("Cannot write {}", path.display()))?;
        self.saved = Some(hasher.finish());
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

//! Saved sessions: a snapshot, an archive, and a folder for what else belongs to each.

mod archive;
mod blobs;
mod branch;
mod delete;
mod export;
mod fingerprints;
mod head;
mod history;
mod listing;
mod parallel;
mod recall;
mod rewind;
mod snapshot;
mod subagents;
mod upgrade;
mod usage;
mod why;
mod writer;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
pub use blobs::Blobs;
use crystal_state::conversation::Record;
use crystal_state::id::{ArchiveId, SessionId};
use crystal_state::query::Saved;
use crystal_state::session::Snapshot;
use crystal_state::tool::builtin::recall::SUBAGENT_PREFIX;

use self::archive::Archive;
pub use self::fingerprints::{Fingerprinting, fingerprint};
pub use self::history::{Edge, Stretch};
pub use self::recall::{Caller, SessionMatch};
pub use self::usage::UsageKey;
pub use self::why::Cause;
pub use self::writer::PendingSave;
use self::writer::Writer;
use crate::file;
use crate::home::Home;

/// The shortest end of an id that may stand for the whole.
const SHORTEST_ID: usize = 6;

/// The sessions of one home. A session is written by one process at a time, which holds its lock until it is released.
pub struct Store {
    home: Home,
    /// The archives that this process holds the locks of.
    writers: Mutex<BTreeMap<ArchiveId, Writer>>,
}

fn main_archive(session: &SessionId) -> ArchiveId {
    ArchiveId { session: session.clone(), child: None }
}

impl Store {
    pub fn new(home: Home) -> Self {
        Self { home, writers: Mutex::default() }
    }

    fn snapshot_path(&self, session: &SessionId) -> PathBuf {
        self.home.sessions().join(format!("{session}.json"))
    }

    fn archive_path(&self, id: &ArchiveId) -> PathBuf {
        match &id.child {
            None => self.home.sessions().join(format!("{}.jsonl", id.session)),
            Some(child) => self.home.session_files(&id.session).join(format!("{SUBAGENT_PREFIX}{child}.jsonl")),
        }
    }

    /// Refuses one that is behind its conversation, as a branch or an export of it would quietly lack the rest.
    fn archive(&self, id: &ArchiveId) -> Result<Archive> {
        if let Some(writer) = self.writers.lock().unwrap().get_mut(id).filter(|writer| writer.is_behind()) {
            writer.flush().context("Part of this session has not been saved yet")?;
        }
        let bases = if id.child.is_none() { self.bases(&id.session) } else { Vec::new() };
        Archive::open(bases, &self.archive_path(id))
            .with_context(|| format!("Cannot read the archive of {}", id.session))
    }

    /// The session with this id, or the only one whose id ends so.
    pub fn find(&self, word: &str) -> Option<SessionId> {
        if word.is_empty() || !word.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
            return None;
        }
        let id = SessionId(word.into());
        if self.snapshot_path(&id).is_file() || self.archive_path(&main_archive(&id)).is_file() {
            return Some(id);
        }
        if word.len() < SHORTEST_ID {
            return None;
        }
        let ending = word.to_ascii_lowercase();
        let mut matches = self.ids().into_iter().filter(|id| id.0.ends_with(&ending));
        matches.next().filter(|_| matches.next().is_none())
    }

    fn ids(&self) -> Vec<SessionId> {
        let names = file::entries(&self.home.sessions()).map(|entry| entry.file_name());
        names.filter_map(|name| Some(SessionId(name.to_str()?.strip_suffix(".json")?.into()))).collect()
    }

    /// What cannot be written now is written with the next item that can.
    pub fn append(&self, id: &ArchiveId, record: &Record) -> Result<()> {
        let mut writers = self.writers.lock().unwrap();
        let writer = writers.entry(id.clone()).or_insert_with(|| Writer::new(self.archive_path(id)));
        writer.append(record)?;
        // Subagents are many and short-lived, and nobody else can reach their archives.
        if id.child.is_some() {
            writers.remove(id);
        }
        Ok(())
    }

    /// Notes how much of its archive `snapshot` holds. Writing it, which waits for the disk, can then be left to any thread.
    pub fn begin_save(&self, snapshot: Snapshot) -> Result<PendingSave> {
        let id = main_archive(&snapshot.header.id);
        let mut writers = self.writers.lock().unwrap();
        let writer = writers.entry(id.clone()).or_insert_with(|| Writer::new(self.archive_path(&id)));
        writer.begin_save(snapshot, self.snapshot_path(&id.session))
    }

    pub fn is_saved(&self, session: &SessionId) -> bool {
        self.snapshot_path(session).is_file()
    }

    /// Lets go of a session. One that was never saved leaves nothing behind, not even an attached image.
    pub fn release(&self, session: &SessionId) {
        self.writers.lock().unwrap().retain(|id, _| id.session != *session);
        if !self.is_saved(session) && !self.archive_path(&main_archive(session)).exists() {
            let _ = fs::remove_dir_all(self.home.session_files(session));
        }
    }

    /// Takes a session for this process, and brings its snapshot up to its last archived item.
    pub fn open(&self, session: &SessionId) -> Result<Saved> {
        let id = main_archive(session);
        // Before the lock creates anything, so that a file which is not ours to change gains no company.
        snapshot::check(&self.snapshot_path(session), session)?;
        let mut writer = Writer::new(self.archive_path(&id));
        writer.claim(session)?;
        let (mut snapshot, archived) = self.read_snapshot(session)?;
        ensure!(!snapshot.header.preview.is_empty(), "The session {session} is empty.");
        snapshot.header.id = session.clone();
        let archive = self.archive(&id)?;
        let saved = archive.catch_up(snapshot, archive.own_start().saturating_add(archived))?;
        self.writers.lock().unwrap().insert(id, writer);
        Ok(saved)
    }
}

#[cfg(test)]
mod tests;

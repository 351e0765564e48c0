//! Branching and deleting sessions.
//!
//! A branch copies nothing. It hard-links the archive that it starts from, with the length that it may read in the
//! link's name, and the blobs. An archive only grows, so that start never changes, and the file system keeps each
//! file for as long as any session needs it.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use crystal_state::conversation::{Conversation, ItemNumber};
use crystal_state::query::Saved;
use crystal_state::session::{SessionId, Snapshot};

use super::archive::Segment;
use super::snapshot::{self, Damaged};
use super::{Store, create_private_folder, main_archive, writer};

impl Store {
    fn base_folder(&self, session: &SessionId) -> PathBuf {
        self.home.session_files(session).join("base")
    }

    /// The segments that a session shares with those it was branched from, oldest first.
    pub(super) fn bases(&self, session: &SessionId) -> Vec<Segment> {
        let parse = |path: PathBuf| {
            let [index, origin, length, "jsonl"] = path.file_name()?.to_str()?.split('.').collect::<Vec<_>>()[..]
            else {
                return None;
            };
            Some((
                index.parse::<u64>().ok()?,
                Segment { origin: SessionId(origin.into()), length: length.parse().ok()?, path: path.clone() },
            ))
        };
        let mut numbered: Vec<_> = files_in(&self.base_folder(session)).filter_map(parse).collect();
        numbered.sort_by_key(|(index, _)| *index);
        numbered.into_iter().map(|(_, segment)| segment).collect()
    }

    /// Starts the session `to` from all of `from`, or from what came `before` one of its items.
    pub fn branch(&self, from: &SessionId, to: &SessionId, before: Option<ItemNumber>) -> Result<Saved> {
        let read = snapshot::read(&self.snapshot_path(from), from);
        let mut archive = self.archive(&main_archive(from))?;
        let (mut snapshot, mut place) = match read {
            Ok((snapshot, archived)) => (snapshot, archive.own_start().saturating_add(archived)),
            Err(error) if error.is::<Damaged>() && archive.length() > 0 => (Snapshot::default(), 0),
            Err(error) => return Err(error),
        };
        // What has been spent stays spent, even where the conversation goes back.
        let total = before.map(|_| snapshot.total);
        if let Some(item) = before {
            archive.truncate(archive.item(item)?.context("That message is missing from the archive.")?.0);
            (snapshot.conversation, place) = (Conversation::default(), 0);
        }
        let mut saved = archive.catch_up(snapshot, place)?;
        saved.snapshot.header.id = to.clone();
        saved.snapshot.total = total.unwrap_or(saved.snapshot.total);

        let link_all = || {
            for (index, Segment { origin, path, length }) in archive.segments.iter().enumerate() {
                if *length > 0 {
                    link(path, &self.base_folder(to), format!("{index}.{origin}.{length}.jsonl"))?;
                }
            }
            let blobs = self.home.blobs(to);
            files_in(self.home.blobs(from).folder())
                .try_for_each(|blob| link(&blob, blobs.folder(), blob.file_name().unwrap_or_default()))
        };
        link_all()
            .inspect_err(|_| self.release(to))
            .with_context(|| format!("Cannot branch {from} in {}", self.home.sessions().display()))?;
        Ok(saved)
    }

    /// Removes all that belongs to a session, but for what its branches still read.
    pub fn delete(&self, session: &SessionId) -> Result<()> {
        let (id, snapshot) = (main_archive(session), self.snapshot_path(session));
        snapshot::check_is_ours(&snapshot, session)?;
        let _lock = match writer::lock(&self.archive_path(&id)) {
            Err(TryLockError::WouldBlock) => bail!("The session {session} is open in another Crystal. Close it first."),
            lock => lock.map_err(io::Error::from).with_context(|| format!("Cannot delete {session}"))?,
        };
        let segments = self.archive(&id)?.segments;
        let others = self.ids().into_iter().filter(|other| other != session);
        let borrowed: Vec<Segment> = others.flat_map(|other| self.bases(&other)).collect();

        let remove_all = || {
            absent(fs::remove_file(&snapshot))?;
            absent(fs::remove_file(snapshot::draft_path(&snapshot)))?;
            for segment in &segments {
                let readers: Vec<_> = borrowed.iter().filter(|other| other.origin == segment.origin).collect();
                remove_segment(segment, &readers)?;
                if readers.is_empty() && !self.is_saved(&segment.origin) {
                    absent(fs::remove_dir_all(self.home.session_outputs(&segment.origin)))?;
                }
            }
            absent(fs::remove_dir_all(self.home.session_files(session)))
        };
        remove_all().with_context(|| format!("Cannot delete all of {session}"))
    }
}

/// Unlinks a segment. If only these `readers` hold its file after that, it is cut to what they read.
fn remove_segment(segment: &Segment, readers: &[&Segment]) -> io::Result<()> {
    let file = File::options().write(true).open(&segment.path)?;
    fs::remove_file(&segment.path)?;
    let own = file.metadata()?;
    let shares = |reader: &&Segment| reader.path.metadata().is_ok_and(|other| other.ino() == own.ino());
    match readers.iter().map(|reader| reader.length).max() {
        Some(needed) if own.nlink() == readers.len() as u64 && readers.iter().all(shares) => {
            file.set_len(needed.min(own.len()))
        }
        _ => Ok(()),
    }
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Copies on a file system that has no hard links.
fn link(file: &Path, folder: &Path, name: impl AsRef<Path>) -> io::Result<()> {
    create_private_folder(folder)?;
    let target = folder.join(name);
    fs::hard_link(file, &target).or_else(|_| fs::copy(file, &target).map(drop))
}

fn absent(removal: io::Result<()>) -> io::Result<()> {
    removal.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

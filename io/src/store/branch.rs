//! Branching a session.
//!
//! A branch copies nothing. It hard-links the archive that it starts from, with the length that it may read in the
//! link's name, and the blobs. An archive only grows, so that start never changes, and the file system keeps each
//! file for as long as any session needs it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};
use crystal_state::conversation::Conversation;
use crystal_state::id::{ItemNumber, SessionId};
use crystal_state::query::Saved;
use crystal_state::session::Snapshot;

use super::archive::Segment;
use super::snapshot::Damaged;
use super::{Store, main_archive};
use crate::file::{self, private};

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
        let mut numbered: Vec<_> =
            file::entries(&self.base_folder(session)).map(|entry| entry.path()).filter_map(parse).collect();
        numbered.sort_by_key(|(index, _)| *index);
        numbered.into_iter().map(|(_, segment)| segment).collect()
    }

    /// Starts the session `to` from all of `from`, or from what came `before` one of its items.
    pub fn branch(&self, from: &SessionId, to: &SessionId, before: Option<ItemNumber>) -> Result<Saved> {
        let read = self.read_snapshot(from);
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
        saved.snapshot.header.label.branch(from, before.is_some());
        saved.snapshot.total = total.unwrap_or(saved.snapshot.total);

        let link_all = || {
            for (index, Segment { origin, path, length }) in archive.segments.iter().enumerate() {
                if *length > 0 {
                    link(path, &self.base_folder(to), format!("{index}.{origin}.{length}.jsonl"))?;
                }
            }
            let blobs = self.home.blobs(to);
            file::entries(self.home.blobs(from).folder())
                .try_for_each(|blob| link(&blob.path(), blobs.folder(), blob.file_name()))
        };
        link_all()
            .inspect_err(|_| self.release(to))
            .with_context(|| format!("Cannot branch {from} in {}", self.home.sessions().display()))?;
        Ok(saved)
    }
}

/// Copies on a file system that has no hard links.
fn link(file: &Path, folder: &Path, name: impl AsRef<Path>) -> io::Result<()> {
    private::create_folder(folder)?;
    let target = folder.join(name);
    fs::hard_link(file, &target).or_else(|_| fs::copy(file, &target).map(drop))
}

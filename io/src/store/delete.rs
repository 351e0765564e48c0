//! Deleting a session, whose archive its branches may share.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use crystal_state::id::SessionId;

use super::archive::Segment;
use super::{Store, main_archive, snapshot, writer};
use crate::file;

impl Store {
    /// Removes all that belongs to a session, but for what its branches still read.
    pub fn delete(&self, session: &SessionId) -> Result<()> {
        let (id, snapshot) = (main_archive(session), self.snapshot_path(session));
        snapshot::check_is_ours(&snapshot, session)?;
        let _lock = match writer::lock(&self.archive_path(&id)) {
            Err(TryLockError::WouldBlock) => bail!("The session {session} is open in another Crystal. Close it first."),
            lock => lock.map_err(io::Error::from).with_context(|| format!("Cannot delete {session}"))?,
        };
        let segments = self.archive(&id)?.segments;
        let shares_a_segment = |base: &Segment| segments.iter().any(|own| own.origin == base.origin);
        let (mut borrowed, mut borrowed_subagents) = (Vec::new(), BTreeSet::new());
        for other in self.ids().into_iter().filter(|other| other != session) {
            let bases = self.bases(&other);
            if bases.iter().any(shares_a_segment) {
                let subagents = self.subagents(&self.archive(&main_archive(&other))?)?;
                borrowed_subagents.extend(subagents.into_iter().map(|subagent| subagent.path));
                borrowed.extend(bases);
            }
        }

        let remove_all = || {
            absent(fs::remove_file(&snapshot))?;
            absent(fs::remove_file(snapshot::draft_path(&snapshot)))?;
            for segment in &segments {
                let readers: Vec<_> = borrowed.iter().filter(|other| other.origin == segment.origin).collect();
                remove_segment(segment, &readers)?;
            }
            for Segment { origin, .. } in segments.iter().filter(|segment| !self.is_saved(&segment.origin)) {
                remove_all_but(&self.home.session_files(origin), &borrowed_subagents)?;
                if !borrowed.iter().any(|other| other.origin == *origin) {
                    for output in self.home.saved_outputs(std::slice::from_ref(origin)) {
                        absent(fs::remove_file(output.path()))?;
                    }
                }
            }
            io::Result::Ok(())
        };
        remove_all().with_context(|| format!("Cannot delete all of {session}"))
    }
}

/// Unlinks a segment. If only these `readers` hold its file after that, it is cut to what they read.
fn remove_segment(segment: &Segment, readers: &[&Segment]) -> io::Result<()> {
    let file = File::options().write(true).open(&segment.path)?;
    fs::remove_file(&segment.path)?;
    let names: Vec<_> = readers.iter().map(|reader| reader.path.as_path()).collect();
    match readers.iter().map(|reader| reader.length).max() {
        Some(needed) if file::has_only_names(&file, &names)? => file.set_len(needed.min(file.metadata()?.len())),
        _ => Ok(()),
    }
}

/// Removes a session's `folder`, or if it holds any of the files that are to be `kept`, all else in it.
fn remove_all_but(folder: &Path, kept: &BTreeSet<PathBuf>) -> io::Result<()> {
    if !kept.iter().any(|path| path.starts_with(folder)) {
        return absent(fs::remove_dir_all(folder));
    }
    let mut others = file::entries(folder).map(|entry| entry.path()).filter(|path| !kept.contains(path));
    others.try_for_each(|path| if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) })
}

fn absent(removal: io::Result<()>) -> io::Result<()> {
    removal.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

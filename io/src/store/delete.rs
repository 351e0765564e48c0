//! Deleting a session, whose archive its branches may share.

use std::fs::{self, File, TryLockError};
use std::io;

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
        let others = self.ids().into_iter().filter(|other| other != session);
        let borrowed: Vec<Segment> = others.flat_map(|other| self.bases(&other)).collect();

        let remove_all = || {
            absent(fs::remove_file(&snapshot))?;
            absent(fs::remove_file(snapshot::draft_path(&snapshot)))?;
            for segment in &segments {
                let readers: Vec<_> = borrowed.iter().filter(|other| other.origin == segment.origin).collect();
                remove_segment(segment, &readers)?;
                if readers.is_empty() && !self.is_saved(&segment.origin) {
                    for output in self.home.saved_outputs(std::slice::from_ref(&segment.origin)) {
                        absent(fs::remove_file(output.path()))?;
                    }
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
    let names: Vec<_> = readers.iter().map(|reader| reader.path.as_path()).collect();
    match readers.iter().map(|reader| reader.length).max() {
        Some(needed) if file::has_only_names(&file, &names)? => file.set_len(needed.min(file.metadata()?.len())),
        _ => Ok(()),
    }
}

fn absent(removal: io::Result<()>) -> io::Result<()> {
    removal.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

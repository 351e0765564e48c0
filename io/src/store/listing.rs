//! Listing sessions from their first few bytes, whatever their size.

use std::cmp::Reverse;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::UNIX_EPOCH;

use crystal_state::Time;
use crystal_state::session::{Header, SessionId};

use super::snapshot::Head;
use super::{Store, main_archive};

impl Store {
    /// The sessions that can be resumed, of one workspace or of all, newest first.
    pub fn list(&self, workspace: Option<&Path>) -> Vec<Header> {
        let mut headers: Vec<Header> = self.ids().into_iter().filter_map(|id| self.header(id, workspace)).collect();
        headers.sort_by_cached_key(|header| Reverse((header.updated, header.id.clone())));
        headers
    }

    fn header(&self, id: SessionId, workspace: Option<&Path>) -> Option<Header> {
        let file = crate::file::open(&self.snapshot_path(&id)).ok()?;
        let head = Head::read(&file).ok()?;
        let archived = head.archived;
        let header = head.header()?;
        if header.preview.is_empty() || workspace.is_some_and(|path| path != header.workspace) || !is_whole(&file)? {
            return None;
        }
        let updated = self.appended_since(&id, archived).unwrap_or_default().max(header.updated);
        Some(Header { id, updated, ..header })
    }

    /// When the archive was last written, if that was after its snapshot: the session is running, or crashed.
    fn appended_since(&self, id: &SessionId, archived: u64) -> Option<Time> {
        let archive =
            self.archive_path(&main_archive(id)).metadata().ok().filter(|archive| archive.len() > archived)?;
        Some(Time(0) + archive.modified().ok()?.duration_since(UNIX_EPOCH).ok()?)
    }
}

/// Whether a snapshot ends as one does, and has not been cut short.
fn is_whole(file: &File) -> Option<bool> {
    let mut end = [0; 2];
    file.read_exact_at(&mut end, file.metadata().ok()?.len().checked_sub(2)?).ok()?;
    Some(end == *b"}\n")
}

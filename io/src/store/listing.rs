//! Listing sessions from their first few bytes, whatever their size.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::Result;
use crystal_state::Time;
use crystal_state::id::SessionId;
use crystal_state::session::Header;

use super::snapshot::SnapshotStart;
use super::{Store, main_archive};
use crate::file;
use crate::git;

impl Store {
    /// The sessions that can be resumed, of one workspace or of all, newest first.
    pub fn list(&self, workspace: Option<&Path>) -> Vec<Header> {
        let mut headers: Vec<Header> = self.ids().into_iter().filter_map(|id| self.header(id, workspace)).collect();
        headers.sort_by_cached_key(|header| Reverse((header.updated, header.id.clone())));
        headers
    }

    /// The newest session that the user has given this name, from this `workspace` if it has one.
    pub fn named(&self, name: &str, workspace: &Path) -> Option<SessionId> {
        let is_named =
            |header: &Header| header.label.name.as_ref().is_some_and(|own| own.to_lowercase() == name.to_lowercase());
        let named = self.list(None).into_iter().filter(is_named);
        named.min_by_key(|header| header.workspace != workspace).map(|header| header.id)
    }

    /// The sessions of the repository that `workspace` is in, and of its other worktrees, newest first. Outside a
    /// repository, they are those of the same directory. A repository that lies inside another has its own.
    pub fn list_in_repository(&self, workspace: &Path) -> Result<Vec<Header>> {
        let (repository, mut headers) = (self.repository_of(workspace)?, self.list(None));
        headers.retain(|header| self.repository_of(&header.workspace).is_ok_and(|other| other == repository));
        Ok(headers)
    }

    /// A path that is the same for every directory of one repository.
    fn repository_of(&self, directory: &Path) -> Result<PathBuf> {
        let root = self.home.root_of(directory)?;
        Ok(git::shared_folder(&root).and_then(|folder| folder.canonicalize().ok()).unwrap_or(root))
    }

    fn header(&self, id: SessionId, workspace: Option<&Path>) -> Option<Header> {
        let file = file::open(&self.snapshot_path(&id)).ok()?;
        let head = SnapshotStart::read(&file).ok()?;
        let archived = head.archived;
        let header = head.header()?;
        let is_whole = || file::ends_with(&file, b"}\n").unwrap_or(false);
        if header.preview.is_empty() || workspace.is_some_and(|path| path != header.workspace) || !is_whole() {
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

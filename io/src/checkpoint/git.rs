//! What checkpoints need to know of git. They never write to a repository.

use std::path::{Path, PathBuf};

use crate::file;

/// The folder that holds the HEAD of the working tree at `root`, if that is one.
fn own_folder(root: &Path) -> Option<PathBuf> {
    let git = root.join(".git");
    if git.metadata().ok()?.is_dir() {
        return Some(git);
    }
    Some(root.join(file::read_text(&git).ok()??.strip_prefix("gitdir:")?.trim()))
}

/// The folder that the working tree at `root`, if that is one, shares with the others of its repository.
pub(super) fn shared_folder(root: &Path) -> Option<PathBuf> {
    let own = own_folder(root)?;
    match file::read_text(&own.join("commondir")) {
        Ok(Some(shared)) => Some(own.join(shared.trim())),
        _ => Some(own),
    }
}

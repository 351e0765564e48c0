//! `list` and `glob`.

use anyhow::{Result, ensure};
use crystal_state::tool::Outcome;
use ignore::DirEntry;

use super::Context;
use super::walk::Walk;

pub fn list(context: &Context, path: Option<&str>) -> Result<Outcome> {
    let walk = Walk::new(context, path)?;
    ensure!(walk.root.is_dir(), "{} is a file. Use read to see it.", path.unwrap_or_default());
    walk.run(Some(1), || {
        |entry: &DirEntry| {
            if entry.depth() == 1 {
                let is_link_to_folder = entry.path_is_symlink() && entry.path().is_dir();
                let slash =
                    if is_link_to_folder || entry.file_type().is_some_and(|kind| kind.is_dir()) { "/" } else { "" };
                walk.add(entry.path(), 1, || format!("{}{slash}\n", entry.file_name().display()));
            }
        }
    })?;
    Ok(walk.outcome("name", "The folder is empty, but for anything ignored."))
}

pub fn glob(context: &Context, pattern: &str, path: Option<&str>) -> Result<Outcome> {
    let walk = Walk::new(context, path)?;
    let filter = walk.filter(pattern)?;
    walk.run(None, || {
        |entry: &DirEntry| {
            if entry.file_type().is_some_and(|kind| !kind.is_dir()) && filter.admits(entry) {
                walk.add(entry.path(), 1, || format!("{}\n", context.shorten(entry.path()).display()));
            }
        }
    })?;
    Ok(walk.outcome(
        "file",
        "No file matches. To look in a folder that is ignored, linked or outside the workspace, give it as `path`.",
    ))
}

//! The files that the user's rules deny reading, as paths that the sandbox can close.

use std::path::{Path, PathBuf};

use crystal_state::approval::{PathSet, Places};
use crystal_state::tool::Bounds;
use ignore::WalkBuilder;

use crate::rule_paths::fixed_start;

/// How many entries are looked at for one rule with wildcards. What lies beyond is still refused by name.
const MOST_ENTRIES: usize = 100_000;

/// What exists of the denied paths of `bounds`.
///
/// Closing something inside a writable folder keeps files from being made beside it, so that is done only for a
/// command which makes none.
pub fn paths(bounds: &Bounds, root: &Path, places: &Places) -> Vec<PathBuf> {
    let is_closable = |path: &Path| {
        let is_in_the_way = |folder: &PathBuf| {
            let is_fenced_off = places.fenced.iter().any(|home| path.starts_with(home) && !folder.starts_with(home));
            folder.starts_with(path) || (path.starts_with(folder) && !is_fenced_off)
        };
        bounds.only_reads || !places.writable.iter().chain(&places.added).any(is_in_the_way)
    };
    let mut paths = Vec::new();
    for glob in &bounds.denied {
        let denied = PathSet::new(std::slice::from_ref(glob));
        let base = fixed_start(glob);
        // The whole disk is too large to search, so a rule for all of it is followed only within the repository.
        let base = if base.parent().is_none() && !denied.contains(root) { root.to_owned() } else { base };
        // Closing all that there is would keep even the shell from starting.
        if base.parent().is_none() || !is_closable(&base) {
            continue;
        }
        if denied.contains(&base) {
            paths.extend(base.canonicalize());
            continue;
        }
        let mut walk = WalkBuilder::new(&base);
        walk.standard_filters(false)
            .filter_entry(|entry| ![".git", "node_modules", "target"].iter().any(|name| entry.file_name() == *name));
        let matches = walk.build().flatten().take(MOST_ENTRIES).map(ignore::DirEntry::into_path);
        let is_outermost =
            |path: &PathBuf| denied.contains(path) && !path.parent().is_some_and(|parent| denied.contains(parent));
        paths.extend(matches.filter(is_outermost).filter_map(|path| path.canonicalize().ok()));
    }
    paths
}

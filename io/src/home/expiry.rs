//! Keeping the parts of the home that can be spared within a size. Archives are not among them.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::file;

/// The most that the checkpoints of all workspaces take together.
pub const CHECKPOINT_BYTES: u64 = 1 << 30;
/// The most that the saved output of all sessions takes together.
pub const OUTPUT_BYTES: u64 = 256 << 20;
/// A temporary file of this age was left by a kill.
const ABANDONED: Duration = Duration::from_secs(60 * 60);

/// Files that differ only in their extensions, such as a pack and its index, expire together.
#[derive(Default)]
struct Group {
    paths: Vec<PathBuf>,
    bytes: u64,
    used: Option<SystemTime>,
}

/// Deletes the least recently used files in the folders of `folder`, until the rest take at most `limit` bytes.
pub fn expire(folder: &Path, limit: u64) {
    let mut groups: HashMap<PathBuf, Group> = HashMap::new();
    for entry in file::entries(folder).flat_map(|inner| file::entries(&inner.path())) {
        let (path, Ok(metadata)) = (entry.path(), entry.metadata()) else { continue };
        let used = metadata.modified().ok();
        let is_temporary = entry.file_name().as_encoded_bytes().starts_with(b".tmp");
        if is_temporary && used.and_then(|used| used.elapsed().ok()).is_some_and(|age| age > ABANDONED) {
            let _ = fs::remove_file(path);
            continue;
        }
        let group = groups.entry(path.with_extension("")).or_default();
        group.paths.push(path);
        group.bytes += metadata.len();
        group.used = group.used.max(used);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|group| group.used);
    let mut total: u64 = groups.iter().map(|group| group.bytes).sum();
    for group in groups {
        if total <= limit {
            break;
        }
        total -= group.bytes;
        // Another process may be doing the same, and a folder goes only once it is empty.
        for path in &group.paths {
            let _ = fs::remove_file(path).and_then(|()| fs::remove_dir(path.parent().unwrap_or(path)));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs::File;

    use super::*;

    #[test]
    fn the_oldest_go_first_with_their_companions() {
        let home = tempfile::tempdir().unwrap();
        let files = [("a/1.pack", 5), ("a/1.index", 5), ("b/2.pack", 1), ("b/2.index", 9), ("b/3", 3), ("b/.tmpAb", 2)];
        for (name, hours) in files {
            let path = home.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            let file = File::create(path).unwrap();
            file.set_len(100).unwrap();
            file.set_modified(SystemTime::now() - ABANDONED * hours).unwrap();
        }
        expire(home.path(), 300);
        let kept: Vec<_> = files.iter().map(|file| file.0).filter(|name| home.path().join(name).exists()).collect();
        assert_eq!(kept, ["b/2.pack", "b/2.index", "b/3"]);
        assert!(!home.path().join("a").exists());
    }
}

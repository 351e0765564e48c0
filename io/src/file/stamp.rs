//! A cheap sign that a file or folder has changed.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// It differs after a file is written or replaced, and after a folder gains or loses an entry.
#[derive(Clone, Copy, PartialEq)]
pub struct Stamp {
    pub inode: u64,
    length: u64,
    changed: (i64, i64),
}

impl Stamp {
    /// The stamp of `path` itself, even if it is a link. `None` if it does not exist.
    #[cfg(target_os = "linux")]
    pub fn of(path: &Path) -> Option<Self> {
        path.symlink_metadata().ok().map(Self::from)
    }

    /// The stamp of what `path` leads to.
    pub fn of_target(path: &Path) -> Option<Self> {
        path.metadata().ok().map(Self::from)
    }
}

impl From<Metadata> for Stamp {
    fn from(metadata: Metadata) -> Self {
        Self { inode: metadata.ino(), length: metadata.len(), changed: (metadata.ctime(), metadata.ctime_nsec()) }
    }
}

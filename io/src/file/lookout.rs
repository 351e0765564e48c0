//! Noticing certain files in a project, at a cost that is small enough to pay before every call.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use super::{Stamp, entries};

/// How many folders are listed at the first look, the shallowest first.
const MOST_SEARCHED: usize = 10_000;
/// How many of those are listed again whenever they have changed.
const MOST_WATCHED: usize = 64;

/// Searches a project once, and from then on watches only its uppermost folders.
#[derive(Default)]
pub struct Lookout {
    /// The workspaces that have had their first look.
    searched: BTreeSet<PathBuf>,
    /// Each folder that is watched, with its subfolders when it was last listed.
    folders: BTreeMap<PathBuf, (Option<Stamp>, Vec<PathBuf>)>,
}

impl Lookout {
    /// Shows `visit` the entries that may be new under `root`, those of the `workspace` and the folders above it first.
    ///
    /// `visit` tells whether an entry is a folder to look into.
    pub fn look(&mut self, root: &Path, workspace: &Path, mut visit: impl FnMut(&DirEntry) -> bool) {
        let mut list = |folder: &Path| Vec::from_iter(entries(folder).filter(&mut visit).map(|entry| entry.path()));
        let mut waiting: VecDeque<_> =
            workspace.ancestors().take_while(|folder| folder.starts_with(root)).map(PathBuf::from).collect();
        let most = if self.searched.insert(workspace.to_owned()) { MOST_SEARCHED } else { MOST_WATCHED };
        for number in 0..most {
            let Some(folder) = waiting.pop_front() else { break };
            let subfolders =
                if number < MOST_WATCHED { self.list_if_changed(folder, &mut list) } else { list(&folder) };
            // The folders on the way to the workspace were first in line.
            let subfolders = subfolders.into_iter().filter(|folder| !workspace.starts_with(folder));
            waiting.extend(subfolders.take(most.saturating_sub(waiting.len())));
        }
    }

    fn list_if_changed(&mut self, folder: PathBuf, list: impl FnOnce(&Path) -> Vec<PathBuf>) -> Vec<PathBuf> {
        let stamp = Stamp::of_target(&folder);
        if let Some((_, subfolders)) = self.folders.get(&folder).filter(|(seen, _)| *seen == stamp) {
            return subfolders.clone();
        }
        let subfolders = list(&folder);
        self.folders.insert(folder, (stamp, subfolders.iter().take(MOST_WATCHED).cloned().collect()));
        subfolders
    }
}

//! The diffs of changes that are past, made from the contents that checkpoints have kept.

use crystal_state::change::{Change, Diff, FileState};
use crystal_state::query::Compare;
use encoding_rs::UTF_8;

use super::diff;
use crate::diff::between;
use crate::file;
use crate::store::fingerprint;
use crate::tool::Toolbox;
use crate::tool::text_file::{LARGEST_FILE, is_binary};

/// The most bytes of hunks that are shown of one file, and of all. Further files have only their counts.
const LONGEST_OF_ONE: usize = 64 << 10;
const LONGEST_OF_ALL: usize = 512 << 10;

impl Toolbox {
    /// A file that is binary, or whose copies have expired, keeps the counts that it came with.
    pub fn compare(&self, Compare { session, root, files, with_hunks }: &Compare) -> Vec<Change> {
        let mut room = if *with_hunks { LONGEST_OF_ALL } else { 0 };
        self.checkpoints.with_contents(root, session, |kept| {
            let mut compare = |change: &Change| {
                let mut text = |state: &Option<FileState>| {
                    let bytes = match state {
                        None | Some(FileState::Folder { .. }) => Vec::new(),
                        Some(FileState::Link { target }) => format!("link to {}\n", target.display()).into(),
                        Some(FileState::File { content, .. } | FileState::Content(content)) => {
                            let on_disk = || {
                                file::read(&change.path, LARGEST_FILE).ok().filter(|now| fingerprint(now) == *content)
                            };
                            kept.get(content).ok().or_else(on_disk)?
                        }
                    };
                    (!is_binary(&bytes, UTF_8)).then(|| crate::diff::text(&bytes))
                };
                let diff = between(&text(&change.before)?, &text(&change.after)?);
                if room == 0 {
                    return Some(Diff { hunks: "".into(), ..diff });
                }
                let diff = diff::for_showing(diff, &self.secrets, LONGEST_OF_ONE);
                room = room.saturating_sub(diff.hunks.len());
                Some(diff)
            };
            let compared =
                |change: &Change| Change { diff: compare(change).unwrap_or(change.diff.clone()), ..change.clone() };
            files.iter().map(compared).collect()
        })
    }
}

//! Turning the differences between two scans into the changes that a session records.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crystal_state::change::{Change, Changes, FileState, Gap};

use super::hash::Hash;
use super::packs::Packs;
use super::tree::{self, Difference, Kind, Node, Obstacle};
use super::unrecorded::Start;
use crate::diff;

/// The clock that stamps files lags the true one by up to this much.
const CLOCK_LAG: Duration = Duration::from_millis(20);

/// What changed between two trees. What was changed after `until` is the user's work, and is left out.
pub(super) fn changes(start: &Start, until: Option<SystemTime>, before: &Node, after: Option<&Node>) -> Changes {
    let mut differences = Vec::new();
    tree::compare(&start.root, Some(before), after, &mut differences);
    let covered = differences.iter().filter_map(|difference| difference.before).filter(|node| node.state().is_ok());
    let covered: HashSet<u64> = covered.map(|node| node.stamp.inode).collect();
    differences.retain(|difference| !until.is_some_and(|until| is_later(difference, until)));

    let mut changes = Changes::default();
    let mut lose = |path: &Path, reason: &str| {
        changes.gaps.push(Gap::File { path: path.to_string_lossy().into_owned().into(), reason: reason.into() });
    };
    let folders = differences.iter().map(|difference| (&difference.path, difference.before));
    for (folder, node) in folders.chain([(&start.root, Some(before))]) {
        let git = folder.join(".git");
        if node.and_then(Node::folder).is_some_and(|folder| folder.rules.is_repository) && !git.exists() {
            lose(&git, "git's own files are not covered");
        }
    }
    for difference in &differences {
        match change(difference, &covered, start.at) {
            Ok(change) => changes.files.push(change),
            Err(reason) => lose(&difference.path, reason),
        }
    }
    changes
}

/// A deletion leaves no time behind, so it never counts as later.
fn is_later(difference: &Difference, time: SystemTime) -> bool {
    match difference.after {
        // A folder's own stamp changes with what it holds.
        Some(node) if node.folder().is_some() => {
            fs::metadata(&difference.path).and_then(|folder| folder.created()).is_ok_and(|created| created > time)
        }
        node => node.is_some_and(|node| node.stamp.changed > tree::nanoseconds(time)),
    }
}

/// The change, or the reason why it cannot be undone.
fn change(difference: &Difference, covered: &HashSet<u64>, since: SystemTime) -> Result<Change, &'static str> {
    let Difference { path, before, after } = difference;
    let state = |node: &Option<&Node>| node.map(Node::state).transpose().map_err(Obstacle::reason);
    let mut change = Change::new(path.clone(), state(before)?, state(after)?);
    let is_unicode = |state: &FileState| !matches!(state, FileState::Link { target } if target.to_str().is_none());
    if path.to_str().is_none() || !change.before.iter().chain(&change.after).all(is_unicode) {
        return Err("named in something other than UTF-8");
    }
    if let Some(Node { kind: Kind::File(_), stamp, .. }) = after
        && before.is_none_or(|before| before.stamp.inode != stamp.inode)
        && let Ok(file) = fs::symlink_metadata(path)
    {
        change.linked = file.nlink() > 1;
        // Undo would delete the only copy of an ignored or outside file that was moved here. But if that file took
        // the place of another, the other is the one to bring back, and a redo still has this one.
        let is_old = file.created().is_ok_and(|created| created < since - CLOCK_LAG);
        if is_old && before.is_none() && !change.linked && !covered.contains(&stamp.inode) {
            return Err("moved from a place that checkpoints do not cover");
        }
    }
    Ok(change)
}

/// Fills in how many lines each change added and removed.
pub(super) fn count_lines(changes: &mut [Change], packs: &Packs) {
    let text = |state: &Option<FileState>| match state.as_ref().and_then(FileState::content) {
        Some(content) => packs.get(&Hash::parse(content)?).ok().filter(|bytes| memchr::memchr(0, bytes).is_none()),
        None => Some(Vec::new()),
    };
    for change in changes {
        let Some((before, after)) = text(&change.before).zip(text(&change.after)) else { continue };
        let (before, after) = (diff::text(&before), diff::text(&after));
        if before.is_empty() || after.is_empty() {
            (change.diff.removed, change.diff.added) = (before.lines().count(), after.lines().count());
            continue;
        }
        for (removed, added) in diff::changes(&diff::lines(&before), &diff::lines(&after)) {
            change.diff.removed += removed.len();
            change.diff.added += added.len();
        }
    }
}

//! The diff of a change to a file.

use std::time::Duration;

use crystal_state::text::count;
use crystal_state::tool::Diff;
use similar::{DiffTag, TextDiff};

/// After this long the diff is still right, but no longer the shortest.
const PATIENCE: Duration = Duration::from_millis(200);

pub fn between(before: &str, after: &str) -> Diff {
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(before, after);
    let changes = || diff.ops().iter().filter(|change| change.tag() != DiffTag::Equal);
    Diff {
        hunks: diff.unified_diff().to_string().replace("\r\n", "\n").into(),
        added: changes().map(|change| change.new_range().len()).sum(),
        removed: changes().map(|change| change.old_range().len()).sum(),
    }
}

/// `diff` with at most `length` bytes of hunks, and then a line that tells of the rest.
pub fn bounded(diff: Diff, length: usize) -> Diff {
    if diff.hunks.len() <= length {
        return diff;
    }
    let end = diff.hunks[..diff.hunks.floor_char_boundary(length)].rfind('\n').map_or(0, |at| at + 1);
    let (shown, rest) = diff.hunks.split_at(end);
    Diff { hunks: format!("{shown}\\ {} not shown\n", count(rest.lines().count(), "more line")).into(), ..diff }
}

//! What a search has found, in order, in bounded memory however much that is.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crystal_state::text::count;
use crystal_state::tool::{Allowance, Room};

/// How many files are named with their counts, and how many with the reason that they could not be read.
const MOST_COUNTED: usize = 100;
const MOST_UNREADABLE: usize = 3;

/// Where a path's lines stand among the others: by name, but ignored files last.
type Place = (bool, Vec<u8>);

/// The findings of all the threads of one search.
#[derive(Default)]
pub struct Matches {
    /// The lines of the first paths, of which few more are kept than any result can hold.
    lines: BTreeMap<Place, String>,
    bytes: usize,
    pub total: usize,
    pub paths: usize,
    /// The paths that have the most findings.
    counts: BTreeSet<(bool, Reverse<usize>, PathBuf)>,
    unreadable: usize,
    first_unreadable: BTreeSet<String>,
}

impl Matches {
    /// Notes that `path` has `total` findings, and the `lines` that show the first of them.
    pub fn add(&mut self, path: &Path, is_ignored: bool, total: usize, lines: impl FnOnce() -> String) {
        (self.total, self.paths) = (self.total + total, self.paths + 1);
        self.counts.insert((is_ignored, Reverse(total), path.into()));
        if self.counts.len() > MOST_COUNTED {
            self.counts.pop_last();
        }

        let place = (is_ignored, path.as_os_str().as_encoded_bytes().to_vec());
        if self.bytes >= Allowance::BYTES && self.lines.last_key_value().is_some_and(|(last, _)| place > *last) {
            return;
        }
        let lines = lines();
        self.bytes += lines.len();
        self.lines.insert(place, lines);
        while let Some(last) = self.lines.last_key_value().map(|(_, lines)| lines.len())
            && self.bytes - last >= Allowance::BYTES
        {
            self.lines.pop_last();
            self.bytes -= last;
        }
    }

    pub fn add_unreadable(&mut self, why: String) {
        self.unreadable += 1;
        self.first_unreadable.insert(why);
        if self.first_unreadable.len() > MOST_UNREADABLE {
            self.first_unreadable.pop_last();
        }
    }

    /// The first lines, as many as `room` holds, each with its line break.
    pub fn first_lines(&self, mut room: Room) -> Vec<&str> {
        let mut shown = Vec::new();
        for line in self.lines.values().flat_map(|lines| lines.split_inclusive('\n')) {
            if !room.holds(line) {
                break;
            }
            room = room.less(line);
            shown.push(line);
        }
        shown
    }

    /// Whether that many lines are all that was found.
    pub fn has_only(&self, lines: usize) -> bool {
        self.bytes < Allowance::BYTES && self.lines.values().map(|lines| lines.lines().count()).sum::<usize>() == lines
    }

    /// The paths with the most findings, and how many each has.
    pub fn counts(&self) -> impl Iterator<Item = (&Path, usize)> {
        self.counts.iter().map(|(_, Reverse(total), path)| (path.as_path(), *total))
    }

    /// A remark, if anything could not be read.
    pub fn unreadable(&self) -> Option<String> {
        let examples = Vec::from_iter(self.first_unreadable.iter().map(String::as_str)).join("; ");
        let remark =
            format!("[{} could not be read, so this may not be all: {examples}]", count(self.unreadable, "path"));
        (self.unreadable > 0).then_some(remark)
    }
}

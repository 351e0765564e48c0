//! Lists changed files within a budget. A long list folds into folders with counts, so every file is accounted for.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::change::Change;
use crate::tokens::{Tokens, estimate};

/// What the mark and the line break of one line cost.
const FRAMING: Tokens = 2;

/// A file, or a folder that stands for several.
#[derive(Clone, Copy, Default)]
struct Row {
    is_folder: bool,
    made: usize,
    altered: usize,
    deleted: usize,
    /// The place of its latest change among all.
    latest: usize,
}

/// The lines for the net `changes`, the latest first, with paths from the `workspace`.
pub fn lines(changes: &[Change], workspace: &Path, budget: Tokens) -> Vec<String> {
    let changed = changes.iter().enumerate().filter(|(_, change)| change.before != change.after && !change.is_folder());
    let rows = changed.map(|(latest, Change { path, before, after, .. })| {
        let (made, deleted) = (usize::from(before.is_none()), usize::from(after.is_none()));
        let row = Row { is_folder: false, made, altered: 1 - made - deleted, deleted, latest };
        (path.strip_prefix(workspace).unwrap_or(path).to_owned(), row)
    });
    let mut rows: BTreeMap<PathBuf, Row> = rows.collect();
    fold(&mut rows, budget);

    let mut rows: Vec<_> = rows.into_iter().collect();
    rows.sort_by_key(|(_, row)| Reverse(row.latest));
    rows.iter().map(|(path, row)| row.line(path)).collect()
}

/// Folds whichever folder has the most rows directly in it, until the rows fit or only one is left.
fn fold(rows: &mut BTreeMap<PathBuf, Row>, budget: Tokens) {
    let mut total: Tokens = rows.iter().map(|(path, row)| row.tokens(path)).sum();
    while total > budget && rows.len() > 1 {
        for folder in fullest_folders(rows) {
            let inside = rows.range(folder.clone()..).take_while(|(path, _)| path.starts_with(&folder));
            let inside: Vec<PathBuf> = inside.map(|(path, _)| path.clone()).collect();
            if inside.is_empty() || total <= budget {
                continue;
            }
            let mut folded = Row { is_folder: true, ..Row::default() };
            for (path, row) in inside.iter().filter_map(|path| rows.remove_entry(path)) {
                total -= row.tokens(&path);
                folded.add(row);
            }
            total += folded.tokens(&folder);
            rows.insert(folder, folded);
        }
    }
}

/// The folders to fold next, the fullest first. The workspace itself comes only when no other folder is left.
fn fullest_folders(rows: &BTreeMap<PathBuf, Row>) -> Vec<PathBuf> {
    let mut counts = BTreeMap::<&Path, usize>::new();
    for folder in rows.keys().filter_map(|path| path.parent()).filter(|folder| *folder != Path::new("")) {
        *counts.entry(folder).or_default() += 1;
    }
    let Some(&most) = counts.values().max() else { return vec![PathBuf::new()] };
    // Several are folded in each pass, so that a tree of many small folders takes few passes.
    let mut folders: Vec<_> = counts.into_iter().filter(|(_, count)| 2 * count > most).collect();
    folders.sort_by_key(|(folder, count)| Reverse((folder.components().count(), *count)));
    folders.into_iter().map(|(folder, _)| folder.to_owned()).collect()
}

impl Row {
    fn add(&mut self, other: Self) {
        self.made += other.made;
        self.altered += other.altered;
        self.deleted += other.deleted;
        self.latest = self.latest.max(other.latest);
    }

    fn tokens(&self, path: &Path) -> Tokens {
        estimate(&self.line(path)) + FRAMING
    }

    fn line(&self, path: &Path) -> String {
        let counts = [(self.made, "created"), (self.altered, "changed"), (self.deleted, "deleted")];
        let counts = counts.into_iter().filter(|(count, _)| *count > 0);
        if self.is_folder {
            let counts: Vec<String> = counts.map(|(count, verb)| format!("{count} {verb}")).collect();
            let folder = if path == Path::new("") { Path::new(".") } else { path };
            return format!("{}: {}", folder.join("").display(), counts.join(", "));
        }
        let remark = counts.filter(|_| self.altered == 0).map(|(_, verb)| format!(" ({verb})"));
        format!("{}{}", path.display(), remark.collect::<String>())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::change::{FileState, Fingerprint};

    fn change(path: &str, before: Option<&str>, after: Option<&str>) -> Change {
        let state = |content: &str| FileState::Content(Fingerprint(content.into()));
        let (before, after) = (before.map(state), after.map(state));
        Change::new(Path::new("/work").join(path), before, after)
    }

    #[test]
    fn a_file_that_is_as_it_was_is_not_listed() {
        let changes = [
            change("new", None, Some("a")),
            change("gone", Some("a"), None),
            change("/etc/other", Some("a"), Some("b")),
            change("restored", Some("a"), Some("a")),
            change("temporary", None, None),
        ];
        assert_eq!(lines(&changes, Path::new("/work"), 100), ["/etc/other", "gone (deleted)", "new (created)"]);
    }

    #[test]
    fn the_fullest_folder_folds_first() {
        let mut changes: Vec<_> = (0..120).map(|n| change(&format!("src/widgets/{n}.ts"), None, Some("a"))).collect();
        changes.extend(["src/main.ts", "a/b/c/deep.ts"].map(|path| change(path, Some("a"), Some("b"))));
        assert_eq!(
            lines(&changes, Path::new("/work"), 100),
            ["a/b/c/deep.ts", "src/main.ts", "src/widgets/: 120 created"]
        );
    }

    #[test]
    fn every_file_is_counted_whatever_the_budget() {
        let mut random = fastrand::Rng::with_seed(1);
        for budget in (0..600).step_by(20) {
            let mut path =
                |file: &str| (0..random.usize(..4)).map(|_| format!("d{}/", random.u8(..6))).collect::<String>() + file;
            let mut changes: Vec<_> = (0..300).map(|n| change(&path(&format!("f{n}")), None, Some("a"))).collect();
            changes.push(change("/elsewhere/file", None, Some("a")));
            let lines = lines(&changes, Path::new("/work"), budget);
            let count = |line: &String| {
                line.split_once(": ").map_or(1, |(_, rest)| rest.replace(" created", "").parse().unwrap())
            };
            assert_eq!(lines.iter().map(count).sum::<usize>(), 301, "{lines:?}");
            assert!(lines.len() == 1 || lines.iter().map(|line| estimate(line) + FRAMING).sum::<Tokens>() <= budget);
        }
    }
}

//! The text that Crystal puts into a result in place of something else, and that must never end up in a file.

/// Follows what `read` shows of a line that is too long.
pub const LINE_CUT: &str = "[line cut here; grep shows any part of it]";
/// Starts the last line of a page that is not the file's last.
pub const FILE_GOES_ON: &str = "[The file goes on. Read from offset ";
/// The same for a web page.
pub const PAGE_GOES_ON: &str = "[The page goes on, to ";
/// Stands for the rest of a long line in what `grep` shows.
pub const ELLIPSIS: &str = "[…]";
/// Stands for a secret.
pub const MASK: &str = "[secret hidden]";
/// Stands for bytes that are no text.
pub const REPLACEMENT: &str = "\u{fffd}";
/// Starts what stands for the middle of a result or an argument that compaction has shortened.
pub const SHORTENED: &str = "[… shortened: recall item ";
/// Stands for a result that compaction has pruned.
pub const PRUNED: &str = "Tool result omitted after compaction.";

/// In the middle of the note that stands for lines of a command's output.
const ARE_CUT: &str = " are cut. ";

/// Every marker. Of a note that holds numbers, only a part that never varies is listed.
const ALL: [&str; 10] =
    [LINE_CUT, FILE_GOES_ON, PAGE_GOES_ON, ELLIPSIS, MASK, REPLACEMENT, SHORTENED, PRUNED, " bytes left out]", ARE_CUT];

/// Stands for the lines from `first` to `last` of a command's output. The `advice` says where they are.
pub fn lines_cut(first: usize, last: usize, advice: &str) -> String {
    format!("[Lines {first} to {last}{ARE_CUT}{advice}]")
}

/// How many lines of output these `lines` of a result stand for, as one of them may be the note of [`lines_cut`].
pub fn count_with_cut_lines(lines: &[&str]) -> usize {
    let cut = |line: &str| {
        let (first, last) = line.strip_prefix("[Lines ")?.split_once(ARE_CUT)?.0.split_once(" to ")?;
        last.parse::<usize>().ok()?.checked_sub(first.parse().ok()?)?.checked_add(1)
    };
    lines.iter().map(|line| cut(line).unwrap_or(1)).fold(0, usize::saturating_add)
}

/// The markers that a file would hold more of if its text changed from `before` to `after`.
pub fn added(before: &str, after: &str) -> Vec<String> {
    let is_added =
        |marker: &&str| after.contains(marker) && after.matches(marker).count() > before.matches(marker).count();
    ALL.into_iter().filter(is_added).map(String::from).collect()
}

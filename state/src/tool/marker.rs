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

/// With those above, the parts that never vary of the notes about a long result and a long output.
const ALL: [&str; 10] = [
    LINE_CUT,
    FILE_GOES_ON,
    PAGE_GOES_ON,
    ELLIPSIS,
    MASK,
    REPLACEMENT,
    SHORTENED,
    PRUNED,
    " bytes left out]",
    " are cut. ",
];

/// The markers that a file would hold more of if its text changed from `before` to `after`.
pub fn added(before: &str, after: &str) -> Vec<String> {
    let is_added =
        |marker: &&str| after.contains(marker) && after.matches(marker).count() > before.matches(marker).count();
    ALL.into_iter().filter(is_added).map(String::from).collect()
}

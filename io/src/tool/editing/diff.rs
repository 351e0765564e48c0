//! A diff, cut to a size that can be shown or saved.

use crystal_state::change::Diff;
use crystal_state::text::count;

use crate::secrets::Secrets;

/// In a diff that is too long, what is left of a run of removed lines, and of the bytes of a line that is not new.
const REMOVALS_KEPT: usize = 20;
const WIDTH_KEPT: usize = 500;

/// `diff` as it may be shown or saved: with its secrets masked, and at most `length` bytes of hunks.
pub fn for_showing(diff: Diff, secrets: &Secrets, length: usize) -> Diff {
    bounded(Diff { hunks: secrets.mask(&diff.hunks).into(), ..diff }, length)
}

/// `diff` with at most `length` bytes of hunks, and lines that tell of the rest. Old lines are shortened first.
fn bounded(mut diff: Diff, length: usize) -> Diff {
    if diff.hunks.len() > length {
        diff.hunks = fold_old_lines(&diff.hunks).into();
    }
    if diff.hunks.len() <= length {
        return diff;
    }
    let end = diff.hunks[..diff.hunks.floor_char_boundary(length)].rfind('\n').map_or(0, |at| at + 1);
    let (shown, rest) = diff.hunks.split_at(end);
    Diff { hunks: format!("{shown}\\ {} not shown\n", count(rest.lines().count(), "more line")).into(), ..diff }
}

fn fold_old_lines(hunks: &str) -> String {
    let (mut folded, mut old, mut new, mut run) = (String::new(), 0, 0, 0);
    let mut lines = hunks.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        (old, new) = Diff::hunk_starts(line).unwrap_or((old, new));
        old += usize::from(line.starts_with([' ', '-']));
        new += usize::from(line.starts_with([' ', '+']));
        run = if line.starts_with('-') { run + 1 } else { 0 };
        if line.starts_with('+') || run <= REMOVALS_KEPT && line.len() <= WIDTH_KEPT {
            folded += line;
        } else if run <= REMOVALS_KEPT {
            folded.extend([line[..line.floor_char_boundary(WIDTH_KEPT)].trim_end(), "…\n"]);
        } else if !lines.peek().is_some_and(|next| next.starts_with('-')) {
            folded += &format!("\\ {} not shown\n", count(run - REMOVALS_KEPT, "more removed line"));
            // A new header keeps the numbers of the lines after it right.
            if lines.peek().is_some_and(|next| !next.starts_with('@')) {
                folded += &format!("@@ -{old} +{new} @@\n");
            }
        }
    }
    folded
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diff::between;

    #[test]
    fn what_is_added_is_shown_however_much_is_removed() {
        let hunks = bounded(between(&format!("a\n{}z\n", "old\n".repeat(1_000)), "a\nnew\nz\n"), 500).hunks;
        let end = "\\ 980 more removed lines not shown\n@@ -1002 +2 @@\n+new\n z\n";
        assert_eq!(*hunks, format!("@@ -1,1002 +1,3 @@\n a\n{}{end}", "-old\n".repeat(20)));

        let wide = "é".repeat(9_000) + "\n";
        for (before, after) in [(wide.repeat(2), format!("{wide}new\n")), ("\n".repeat(3_000_000), "new\n".into())] {
            assert!(bounded(between(&before, &after), 2_000).hunks.ends_with("\n+new\n"));
        }
    }
}

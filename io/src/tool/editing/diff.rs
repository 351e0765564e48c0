//! The diff of a change to a file.

use std::time::Duration;

use crystal_state::change::Diff;
use crystal_state::text::count;
use memchr::{memchr_iter, memchr2_iter, memrchr_iter};
use similar::{DiffOp, DiffTag, TextDiff};

use crate::secrets::Secrets;

/// After this long the diff is still right, but no longer the shortest.
const TIME_LIMIT: Duration = Duration::from_millis(200);
/// In both texts together, from the first change to the last. Comparing costs some tens of bytes for each.
const MOST_LINES: usize = 2_000_000;
const CONTEXT: usize = 3;
/// In a diff that is too long, what is left of a run of removed lines, and of the bytes of a line that is not new.
const REMOVALS_KEPT: usize = 20;
const WIDTH_KEPT: usize = 500;

pub fn between(before: &str, after: &str) -> Diff {
    let (skipped, before, after) = changed_part(before, after);
    let [removed, added] = [before, after].map(|text| memchr2_iter(b'\n', b'\r', text.as_bytes()).count());
    if removed + added > MOST_LINES {
        let [removed, added] = [before, after].map(|text| text.lines().count());
        let (first, next) = (skipped + 1, skipped + removed + 1);
        let mut hunks = format!("\\ The {removed} lines from line {first} are too many to compare. They become:\n");
        hunks += &format!("@@ -{next} +{first} @@\n");
        hunks.extend(after.lines().flat_map(|line| ["+", line, "\n"]));
        return Diff { hunks: hunks.into(), added, removed };
    }
    let diff = TextDiff::configure().timeout(TIME_LIMIT).diff_lines(before, after);
    let mut hunks = String::new();
    for hunk in diff.unified_diff().context_radius(CONTEXT).iter_hunks() {
        let [old, new] = [DiffOp::old_range, DiffOp::new_range].map(|range| {
            let start = skipped + hunk.ops().first().map_or(0, |first| range(first).start);
            match hunk.ops().iter().map(|change| range(change).len()).sum() {
                0 => format!("{start},0"),
                1 => format!("{}", start + 1),
                length => format!("{},{length}", start + 1),
            }
        });
        let text = hunk.to_string().replace("\r\n", "\n");
        hunks += &format!("@@ -{old} +{new} @@\n{}", text.split_once('\n').map_or("", |(_, lines)| lines));
    }
    let changes = || diff.ops().iter().filter(|change| change.tag() != DiffTag::Equal);
    Diff {
        hunks: hunks.into(),
        added: changes().map(|change| change.new_range().len()).sum(),
        removed: changes().map(|change| change.old_range().len()).sum(),
    }
}

/// How many lines the texts start with in common, and the texts without their common ends, but for some context.
fn changed_part<'a>(before: &'a str, after: &'a str) -> (usize, &'a str, &'a str) {
    let (old, new) = (before.as_bytes(), after.as_bytes());
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let start = memrchr_iter(b'\n', &old[..head]).nth(CONTEXT).map_or(0, |at| at + 1);
    let cut = memchr_iter(b'\n', &old[old.len() - tail..]).nth(CONTEXT).map_or(0, |at| tail - at - 1);
    (memchr_iter(b'\n', &old[..start]).count(), &before[start..old.len() - cut], &after[start..new.len() - cut])
}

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

    #[test]
    fn what_is_added_is_shown_however_much_is_removed() {
        let hunks = bounded(between(&format!("a\n{}z\n", "old\n".repeat(1_000)), "a\nnew\nz\n"), 500).hunks;
        let end = "\\ 980 more removed lines not shown\n@@ -1002 +2 @@\n+new\n z\n";
        assert_eq!(*hunks, format!("@@ -1,1002 +1,3 @@\n a\n{}{end}", "-old\n".repeat(20)));

        let wide = "é".repeat(9_000) + "\n";
        for (before, after) in [(wide.repeat(2), format!("{wide}new\n")), ("\n".repeat(MOST_LINES + 1), "new\n".into())]
        {
            assert!(bounded(between(&before, &after), 2_000).hunks.ends_with("\n+new\n"));
        }
    }

    #[test]
    fn leaving_out_the_common_ends_changes_no_hunk() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let lines: Vec<String> = (0..random.usize(..30)).map(|number| format!("{number} é\n")).collect();
            let mut changed = lines.clone();
            for edit in 0..random.usize(..4) {
                let start = random.usize(..=changed.len());
                let end = changed.len().min(start + random.usize(..3));
                changed.splice(start..end, random.bool().then(|| format!("new {edit} è\n")));
            }
            let (before, after) = (lines.concat(), changed.concat());
            let after = if random.bool() { after.trim_end() } else { &after };
            assert_eq!(
                *between(&before, after).hunks,
                TextDiff::from_lines(&*before, after).unified_diff().to_string()
            );
        }
    }

    #[test]
    fn millions_of_lines_are_compared_only_where_they_differ() {
        let blank = "\n".repeat(MOST_LINES);
        assert_eq!(
            &*between(&format!("{blank}a\n"), &format!("{blank}b\n")).hunks,
            "@@ -1999998,4 +1999998,4 @@\n \n \n \n-a\n+b\n"
        );
        assert!(between(&format!("a{blank}a"), &format!("b{blank}b")).hunks.contains("too many to compare"));
    }
}

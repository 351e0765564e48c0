//! Comparing two texts. Every comparison goes through [`compare`], so that the library's large code is compiled once.

use std::ops::Range;
use std::time::{Duration, Instant};

use crystal_state::change::Diff;
use memchr::{memchr_iter, memrchr_iter};
use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::{DiffOp, DiffTag, group_diff_ops};

/// After this long a comparison is still right, but no longer the shortest.
const TIME_LIMIT: Duration = Duration::from_millis(200);
/// The most lines that are compared, in both texts together. Comparing costs some tens of bytes for each.
const MOST_LINES: usize = 2_000_000;
/// How many unchanged lines are shown around a change.
const CONTEXT: usize = 3;

/// The pieces that differ between `old` and `new`, as a range in each. Past the `deadline` they are larger than need be.
pub fn changes(old: &[&str], new: &[&str], deadline: Option<Instant>) -> Vec<(Range<usize>, Range<usize>)> {
    let steps = compare(old, new, deadline);
    steps.iter().filter(|step| step.tag() != DiffTag::Equal).map(|step| (step.old_range(), step.new_range())).collect()
}

fn compare(old: &[&str], new: &[&str], deadline: Option<Instant>) -> Vec<DiffOp> {
    let mut steps = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) = myers::diff_deadline(&mut steps, old, 0..old.len(), new, 0..new.len(), deadline);
    steps.into_inner().into_inner().into_ops()
}

/// The lines of `text`, each with its line break.
pub(crate) fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// The unified diff of two versions of a file.
pub(crate) fn between(before: &str, after: &str) -> Diff {
    let (skipped, before, after) = changed_part(before, after);
    let [removed, added] = [before, after].map(|text| text.lines().count());
    if removed + added > MOST_LINES {
        let (first, next) = (skipped + 1, skipped + removed + 1);
        let mut hunks = format!("\\ The {removed} lines from line {first} are too many to compare. They become:\n");
        hunks += &format!("@@ -{next} +{first} @@\n");
        hunks.extend(after.lines().flat_map(|line| ["+", line, "\n"]));
        return Diff { hunks: hunks.into(), added, removed };
    }

    let (old, new) = (lines(before), lines(after));
    let (mut hunks, mut added, mut removed) = (String::new(), 0, 0);
    for hunk in group_diff_ops(compare(&old, &new, Some(Instant::now() + TIME_LIMIT)), CONTEXT) {
        let [old_span, new_span] = [DiffOp::old_range, DiffOp::new_range].map(|side| span(&hunk, side, skipped));
        hunks += &format!("@@ -{old_span} +{new_span} @@\n");
        for step in hunk {
            if step.tag() == DiffTag::Equal {
                push_lines(&mut hunks, ' ', &old[step.old_range()]);
            } else {
                push_lines(&mut hunks, '-', &old[step.old_range()]);
                push_lines(&mut hunks, '+', &new[step.new_range()]);
                removed += step.old_range().len();
                added += step.new_range().len();
            }
        }
    }
    Diff { hunks: hunks.into(), added, removed }
}

/// One `side` of a hunk's header: its first line and its length.
fn span(hunk: &[DiffOp], side: fn(&DiffOp) -> Range<usize>, skipped: usize) -> String {
    let start = skipped + hunk.first().map_or(0, |first| side(first).start);
    match hunk.iter().map(|step| side(step).len()).sum() {
        0 => format!("{start},0"),
        1 => format!("{}", start + 1),
        length => format!("{},{length}", start + 1),
    }
}

fn push_lines(hunks: &mut String, mark: char, lines: &[&str]) {
    for line in lines {
        hunks.push(mark);
        match line.strip_suffix("\r\n").or(line.strip_suffix('\n')) {
            Some(text) => hunks.extend([text, "\n"]),
            None => hunks.extend([line, "\n\\ No newline at end of file\n"]),
        }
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

#[cfg(test)]
mod tests {
    use similar::TextDiff;

    use super::*;

    #[test]
    fn only_a_line_feed_ends_a_line() {
        assert_eq!(&*between("a\r\nb\rc\r\n", "a\r\nb\rd\r\n").hunks, "@@ -1,2 +1,2 @@\n a\n-b\rc\n+b\rd\n");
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

//! Comparing two texts. Every comparison goes through [`compare`], so that the library's large code is compiled once.

use std::ops::Range;
use std::time::{Duration, Instant};

use crystal_state::change::Diff;
use encoding_rs::UTF_8;
use memchr::{memchr_iter, memrchr_iter};
use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::{DiffOp, DiffTag, group_diff_ops};

/// How long a comparison may take: this much, and a little for each piece. After that it is still right, but no longer
/// the shortest. Only texts that are both long and thoroughly reordered get so far.
const TIME_LIMIT: Duration = Duration::from_millis(200);
const TIME_PER_PIECE: Duration = Duration::from_micros(1);
/// The most lines that are compared, in both texts together. Comparing costs some tens of bytes for each.
const MOST_LINES: usize = 2_000_000;
/// How many unchanged lines are shown around a change.
const CONTEXT: usize = 3;

/// The pieces that differ between `old` and `new`, as a range in each.
pub fn changes(old: &[&str], new: &[&str]) -> Vec<(Range<usize>, Range<usize>)> {
    let changes = compare(old, new).into_iter().filter(|step| step.tag() != DiffTag::Equal);
    changes.map(|step| (step.old_range(), step.new_range())).collect()
}

/// The steps from `old` to `new`. The library may slide a change along equal pieces, so the common ends are kept from it:
/// they are the context that [`changed_part`] has left.
fn compare(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let (head, tail) = common_ends(old, new);
    let (old_end, new_end) = (old.len() - tail, new.len() - tail);
    let deadline = Instant::now() + TIME_LIMIT + TIME_PER_PIECE * (old.len() + new.len()) as u32;

    let mut middle = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) = myers::diff_deadline(&mut middle, old, head..old_end, new, head..new_end, Some(deadline));
    let mut steps = Vec::from_iter((head > 0).then_some(DiffOp::Equal { old_index: 0, new_index: 0, len: head }));
    steps.extend(middle.into_inner().into_inner().into_ops());
    steps.extend((tail > 0).then_some(DiffOp::Equal { old_index: old_end, new_index: new_end, len: tail }));
    steps
}

/// How many pieces `old` and `new` start with in common, and how many of the rest they end with.
fn common_ends<T: PartialEq>(old: &[T], new: &[T]) -> (usize, usize) {
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    (head, tail)
}

/// A version of a file as text to compare. Bytes that are not UTF-8 are written as `\xe9`, so that a change to them shows.
pub(crate) fn text(bytes: &[u8]) -> String {
    match UTF_8.decode(bytes) {
        (text, _, false) => text.into_owned(),
        (.., true) => {
            bytes.utf8_chunks().map(|run| format!("{}{}", run.valid(), run.invalid().escape_ascii())).collect()
        }
    }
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
    for hunk in group_diff_ops(compare(&old, &new), CONTEXT) {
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
    let (head, tail) = common_ends(old, new);
    let start = memrchr_iter(b'\n', &old[..head]).nth(CONTEXT).map_or(0, |at| at + 1);
    let cut = memchr_iter(b'\n', &old[old.len() - tail..]).nth(CONTEXT).map_or(0, |at| tail - at - 1);
    (memchr_iter(b'\n', &old[..start]).count(), &before[start..old.len() - cut], &after[start..new.len() - cut])
}

#[cfg(test)]
mod tests {
    use similar::TextDiff;

    use super::*;

    #[test]
    fn a_change_to_bytes_that_are_not_utf8_shows() {
        assert_eq!(&*between(&text(b"caf\xe9\n"), &text(b"caf\xe8\n")).hunks, "@@ -1 +1 @@\n-caf\\xe9\n+caf\\xe8\n");
    }

    #[test]
    fn hunks_apply_and_keep_their_context_among_lines_that_repeat() {
        let mut random = fastrand::Rng::with_seed(2);
        let some_lines = |random: &mut fastrand::Rng, most| -> Vec<&str> {
            (0..random.usize(..most)).map(|_| ["a\n", "}\n", "\n"][random.usize(..3)]).collect()
        };
        for _ in 0..2_000 {
            let old = some_lines(&mut random, 40);
            let mut new = old.clone();
            for _ in 0..random.usize(1..3) {
                let start = random.usize(..=new.len());
                new.splice(start..new.len().min(start + random.usize(..3)), some_lines(&mut random, 5));
            }
            let hunks = between(&old.concat(), &new.concat()).hunks;

            let (mut patched, mut next) = (Vec::new(), 0);
            for hunk in hunks.split("@@ -").skip(1) {
                let rows = lines(hunk);
                let start = Diff::hunk_starts(&format!("@@ -{}", rows[0])).unwrap().0.saturating_sub(1);
                patched.extend(&old[next..start]);
                patched.extend(rows[1..].iter().filter(|row| !row.starts_with('-')).map(|row| &row[1..]));
                next = start + rows[1..].iter().filter(|row| !row.starts_with('+')).count();
                let leading = rows[1..].iter().take_while(|row| row.starts_with(' ')).count();
                let trailing = rows.iter().rev().take_while(|row| row.starts_with(' ')).count();
                assert!((leading == CONTEXT || start == 0) && (trailing == CONTEXT || next == old.len()), "{hunks}");
            }
            patched.extend(&old[next..]);
            assert_eq!(patched, new, "{hunks}");
        }
    }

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

//! Finding where the hunks of a patch belong in a file, and making their changes.

use std::cell::Cell;
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use crystal_state::tool::patch::{Hunk, Line};

use super::{look_alikes, miss};

/// A long hunk in a file of equal lines nearly fits everywhere, and trying each place would take minutes.
const MOST_COMPARISONS: u64 = 20_000_000;

/// How closely the lines of a hunk must agree with the file's. The closest that finds a place is used.
#[derive(Clone, Copy)]
enum Closeness {
    Exact,
    /// Space at a line's end may differ.
    Trimmed,
    /// So may look-alike characters, and the indentation of lines that the hunk keeps.
    Loose,
}

/// Where a hunk goes.
struct Place<'a> {
    hunk: &'a Hunk<'a>,
    /// From 1, as the model is told of it.
    number: usize,
    closeness: Closeness,
    /// The lines of the file that it keeps or removes, from 0.
    lines: Range<usize>,
}

/// `text` with all the `hunks` made. The lines that they keep stay byte for byte as they are.
pub fn apply(text: &str, hunks: &[Hunk]) -> Result<String> {
    let lines: Vec<&str> = text.lines().collect();
    let (mut places, compared) = (Vec::<Place>::new(), &Cell::new(0));
    let check_effort = || {
        let most = MOST_COMPARISONS / 1_000_000;
        ensure!(
            compared.get() < MOST_COMPARISONS,
            "its hunks were not placed in {most} million comparisons of lines. Use shorter ones, and name the line above each after @@"
        );
        Ok(())
    };
    for (hunk, number) in hunks.iter().zip(1..) {
        let from = places.last().map_or(0, |place| place.lines.end);
        // Hunks should come in the file's order, and one that does not is looked for from the top.
        let place = find(&lines, hunk, number, from, compared).or_else(|| find(&lines, hunk, number, 0, compared));
        check_effort()?;
        places.push(place.with_context(|| explain_miss(text, &lines, hunk, number))?);
    }
    places.sort_by_key(|place| (place.lines.start, place.lines.end));
    for (index, place) in places.iter().enumerate() {
        let next = places.get(index + 1);
        if let Some(next) = next {
            ensure!(place.lines.end <= next.lines.start, "hunks {} and {} overlap", place.number, next.number);
        }
        check_is_the_only_place(&lines[..next.map_or(lines.len(), |next| next.lines.start)], place, compared)?;
    }
    check_effort()?;
    Ok(rewrite(text, &places))
}

fn find<'a>(lines: &[&str], hunk: &'a Hunk, number: usize, from: usize, compared: &Cell<u64>) -> Option<Place<'a>> {
    let closenesses = [Closeness::Exact, Closeness::Trimmed, Closeness::Loose];
    closenesses.into_iter().find_map(|closeness| {
        let start = find_start(lines, hunk, closeness, from, compared)?;
        Some(Place { hunk, number, closeness, lines: start..start + hunk.before().len() })
    })
}

fn find_start(lines: &[&str], hunk: &Hunk, closeness: Closeness, from: usize, compared: &Cell<u64>) -> Option<usize> {
    let mut anchored = None;
    for anchor in &hunk.anchors {
        anchored = Some(find_anchor(lines, anchor, anchored.map_or(from, |line| line + 1))?);
    }
    let expected: Vec<_> = hunk.lines.iter().filter(|line| !matches!(line, Line::Added(_))).collect();
    if expected.is_empty() {
        return Some(anchored.filter(|_| !hunk.is_at_end).map_or(lines.len(), |line| line + 1));
    }
    // A hunk may repeat its anchor as its first line.
    let (first, last) = (anchored.unwrap_or(from), lines.len().checked_sub(expected.len())?);
    let first = if hunk.is_at_end { first.max(last) } else { first };
    let fits_at = |start: &usize| {
        let mut pairs = expected.iter().zip(&lines[*start..]).inspect(|_| compared.set(compared.get() + 1));
        pairs.all(|(line, text)| agrees(line, text, closeness))
    };
    (first..=last).take_while(|_| compared.get() < MOST_COMPARISONS).find(fits_at)
}

/// An anchor is a whole line, or else the start of one.
fn find_anchor(lines: &[&str], anchor: &str, from: usize) -> Option<usize> {
    let rest = || lines.iter().map(|line| line.trim()).skip(from);
    rest()
        .position(|line| line == anchor)
        .or_else(|| rest().position(|line| line.starts_with(anchor)))
        .map(|at| from + at)
}

fn agrees(line: &Line, text: &str, closeness: Closeness) -> bool {
    let (Line::Kept(expected) | Line::Removed(expected) | Line::Added(expected)) = *line;
    match (closeness, line) {
        (Closeness::Exact, _) => text == expected,
        (Closeness::Trimmed, _) => text.trim_end() == expected.trim_end(),
        (Closeness::Loose, Line::Kept(_)) => look_alikes::are_alike(text.trim(), expected.trim()),
        (Closeness::Loose, _) => look_alikes::are_alike(text.trim_end(), expected.trim_end()),
    }
}

/// Refuses a hunk that fits a later place too, among the `lines` before the next hunk.
fn check_is_the_only_place(lines: &[&str], place: &Place, compared: &Cell<u64>) -> Result<()> {
    if place.hunk.is_at_end || (place.lines.is_empty() && place.hunk.anchors.is_empty()) {
        return Ok(());
    }
    let from = place.lines.start + usize::from(!place.lines.is_empty());
    if let Some(other) = find_start(lines, place.hunk, place.closeness, from, compared) {
        bail!(
            "hunk {} fits at line {} and at line {}. Add lines of context, or name the line above it after @@",
            place.number,
            place.lines.start + 1,
            other + 1
        );
    }
    Ok(())
}

fn explain_miss(text: &str, lines: &[&str], hunk: &Hunk, number: usize) -> String {
    let before = hunk.before().join("\n");
    match hunk.anchors.iter().find(|anchor| find_anchor(lines, anchor, 0).is_none()) {
        Some(anchor) => format!("no line is like `{anchor}`, which hunk {number} names after @@"),
        None if text.replace("\r\n", "\n").contains(&before) && (hunk.is_at_end || !hunk.anchors.is_empty()) => {
            format!("the lines of hunk {number} are in it, but not where its @@ or `*** End of File` says")
        }
        None => miss::explain(text, &before, &format!("hunk {number}")),
    }
}

fn rewrite(text: &str, places: &[Place]) -> String {
    let ending_of = |line: &str| if line.ends_with("\r\n") { "\r\n" } else { "\n" };
    // A last line with no break is given one meanwhile, so that lines can be added after it.
    let lacks_break = !text.is_empty() && !text.ends_with('\n');
    let usual = ending_of(text.split_inclusive('\n').next().unwrap_or_default());
    let text = [text, if lacks_break { usual } else { "" }].concat();
    let old: Vec<&str> = text.split_inclusive('\n').collect();

    let (mut new, mut next) = (String::with_capacity(text.len()), 0);
    for place in places {
        new.extend(old[next..place.lines.start].iter().copied());
        next = place.lines.start;
        for line in &place.hunk.lines {
            match line {
                Line::Kept(_) => new += old[next],
                Line::Removed(_) => {}
                Line::Added(text) => {
                    new.extend([*text, old.get(next.saturating_sub(1)).map_or(usual, |line| ending_of(line))])
                }
            }
            next += usize::from(!matches!(line, Line::Added(_)));
        }
    }
    new.extend(old[next..].iter().copied());
    if lacks_break {
        new.truncate(new.len().saturating_sub(ending_of(&new).len()));
    }
    new
}

#[cfg(test)]
mod tests {
    use crystal_state::tool::patch::{self, Action};

    use super::*;

    fn patched(text: &str, hunks: &str) -> String {
        let patch = format!("*** Begin Patch\n*** Update File: a\n{hunks}\n*** End Patch");
        let Ok(mut sections) = patch::parse(&patch) else { return String::new() };
        let Action::Update { hunks, .. } = sections.remove(0).action else { return String::new() };
        apply(text, &hunks).unwrap_or_else(|error| error.to_string())
    }

    const TWINS: &str = "def a():\n    return 1\ndef b():\n    return 1\n";

    #[test]
    fn a_hunk_goes_after_its_anchor() {
        assert_eq!(
            patched(TWINS, "@@ def b\n-    return 1\n+    return 2"),
            "def a():\n    return 1\ndef b():\n    return 2\n"
        );
        assert_eq!(
            patched(TWINS, "@@ def a():\n-    return 1\n+    pass"),
            "def a():\n    pass\ndef b():\n    return 1\n"
        );
        assert_eq!(
            patched(TWINS, "@@ def a():\n+    x()"),
            "def a():\n    x()\n    return 1\ndef b():\n    return 1\n"
        );
        assert_eq!(patched("a\nb\na\n", "@@\n-a\n+c\n*** End of File"), "a\nb\nc\n");
    }

    #[test]
    fn a_hunk_that_fits_twice_is_refused_unless_another_takes_that_place() {
        let hunk = "@@\n-    return 1\n+    return 2";
        assert!(patched(TWINS, hunk).starts_with("hunk 1 fits at line 2 and at line 4."));
        assert_eq!(patched(TWINS, &format!("{hunk}\n{hunk}")), TWINS.replace('1', "2"));
        assert!(patched(TWINS, "@@ def\n+    x()").starts_with("hunk 1 fits at line 2 and at line 4."));
    }

    #[test]
    fn hunks_may_come_in_any_order_but_not_overlap() {
        assert_eq!(patched("a\nb\nc\n", "@@ -3 +3 @@\n-c\n+C\n@@\n-a\n+A"), "A\nb\nC\n");
        assert_eq!(patched("a\nb\n", "@@\n a\n-b\n@@\n-a"), "hunks 2 and 1 overlap");
    }

    #[test]
    fn all_that_a_hunk_does_not_change_stays() {
        assert_eq!(patched("a \r\nb\r\nc", " a\n-b\n+x\n+y"), "a \r\nx\r\ny\r\nc");
        assert_eq!(patched("a\r\nb", "+c"), "a\r\nb\r\nc");
        assert_eq!(patched("\tit’s\nb\n", " it's\n-b\n+c"), "\tit’s\nc\n");
        assert_eq!(patched("", "+a"), "a\n");
    }

    #[test]
    fn a_miss_says_what_is_there() {
        assert!(patched(TWINS, " def a():\n-  return 1").contains("It differs only in whitespace."));
        assert!(patched(TWINS, "@@ def c():\n+x").starts_with("no line is like `def c():`"));
        assert!(patched(TWINS, "@@ def b():\n-def a():").contains("not where its @@"));
    }

    #[test]
    fn fuzzed_hunks_keep_every_line_that_they_do_not_name() {
        crystal_fuzz::text(&["a\r\nb\nc 压\nb|@@ a\n-b\n+d\n@@\n c 压\n+e\n*** End of File"], |sample| {
            let Some((text, hunks)) = sample.split_once('|') else { return };
            let result = patched(&format!("«first»\n{text}"), hunks);
            assert!(
                hunks.contains("first") || result.is_empty() || result.contains("«first»") || result.contains("hunk")
            );
        });
    }
}

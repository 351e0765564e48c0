//! A change to a file, with line numbers and colour.

use std::borrow::Cow;

use crystal_io::terminal::{Line, Style, Tint};
use crystal_state::change::Diff;

use crate::chat::layout::Paragraph;
use crate::chat::theme::{BAD, GOOD, dim, spaces, styled};

pub fn counts(diff: &Diff) -> Line {
    let count =
        |style, sign, lines| if lines == 0 { Line::default() } else { styled(style, &format!(" {sign}{lines}")) };
    count(GOOD, '+', diff.added) + count(BAD, '-', diff.removed)
}

/// A paragraph for each line, whose text goes through `show`.
pub fn paragraphs(diff: &Diff, show: fn(&str) -> Cow<str>) -> impl Iterator<Item = Paragraph> {
    let last_start = diff.hunks.lines().rev().find_map(Diff::hunk_starts).map_or(0, |(old, new)| old.max(new));
    let digits = last_start.saturating_add(diff.hunks.lines().count()).to_string().len();
    let (mut old, mut new) = (0, 0);
    diff.hunks.lines().enumerate().filter_map(move |(index, line)| {
        if let Some(starts) = Diff::hunk_starts(line) {
            (old, new) = starts;
            return (index > 0).then(|| Paragraph::hanging(spaces(digits + 1), dim("⋮")));
        }
        let (sign, text) = line.split_at_checked(1).unwrap_or((" ", line));
        let (number, style, tint) = match sign {
            "+" => (new, GOOD, Some(Tint::Added)),
            "-" => (old, BAD, Some(Tint::Removed)),
            " " => (new, Style::PLAIN, None),
            _ => return Some(Paragraph::hanging(spaces(digits + 4), dim(text))),
        };
        old += usize::from(sign != "+");
        new += usize::from(sign != "-");
        let mut body = styled(style, &show(text));
        body.tint = tint;
        Some(
            Paragraph::hanging(dim(&format!("  {number:>digits$} ")) + styled(style, sign) + spaces(1), body)
                .verbatim(),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chat::layout::{rows, texts};
    use crate::printable::revealed;

    #[test]
    fn lines_carry_their_numbers_in_the_file() {
        let hunks = "@@ -8,2 +8,3 @@\n keep\r\n-old\n+new\n+\u{202e}\n@@ -40 +41 @@\n-a\n+b\n".into();
        let paragraphs: Vec<_> = paragraphs(&Diff { hunks, added: 3, removed: 2 }, revealed).collect();
        let expected = ["   8   keep", "   9 - old", "   9 + new", "  10 + <U+202E>", "   ⋮", "  40 - a", "  41 + b"];
        assert_eq!(texts(&rows(&paragraphs, 40)), expected);
    }
}

//! How large a result may be, and how text is made to fit.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::tokens::{Tokens, estimate};

/// The most that one result may hold: these tokens, and a fixed number of lines and bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Allowance {
    pub tokens: Tokens,
}

impl Allowance {
    pub const LINES: usize = 2_000;
    pub const BYTES: usize = 50 * 1024;

    pub fn room(&self) -> Room {
        Room { tokens: self.tokens, lines: Self::LINES, bytes: Self::BYTES }
    }

    /// `text`, or as much of its head and end as fits around a note of what is left out.
    pub fn fit<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.room().holds(text) {
            return text.into();
        }
        let note = |bytes: usize| format!("\n[{bytes} bytes left out]\n");
        // The longest note leaves slack, as pieces can cost a token more together than apart.
        let (head, end) = self.room().less(&note(usize::MAX)).ends(text);
        [head, &note(text.len() - head.len() - end.len()), end].concat().into()
    }
}

/// What is left of an allowance.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    tokens: Tokens,
    lines: usize,
    bytes: usize,
}

impl Room {
    pub fn holds(&self, text: &str) -> bool {
        text.len() <= self.bytes && text.lines().count() <= self.lines && estimate(text) <= self.tokens
    }

    /// What is left once `text` is in it.
    pub fn less(self, text: &str) -> Self {
        Self {
            tokens: self.tokens.saturating_sub(estimate(text)),
            lines: self.lines.saturating_sub(text.lines().count()),
            bytes: self.bytes.saturating_sub(text.len()),
        }
    }

    pub fn at_most(self, bytes: usize) -> Self {
        Self { bytes: self.bytes.min(bytes), ..self }
    }

    /// That many `parts` of this room, if it has `whole` parts in all.
    pub fn share(self, parts: usize, whole: usize) -> Self {
        let tokens = self.tokens / whole as Tokens * parts as Tokens;
        Self { tokens, lines: self.lines / whole * parts, bytes: self.bytes / whole * parts }
    }

    /// The longest head and end of `text` that fit together, in whole lines unless that wastes much.
    ///
    /// The end gets three quarters, as that is where a program or a subagent gives its verdict.
    pub fn ends(self, text: &str) -> (&str, &str) {
        let head = self.share(1, 4).longest(|length| &text[..text.floor_char_boundary(length)]);
        let rest = &text[head.len()..];
        let end =
            self.share(3, 4).longest(|length| &rest[rest.ceil_char_boundary(rest.len().saturating_sub(length))..]);
        (
            head.rsplit_once('\n')
                .map(|(whole, _)| whole)
                .filter(|whole| whole.len() >= head.len() / 2)
                .unwrap_or(head),
            end.split_once('\n').map(|(_, whole)| whole).filter(|whole| whole.len() >= end.len() / 2).unwrap_or(end),
        )
    }

    /// The longest start of `text` that fits, in whole lines unless that wastes much. It has a character at least.
    pub fn page(self, text: &str) -> &str {
        /// A page and the lines around it can cost a few tokens more together than apart.
        const SLACK: Tokens = 8;
        let room = Self { tokens: self.tokens.saturating_sub(SLACK), ..self };
        let head = room.longest(|length| &text[..text.floor_char_boundary(length)]);
        match head.rfind('\n') {
            Some(end) if head.len() < text.len() && end >= head.len() / 2 => &head[..=end],
            _ => &text[..text.ceil_char_boundary(head.len().max(1))],
        }
    }

    fn longest<'a>(self, piece: impl Fn(usize) -> &'a str) -> &'a str {
        let (mut fits, mut too_long) = (0, self.bytes + 1);
        while too_long - fits > 1 {
            let length = fits.midpoint(too_long);
            if self.holds(piece(length)) {
                fits = length;
            } else {
                too_long = length;
            }
        }
        piece(fits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_text_keeps_whole_lines_of_its_head_and_end() {
        let text: String = (1..=5_000).map(|number| format!("line {number}\n")).collect();
        let fitted = Allowance { tokens: 100_000 }.fit(&text);
        assert!(fitted.starts_with("line 1\n") && fitted.ends_with("line 5000\n"));
        assert_eq!(fitted.lines().filter(|line| !text.contains(&format!("{line}\n"))).count(), 1);
        assert!((1_990..=2_000).contains(&fitted.lines().count()));
    }

    #[test]
    fn any_text_is_made_to_fit() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let pieces = ["\n", "压缩", "word ", "0f3a", "🦀"];
            let kinds = &pieces[random.usize(..2)..];
            let text: String = (0..random.usize(..20_000)).map(|_| kinds[random.usize(..kinds.len())]).collect();
            let allowance = Allowance { tokens: random.u64(50..30_000) };
            let fitted = allowance.fit(&text);
            assert!(allowance.room().holds(&fitted), "{allowance:?}");
            assert_eq!(fitted == text, allowance.room().holds(&text));
        }
    }
}

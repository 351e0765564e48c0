//! Finds all secrets in a text in one pass, by searching for known values and for the openings of shapes at once.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, Input, MatchKind};

use super::shapes::{self, SHAPES, Shape};

/// A secret whose value is known.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Known {
    /// What is searched for.
    text: String,
    /// Where the secret starts and ends in `text`.
    secret: (usize, usize),
}

impl Known {
    pub fn anywhere(value: &str) -> Self {
        Self::between("", value, "")
    }

    /// A value that could as well be ordinary text, and so is masked only in this context.
    pub fn between(before: &str, value: &str, after: &str) -> Self {
        Self { text: [before, value, after].concat(), secret: (before.len(), before.len() + value.len()) }
    }
}

/// An unchanging set of things to look for.
#[derive(Default)]
pub struct Scanner {
    known: Vec<Known>,
    shapes: &'static [Shape],
    /// Its patterns are `known` and then `shapes`. It is built for the first search.
    searcher: OnceLock<AhoCorasick>,
}

impl Scanner {
    pub fn with(&self, more: Vec<Known>) -> Self {
        let known: BTreeSet<_> = self.known.iter().cloned().chain(more).collect();
        Self { known: known.into_iter().collect(), shapes: self.shapes, searcher: OnceLock::new() }
    }

    pub fn with_shapes(&self) -> Self {
        Self { shapes: SHAPES, ..self.with(Vec::new()) }
    }

    /// Where the secrets in `text` are, in order and without overlap.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let searcher = self.searcher.get_or_init(|| {
            let searcher = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(self.patterns());
            searcher.expect("the patterns come from files of bounded size")
        });
        let (mut secrets, mut from) = (Vec::<Range<usize>>::new(), 0);
        while let Some(hit) = searcher.find(Input::new(text).range(from..)) {
            let index = hit.pattern().as_usize();
            match self.known.get(index) {
                Some(Known { secret: (start, end), .. }) => secrets.push(hit.start() + start..hit.start() + end),
                None => secrets.extend(self.shapes[index - self.known.len()].secrets_at(text, hit.range())),
            }
            from = secrets.last().map_or(0, |last| last.end).max(hit.start() + 1);
        }
        secrets
    }

    /// Where the end of `text` may be the start of a secret. That is its length if it cannot be.
    pub fn unfinished_from(&self, text: &str) -> usize {
        let of_known = self.known.iter().filter_map(|known| overlap(text, &known.text, 1));
        // One character is too little to hold back, as a program's prompt may well end in `:` or `-`.
        let of_openings = self.shapes.iter().filter_map(|shape| overlap(text, shape.first_text(), 2));
        let opened = shapes::open_at_end(self.shapes, text);
        of_known.chain(of_openings).chain(opened).min().unwrap_or(text.len())
    }

    fn patterns(&self) -> impl Iterator<Item = &str> {
        self.known.iter().map(|known| known.text.as_str()).chain(self.shapes.iter().map(|shape| shape.opening))
    }
}

/// Where `text` ends with at least `least` bytes of the start of `pattern`.
fn overlap(text: &str, pattern: &str, least: usize) -> Option<usize> {
    let (text, pattern) = (text.as_bytes(), pattern.as_bytes());
    let earliest = text.len().saturating_sub(pattern.len());
    let mut starts = memchr::memchr_iter(*pattern.first()?, &text[earliest..]).map(|start| earliest + start);
    starts.find(|&start| text.len() - start >= least && pattern.starts_with(&text[start..]))
}

//! Finds the terms of a query in a text, and scores the places where they come together.

use std::ops::Range;

use memchr::memmem::Finder;

use super::terms::{MOST_TERMS, Term};

/// Terms that share a line count twice, if they are within this many bytes.
const CLOSE: usize = 160;
/// Terms count as together if they are within this many bytes, on either side.
pub const NEAR: usize = 240;
/// How much of its weight a term has inside a longer word, as `port` has in `import`.
const INSIDE_A_WORD: f32 = 0.3;

/// A set of terms. Each has one bit for being there at all, and another for starting a word.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Found(u64);

impl Found {
    fn one(term: usize, starts_word: bool) -> Self {
        Self(1 << term | u64::from(starts_word) << (MOST_TERMS + term))
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn starts_a_word(self, term: usize) -> bool {
        self.0 >> (MOST_TERMS + term) & 1 == 1
    }

    fn bits(self) -> impl Iterator<Item = usize> {
        let without_lowest = |bits: &u64| Some(bits & bits.wrapping_sub(1));
        let remainders = std::iter::successors(Some(self.0), without_lowest).take_while(|bits| *bits != 0);
        remainders.map(|bits| bits.trailing_zeros() as usize)
    }
}

/// A place in a text at which terms come together.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// The offset of its first term.
    pub at: usize,
    on_its_line: Found,
    nearby: Found,
}

/// How often each term has been seen in how much text.
#[derive(Clone)]
pub struct Counts {
    pub bytes: u64,
    by_bit: [u64; 2 * MOST_TERMS],
}

impl Default for Counts {
    fn default() -> Self {
        Self { bytes: 0, by_bit: [0; _] }
    }
}

impl Counts {
    pub fn add(&mut self, other: &Self) {
        self.bytes += other.bytes;
        self.by_bit.iter_mut().zip(other.by_bit).for_each(|(count, more)| *count += more);
    }

    /// The rarer a term is, the more it weighs: this is its inverse document frequency.
    pub fn weights(&self, terms: &[Term]) -> Weights {
        let passages = (self.bytes / NEAR as u64 + 1) as f32;
        let rarity = |bit: usize| (1.0 + passages / (self.by_bit[bit] as f32 + 0.5)).ln();
        let mut weights = [0.0; _];
        for (index, term) in terms.iter().enumerate() {
            weights[index] = term.share * INSIDE_A_WORD * rarity(index);
            weights[MOST_TERMS + index] = term.share * (1.0 - INSIDE_A_WORD) * rarity(MOST_TERMS + index);
        }
        Weights(weights)
    }
}

/// How telling each term is.
pub struct Weights([f32; 2 * MOST_TERMS]);

impl Weights {
    fn of(&self, found: Found) -> f32 {
        found.bits().map(|bit| self.0[bit]).sum()
    }

    pub fn score(&self, place: &Place) -> f32 {
        self.of(place.on_its_line) + self.of(place.nearby)
    }

    /// No place in a text that has only these terms scores more.
    pub fn ceiling(&self, found: Found) -> f32 {
        2.0 * self.of(found)
    }
}

/// Looks for the terms of one query in one text after another.
pub struct Matcher<'a> {
    finders: Vec<(usize, Finder<'a>)>,
    /// The latest text in lower case, and where each term is in it.
    lower: Vec<u8>,
    hits: Vec<(usize, Found)>,
    pub counts: Counts,
}

impl<'a> Matcher<'a> {
    pub fn new(terms: &'a [Term]) -> Self {
        let finders = terms.iter().enumerate();
        let finders =
            finders.flat_map(|(index, term)| term.spellings.iter().map(move |text| (index, Finder::new(text))));
        Self { finders: finders.collect(), lower: Vec::new(), hits: Vec::new(), counts: Counts::default() }
    }

    /// Tells which terms `text` has. It may be plain text, or a line of JSON as it stands.
    pub fn look(&mut self, text: &[u8]) -> Found {
        self.lower.clear();
        self.lower.extend(text.iter().map(u8::to_ascii_lowercase));
        self.hits.clear();
        self.counts.bytes += text.len() as u64;
        let mut all = Found::default();
        for (term, finder) in &self.finders {
            for at in finder.find_iter(&self.lower) {
                let starts_word = starts_word(text, at);
                self.counts.by_bit[*term] += 1;
                self.counts.by_bit[MOST_TERMS + term] += u64::from(starts_word);
                self.hits.push((at, Found::one(*term, starts_word)));
                all = all.and(Found::one(*term, starts_word));
            }
        }
        all
    }

    /// A place for each term in the text that was last looked at.
    pub fn places(&mut self) -> impl Iterator<Item = Place> {
        self.hits.sort_by_key(|(at, _)| *at);
        let (hits, lower) = (&self.hits, &self.lower);
        let mut first_nearby = 0;
        hits.iter().map(move |&(at, _)| {
            while hits[first_nearby].0 + NEAR < at {
                first_nearby += 1;
            }
            let line = at..line_around(lower, at).end;
            let mut place = Place { at, on_its_line: Found::default(), nearby: Found::default() };
            for &(other, found) in hits[first_nearby..].iter().take_while(|(other, _)| *other <= at + NEAR) {
                place.nearby = place.nearby.and(found);
                if line.contains(&other) {
                    place.on_its_line = place.on_its_line.and(found);
                }
            }
            place
        })
    }
}

/// The line of `text` that holds the byte `at`, as far as it is close to it.
pub fn line_around(text: &[u8], at: usize) -> Range<usize> {
    let reach = at.saturating_sub(CLOSE)..text.len().min(at + CLOSE);
    let is_break = |index: &usize| text[*index] == b'\n' || text.get(index + 1) == Some(&b'n');
    let breaks = |range: Range<usize>| {
        let start = range.start;
        memchr::memchr2_iter(b'\n', b'\\', &text[range]).map(move |index| start + index).filter(is_break)
    };
    breaks(reach.start..at).next_back().map_or(reach.start, |index| index + 1)
        ..breaks(at..reach.end).next().unwrap_or(reach.end)
}

/// Whether a word starts at this byte. Each part of `parseHTTPHeader2` is a word, and so is what follows `\n` in JSON.
fn starts_word(text: &[u8], at: usize) -> bool {
    let (before, first) = match text[..=at] {
        [.., b'\\', b'n' | b't' | b'r', _] => return true,
        [.., before, first] => (before, first),
        _ => return true,
    };
    let is_capitalised = || text.get(at + 1).is_some_and(u8::is_ascii_lowercase);
    !before.is_ascii_alphanumeric()
        || !first.is_ascii()
        || before.is_ascii_digit() != first.is_ascii_digit()
        || (first.is_ascii_uppercase() && (before.is_ascii_lowercase() || is_capitalised()))
}

#[cfg(test)]
mod tests {
    use super::super::terms;
    use super::*;

    fn best_score(query: &str, text: &str) -> f32 {
        let terms = terms::of(query);
        let (weights, mut matcher) = (Counts::default().weights(&terms), Matcher::new(&terms));
        matcher.look(text.as_bytes());
        matcher.places().map(|place| weights.score(&place)).fold(0.0, f32::max)
    }

    #[test]
    fn terms_score_more_as_words_and_the_closer_they_are() {
        let apart = format!("staging{}port", " ".repeat(NEAR));
        let texts = ["staging port", "staging\nport", &apart, "import", "nothing"];
        let scores = texts.map(|text| best_score("staging port", text));
        assert!(scores.is_sorted_by(|a, b| a > b), "{scores:?}");
    }

    #[test]
    fn words_start_inside_identifiers_and_after_escapes() {
        for text in ["myPort", "HTTPPort", "my_port", "8port", r"a\nport", "端port"] {
            assert_eq!(best_score("port", text), best_score("port", "port"), "{text}");
        }
    }
}

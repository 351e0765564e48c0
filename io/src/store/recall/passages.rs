//! Ranking the passages of the items that the scan found.

use std::collections::HashSet;
use std::io;
use std::ops::{ControlFlow, Range};

use crystal_state::conversation::Record;
use crystal_state::id::ItemNumber;

use super::scan::Scanned;
use crate::store::archive::Archive;

/// A passage is two neighbouring pieces, so that words on either side of a boundary are still together in one.
const PIECE: usize = 240;
const PER_ITEM: usize = 2;
/// How soon repeats of a term stop adding to its score. Logs repeat themselves, so it is low.
const SATURATION: f32 = 0.4;
/// What a term is worth inside a longer word, as `port` in `import`.
const INSIDE_A_WORD: f32 = 0.4;
const EXACT_QUOTE: f32 = 1.5;

pub struct Passage {
    pub item: ItemNumber,
    pub source: String,
    /// In characters from the start of the item.
    pub offset: usize,
    pub text: String,
    score: f32,
}

/// The best first, and of equals the newest. Text that recurs is given once.
pub fn best(archive: &Archive, scanned: &Scanned, terms: &[String], query: &str) -> io::Result<Vec<Passage>> {
    let quote = query.trim().to_ascii_lowercase();
    let mut passages = Vec::new();
    for &offset in &scanned.candidates {
        let record = archive.lines(offset, |line| ControlFlow::Break(line.record()))?.flatten();
        let Some(Record { number, item, .. }) = record else { continue };
        let Some((source, text)) = item.readable() else { continue };
        let lower = text.to_ascii_lowercase();
        let score = |span: &Range<usize>| {
            let passage = &lower[span.clone()];
            let sum: f32 = terms
                .iter()
                .zip(&scanned.weights)
                .map(|(term, weight)| weight * presence(passage, &text[span.clone()], term))
                .sum();
            if passage.contains(&quote) { sum * EXACT_QUOTE } else { sum }
        };
        let mut spans: Vec<(f32, Range<usize>)> = spans(&text).into_iter().map(|span| (score(&span), span)).collect();
        for _ in 0..PER_ITEM {
            let top = spans.iter().max_by(|a, b| a.0.total_cmp(&b.0)).filter(|(score, _)| *score > 0.0);
            let Some((score, span)) = top.cloned() else { break };
            spans.retain(|(_, other)| other.end <= span.start || other.start >= span.end);
            let offset = text[..span.start].chars().count();
            passages.push(Passage { item: number, source: source.clone(), offset, text: text[span].into(), score });
        }
    }
    passages.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.item.cmp(&a.item)));
    let mut seen = HashSet::new();
    passages.retain(|passage| seen.insert(gist(&passage.text, terms)));
    Ok(passages)
}

/// The lines that hold a term, which are the same however often a text recurs and wherever it was cut.
fn gist(passage: &str, terms: &[String]) -> String {
    let lower = passage.to_ascii_lowercase();
    lower.lines().filter(|line| terms.iter().any(|term| line.contains(term))).collect()
}

/// BM25's weight for how often a term is in a passage. Passages are of one size, so length plays no part.
fn presence(lower: &str, original: &str, term: &str) -> f32 {
    let starts_word = |at: usize| {
        let (before, first) = (original[..at].chars().next_back(), original[at..].chars().next());
        let camel = before.is_some_and(char::is_lowercase) && first.is_some_and(char::is_uppercase);
        camel || !before.is_some_and(|c| c.is_ascii_alphanumeric()) || !term.is_ascii()
    };
    let (mut count, mut worth) = (0.0, INSIDE_A_WORD);
    for (at, _) in lower.match_indices(term) {
        count += 1.0;
        if starts_word(at) {
            worth = 1.0;
        }
    }
    worth * count * (SATURATION + 1.0) / (count + SATURATION)
}

/// Overlapping spans that cover the text, and end at line ends where lines are short enough.
fn spans(text: &str) -> Vec<Range<usize>> {
    let mut cuts = vec![0];
    while let Some(&start) = cuts.last().filter(|&&start| start < text.len()) {
        let least = text.ceil_char_boundary(start + PIECE);
        let reach = &text[least..text.ceil_char_boundary(least + PIECE)];
        cuts.push(least + reach.find('\n').or(reach.find(' ')).map_or(0, |gap| gap + 1));
    }
    if cuts.len() <= 2 {
        std::iter::once(0..text.len()).collect()
    } else {
        cuts.windows(3).map(|cut| cut[0]..cut[2]).collect()
    }
}

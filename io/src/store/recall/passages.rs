//! Ranks the passages of the candidates that a scan found.

use std::collections::HashSet;
use std::io;
use std::ops::Range;

use super::matching::{Matcher, NEAR, Weights, line_around};
use super::scan::{Candidate, Scanned};
use super::sources::{Source, Sources};
use super::terms::Term;
use crate::Secrets;

const PER_CANDIDATE: usize = 2;
/// What a score is multiplied by where the query stands word for word.
const EXACT_QUOTE: f32 = 1.25;

/// A few lines that match a query.
pub struct Passage {
    pub source: Source,
    /// Where its item or its block of output starts in the source.
    pub chunk: u64,
    /// How many characters and how many lines of that item or block come before it.
    pub characters_before: usize,
    pub lines_before: usize,
    pub text: String,
    /// The line that matches best, which is the same however often a text recurs.
    line: String,
    score: f32,
}

/// The best first, and of equals the newest. Text that recurs is given once.
pub fn best(
    sources: &Sources,
    scanned: &Scanned,
    terms: &[Term],
    query: &str,
    secrets: &Secrets,
) -> io::Result<Vec<Passage>> {
    let (mut matcher, quote) = (Matcher::new(terms), query.trim().to_ascii_lowercase());
    let mut passages = Vec::new();
    for candidate in &scanned.candidates {
        // The whole text is masked, as a passage might hold only half of a secret.
        let text = text_of(sources, candidate)?;
        passages.extend(passages_of(candidate, &secrets.mask(&text), &mut matcher, &scanned.weights, &quote));
    }
    passages.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.source.cmp(&b.source)).then(b.chunk.cmp(&a.chunk)));
    let mut lines = HashSet::new();
    passages.retain(|passage| lines.insert(passage.line.clone()));
    Ok(passages)
}

fn text_of(sources: &Sources, candidate: &Candidate) -> io::Result<String> {
    Ok(match candidate.source {
        Source::Conversation(index) => {
            let record = sources.conversations[index].archive.item_at(candidate.offset)?;
            record.and_then(|record| record.item.readable()).unwrap_or_default()
        }
        Source::Output(index) => String::from_utf8_lossy(&sources.outputs[index].block(candidate.offset)?).into(),
    })
}

fn passages_of(
    candidate: &Candidate,
    text: &str,
    matcher: &mut Matcher,
    weights: &Weights,
    quote: &str,
) -> Vec<Passage> {
    matcher.look(text.as_bytes());
    let mut places: Vec<(f32, usize)> = matcher.places().map(|place| (weights.score(&place), place.at)).collect();
    let mut passages = Vec::new();
    while passages.len() < PER_CANDIDATE
        && let Some(&(score, at)) = places.iter().rev().max_by(|a, b| a.0.total_cmp(&b.0))
    {
        let span = span_around(text, at);
        places.retain(|(_, other)| !span.contains(other));
        let is_quoted = text[span.clone()].to_ascii_lowercase().contains(quote);
        passages.push(Passage {
            source: candidate.source,
            chunk: candidate.offset,
            characters_before: text[..span.start].chars().count(),
            lines_before: text[..span.start].matches('\n').count(),
            text: text[span].into(),
            line: String::from_utf8_lossy(&text.as_bytes()[line_around(text.as_bytes(), at)]).trim().into(),
            score: if is_quoted { score * EXACT_QUOTE } else { score },
        });
    }
    passages
}

/// What is near the byte `at`, in whole lines where the lines are short enough.
fn span_around(text: &str, at: usize) -> Range<usize> {
    let (start, end) = (text.floor_char_boundary(at.saturating_sub(NEAR)), text.ceil_char_boundary(at + NEAR));
    let before = &text[text.floor_char_boundary(start.saturating_sub(NEAR / 2))..start];
    let after = &text[end..text.ceil_char_boundary(end + NEAR / 2)];
    let start = match before.rfind('\n') {
        Some(index) => start - before.len() + index + 1,
        None if before.len() == start => 0,
        None => start,
    };
    let end = match after.find('\n') {
        Some(index) => end + index,
        None if end + after.len() == text.len() => text.len(),
        None => end,
    };
    start..end
}

//! The pass over every source, which parses nothing, and holds the same memory however much there is to read.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::ops::{ControlFlow, Range};

use super::matching::{Counts, Matcher, Place, Weights, line_around};
use super::sources::{Chunk, Source, Sources};
use super::terms::Term;
use crate::Cancel;
use crate::store::parallel::share_out;

/// How many items are worth parsing.
const CANDIDATES: usize = 160;
/// A worker keeps more than that, since it does not yet know how rare each term will turn out to be.
const KEPT: usize = 4 * CANDIDATES;
/// The most bytes that a worker takes on at a time.
const SHARE: u64 = 4 << 20;

/// An item, or a block of a command's output, in which telling terms come together.
pub struct Candidate {
    pub source: Source,
    pub offset: u64,
    best: Place,
    /// A hash of the line at that place. A file that was read again and again crowds out nothing.
    line: u64,
}

/// What a scan found.
pub struct Scanned {
    pub weights: Weights,
    pub candidates: Vec<Candidate>,
}

pub fn scan(sources: &Sources, terms: &[Term], cancel: &Cancel) -> io::Result<Scanned> {
    let shares = sources.extents().flat_map(|(source, Range { start, end })| {
        (start..end).step_by(SHARE as usize).map(move |start| (source, start..end.min(start + SHARE)))
    });
    let workers = share_out(
        &shares.collect::<Vec<_>>(),
        || Worker::new(terms),
        |worker, (source, range)| {
            sources.chunks(*source, range.clone(), |chunk| {
                worker.look(*source, chunk);
                if cancel.is_cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })
        },
    )?;

    let (mut counts, mut candidates) = (Counts::default(), Vec::new());
    for worker in workers {
        counts.add(&worker.matcher.counts);
        candidates.extend(worker.candidates);
    }
    let weights = counts.weights(terms);
    keep_best(&mut candidates, &weights, CANDIDATES);
    Ok(Scanned { weights, candidates })
}

/// Leaves the best first, and of equals the newest.
fn keep_best(candidates: &mut Vec<Candidate>, weights: &Weights, most: usize) {
    candidates.sort_unstable_by(|a, b| {
        let by_score = weights.score(&b.best).total_cmp(&weights.score(&a.best));
        by_score.then(a.source.cmp(&b.source)).then(b.offset.cmp(&a.offset))
    });
    let mut lines = HashSet::new();
    candidates.retain(|candidate| lines.insert(candidate.line));
    candidates.truncate(most);
}

struct Worker<'a> {
    terms: &'a [Term],
    matcher: Matcher<'a>,
    /// The weights by what has been read so far, and how many bytes that was.
    weights: Weights,
    weighed_at: u64,
    candidates: Vec<Candidate>,
    /// The worst place that was kept when the candidates last overflowed.
    worst_kept: Option<Place>,
}

impl<'a> Worker<'a> {
    fn new(terms: &'a [Term]) -> Self {
        let (matcher, weights) = (Matcher::new(terms), Counts::default().weights(terms));
        Self { terms, matcher, weights, weighed_at: 0, candidates: Vec::new(), worst_kept: None }
    }

    fn look(&mut self, source: Source, Chunk { offset, bytes, kind }: Chunk) {
        let found = self.matcher.look(bytes);
        let read = self.matcher.counts.bytes;
        if read > self.weighed_at + self.weighed_at / 16 {
            (self.weights, self.weighed_at) = (self.matcher.counts.weights(self.terms), read);
        }
        let weights = &self.weights;
        if self.worst_kept.is_some_and(|worst| weights.ceiling(found) < weights.score(&worst)) {
            return;
        }
        let scored = self.matcher.places().map(|place| (weights.score(&place), place));
        let Some((_, best)) = scored.max_by(|a, b| a.0.total_cmp(&b.0)) else { return };
        let mut line = DefaultHasher::new();
        // A summary or a diff may repeat a line that is searched only where it first stood.
        (kind.map(|kind| kind as u8), &bytes[line_around(bytes, best.at)]).hash(&mut line);
        self.candidates.push(Candidate { source, offset, best, line: line.finish() });
        if self.candidates.len() == 2 * KEPT {
            keep_best(&mut self.candidates, weights, KEPT);
            self.worst_kept = self.candidates.get(CANDIDATES).map(|candidate| candidate.best);
        }
    }
}

//! What a model can see of a file in its transcript as that stands, and so what it may write there.
//!
//! It is worked out from the transcript each time. What a summary, a prune or a cut has taken away no longer counts,
//! and neither does what another agent has read.

use std::collections::BTreeMap;
use std::path::Path;

use super::{Entry, Round, Transcript};
use crate::change::Fingerprint;
use crate::tool::{Outcome, Seen, marker};

/// The line after the last of any file.
const END: u64 = u64::MAX;

impl Transcript {
    /// Why the model may not replace all of the file that it calls `name`, which holds `current`.
    pub fn why_not_replaceable(&self, name: &str, path: &Path, current: &Fingerprint) -> Option<String> {
        // For each content that the file has had, the line that follows each line at which a page starts.
        let mut pages: BTreeMap<&Fingerprint, BTreeMap<u64, u64>> = BTreeMap::new();
        for reading in self.outcomes().flat_map(Outcome::readings).filter(|reading| reading.path == path) {
            let (first, next) = match &reading.seen {
                Some(Seen::Lines { first, next }) => (*first, next.unwrap_or(END)),
                Some(Seen::EditOf(earlier)) if pages.get(earlier).is_some_and(|pages| first_unseen(pages) == END) => {
                    (1, END)
                }
                Some(Seen::EditOf(_)) | None => (1, 1),
            };
            let known = pages.entry(&reading.content).or_default().entry(first).or_default();
            *known = next.max(*known);
        }
        let problem = match pages.get(current).map(first_unseen) {
            Some(END) => return None,
            Some(line) => format!(
                "You have not seen all of {name} as it is now, from line {line} on. Read the rest first. A page with \
                 a cut, masked or undecoded line does not count, so such a file can only be changed with edit."
            ),
            None if pages.is_empty() => format!(
                "{name} exists and you have not read it, or that is no longer in your context. Read it first, or use edit."
            ),
            None => format!("{name} has changed since you last read it. Read it again before you replace it."),
        };
        Some(problem)
    }

    /// Why the model may not put `marker` into a file: it has been shown it in place of something else.
    pub fn why_not_writable(&self, marker: &str) -> Option<String> {
        let in_outcome = |outcome: &Outcome| {
            // All but the last line of a page that was shown whole is the file's own text.
            let is_whole = outcome.readings().any(|reading| reading.seen.is_some());
            let own = if is_whole { outcome.text.rfind('\n').unwrap_or(0) } else { 0 };
            outcome.text[own..].contains(marker)
        };
        let in_entry = |entry: &Entry| match entry {
            Entry::Message(message) => message.text.contains(marker),
            Entry::Round(round) => {
                marker == marker::SHORTENED && round.reply().calls().any(|call| call.arguments.contains(marker))
            }
        };
        // The model may remember a mask from a result that compaction has taken away since.
        let may_remember = marker == marker::MASK
            && (self.summary().is_some() || self.outcomes().any(|outcome| outcome.text.contains(marker::PRUNED)));
        (may_remember || self.outcomes().any(in_outcome) || self.to_send().iter().any(in_entry)).then(|| {
            format!(
                "Nothing was written. `{}` is Crystal's mark for text that was cut, masked or could not be decoded, \
                 and not the text itself. Use edit on the other lines, or copy the real text with a command.",
                marker.trim()
            )
        })
    }

    fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        let rounds = self.slots().iter().filter_map(|slot| slot.entry.round());
        rounds.flat_map(Round::results).map(|result| &result.outcome)
    }
}

fn first_unseen(pages: &BTreeMap<u64, u64>) -> u64 {
    pages.iter().fold(1, |unseen, (&first, &next)| if first <= unseen { unseen.max(next) } else { unseen })
}

//! Clearing old tool results, which needs no model.

use crate::conversation::{PRUNED, Revision, Transcript};
use crate::settings::MicroCompaction;
use crate::tokens::Tokens;

/// The revision that clears what `limits` do not protect, if that is enough to be worth a cache miss.
pub fn plan(transcript: &Transcript, limits: &MicroCompaction) -> Option<Revision> {
    let slots = transcript.slots();
    let turn_starts = slots.iter().enumerate().filter(|(_, slot)| slot.starts_turn());
    let (protected_from, _) = turn_starts.rev().nth(limits.protect_turns.saturating_sub(1))?;

    let rounds = slots[..protected_from].iter().filter_map(|slot| Some((slot.number, slot.entry.round()?)));
    let results =
        rounds.flat_map(|(number, round)| round.numbered_results().iter().enumerate().map(move |at| (number, at)));
    let mut passed: Tokens = 0;
    let mut unprotected = results
        .rev()
        .filter(|(_, (_, answer))| answer.result.outcome.success && *answer.result.outcome.text != *PRUNED)
        .skip_while(|(_, (_, answer))| {
            passed += answer.tokens;
            passed <= limits.protect_tokens
        })
        .peekable();

    let &(round, (index, _)) = unprotected.peek()?;
    let removed: Tokens = unprotected.map(|(_, (_, answer))| answer.tokens).sum();
    (removed > limits.minimum_tokens).then_some(Revision::Prune { round, results: index + 1 })
}

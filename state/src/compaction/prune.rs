//! Clearing old tool results, which needs no model.

use crate::conversation::{PRUNED, Revision, Transcript};
use crate::settings::MicroCompaction;
use crate::tokens::Tokens;

/// The revision that clears what `limits` do not protect, if that is enough to be worth a cache miss.
pub fn plan(transcript: &Transcript, limits: &MicroCompaction) -> Option<Revision> {
    let slots = transcript.slots();
    let turn_starts = slots.iter().enumerate().filter(|(_, slot)| slot.starts_turn());
    let (protected_from, _) = turn_starts.rev().nth(limits.protect_turns.saturating_sub(1))?;

    let (mut newer, mut removed): (Tokens, Tokens) = (0, 0);
    let mut revision = None;
    for slot in slots[..protected_from].iter().rev() {
        let Some(round) = slot.entry.round() else { continue };
        for (index, numbered) in round.numbered_results().iter().enumerate().rev() {
            let outcome = &numbered.result.outcome;
            if !outcome.success || outcome.has_users_words() || *outcome.text == *PRUNED {
                continue;
            }
            newer += numbered.tokens;
            if newer > limits.protect_tokens {
                // The newest result that is not protected is where the clearing ends.
                revision.get_or_insert(Revision::Prune { round: slot.number, results: index + 1 });
                removed += numbered.tokens;
            }
        }
    }
    revision.filter(|_| removed > limits.minimum_tokens)
}

//! Notices a server that drops a part of the prompt without a word. It counts only what it has kept.
//!
//! A low count alone proves nothing, as tokenizers differ and some servers count nonsense. The sign is a count that
//! has stopped growing with the conversation.

use crate::conversation::Entry;
use crate::image::Image;
use crate::request::{Completion, ErrorKind, ModelError};
use crate::scope::Scope;
use crate::tokens::{Tokens, estimate};

/// Windows are multiples of this. A lower count cannot be one, and is not worth believing.
const WINDOW_STEP: Tokens = 1_024;
/// How far a full window's count may be from its size.
const TOLERANCE: Tokens = 8;
/// A conversation must grow by this much before its count is expected to.
const LEAST_GROWTH: Tokens = 64;

/// Fails if the `completion` of the conversation's latest request has counted only a part of it.
pub fn check(scope: &Scope, completion: &Completion) -> Result<(), ModelError> {
    let Some(counted) = completion.usage.map(|usage| usage.input).filter(|counted| *counted >= WINDOW_STEP) else {
        return Ok(());
    };
    let whole = scope.agent.prompt.tokens() + scope.conversation.transcript.tokens();
    let sent = || whole.saturating_sub(scope.conversation.entries().map(may_be_left_out).sum());
    // The first test is cheap, and spares nearly every round the second.
    let is_low = || counted < whole / 5 * 4 && counted < sent() / 5 * 4;
    let earlier = earlier_count(scope);
    let is_truncated = match earlier {
        Some((_, growth)) if growth < LEAST_GROWTH => false,
        // A count that sticks at the size of a window is proof enough, however dense the tokenizer.
        Some((before, _)) if counted.abs_diff(before) <= TOLERANCE && fills_a_window(counted) => true,
        Some((before, growth)) => {
            // Some gateways count only what their cache lacks, which is about as much as is new.
            let is_more_than_new = counted > growth * 2 + LEAST_GROWTH;
            counted < before.saturating_add(growth / 8) && is_more_than_new && is_low()
        }
        None => fills_a_window(counted) && is_low(),
    };
    if !is_truncated {
        return Ok(());
    }
    let most_kept = earlier.map_or(counted, |(before, _)| counted.max(before));
    let believed = scope.shared.setup.shown_window(&scope.agent.model).size;
    let window = (most_kept.min(believed).saturating_sub(TOLERANCE)).next_multiple_of(WINDOW_STEP);
    Err(ModelError {
        kind: ErrorKind::Truncated { window: if window < believed { window } else { believed / 4 * 3 } },
        message: format!(
            "The server of {} read only {counted} tokens of the prompt, and dropped the rest without a word.",
            scope.agent.model.id
        ),
    })
}

fn fills_a_window(counted: Tokens) -> bool {
    counted.saturating_add(TOLERANCE) % WINDOW_STEP <= 2 * TOLERANCE
}

/// The count of the request before, and the estimate of what has come since, if nothing else has changed.
fn earlier_count(scope: &Scope) -> Option<(Tokens, Tokens)> {
    let slots = scope.conversation.transcript.slots();
    let last_round = slots.iter().rposition(|slot| slot.entry.round().is_some())?;
    let usage = slots[last_round].entry.round()?.reply().usage.filter(|_| scope.conversation.is_counted())?;
    let since = slots[last_round..].iter().map(|slot| slot.tokens.saturating_sub(may_be_left_out(&slot.entry)));
    Some((usage.input, since.sum()))
}

/// Servers may rightly leave out past reasoning, and each prices an image in its own way.
fn may_be_left_out(entry: &Entry) -> Tokens {
    let reasoning = entry.round().map_or(0, |round| estimate(&round.reply().reasoning()));
    reasoning + entry.images().map(Image::tokens).sum::<Tokens>()
}

/// Whether the count of the conversation's latest request is too low to be that of any window or any tokenizer.
pub fn is_impossibly_low(scope: &Scope, completion: &Completion) -> bool {
    let sent = scope.agent.prompt.tokens() + scope.conversation.transcript.tokens();
    completion.usage.is_some_and(|usage| usage.input < WINDOW_STEP.min(sent / 8))
}

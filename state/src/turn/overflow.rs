//! What happens when a request cannot fit the window.

use std::sync::Arc;

use super::Stop;
use crate::compaction::IMAGE_BYTES;
use crate::conversation::{Author, Entry, Item, Message, Revision};
use crate::extension::Purpose;
use crate::front_end::{Ending, Event};
use crate::prompt;
use crate::scope::Scope;
use crate::tokens::{Tokens, estimate};

/// Adds a message of the user's to the conversation, unless it cannot fit.
pub fn admit(scope: &mut Scope, message: Message) -> Result<(), Stop> {
    check_message(scope, &message)?;
    if !message.images.is_empty() && !scope.agent.model.image_input {
        scope.note(format!("{} cannot see images, so it is only told that there is one.", scope.agent.model.id));
    }
    let message = Arc::new(message);
    scope.emit(Event::UserMessageSent(message.clone()));
    scope.record(Item::Message(message));
    Ok(())
}

/// Refuses a message that could not be sent now, or summarised later, however much else gave way.
fn check_message(scope: &mut Scope, message: &Message) -> Result<(), Stop> {
    let transcript = &scope.conversation.transcript;
    let same_turn = &transcript.slots()[transcript.latest_turn()..];
    let pinned = same_turn.iter().filter(|slot| message.author == Author::FollowUp && slot.is_users());
    let size = Entry::Message(Arc::new(message.clone())).tokens();
    let words = size + pinned.map(|slot| slot.tokens).sum::<Tokens>();

    let compact = estimate(&prompt::text(&scope.shared.setup, Purpose::Compact));
    let has_room = |scope: &Scope| {
        let window = scope.window();
        let summary = if scope.conversation.transcript.is_empty() { 0 } else { window.summary() };
        window.fits(scope.agent.prompt.tokens() + summary + words)
            && compact + window.summary() + words <= window.usable()
    };
    let unseen = transcript.unanswered().iter().flat_map(|slot| slot.entry.images());
    let reason = if unseen.chain(&message.images).map(|image| image.bytes).sum::<u64>() > IMAGE_BYTES {
        format!(
            "The images of one request can be {} MiB at most, so this message was left out. Send fewer at a time.",
            IMAGE_BYTES >> 20
        )
    } else if scope.widen_until(has_room) {
        return Ok(());
    } else {
        prompt_too_large(scope).unwrap_or_else(|| message_too_long(scope, size))
    };
    scope.emit(Event::DraftReturned(message.text.to_string()));
    Err(Stop::because(Ending::ContextOverflow, reason))
}

fn message_too_long(scope: &Scope, size: Tokens) -> String {
    format!(
        "This message, of about {size} tokens, does not fit in a window of {} and was left out. \
         Shorten it, put the bulk in a file and name that, or use a model with a larger window.",
        scope.window().size
    )
}

fn prompt_too_large(scope: &Scope) -> Option<String> {
    /// Less than this beside the prompt is not a conversation.
    const LEAST_ROOM: Tokens = 256;
    let window = scope.window();
    (!window.fits(scope.agent.prompt.tokens() + LEAST_ROOM)).then(|| {
        format!(
            "The window of {} ({} tokens) is too small: the instructions and tools alone take about {}. \
             Give the server a larger context, shorten AGENTS.md, or use another model.",
            scope.agent.model.id,
            window.size,
            scope.agent.prompt.tokens()
        )
    })
}

/// Ends the turn. Messages that no model has seen are handed back, so that they cannot block the next turn.
pub fn give_up(scope: &mut Scope, refusal: Option<&str>) -> Stop {
    let size = scope.size();
    let transcript = &scope.conversation.transcript;
    let this_turn = transcript.slots().get(transcript.latest_turn()).map_or(0, |slot| slot.number);
    let pinned = |number| transcript.summary().is_some_and(|summary| number < summary.tail);
    let unseen = transcript
        .unanswered()
        .iter()
        .filter(|slot| slot.number >= this_turn && slot.is_users() && !pinned(slot.number));
    let texts: Vec<&str> = unseen.clone().filter_map(|slot| Some(&*slot.entry.message()?.text)).collect();
    let draft = texts.join("\n\n");
    if let Some(from) = unseen.map(|slot| slot.number).next() {
        scope.emit(Event::DraftReturned(draft));
        scope.record(Item::Revision(Revision::Withdraw { from }));
    }
    let reason = prompt_too_large(scope).unwrap_or_else(|| {
        if scope.conversation.transcript.is_empty() {
            return message_too_long(scope, size.saturating_sub(scope.agent.prompt.tokens()));
        }
        format!(
            "The conversation, of about {size} tokens, no longer fits in a window of {}. Try /compact again, \
             choose a larger window with /model or /context, go back with /rewind, or start afresh with /clear.",
            scope.window().size
        )
    });
    Stop::because(Ending::ContextOverflow, refusal.into_iter().chain([&*reason]).collect::<Vec<_>>().join("\n"))
}

//! What happens when a request cannot fit the window.

use std::sync::Arc;

use super::Stop;
use crate::compaction::IMAGE_BYTES;
use crate::context::Context;
use crate::conversation::{Author, Conversation, Entry, Item, Message, Revision};
use crate::extension::Purpose;
use crate::front_end::{Ending, Event};
use crate::prompt::{self, Prompt};
use crate::request::{ErrorKind, Request};
use crate::tokens::{Tokens, estimate};

/// Refuses a message that could not be sent now, or summarised later, however much else gave way.
pub fn check_message(
    cx: &mut Context,
    conversation: &Conversation,
    prompt: &Prompt,
    message: &Message,
) -> Result<(), Stop> {
    let (window, transcript) = (cx.setup.window(), &conversation.transcript);
    let same_turn = &transcript.slots()[transcript.latest_turn()..];
    let pinned = same_turn.iter().filter(|slot| message.author == Author::FollowUp && slot.is_users());
    let size = Entry::Message(Arc::new(message.clone())).tokens();
    let words = size + pinned.map(|slot| slot.tokens).sum::<Tokens>();

    let summary = if transcript.is_empty() { 0 } else { window.summary() };
    let compact = estimate(&prompt::text(&cx.setup, Purpose::Compact));
    let unseen = transcript.unanswered().iter().flat_map(|slot| slot.entry.images());
    let reason = if unseen.chain(&message.images).map(|image| image.bytes).sum::<u64>() > IMAGE_BYTES {
        format!(
            "The images of one request can be {} MiB at most, so this message was left out. Send fewer at a time.",
            IMAGE_BYTES >> 20
        )
    } else if window.fits(prompt.tokens() + summary + words) && compact + window.summary() + words <= window.usable() {
        return Ok(());
    } else {
        prompt_too_large(cx, prompt).unwrap_or_else(|| message_too_long(cx, size))
    };
    cx.emit(Event::DraftReturned(message.text.to_string()));
    Err(Stop::because(Ending::ContextOverflow, reason))
}

fn message_too_long(cx: &Context, size: Tokens) -> String {
    format!(
        "This message, of about {size} tokens, does not fit in a window of {} and was left out. \
         Shorten it, put the bulk in a file and name that, or use a model with a larger window.",
        cx.setup.window().size
    )
}

fn prompt_too_large(cx: &Context, prompt: &Prompt) -> Option<String> {
    /// Less than this beside the prompt is not a conversation.
    const ELBOW_ROOM: Tokens = 256;
    let window = cx.setup.window();
    (!window.fits(prompt.tokens() + ELBOW_ROOM)).then(|| {
        format!(
            "The window of {} ({} tokens) is too small: the instructions and tools alone take about {}. \
             Give the server a larger context, shorten AGENTS.md, or use another model.",
            cx.setup.model.id,
            window.size,
            prompt.tokens()
        )
    })
}

/// Believes a provider that refused a request as too long.
pub fn learn(cx: &mut Context, conversation: &mut Conversation, request: &Request, refusal: ErrorKind) {
    let believed = cx.setup.real_window().size;
    conversation.recount(cx.setup.learn(request, refusal));
    cx.note(match cx.setup.real_window().size {
        size if size < believed => {
            format!("The provider found the request too long, so the window is now taken to be {size} tokens.")
        }
        _ => "The provider found the request too long, so more room is left from now on.".into(),
    });
}

/// Ends the turn. Messages that no model has seen are handed back, so that they cannot block the next turn.
pub fn give_up(cx: &mut Context, conversation: &mut Conversation, prompt: &Prompt, refusal: Option<&str>) -> Stop {
    let size = conversation.size(&cx.setup, prompt);
    let transcript = &conversation.transcript;
    let this_turn = transcript.slots().get(transcript.latest_turn()).map_or(0, |slot| slot.number);
    let pinned = |number| transcript.summary().is_some_and(|summary| number < summary.tail);
    let unseen = transcript
        .unanswered()
        .iter()
        .filter(|slot| slot.number >= this_turn && slot.is_users() && !pinned(slot.number));
    let texts: Vec<&str> = unseen.clone().filter_map(|slot| Some(&*slot.entry.message()?.text)).collect();
    if let Some(from) = unseen.map(|slot| slot.number).next() {
        cx.emit(Event::DraftReturned(texts.join("\n\n")));
        cx.record(conversation, Item::Revision(Revision::Withdraw { from }));
    }
    let reason = prompt_too_large(cx, prompt).unwrap_or_else(|| {
        if conversation.transcript.is_empty() {
            return message_too_long(cx, size.saturating_sub(prompt.tokens()));
        }
        format!(
            "The conversation, of about {size} tokens, no longer fits in a window of {}. Try /compact again, \
             choose a larger window with /model or /context, go back with /rewind, or start afresh with /clear.",
            cx.setup.window().size
        )
    });
    Stop::because(Ending::ContextOverflow, refusal.into_iter().chain([&*reason]).collect::<Vec<_>>().join("\n"))
}

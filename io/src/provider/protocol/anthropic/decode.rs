//! Reads a reply in the form of Anthropic's Messages.

use std::borrow::Cow;

use crystal_state::request::Finish;
use crystal_state::tokens::Tokens;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{REDACTED, SIGNATURE};
use crate::provider::failure::Failure;
use crate::provider::protocol::draft::{Draft, Kind, Piece, Progress};
use crate::provider::protocol::lenient::{self, count};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event<'a> {
    #[serde(borrow, rename = "type")]
    kind: Cow<'a, str>,
    #[serde(deserialize_with = "lenient::count_field")]
    index: u64,
    #[serde(borrow)]
    delta: Change<'a>,
    content_block: Option<Box<Value>>,
    message: Option<Box<Value>>,
    usage: Option<Box<Value>>,
    error: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Change<'a> {
    #[serde(borrow, alias = "thinking", alias = "partial_json")]
    text: Piece<'a>,
    signature: Option<String>,
    stop_reason: Option<String>,
    stop_details: Option<Box<Value>>,
}

pub fn decode(bytes: &[u8], draft: &mut Draft) -> Result<(), Failure> {
    let event: Event = serde_json::from_slice(bytes)?;
    match &*event.kind {
        "content_block_delta" => {
            if let Some(&place) = draft.places.get(&event.index) {
                draft.append(place, &event.delta.text);
                add_signature(place, event.delta.signature.as_deref(), draft);
            }
        }
        "content_block_start" => {
            let place = event.content_block.and_then(|block| open(&block, draft));
            draft.places.remove(&event.index);
            draft.places.extend(place.map(|place| (event.index, place)));
        }
        "message_start" => read_usage(&event.message.unwrap_or_default()["usage"], draft),
        "message_delta" => {
            read_usage(&event.usage.unwrap_or_default(), draft);
            stop(event.delta.stop_reason.as_deref(), &event.delta.stop_details.unwrap_or_default(), draft)?;
        }
        "message_stop" => draft.progress = Progress::Ended,
        kind if kind == "error" || event.error.is_some() => return Err(Failure::in_stream(bytes)),
        _ => {}
    }
    Ok(())
}

pub fn decode_whole(bytes: &[u8], draft: &mut Draft) -> Result<(), Failure> {
    let message: Value = serde_json::from_slice(bytes)?;
    let Some(blocks) = message["content"].as_array() else { return Ok(()) };
    blocks.iter().for_each(|block| _ = open(block, draft));
    read_usage(&message["usage"], draft);
    draft.progress = Progress::Ended;
    stop(message["stop_reason"].as_str(), &message["stop_details"], draft)
}

fn stop(reason: Option<&str>, details: &Value, draft: &mut Draft) -> Result<(), Failure> {
    draft.explanation = details["explanation"].as_str().map(String::from).or(draft.explanation.take());
    match reason {
        None => {}
        // Here the prompt did fit, and the reply is good as far as it goes.
        Some("model_context_window_exceeded") => draft.finish = Finish::Length,
        Some(reason) => draft.finish_for(reason)?,
    }
    Ok(())
}

fn open(block: &Value, draft: &mut Draft) -> Option<usize> {
    let text = |field: &str| block[field].as_str().unwrap_or_default();
    let (place, content) = match text("type") {
        "text" => (draft.open(Kind::Text), text("text").into()),
        "thinking" => (draft.open(Kind::Reasoning), text("thinking").into()),
        "redacted_thinking" => {
            let place = draft.open(Kind::Reasoning);
            draft.state(place, true, text("data").len())[REDACTED] = text("data").into();
            (place, String::new())
        }
        "tool_use" => {
            draft.show_update();
            // The input is `{}` when the arguments follow in pieces, but a gateway may give them all here.
            let given = block["input"].as_object().is_some_and(|input| !input.is_empty());
            (
                draft.open_call(&lenient::text(&block["id"]), text("name")),
                if given { block["input"].to_string() } else { String::new() },
            )
        }
        _ => return None,
    };
    draft.append(place, content.as_bytes());
    add_signature(place, block["signature"].as_str(), draft);
    Some(place)
}

fn add_signature(place: usize, piece: Option<&str>, draft: &mut Draft) {
    if let Some(piece) = piece.filter(|piece| !piece.is_empty()) {
        match &mut draft.state(place, true, piece.len())[SIGNATURE] {
            Value::String(signature) => *signature += piece,
            none => *none = piece.into(),
        }
    }
}

/// Each figure replaces the one before. `input_tokens` leaves out what the cache served or took.
fn read_usage(counts: &Value, draft: &mut Draft) {
    let usage = draft.usage.get_or_insert_default();
    let figure = |name: &str, before: Tokens| count(&counts[name]).unwrap_or(before);
    let fresh = figure("input_tokens", usage.input.saturating_sub(usage.cache_read).saturating_sub(usage.cache_write));
    usage.cache_read = figure("cache_read_input_tokens", usage.cache_read);
    usage.cache_write = figure("cache_creation_input_tokens", usage.cache_write);
    usage.long_cache_write = count(&counts["cache_creation"]["ephemeral_1h_input_tokens"]).or(usage.long_cache_write);
    usage.input = fresh.saturating_add(usage.cache_read).saturating_add(usage.cache_write);
    usage.output = figure("output_tokens", usage.output);
    usage.reasoning = count(&counts["output_tokens_details"]["thinking_tokens"]).unwrap_or(usage.reasoning);
    draft.served_as = counts["speed"].as_str().map(String::from).or(draft.served_as.take());
}

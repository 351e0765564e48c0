//! Reads a reply in the form of OpenAI's Responses.

use std::borrow::Cow;

use crystal_state::conversation::{Call, Content, Opaque, Part};
use crystal_state::request::{Delta, Finish};
use crystal_state::usage::Usage;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::ITEM;
use crate::provider::failure::Failure;
use crate::provider::protocol::draft::{Draft, Kind, Piece, Progress};
use crate::provider::protocol::lenient::{self, count};
use crate::provider::protocol::present;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event<'a> {
    #[serde(borrow, rename = "type")]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    delta: Piece<'a>,
    #[serde(deserialize_with = "lenient::count_field")]
    summary_index: u64,
    item: Option<Box<Value>>,
    response: Option<Box<Response>>,
    error: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Response {
    output: Option<Vec<Value>>,
    status: Option<String>,
    usage: Option<Value>,
    incomplete_details: Value,
    service_tier: Value,
}

/// Deltas are for showing. The reply is made of the finished items, which alone are sure to be whole and in order.
pub fn decode(bytes: &[u8], draft: &mut Draft) -> Result<(), Failure> {
    if bytes.trim_ascii() == b"[DONE]" {
        return Err(Failure::cut_short());
    }
    let event: Event = serde_json::from_slice(bytes)?;
    match (event.kind.trim_start_matches("response."), event.item) {
        ("output_text.delta" | "refusal.delta", _) => draft.write(Kind::Text, &event.delta),
        ("reasoning_summary_text.delta" | "reasoning_text.delta", _) => draft.write(Kind::Reasoning, &event.delta),
        ("reasoning_summary_part.added", _) if event.summary_index > 0 => draft.write(Kind::Reasoning, b"\n\n"),
        ("function_call_arguments.delta" | "custom_tool_call_input.delta", _) => {
            let place = draft.current(Kind::Call);
            draft.append(place, &event.delta);
        }
        ("output_item.added", Some(item)) if item["type"] == "function_call" || item["type"] == "custom_tool_call" => {
            draft.open_call(&lenient::text(&item["call_id"]), item["name"].as_str().unwrap_or_default());
        }
        ("output_item.done", Some(item)) => {
            draft.size += bytes.len();
            draft.final_parts.extend(part(*item));
        }
        (end @ ("completed" | "incomplete"), _) => {
            conclude(*event.response.unwrap_or_default(), end, draft)?;
        }
        ("failed" | "error", _) => return Err(Failure::in_stream(bytes)),
        _ if event.error.is_some() => return Err(Failure::in_stream(bytes)),
        _ => {}
    }
    Ok(())
}

pub fn decode_whole(bytes: &[u8], draft: &mut Draft) -> Result<(), Failure> {
    let response: Response = serde_json::from_slice(bytes)?;
    if response.output.is_none() || response.status.as_deref() == Some("failed") {
        return Ok(());
    }
    conclude(response, "completed", draft)?;
    draft.deltas.extend(draft.final_parts.iter().filter_map(Part::text).map(|text| Delta::Text(text.into())));
    Ok(())
}

/// The response's own status outranks the name of the event that is its `end`.
fn conclude(response: Response, end: &str, draft: &mut Draft) -> Result<(), Failure> {
    let completed = match response.status.as_deref().unwrap_or(end) {
        status @ ("failed" | "cancelled") => return Err(Failure::gave_up(status)),
        status => status != "incomplete" && end == "completed",
    };
    draft.usage = response.usage.map(usage);
    draft.served_as = response.service_tier.as_str().map(String::from);
    // Azure gives the encrypted reasoning only here.
    if let Some(output) = response.output.filter(|output| !output.is_empty()) {
        draft.final_parts = output.into_iter().filter_map(part).collect();
    }
    let finish = match completed {
        false if response.incomplete_details["reason"] == "content_filter" => Finish::Filtered,
        // llama.cpp calls a reply that met the limit completed.
        true if draft.usage.is_none_or(|usage| usage.output != draft.limit) => Finish::Stop,
        _ => Finish::Length,
    };
    draft.end(Progress::Ended, finish);
    Ok(())
}

fn part(mut item: Value) -> Option<Part> {
    let text = |field: &str| lenient::text(&item[field]).into();
    let texts = |field: &str| {
        let pieces = item[field].as_array().into_iter().flatten();
        pieces.filter_map(|piece| piece["text"].as_str().or(piece["refusal"].as_str())).collect::<Vec<_>>()
    };
    let labels = present(json!({ "id": item["id"], "status": item["status"], "phase": item["phase"] }));
    let (content, state) = match item["type"].as_str()? {
        "message" => (Content::Text(texts("content").concat().into()), Some(labels)),
        "function_call" => (
            Content::Call(Call { id: text("call_id"), name: text("name"), arguments: text("arguments") }),
            Some(labels),
        ),
        "custom_tool_call" => {
            let arguments = json!({ "input": item["input"] }).to_string().into();
            (Content::Call(Call { id: text("call_id"), name: text("name"), arguments }), Some(labels))
        }
        "reasoning" => {
            let (summary, whole) = (texts("summary"), texts("content"));
            // An item with no content could be found only on a server that had stored it.
            let can_be_sent_back = item["encrypted_content"].is_string() || !whole.is_empty();
            let content = Content::Reasoning(if whole.is_empty() { summary } else { whole }.join("\n\n").into());
            item["type"].take();
            (content, can_be_sent_back.then(|| present(item)))
        }
        _ => return None,
    };
    // A message's phase must outlast the reasoning around it.
    let signed = !matches!(content, Content::Text(_));
    Some(Part { content, opaque: state.map(|item| Opaque { state: json!({ ITEM: item }), signed }) })
}

fn usage(counts: Value) -> Usage {
    let figure = |pointer| counts.pointer(pointer).and_then(count).unwrap_or(0);
    Usage {
        input: figure("/input_tokens"),
        cache_read: figure("/input_tokens_details/cached_tokens"),
        cache_write: figure("/input_tokens_details/cache_write_tokens"),
        output: figure("/output_tokens"),
        reasoning: figure("/output_tokens_details/reasoning_tokens"),
        ..Usage::default()
    }
}

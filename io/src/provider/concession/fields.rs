//! The fields that a request can do without.

use serde_json::Value;

use crate::provider::protocol::{BETA_HEADER, Encoded};

const OF_BLOCKS: &[&str] = &["", "system.*", "messages.*.content.*"];

/// Each optional field, and the objects that may hold it. A part comes before its whole, so that the least is lost.
///
/// `store` and `truncate` are not here: without them the server would keep the prompt, or cut it.
const OPTIONAL: [(&str, &[&str]); 31] = [
    ("summary", &["reasoning"]),
    ("display", &["thinking"]),
    ("clear_thinking", &["thinking"]),
    ("ttl", &["cache_control", "system.*.cache_control", "messages.*.content.*.cache_control"]),
    ("cache_control", OF_BLOCKS),
    ("eager_input_streaming", &["tools.*"]),
    ("prompt_cache_breakpoint", &["input.*.content.*"]),
    ("prompt_cache_options", &[""]),
    ("prompt_cache_key", &[""]),
    ("phase", &["input.*"]),
    ("extra_content", &["messages.*.tool_calls.*"]),
    ("reasoning_content", &["messages.*"]),
    ("reasoning_details", &["messages.*"]),
    ("stream_options", &[""]),
    ("tool_stream", &[""]),
    ("service_tier", &[""]),
    ("serviceTier", &[""]),
    ("speed", &[""]),
    ("temperature", &["", "generationConfig"]),
    ("top_p", &[""]),
    ("topP", &["generationConfig"]),
    ("chat_template_kwargs", &[""]),
    ("enable_thinking", &[""]),
    ("reasoning_effort", &[""]),
    ("effort", &["reasoning", "output_config"]),
    ("output_config", &[""]),
    ("include", &[""]),
    ("thinkingConfig", &["generationConfig"]),
    ("reasoning", &["", "messages.*"]),
    ("thinking", &[""]),
    ("think", &[""]),
];

/// Words by which servers speak of a field without naming it.
const OTHER_WORDS: [(&str, &str); 9] = [
    ("summary", "summaries"),
    ("display", "beta"),
    ("stream_options", "include_usage"),
    ("reasoning_effort", "effort"),
    ("reasoning_effort", "think"),
    ("reasoning_effort", "thinking"),
    ("thinkingConfig", "thinking"),
    ("thinkingConfig", "thinking_level"),
    ("think", "thinking"),
];

/// The first optional field of `body` that an error's `text`, in lower case, speaks of.
pub fn named_in(text: &str, mut body: Value) -> Option<&'static str> {
    let plain = |word: &str| word.replace('_', "").to_lowercase();
    let words = text.split(|character: char| !character.is_ascii_alphanumeric() && character != '_');
    let words: Vec<_> = words.map(plain).collect();
    let is_mentioned = |field: &&str| {
        let others = OTHER_WORDS.iter().filter(|(meant, _)| meant == field).map(|(_, word)| word);
        others.chain([field]).any(|word| words.contains(&plain(word)))
    };
    OPTIONAL.iter().map(|(field, _)| *field).filter(is_mentioned).find(|field| take(field, &mut body))
}

/// The encoders need not know what was refused, at the price of reading the body again for the few servers that do.
pub fn remove(fields: &[&str], encoded: &mut Encoded) {
    if fields.is_empty() {
        return;
    }
    let Ok(mut body) = serde_json::from_slice(&encoded.body) else { return };
    for field in fields {
        take(field, &mut body);
    }
    if body["thinking"]["display"] != "updates" {
        encoded.shows_only_updates = false;
        if body["speed"].is_null() {
            encoded.headers.retain(|(name, _)| *name != BETA_HEADER);
        }
    }
    encoded.body = body.to_string().into();
}

/// Removes an optional field, and tells whether it was there.
fn take(field: &str, body: &mut Value) -> bool {
    let holders = OPTIONAL.iter().filter(|(name, _)| *name == field).flat_map(|(_, holders)| *holders);
    holders.map(|holder| take_below(field, holder, body)).sum::<usize>() > 0
}

fn take_below(field: &str, path: &str, value: &mut Value) -> usize {
    match (path.split_once('.').unwrap_or((path, "")), value) {
        (("", _), Value::Object(members)) => members.shift_remove(field).map_or(0, |_| 1),
        (("*", rest), Value::Array(items)) => items.iter_mut().map(|item| take_below(field, rest, item)).sum(),
        ((name, rest), Value::Object(members)) => members.get_mut(name).map_or(0, |it| take_below(field, rest, it)),
        _ => 0,
    }
}

//! Reads a reply in the form of Chat Completions.

use crystal_state::usage::Usage;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{DETAILS, EXTRA, IN_CONTENT};
use crate::provider::failure::Failure;
use crate::provider::protocol::draft::{Draft, FIELD, Kind, Piece, Progress};
use crate::provider::protocol::lenient::{self, count};

/// The place of the one reasoning part, among the indexes of calls.
const REASONING: u64 = u64::MAX;

#[derive(Deserialize)]
struct Chunk<'a> {
    #[serde(borrow)]
    choices: Option<Vec<Choice<'a>>>,
    usage: Option<Box<Value>>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct Choice<'a> {
    delta: Option<Change<'a>>,
    /// A whole reply has this in place of a delta.
    message: Option<Box<Change<'a>>>,
    finish_reason: Option<String>,
    /// Moonshot puts the usage here.
    usage: Option<Box<Value>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Change<'a> {
    /// Text, or a list of chunks.
    content: Option<&'a RawValue>,
    refusal: Piece<'a>,
    reasoning_content: Piece<'a>,
    reasoning: Piece<'a>,
    reasoning_details: Option<Vec<Value>>,
    tool_calls: Option<Vec<CallChange<'a>>>,
}

impl Change<'_> {
    fn has_answer(&self) -> bool {
        self.content.is_some_and(|content| content.get() != r#""""#)
            || self.tool_calls.as_ref().is_some_and(|calls| !calls.is_empty())
    }
}

#[derive(Deserialize)]
struct CallChange<'a> {
    #[serde(default, deserialize_with = "lenient::count_field")]
    index: u64,
    #[serde(default, deserialize_with = "lenient::text_field")]
    id: String,
    #[serde(borrow)]
    function: Option<FunctionChange<'a>>,
    extra_content: Option<Box<Value>>,
}

#[derive(Default, Deserialize)]
struct FunctionChange<'a> {
    name: Option<String>,
    /// JSON as text, or the object itself.
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
}

pub fn decode(event: &[u8], draft: &mut Draft) -> Result<(), Failure> {
    if event.trim_ascii() == b"[DONE]" {
        // A gateway also says this when its own upstream breaks off, but then no reason or usage came first.
        if draft.progress == Progress::Streaming && draft.usage.is_none() {
            return Err(Failure::cut_short());
        }
        draft.progress = Progress::Ended;
        return Ok(());
    }
    let chunk: Chunk = serde_json::from_slice(event)?;
    if chunk.error.is_some() {
        return Err(Failure::in_stream(event));
    }
    let mut choice = chunk.choices.into_iter().flatten().next();
    if let Some(counts) = chunk.usage.or_else(|| choice.as_mut()?.usage.take()) {
        draft.usage = Some(usage(&counts));
    }
    let Some(Choice { delta, message, finish_reason, .. }) = choice else { return Ok(()) };
    let is_blank = |delta: &Change| finish_reason.is_some() && !delta.has_answer();
    match (delta, message) {
        // After deltas, a message only repeats them. A whole reply may have a blank delta beside it.
        (delta, Some(mut whole)) if draft.parts.is_empty() && delta.as_ref().is_none_or(is_blank) => {
            (0..).zip(whole.tool_calls.iter_mut().flatten()).for_each(|(index, call)| call.index = index);
            apply(*whole, draft)?;
            draft.progress = Progress::Whole;
        }
        (Some(change), _) => apply(change, draft)?,
        _ => {}
    }
    match finish_reason.as_deref() {
        None | Some("" | "null") => {}
        Some("error") => return Err(Failure::in_stream(event)),
        Some(reason) => {
            draft.finish_for(reason)?;
            draft.progress = Progress::Whole;
        }
    }
    Ok(())
}

fn apply(change: Change, draft: &mut Draft) -> Result<(), Failure> {
    // A server that sends both fields sends the same text in each.
    let (field, piece) = match change.reasoning_content.is_empty() {
        true => ("reasoning", &change.reasoning),
        false => ("reasoning_content", &change.reasoning_content),
    };
    add_reasoning(field, piece, change.reasoning_details.as_deref().unwrap_or_default(), draft);
    match change.content.map(RawValue::get) {
        Some(text) if text.starts_with('"') => draft.write_tagged(&serde_json::from_str::<Piece>(text)?),
        Some(chunks) => read_chunks(&serde_json::from_str(chunks)?, draft),
        None => {}
    }
    draft.write(Kind::Text, &change.refusal);
    change.tool_calls.into_iter().flatten().try_for_each(|change| add_to_call(change, draft))
}

fn read_chunks(content: &Value, draft: &mut Draft) {
    let text_of = |chunk: &Value| chunk.as_str().or(chunk["text"].as_str()).unwrap_or_default().to_owned();
    let each = |list: &'_ Value| list.as_array().cloned().unwrap_or_else(|| vec![list.clone()]);
    for chunk in each(content) {
        match chunk.get("thinking") {
            Some(thinking) => {
                add_reasoning(IN_CONTENT, each(thinking).iter().map(text_of).collect::<String>().as_bytes(), &[], draft)
            }
            None => draft.write_tagged(text_of(&chunk).as_bytes()),
        }
    }
}

fn add_reasoning(field: &str, piece: &[u8], details: &[Value], draft: &mut Draft) {
    if piece.is_empty() && details.is_empty() {
        return;
    }
    let place = draft.places.get(&REASONING).copied().unwrap_or_else(|| {
        let place = draft.open(Kind::Reasoning);
        draft.state(place, false, 0)[FIELD] = field.into();
        *draft.places.entry(REASONING).or_insert(place)
    });
    draft.append(place, piece);
    for detail in details.iter().filter(|detail| detail.is_object()) {
        match &mut draft.state(place, true, detail.to_string().len())[DETAILS] {
            Value::Array(kept) => add_detail(kept, detail),
            none => *none = vec![detail.clone()].into(),
        }
    }
}

/// Pieces of one text are joined, and the last brings its signature. Encrypted entries stay apart.
fn add_detail(kept: &mut Vec<Value>, detail: &Value) {
    let continues = |last: &&mut Value| {
        detail["type"] != "reasoning.encrypted" && last["type"] == detail["type"] && last["index"] == detail["index"]
    };
    let Some(last) = kept.last_mut().filter(continues) else { return kept.push(detail.clone()) };
    for (name, value) in detail.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null() && *value != "")
    {
        match (name.as_str(), &mut last[name], value) {
            ("text" | "summary", Value::String(text), Value::String(more)) => *text += more,
            (_, old, _) => *old = value.clone(),
        }
    }
}

fn add_to_call(change: CallChange, draft: &mut Draft) -> Result<(), Failure> {
    draft.end_tags();
    let (index, id) = (change.index.min(REASONING - 1), change.id);
    let function = change.function.unwrap_or_default();
    let name = function.name.unwrap_or_default();
    // Some servers give every call the same index, or none, so that only a new id and a name tell them apart.
    let continues = |place: &usize| name.is_empty() || id.is_empty() || id == draft.parts[*place].id;
    let place = draft.places.get(&index).copied().filter(continues).unwrap_or_else(|| draft.open_call(&id, ""));
    draft.places.insert(index, place);
    draft.name_call(place, &name);
    match function.arguments.map(RawValue::get) {
        Some(text) if text.starts_with('"') => draft.append(place, &serde_json::from_str::<Piece>(text)?),
        // An empty object may only stand in for the text that follows.
        Some("{}") | None => {}
        Some(object) => draft.append(place, object.as_bytes()),
    }
    if let Some(extra) = change.extra_content {
        let size = extra.to_string().len();
        draft.state(place, false, size)[EXTRA] = *extra;
    }
    Ok(())
}

fn usage(counts: &Value) -> Usage {
    let first = |pointers: &[&str]| pointers.iter().find_map(|pointer| count(counts.pointer(pointer)?)).unwrap_or(0);
    let cache_read = first(&[
        "/prompt_cache_hit_tokens",
        "/prompt_tokens_details/cached_tokens",
        "/cached_tokens",
        "/cache_read_input_tokens",
    ]);
    let cache_write = first(&["/prompt_tokens_details/cache_write_tokens", "/cache_creation_input_tokens"]);
    let (prompt, cached) = (first(&["/prompt_tokens"]), cache_read.saturating_add(cache_write));
    let (completion, reasoning) =
        (first(&["/completion_tokens"]), first(&["/completion_tokens_details/reasoning_tokens"]));
    // Vertex and xAI count reasoning beside the completion and not within it, as their totals show.
    let with_reasoning = completion.saturating_add(reasoning);
    let is_apart = first(&["/total_tokens"]) == prompt.saturating_add(with_reasoning);
    Usage {
        // Some gateways pass on Anthropic's count, which leaves out the cache.
        input: if cached > prompt { prompt.saturating_add(cached) } else { prompt },
        cache_read,
        cache_write,
        long_cache_write: None,
        output: if is_apart { with_reasoning } else { completion },
        reasoning,
        cost: counts["cost"].as_f64().filter(|cost| *cost >= 0.0),
    }
}

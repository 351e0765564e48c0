use crystal_state::request::Finish;
use crystal_state::tokens::Tokens;
use crystal_state::usage::Usage;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{DETAILS, FIELD};
use crate::provider::failure::Failure;
use crate::provider::protocol::draft::{Draft, Kind, Piece, Progress};

/// The place of the one reasoning part, among the indexes of calls.
const REASONING: u64 = u64::MAX;

#[derive(Deserialize)]
struct Chunk<'a> {
    #[serde(borrow)]
    choices: Option<Vec<Choice<'a>>>,
    usage: Option<Box<Counts>>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Choice<'a> {
    #[serde(borrow)]
    delta: Option<Change<'a>>,
    finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Change<'a> {
    content: Piece<'a>,
    refusal: Piece<'a>,
    reasoning_content: Piece<'a>,
    reasoning: Piece<'a>,
    reasoning_details: Option<Vec<Value>>,
    tool_calls: Option<Vec<CallChange<'a>>>,
}

#[derive(Deserialize)]
struct CallChange<'a> {
    index: Option<u32>,
    id: Option<String>,
    #[serde(borrow)]
    function: Option<FunctionChange<'a>>,
}

#[derive(Default, Deserialize)]
struct FunctionChange<'a> {
    name: Option<String>,
    #[serde(borrow, default)]
    arguments: Piece<'a>,
}

#[derive(Deserialize)]
struct Counts {
    prompt_tokens: Option<Tokens>,
    completion_tokens: Option<Tokens>,
    prompt_cache_hit_tokens: Option<Tokens>,
    prompt_tokens_details: Option<Details>,
    completion_tokens_details: Option<Details>,
    cost: Option<Value>,
}

/// The parts of a count, which Responses names alike.
#[derive(Default, Deserialize)]
pub struct Details {
    pub cached_tokens: Option<Tokens>,
    pub cache_write_tokens: Option<Tokens>,
    pub reasoning_tokens: Option<Tokens>,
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
    if let Some(counts) = chunk.usage {
        draft.usage = Some(usage(*counts));
    }
    let Some(Choice { delta, finish_reason }) = chunk.choices.into_iter().flatten().next() else { return Ok(()) };
    if let Some(change) = delta {
        reason(&change, draft);
        draft.write(Kind::Text, &change.content);
        draft.write(Kind::Text, &change.refusal);
        change.tool_calls.into_iter().flatten().for_each(|change| call(change, draft));
    }
    match finish_reason.as_deref() {
        None | Some("") => {}
        Some("length" | "model_length") => draft.end(Progress::Whole, Finish::Length),
        Some("content_filter") => draft.end(Progress::Whole, Finish::Filtered),
        Some("error") => return Err(Failure::in_stream(event)),
        Some(reason @ ("insufficient_system_resource" | "aborted" | "abort")) => return Err(Failure::gave_up(reason)),
        // Some servers follow the true reason with a `stop` on the chunk of usage.
        Some(_) => draft.progress = Progress::Whole,
    }
    Ok(())
}

fn reason(change: &Change, draft: &mut Draft) {
    // A server that sends both fields sends the same text in each.
    let (field, piece) = match change.reasoning_content.is_empty() {
        true => ("reasoning", &change.reasoning),
        false => ("reasoning_content", &change.reasoning_content),
    };
    let details = change.reasoning_details.as_deref().unwrap_or_default();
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

fn call(change: CallChange, draft: &mut Draft) {
    let (index, id) = (change.index.unwrap_or(0).into(), change.id.filter(|id| !id.is_empty()));
    let function = change.function.unwrap_or_default();
    let name = function.name.unwrap_or_default();
    // Some servers give every call the same index, or none, so that only a new id and a name tell them apart.
    let continues = |place: &usize| name.is_empty() || id.as_ref().is_none_or(|id| *id == draft.parts[*place].id);
    let place =
        draft.places.get(&index).copied().filter(continues).unwrap_or_else(|| draft.open_call(id.as_deref(), ""));
    draft.places.insert(index, place);
    draft.name_call(place, &name);
    draft.append(place, &function.arguments);
}

fn usage(counts: Counts) -> Usage {
    let prompt = counts.prompt_tokens_details.unwrap_or_default();
    Usage {
        input: counts.prompt_tokens.unwrap_or(0),
        cache_read: counts.prompt_cache_hit_tokens.or(prompt.cached_tokens).unwrap_or(0),
        cache_write: prompt.cache_write_tokens.unwrap_or(0),
        long_cache_write: None,
        output: counts.completion_tokens.unwrap_or(0),
        reasoning: counts.completion_tokens_details.unwrap_or_default().reasoning_tokens.unwrap_or(0),
        cost: counts.cost.and_then(|cost| cost.as_f64()).filter(|cost| (0.0..1e9).contains(cost)),
    }
}

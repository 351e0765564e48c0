//! Reads a reply in the form of Google's generateContent.

use crystal_state::request::Finish;
use crystal_state::tokens::Tokens;
use crystal_state::usage::Usage;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::SIGNATURE;
use crate::provider::failure::Failure;
use crate::provider::protocol::draft::{Draft, Kind, Piece, Progress};
use crate::provider::protocol::lenient;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Chunk<'a> {
    #[serde(borrow)]
    candidates: Vec<Candidate<'a>>,
    usage_metadata: Option<Counts>,
    prompt_feedback: Feedback,
    error: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Feedback {
    block_reason: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Candidate<'a> {
    #[serde(borrow)]
    content: Content<'a>,
    finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Content<'a> {
    #[serde(borrow)]
    parts: Vec<Part<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct Part<'a> {
    text: Piece<'a>,
    thought: bool,
    thought_signature: Option<String>,
    function_call: Option<Box<WholeCall<'a>>>,
}

#[derive(Deserialize)]
struct WholeCall<'a> {
    #[serde(default, deserialize_with = "lenient::text_field")]
    id: String,
    name: String,
    #[serde(borrow)]
    args: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Counts {
    #[serde(deserialize_with = "lenient::count_field")]
    prompt_token_count: Tokens,
    #[serde(deserialize_with = "lenient::count_field")]
    cached_content_token_count: Tokens,
    #[serde(deserialize_with = "lenient::count_field")]
    candidates_token_count: Tokens,
    #[serde(deserialize_with = "lenient::count_field")]
    thoughts_token_count: Tokens,
}

pub fn decode(event: &[u8], draft: &mut Draft) -> Result<(), Failure> {
    let chunk: Chunk = serde_json::from_slice(event)?;
    if chunk.error.is_some() {
        return Err(Failure::in_stream(event));
    }
    if let Some(counts) = chunk.usage_metadata {
        draft.usage = Some(Usage {
            input: counts.prompt_token_count,
            cache_read: counts.cached_content_token_count,
            output: counts.candidates_token_count.saturating_add(counts.thoughts_token_count),
            reasoning: counts.thoughts_token_count,
            ..Usage::default()
        });
    }
    if chunk.prompt_feedback.block_reason.is_some() {
        draft.end(Progress::Whole, Finish::Filtered);
    }
    let Some(candidate) = chunk.candidates.into_iter().next() else { return Ok(()) };
    candidate.content.parts.into_iter().for_each(|part| add(part, draft));
    let finish = match candidate.finish_reason.as_deref() {
        None | Some("" | "FINISH_REASON_UNSPECIFIED") => return Ok(()),
        Some("STOP") => Finish::Stop,
        Some("MAX_TOKENS" | "CONTINUATION") => Finish::Length,
        Some("SAFETY" | "RECITATION" | "BLOCKLIST" | "PROHIBITED_CONTENT" | "SPII" | "LANGUAGE") => Finish::Filtered,
        Some("MISSING_THOUGHT_SIGNATURE") => return Err(Failure::in_stream(event)),
        Some(reason) => return Err(Failure::gave_up(reason)),
    };
    draft.end(Progress::Whole, finish);
    Ok(())
}

/// A server that ignores `alt=sse` sends the chunks as one list, and one that cannot stream sends a single chunk.
pub fn decode_whole(bytes: &[u8], draft: &mut Draft) -> Result<(), Failure> {
    match serde_json::from_slice::<Vec<&RawValue>>(bytes) {
        Ok(chunks) => chunks.into_iter().try_for_each(|chunk| decode(chunk.get().as_bytes(), draft)),
        Err(_) => decode(bytes, draft),
    }
}

/// A signature must go back on the very part that it came with, so a signed piece is merged with no other.
fn add(part: Part, draft: &mut Draft) {
    let kind = if part.thought { Kind::Reasoning } else { Kind::Text };
    let (place, bytes) = match &part.function_call {
        Some(call) => (draft.open_call(&call.id, &call.name), call.args.map_or("", RawValue::get).as_bytes()),
        None if part.thought_signature.is_some() => (draft.open(kind), &*part.text),
        None => return draft.write(kind, &part.text),
    };
    draft.append(place, bytes);
    if let Some(signature) = part.thought_signature {
        let length = signature.len();
        draft.state(place, false, length)[SIGNATURE] = signature.into();
    }
}

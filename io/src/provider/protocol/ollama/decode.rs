//! Reads a reply in the form of Ollama's chat API.

use crystal_state::tokens::Tokens;
use crystal_state::usage::Usage;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::provider::failure::Failure;
use crate::provider::protocol::draft::{Draft, Kind, Piece, Progress};
use crate::provider::protocol::lenient;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Chunk<'a> {
    #[serde(borrow)]
    message: Message<'a>,
    done: bool,
    done_reason: Option<String>,
    #[serde(deserialize_with = "lenient::count_field")]
    prompt_eval_count: Tokens,
    #[serde(deserialize_with = "lenient::count_field")]
    prompt_eval_cached_count: Tokens,
    #[serde(deserialize_with = "lenient::count_field")]
    eval_count: Tokens,
    error: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Message<'a> {
    content: Piece<'a>,
    thinking: Piece<'a>,
    tool_calls: Option<Vec<WholeCall<'a>>>,
}

#[derive(Deserialize)]
struct WholeCall<'a> {
    #[serde(default, deserialize_with = "lenient::text_field")]
    id: String,
    #[serde(borrow)]
    function: Function<'a>,
}

#[derive(Deserialize)]
struct Function<'a> {
    name: String,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
}

pub fn decode(bytes: &[u8], draft: &mut Draft) -> Result<(), Failure> {
    let line: Chunk = serde_json::from_slice(bytes)?;
    if line.error.is_some() {
        return Err(Failure::in_stream(bytes));
    }
    draft.write(Kind::Reasoning, &line.message.thinking);
    draft.write_tagged(&line.message.content);
    for WholeCall { id, function } in line.message.tool_calls.into_iter().flatten() {
        draft.end_tags();
        let place = draft.open_call(&id, &function.name);
        draft.append(place, function.arguments.map_or("", RawValue::get).as_bytes());
    }
    if line.done {
        let (input, cache_read, output) = (line.prompt_eval_count, line.prompt_eval_cached_count, line.eval_count);
        draft.usage = Some(Usage { input, cache_read, output, ..Usage::default() });
        line.done_reason.iter().filter(|reason| !reason.is_empty()).try_for_each(|reason| draft.finish_for(reason))?;
        draft.progress = Progress::Ended;
    }
    Ok(())
}

//! Writes a request in the form of Anthropic's Messages.

use crystal_state::model::Thinking;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::{REDACTED, SIGNATURE};
use crate::provider::protocol::outline::{CacheControl, CallResult, Function, Outline, Picture, ReplyPart, Said, Step};
use crate::provider::protocol::{BETA_HEADER, Encoded};

const LEAST_THINKING_BUDGET: u64 = 1024;

#[derive(Serialize)]
struct Body<'a> {
    #[serde(flatten)]
    options: Map<String, Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    system: Vec<Marked<'a>>,
    messages: Vec<Message<'a>>,
}

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: &'a Value,
    /// Without it nothing is sent until a whole argument is written, which for a long file looks like a stall.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    eager_input_streaming: bool,
}

#[derive(Serialize)]
struct Message<'a> {
    role: &'static str,
    content: Vec<Marked<'a>>,
}

/// A block, which may end a cached prefix.
#[derive(Serialize)]
struct Marked<'a> {
    #[serde(flatten)]
    block: Block<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<CacheControl>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Text { text: &'a str },
    Image { source: Source<'a> },
    Thinking { thinking: &'a str, signature: &'a str },
    RedactedThinking { data: &'a str },
    ToolUse { id: &'a str, name: &'a str, input: &'a RawValue },
    ToolResult { tool_use_id: &'a str, is_error: bool, content: Vec<Block<'a>> },
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "base64")]
struct Source<'a> {
    media_type: &'a str,
    data: &'a Picture<'a>,
}

pub fn encode(outline: &Outline) -> Encoded {
    let request = outline.request;
    let options = outline.options(json!({
        "model": outline.model(),
        "stream": true,
        "max_tokens": request.max_tokens,
        "temperature": request.model.temperature,
        "top_p": request.model.top_p,
        "thinking": thinking(outline),
        "output_config": if let Thinking::Effort(effort) = &request.thinking { json!({ "effort": effort }) } else { Value::Null },
        "service_tier": request.tier,
        "speed": request.speed,
    }));
    let mut system = Vec::from_iter(outline.system().map(|text| unmarked(Block::Text { text })));
    let mut messages = Vec::new();
    for step in &outline.steps {
        match step {
            Step::User(said) => {
                add(&mut messages, "user", blocks(said));
                if said.is_cache_edge {
                    mark(messages.last_mut().map(|message| &mut message.content), outline);
                }
            }
            Step::Model { parts, results } => {
                add(&mut messages, "assistant", parts.iter().filter_map(reply_block));
                add(&mut messages, "user", results.iter().map(result_block));
            }
        }
    }
    if outline.is_worth_caching() {
        // The marker before last finds the previous request's cache, however many blocks have come since.
        let latest = messages.iter_mut().rev().filter(|message| message.role == "user").take(2);
        latest.for_each(|message| mark(Some(&mut message.content), outline));
        // A request may have four markers.
        mark(Some(&mut system).filter(|_| request.cache_edges.len() < 2), outline);
    }
    let eager_input_streaming = request.model.is_claude();
    let tool = |Function { name, description, parameters }| Tool {
        name,
        description,
        input_schema: parameters,
        eager_input_streaming,
    };
    let shows_only_updates = options.get("thinking").is_some_and(|thinking| thinking["display"] == "updates");
    let betas = [
        (request.speed.as_deref() == Some("fast")).then_some("fast-mode-2026-02-01"),
        shows_only_updates.then_some("thinking-display-updates-2026-08-18"),
    ];
    let betas = Vec::from_iter(betas.into_iter().flatten()).join(",");
    Encoded {
        headers: Vec::from_iter((!betas.is_empty()).then_some((BETA_HEADER, betas))),
        shows_only_updates,
        ..Encoded::new("/messages", &Body { options, tools: outline.functions().map(tool).collect(), system, messages })
    }
}

/// A model with levels thinks adaptively; an older one is given a budget.
fn thinking(outline: &Outline) -> Value {
    let (request, budget) = (outline.request, outline.request.max_tokens / 2);
    match request.thinking {
        Thinking::Omitted => Value::Null,
        Thinking::Off => json!({ "type": "disabled" }),
        _ if !request.model.thinking_efforts.is_empty() => {
            let wants_updates = request.hides_reasoning && request.model.progress_updates;
            json!({ "type": "adaptive", "display": if wants_updates { "updates" } else { "summarized" } })
        }
        _ if budget < LEAST_THINKING_BUDGET || turn_began_without_thinking(outline) => Value::Null,
        _ => json!({ "type": "enabled", "budget_tokens": budget }),
    }
}

/// The server refuses a thinking budget in a turn that began without thinking, as after a summary or a model switch.
fn turn_began_without_thinking(outline: &Outline) -> bool {
    let rounds = outline.steps.iter().rev().map_while(|step| match step {
        Step::Model { parts, .. } => Some(parts),
        Step::User(_) => None,
    });
    let first_block = |parts| <[_]>::iter(parts).find_map(reply_block);
    rounds.last().is_some_and(|parts| {
        !matches!(first_block(parts), Some(Block::Thinking { .. } | Block::RedactedThinking { .. }))
    })
}

/// Roles must alternate, so blocks join the last message if it has theirs.
fn add<'a>(messages: &mut Vec<Message<'a>>, role: &'static str, blocks: impl Iterator<Item = Block<'a>>) {
    for block in blocks.map(unmarked) {
        match messages.last_mut() {
            Some(last) if last.role == role => last.content.push(block),
            _ => messages.push(Message { role, content: vec![block] }),
        }
    }
}

/// Ends a cached prefix at the last of these blocks.
fn mark(blocks: Option<&mut Vec<Marked>>, outline: &Outline) {
    if let Some(last) = blocks.and_then(|blocks| blocks.last_mut()) {
        last.cache_control = Some(outline.cache_control());
    }
}

fn unmarked(block: Block) -> Marked {
    Marked { block, cache_control: None }
}

fn blocks<'a>(said: &'a Said) -> impl Iterator<Item = Block<'a>> {
    let images = said.images.iter().map(|data| Block::Image { source: Source { media_type: data.media_type, data } });
    [Block::Text { text: &said.text }].into_iter().chain(images)
}

fn reply_block<'a>(part: &'a ReplyPart) -> Option<Block<'a>> {
    match part {
        // A note between calls came as thinking, and goes back as that.
        ReplyPart::Text(thinking, state) if let Some(signature) = state[SIGNATURE].as_str() => {
            Some(Block::Thinking { thinking, signature })
        }
        ReplyPart::Text(text, _) => (!text.trim().is_empty()).then_some(Block::Text { text }),
        ReplyPart::Reasoning(thinking, state) => match state[REDACTED].as_str() {
            Some(data) => Some(Block::RedactedThinking { data }),
            None => Some(Block::Thinking { thinking, signature: state[SIGNATURE].as_str()? }),
        },
        ReplyPart::Call(call, _) => Some(Block::ToolUse { id: &call.id, name: call.name, input: call.arguments }),
    }
}

fn result_block<'a>(result: &'a CallResult) -> Block<'a> {
    // An error may hold only text.
    let content = blocks(&result.said).take(if result.success { usize::MAX } else { 1 }).collect();
    Block::ToolResult { tool_use_id: &result.id, is_error: !result.success, content }
}

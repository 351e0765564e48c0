//! Writes a request in the form of OpenAI's Responses.

use crystal_state::Text;
use crystal_state::model::Thinking;
use crystal_state::tool::builtin::apply_patch::{self, ApplyPatch};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::ITEM;
use crate::provider::protocol::outline::{DataUrl, Function, Outline, PastCall, ReplyPart, Said, Step};
use crate::provider::protocol::{Encoded, chat};

const LEAST_OUTPUT_TOKENS: u64 = 16;

/// The id, status and phase that an item came with.
type Labels<'a> = Option<&'a Map<String, Value>>;

#[derive(Serialize)]
struct Body<'a> {
    #[serde(flatten)]
    options: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    instructions: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    input: Vec<Item<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Tool<'a> {
    Function {
        #[serde(flatten)]
        function: Function<'a>,
        strict: bool,
    },
    /// It is called with plain text, so that a patch needs no escaping.
    Custom { name: &'a str, description: &'a str },
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item<'a> {
    Message {
        role: &'static str,
        #[serde(flatten)]
        labels: Labels<'a>,
        /// For a message that goes without its labels.
        #[serde(skip_serializing_if = "Option::is_none")]
        phase: Option<&'a str>,
        content: Content<'a>,
    },
    Reasoning(&'a Map<String, Value>),
    FunctionCall {
        #[serde(flatten)]
        labels: Labels<'a>,
        call_id: &'a str,
        name: &'a str,
        arguments: &'a str,
    },
    FunctionCallOutput {
        call_id: &'a str,
        output: Content<'a>,
    },
    CustomToolCall {
        #[serde(flatten)]
        labels: Labels<'a>,
        call_id: &'a str,
        name: &'a str,
        input: Text,
    },
    CustomToolCallOutput {
        call_id: &'a str,
        output: Content<'a>,
    },
}

type Content<'a> = chat::Content<'a, ContentPart<'a>>;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum ContentPart<'a> {
    InputText {
        text: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        prompt_cache_breakpoint: Option<Breakpoint>,
    },
    InputImage {
        image_url: DataUrl<'a>,
        detail: &'static str,
    },
    OutputText {
        text: &'a str,
        annotations: [(); 0],
    },
}

#[derive(Serialize)]
#[serde(tag = "mode", rename = "explicit")]
struct Breakpoint {}

pub fn encode(outline: &Outline) -> Encoded {
    let (request, is_claude) = (outline.request, outline.request.model.is_claude());
    let options = outline.options(json!({
        "model": outline.model(),
        "stream": true,
        "store": false,
        "max_output_tokens": request.max_tokens.max(LEAST_OUTPUT_TOKENS),
        "temperature": request.model.temperature,
        "top_p": request.model.top_p,
        "reasoning": match &request.thinking {
            Thinking::Omitted => Value::Null,
            Thinking::Default => json!({ "summary": "auto" }),
            Thinking::Off => json!({ "effort": "none" }),
            Thinking::Effort(effort) => json!({ "effort": effort, "summary": "auto" }),
        },
        "include": request.model.thinks.then_some(["reasoning.encrypted_content"]),
        // This protocol sells speed as a tier.
        "service_tier": request.speed.as_ref().or(request.tier.as_ref()),
        "prompt_cache_key": request.session,
        "prompt_cache_options": (request.long_cache && !is_claude).then(|| json!({ "ttl": "12h" })),
        // Gateways read this as a marker on the last block.
        "cache_control": (is_claude && outline.is_worth_caching()).then(|| outline.cache_control()),
    }));
    let (mut input, writes_patches) = (Vec::new(), request.model.writes_patches());
    for step in &outline.steps {
        match step {
            // The models that have a choice of lifetimes find a prefix only where a request ended or marked one.
            Step::User(said) if said.is_cache_edge && request.model.cache_seconds.is_some() && !is_claude => {
                let marked = ContentPart::InputText { text: &said.text, prompt_cache_breakpoint: Some(Breakpoint {}) };
                input.push(Item::Message {
                    role: "user",
                    labels: None,
                    phase: None,
                    content: Content::Parts(vec![marked]),
                });
            }
            Step::User(said) => {
                input.push(Item::Message { role: "user", labels: None, phase: None, content: content(said) })
            }
            Step::Model { parts, results } => {
                let items: Vec<_> = output(parts, writes_patches).collect();
                let calls =
                    items.iter().filter(|item| matches!(item, Item::FunctionCall { .. } | Item::CustomToolCall { .. }));
                let results = calls.zip(results).map(|(call, result)| {
                    let (call_id, output) = (&*result.id, content(&result.said));
                    match call {
                        Item::CustomToolCall { .. } => Item::CustomToolCallOutput { call_id, output },
                        _ => Item::FunctionCallOutput { call_id, output },
                    }
                });
                let results: Vec<_> = results.collect();
                input.extend(items.into_iter().chain(results));
            }
        }
    }
    let tools = outline.functions().map(|function @ Function { name, description, .. }| match name {
        apply_patch::NAME if writes_patches => Tool::Custom { name, description },
        _ => Tool::Function { function, strict: false },
    });
    let tools = tools.collect();
    Encoded::new("/responses", &Body { options, instructions: outline.system(), tools, input })
}

fn content<'a>(said: &'a Said) -> Content<'a> {
    if said.images.is_empty() {
        return Content::Text(&said.text);
    }
    let images = said.images.iter().map(|image| ContentPart::InputImage { image_url: DataUrl(image), detail: "auto" });
    Content::Parts(
        [ContentPart::InputText { text: &said.text, prompt_cache_breakpoint: None }]
            .into_iter()
            .chain(images)
            .collect(),
    )
}

/// The server refuses a reasoning item without the item that followed it, and the reverse: all keep their ids, or none.
fn output<'a>(parts: &'a [ReplyPart], writes_patches: bool) -> impl Iterator<Item = Item<'a>> {
    let is_reasoning = |part: &ReplyPart| matches!(part, ReplyPart::Reasoning(..));
    let parts = &parts[..parts.iter().rposition(|part| !is_reasoning(part)).map_or(0, |last| last + 1)];
    let is_intact = parts.iter().all(|part| part.state()[ITEM].is_object());
    // OpenAI's models want a phase on every message, so one that has lost its own gets the likely one.
    let has_calls = parts.iter().any(|part| part.call().is_some());
    let usual_phase = writes_patches.then_some(if has_calls { "commentary" } else { "final_answer" });
    parts.iter().filter_map(move |part| {
        let labels = part.state()[ITEM].as_object().filter(|_| is_intact);
        Some(match part {
            ReplyPart::Reasoning(..) => Item::Reasoning(labels?),
            ReplyPart::Text(text, _) => {
                let as_output = || Content::Parts(vec![ContentPart::OutputText { text, annotations: [] }]);
                Item::Message {
                    role: "assistant",
                    labels,
                    phase: part.state()[ITEM]["phase"].as_str().or(usual_phase).filter(|_| labels.is_none()),
                    content: labels.map_or(Content::Text(text), |_| as_output()),
                }
            }
            ReplyPart::Call(call, _) if writes_patches && let Some(input) = patch_in(call, labels) => {
                Item::CustomToolCall { labels, call_id: &call.id, name: call.name, input }
            }
            ReplyPart::Call(call, _) => {
                Item::FunctionCall { labels, call_id: &call.id, name: call.name, arguments: call.arguments.get() }
            }
        })
    })
}

/// The text of a call of `apply_patch`, unless the server gave the call the id of a function's, which it then demands.
fn patch_in(call: &PastCall, labels: Labels) -> Option<Text> {
    let came_as_function = labels.and_then(|labels| labels.get("id")?.as_str()).is_some_and(|id| id.starts_with("fc"));
    let is_patch = call.name == apply_patch::NAME && !came_as_function;
    is_patch.then(|| serde_json::from_str::<ApplyPatch>(call.arguments.get()).ok())?.map(|patch| patch.input)
}

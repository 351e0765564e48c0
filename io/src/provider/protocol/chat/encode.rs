use std::borrow::Cow;

use crystal_state::model::Thinking;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{DETAILS, FIELD};
use crate::provider::protocol::outline::{
    CacheControl, DataUrl, Dialect, Function, Outline, Passage, Picture, Written,
};
use crate::provider::protocol::{Encoded, present};

/// The body of a request. Ollama's has the same shape, with other messages.
#[derive(Serialize)]
pub struct Body<'a, Message> {
    #[serde(flatten)]
    options: Map<String, Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    messages: Vec<Message>,
}

impl<'a, Message> Body<'a, Message> {
    pub fn new(outline: &Outline<'a>, options: Map<String, Value>, messages: Vec<Message>) -> Self {
        Self { options, tools: outline.functions().map(Tool::Function).collect(), messages }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", content = "function", rename_all = "snake_case")]
enum Tool<'a> {
    Function(Function<'a>),
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "snake_case")]
enum Message<'a> {
    System { content: &'a str },
    User { content: Content<'a, ContentPart<'a>> },
    Assistant(Assistant<'a>),
    Tool { tool_call_id: &'a str, content: &'a str },
}

#[derive(Serialize)]
struct Assistant<'a> {
    content: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_content: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Value::is_null")]
    reasoning_details: &'a Value,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<ToolCall<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct ToolCall<'a> {
    id: &'a str,
    function: Called<'a>,
}

#[derive(Serialize)]
struct Called<'a> {
    name: &'a str,
    arguments: &'a str,
}

/// The content of a message: plain text where that is enough, which every server accepts.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Content<'a, Part> {
    Text(&'a str),
    Parts(Vec<Part>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum ContentPart<'a> {
    Text {
        text: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        cache_control: Option<CacheControl>,
    },
    ImageUrl {
        image_url: ImageUrl<'a>,
    },
}

#[derive(Serialize)]
struct ImageUrl<'a> {
    url: DataUrl<'a>,
}

pub fn openai(outline: &Outline) -> Encoded {
    let (request, dialect, model) = (outline.request, outline.dialect, outline.model());
    let mut options = match (&request.thinking, dialect) {
        (Thinking::Default, Dialect::OpenRouter) => json!({ "reasoning": { "enabled": true } }),
        (Thinking::Off, Dialect::OpenRouter) => json!({ "reasoning": { "effort": "none" } }),
        (Thinking::Effort(effort), Dialect::OpenRouter) => json!({ "reasoning": { "effort": effort } }),
        (Thinking::Default, Dialect::Local) => json!({ "chat_template_kwargs": { "enable_thinking": true } }),
        (Thinking::Off, Dialect::Local) => json!({ "chat_template_kwargs": { "enable_thinking": false } }),
        (Thinking::Off, _) => json!({ "reasoning_effort": "none" }),
        (Thinking::Effort(effort), _) => json!({ "reasoning_effort": effort }),
        (Thinking::Omitted | Thinking::Default, _) => json!({}),
    };
    // OpenAI's reasoning models refuse the older name, and many other servers know no other.
    let is_openai_model =
        matches!(model.as_bytes(), [b'g', b'p', b't', b'-', b'0'..=b'9', ..] | [b'o', b'1'..=b'9', ..]);
    let limit = if dialect == Dialect::OpenAi || is_openai_model { "max_completion_tokens" } else { "max_tokens" };
    options[limit] = request.max_tokens.into();
    match dialect {
        Dialect::OpenAi => options["prompt_cache_key"] = json!(request.session),
        _ if needs_cache_markers(outline) => options["cache_control"] = json!(outline.cache_control()),
        _ => {}
    }
    encode(outline, options, false)
}

fn needs_cache_markers(outline: &Outline) -> bool {
    outline.dialect == Dialect::OpenRouter && outline.model().starts_with("anthropic/") && outline.is_worth_caching()
}

pub fn deepseek(outline: &Outline) -> Encoded {
    let mut options = match &outline.request.thinking {
        Thinking::Omitted => json!({}),
        Thinking::Default => json!({ "thinking": { "type": "enabled" } }),
        Thinking::Off => json!({ "thinking": { "type": "disabled" } }),
        Thinking::Effort(effort) => json!({ "thinking": { "type": "enabled" }, "reasoning_effort": effort }),
    };
    options["max_tokens"] = outline.request.max_tokens.into();
    encode(outline, options, true)
}

/// DeepSeek `demands_reasoning` on every assistant message, even one that has none.
fn encode(outline: &Outline, dialect_options: Value, demands_reasoning: bool) -> Encoded {
    let request = outline.request;
    let mut options = present(json!({
        "model": outline.model(),
        "stream": true,
        "stream_options": { "include_usage": true },
        "temperature": request.model.temperature,
        "top_p": request.model.top_p,
        "service_tier": request.tier,
        "speed": request.speed,
    }));
    options.extend(present(dialect_options));

    let mut messages = Vec::from_iter(outline.system().map(|content| Message::System { content }));
    for step in &outline.steps {
        match step {
            Passage::User(said) if said.is_cache_edge && needs_cache_markers(outline) => {
                let marked = ContentPart::Text { text: &said.text, cache_control: Some(outline.cache_control()) };
                messages.push(Message::User { content: Content::Parts(vec![marked]) });
            }
            Passage::User(said) => messages.push(user(&said.text, &said.images)),
            Passage::Model { parts, answers } => {
                messages.push(Message::Assistant(assistant(parts, demands_reasoning)));
                let results =
                    answers.iter().map(|answer| Message::Tool { tool_call_id: &answer.id, content: &answer.said.text });
                messages.extend(results);
                if answers.iter().any(|answer| !answer.said.images.is_empty()) {
                    messages.push(user(Outline::RESULT_IMAGES, answers.iter().flat_map(|answer| &answer.said.images)));
                }
            }
        }
    }
    Encoded::new("/chat/completions", &Body::new(outline, options, messages))
}

fn user<'a>(text: &'a str, images: impl IntoIterator<Item = &'a Picture<'a>>) -> Message<'a> {
    let image = |picture| ContentPart::ImageUrl { image_url: ImageUrl { url: DataUrl(picture) } };
    let mut images = images.into_iter().map(image).peekable();
    let content = match images.peek() {
        None => Content::Text(text),
        Some(_) => {
            Content::Parts([ContentPart::Text { text, cache_control: None }].into_iter().chain(images).collect())
        }
    };
    Message::User { content }
}

fn assistant<'a>(parts: &'a [Written], demands_reasoning: bool) -> Assistant<'a> {
    let state = parts.iter().find_map(|part| if let Written::Reasoning(_, state) = part { Some(*state) } else { None });
    let state = state.unwrap_or(&Value::Null);
    let calls = parts.iter().filter_map(Written::call);
    let reasoning = || Written::reasoning(parts);
    Assistant {
        content: Written::text(parts),
        reasoning_content: (demands_reasoning || state[FIELD] == "reasoning_content").then(reasoning),
        reasoning: (!demands_reasoning && state[FIELD] == "reasoning" && state[DETAILS].is_null()).then(reasoning),
        reasoning_details: &state[DETAILS],
        tool_calls: calls
            .map(|call| ToolCall {
                id: &call.id,
                function: Called { name: call.name, arguments: call.arguments.get() },
            })
            .collect(),
    }
}

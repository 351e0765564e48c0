//! Writes a request in the form of Chat Completions.

use std::borrow::Cow;

use crystal_state::catalogue::ThinkingFields;
use crystal_state::model::Thinking;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{DETAILS, EXTRA, IN_CONTENT};
use crate::provider::protocol::draft::{FIELD, IN_TAGS};
use crate::provider::protocol::outline::{CacheControl, DataUrl, Function, Outline, ReplyPart, Said, Step};
use crate::provider::protocol::think_tags::{CLOSING, OPENING};
use crate::provider::protocol::{Encoded, UNSIGNED, present};

/// As many cache markers as Claude takes.
const MOST_MARKERS: usize = 4;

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
    System { content: Content<'a, ContentPart<'a>> },
    User { content: Content<'a, ContentPart<'a>> },
    Assistant(Assistant<'a>),
    Tool { tool_call_id: &'a str, content: Content<'a, ContentPart<'a>> },
}

#[derive(Serialize)]
struct Assistant<'a> {
    content: Answer<'a>,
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
#[serde(untagged)]
enum Answer<'a> {
    Text(Cow<'a, str>),
    Chunks(Value),
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct ToolCall<'a> {
    id: &'a str,
    function: Called<'a>,
    #[serde(skip_serializing_if = "Value::is_null")]
    extra_content: Value,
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
    let switch = |on: bool| json!({ "enable_thinking": on });
    let (on, off) = match outline.is_local {
        // llama.cpp and vLLM pass the switch to the template, and Ollama reads only the effort.
        true => (
            json!({ "chat_template_kwargs": switch(true) }),
            json!({ "chat_template_kwargs": switch(false), "reasoning_effort": "none" }),
        ),
        false => (json!({}), json!({ "reasoning_effort": "none" })),
    };
    encode(outline, &ThinkingFields { on: present(on), off: present(off), effort: None }, false)
}

pub fn deepseek(outline: &Outline) -> Encoded {
    let [on, off] = ["enabled", "disabled"].map(|kind| present(json!({ "thinking": { "type": kind } })));
    encode(outline, &ThinkingFields { on, off, effort: None }, true)
}

/// The protocol's `usual` words for thinking, and whether it `demands_reasoning`, hold unless the dialect differs.
fn encode(outline: &Outline, usual: &ThinkingFields, demands_reasoning: bool) -> Encoded {
    let (request, dialect) = (outline.request, outline.dialect);
    let mut options = json!({
        "model": outline.model(),
        "stream": true,
        "stream_options": { "include_usage": true },
        limit_field(outline): request.max_tokens,
        "temperature": request.model.temperature,
        "top_p": request.model.top_p,
        "service_tier": request.tier,
        "speed": request.speed,
        "prompt_cache_key": (dialect.cache_key == Some(true)).then_some(&request.session),
    });
    add_thinking(&mut options, &request.thinking, dialect.thinking.as_ref().unwrap_or(usual));

    let demands = Demands {
        reasoning: dialect.demands_reasoning.unwrap_or(demands_reasoning),
        signature: dialect.demands_signatures == Some(true),
    };
    let mut messages = Vec::from_iter(outline.system().map(|text| Message::System { content: Content::Text(text) }));
    // The messages at which earlier requests ended, and those at which later ones will still agree with this.
    let (mut ends, mut edges) = (Vec::new(), Vec::new());
    for step in &outline.steps {
        match step {
            Step::User(said) => {
                edges.extend(said.is_cache_edge.then_some(messages.len()));
                messages.push(user(said));
            }
            Step::Model { parts, results } => {
                ends.extend(messages.len().checked_sub(1));
                messages.push(Message::Assistant(assistant(parts, demands)));
                messages.extend(
                    results
                        .iter()
                        .map(|it| Message::Tool { tool_call_id: &it.id, content: Content::Text(&it.said.text) }),
                );
            }
        }
    }
    if request.model.is_claude() && outline.is_worth_caching() {
        let marked = messages.len().checked_sub(1).into_iter().chain(ends.pop()).chain(edges).chain([0]);
        marked.take(MOST_MARKERS).for_each(|index| mark(messages.get_mut(index), outline.cache_control()));
    }
    Encoded::new("/chat/completions", &Body::new(outline, outline.options(options), messages))
}

fn limit_field<'a>(outline: &Outline<'a>) -> &'a str {
    // OpenAI's reasoning models refuse the older name, whoever serves them, and many other servers know no other.
    let is_openai_model =
        matches!(outline.model().as_bytes(), [b'g', b'p', b't', b'-', b'0'..=b'9', ..] | [b'o', b'1'..=b'9', ..]);
    outline.dialect.limit_field.as_deref().unwrap_or(if is_openai_model {
        "max_completion_tokens"
    } else {
        "max_tokens"
    })
}

fn add_thinking(options: &mut Value, thinking: &Thinking, fields: &ThinkingFields) {
    let switch = match thinking {
        Thinking::Omitted => return,
        Thinking::Off => &fields.off,
        Thinking::Default | Thinking::Effort(_) => &fields.on,
    };
    switch.iter().for_each(|(name, value)| options[name] = value.clone());
    if let Thinking::Effort(effort) = thinking {
        let path = fields.effort.as_deref().unwrap_or("reasoning_effort").split('.');
        let field = path.fold(options, |holder, name| {
            if !holder.is_object() {
                *holder = json!({});
            }
            &mut holder[name]
        });
        *field = effort.as_str().into();
    }
}

/// Ends a cached prefix at a message. A gateway passes Claude's marker on only from a block of content.
fn mark(message: Option<&mut Message>, marker: CacheControl) {
    let Some(Message::System { content } | Message::User { content } | Message::Tool { content, .. }) = message else {
        return;
    };
    if let Content::Text(text) = *content {
        *content = Content::Parts(vec![ContentPart::Text { text, cache_control: None }]);
    }
    if let Content::Parts(parts) = content
        && let Some(ContentPart::Text { cache_control, .. }) = parts.first_mut()
    {
        *cache_control = Some(marker);
    }
}

fn user<'a>(Said { text, images, .. }: &'a Said) -> Message<'a> {
    if images.is_empty() {
        return Message::User { content: Content::Text(text) };
    }
    let images = images.iter().map(|picture| ContentPart::ImageUrl { image_url: ImageUrl { url: DataUrl(picture) } });
    let parts = [ContentPart::Text { text, cache_control: None }].into_iter().chain(images);
    Message::User { content: Content::Parts(parts.collect()) }
}

/// What a server wants on every past reply, even one that had none.
#[derive(Clone, Copy)]
struct Demands {
    reasoning: bool,
    signature: bool,
}

/// Reasoning goes back in the field in which it came.
fn assistant<'a>(parts: &'a [ReplyPart], demands: Demands) -> Assistant<'a> {
    let state =
        parts.iter().find_map(|part| if let ReplyPart::Reasoning(_, state) = part { Some(*state) } else { None });
    let state = state.unwrap_or(&Value::Null);
    let (text, reasoning) = (ReplyPart::text(parts), || ReplyPart::reasoning(parts));
    let came_in = |field| !demands.reasoning && state[FIELD] == field;
    let content = if came_in(IN_TAGS) {
        Answer::Text(format!("{OPENING}{}{CLOSING}\n\n{text}", reasoning()).into())
    } else if came_in(IN_CONTENT) {
        let thinking = json!({ "type": "thinking", "thinking": [{ "type": "text", "text": reasoning() }] });
        let text = (!text.is_empty()).then(|| json!({ "type": "text", "text": text }));
        Answer::Chunks([thinking].into_iter().chain(text).collect())
    } else {
        Answer::Text(text)
    };
    let mut stand_in = demands.signature.then(|| json!({ "google": { "thought_signature": UNSIGNED } }));
    let tool_calls = parts.iter().filter_map(|part| {
        let (call, own) = (part.call()?, part.state().get(EXTRA).cloned());
        Some(ToolCall {
            id: &call.id,
            function: Called { name: call.name, arguments: call.arguments.get() },
            extra_content: own.or(stand_in.take()).unwrap_or_default(),
        })
    });
    Assistant {
        content,
        reasoning_content: (demands.reasoning || came_in("reasoning_content")).then(reasoning),
        reasoning: (came_in("reasoning") && state[DETAILS].is_null()).then(reasoning),
        reasoning_details: &state[DETAILS],
        tool_calls: tool_calls.collect(),
    }
}

//! Writes a request in the form of Ollama's chat API.

use std::borrow::Cow;

use crystal_state::model::Thinking;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::provider::protocol::chat::Body;
use crate::provider::protocol::outline::{Outline, Picture, ReplyPart, Step};
use crate::provider::protocol::{Encoded, present};

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "snake_case")]
enum Message<'a> {
    System {
        content: &'a str,
    },
    User {
        content: &'a str,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        images: &'a [Picture<'a>],
    },
    Assistant {
        content: Cow<'a, str>,
        #[serde(skip_serializing_if = "str::is_empty")]
        thinking: Cow<'a, str>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<ToolCall<'a>>,
    },
    Tool {
        tool_call_id: &'a str,
        tool_name: &'a str,
        content: &'a str,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        images: &'a [Picture<'a>],
    },
}

#[derive(Serialize)]
struct ToolCall<'a> {
    id: &'a str,
    function: Called<'a>,
}

#[derive(Serialize)]
struct Called<'a> {
    index: usize,
    name: &'a str,
    arguments: &'a RawValue,
}

pub fn encode(outline: &Outline) -> Encoded {
    let request = outline.request;
    let options = outline.options(json!({
        "model": outline.model(),
        "stream": true,
        "truncate": false,
        "shift": false,
        "think": match &request.thinking {
            Thinking::Omitted => Value::Null,
            Thinking::Default => true.into(),
            Thinking::Off => false.into(),
            Thinking::Effort(effort) => effort.as_str().into(),
        },
        "options": present(json!({
            "num_ctx": request.window,
            "num_predict": request.max_tokens,
            "temperature": request.model.temperature,
            "top_p": request.model.top_p,
        })),
    }));
    let mut messages = Vec::from_iter(outline.system().map(|content| Message::System { content }));
    for step in &outline.steps {
        match step {
            Step::User(said) => messages.push(Message::User { content: &said.text, images: &said.images }),
            Step::Model { parts, results } => {
                messages.push(assistant(parts));
                messages.extend(results.iter().map(|result| Message::Tool {
                    tool_call_id: &result.id,
                    tool_name: result.name,
                    content: &result.said.text,
                    images: &result.said.images,
                }));
            }
        }
    }
    Encoded::new("/chat", &Body::new(outline, options, messages))
}

fn assistant<'a>(parts: &'a [ReplyPart]) -> Message<'a> {
    let calls = parts.iter().filter_map(ReplyPart::call).enumerate();
    let tool_calls = calls
        .map(|(index, call)| ToolCall {
            id: &call.id,
            function: Called { index, name: call.name, arguments: call.arguments },
        })
        .collect();
    Message::Assistant { content: ReplyPart::text(parts), thinking: ReplyPart::reasoning(parts), tool_calls }
}

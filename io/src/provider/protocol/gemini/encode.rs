//! Writes a request in the form of Google's generateContent.

use crystal_state::model::Thinking;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::SIGNATURE;
use crate::provider::protocol::outline::{CallResult, Function, Outline, Picture, ReplyPart, Step};
use crate::provider::protocol::{Encoded, UNSIGNED, present};

/// A model's name cannot reach beyond its place in the path.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Body<'a> {
    #[serde(flatten)]
    options: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    system_instruction: Option<Content<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tools: Option<[Tools<'a>; 1]>,
    contents: Vec<Content<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Tools<'a> {
    function_declarations: Vec<Declaration<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Declaration<'a> {
    name: &'a str,
    description: &'a str,
    parameters_json_schema: &'a Value,
}

#[derive(Serialize)]
struct Content<'a> {
    role: &'static str,
    parts: Vec<Part<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Part<'a> {
    #[serde(flatten)]
    data: Payload<'a>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    thought: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    thought_signature: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Payload<'a> {
    Text(&'a str),
    InlineData {
        mime_type: &'a str,
        data: &'a Picture<'a>,
    },
    FunctionCall {
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<&'a str>,
        name: &'a str,
        args: &'a RawValue,
    },
    FunctionResponse {
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<&'a str>,
        name: &'a str,
        response: Response<'a>,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Response<'a> {
    Output(&'a str),
    Error(&'a str),
}

impl<'a> From<Payload<'a>> for Part<'a> {
    fn from(data: Payload<'a>) -> Self {
        Self { data, thought: false, thought_signature: None }
    }
}

pub fn encode(outline: &Outline) -> Encoded {
    let (request, model) = (outline.request, outline.model().trim_start_matches("models/"));
    let generation = present(json!({
        "maxOutputTokens": request.max_tokens,
        "temperature": request.model.temperature,
        "topP": request.model.top_p,
        "thinkingConfig": match &request.thinking {
            Thinking::Omitted => Value::Null,
            Thinking::Default => json!({ "includeThoughts": true }),
            Thinking::Off => json!({ "thinkingBudget": 0 }),
            Thinking::Effort(effort) => json!({ "includeThoughts": true, "thinkingLevel": effort.to_uppercase() }),
        },
    }));
    let options = outline.options(json!({ "generationConfig": generation, "serviceTier": request.tier }));

    // Before Gemini 3, calls have no ids and need no signature.
    let is_modern = !model.starts_with("gemini-2");
    let mut contents = Vec::new();
    for step in &outline.steps {
        match step {
            Step::User(said) => contents.push(user(&said.text, &said.images)),
            Step::Model { parts, results } => {
                contents.push(reply(parts, is_modern));
                if !results.is_empty() {
                    let parts = results.iter().map(|result| response(result, is_modern)).collect();
                    contents.push(Content { role: "user", parts });
                }
            }
        }
    }
    let declare = |Function { name, description, parameters }| Declaration {
        name,
        description,
        parameters_json_schema: parameters,
    };
    let tools = (!request.tools.is_empty())
        .then(|| [Tools { function_declarations: outline.functions().map(declare).collect() }]);
    let body = Body { options, system_instruction: outline.system().map(|text| user(text, [])), tools, contents };
    Encoded::new(format!("/models/{}:streamGenerateContent?alt=sse", utf8_percent_encode(model, ESCAPED)), &body)
}

fn user<'a>(text: &'a str, images: impl IntoIterator<Item = &'a Picture<'a>>) -> Content<'a> {
    let images = images.into_iter().map(|data| Payload::InlineData { mime_type: data.media_type, data });
    Content { role: "user", parts: [Payload::Text(text)].into_iter().chain(images).map(Part::from).collect() }
}

fn reply<'a>(written: &'a [ReplyPart], is_modern: bool) -> Content<'a> {
    let mut stand_in = is_modern.then_some(UNSIGNED);
    let parts = written.iter().filter_map(|part| {
        let thought_signature = part.state()[SIGNATURE].as_str();
        Some(match part {
            ReplyPart::Text(text, _) => Part { thought_signature, ..Payload::Text(text).into() },
            ReplyPart::Reasoning(text, _) => {
                Part { data: Payload::Text(text), thought: true, thought_signature: Some(thought_signature?) }
            }
            ReplyPart::Call(call, _) => {
                let data =
                    Payload::FunctionCall { id: is_modern.then_some(&call.id), name: call.name, args: call.arguments };
                Part { thought_signature: thought_signature.or(stand_in.take()), ..data.into() }
            }
        })
    });
    Content { role: "model", parts: parts.collect() }
}

fn response<'a>(result: &'a CallResult, is_modern: bool) -> Part<'a> {
    let response =
        if result.success { Response::Output(&result.said.text) } else { Response::Error(&result.said.text) };
    Payload::FunctionResponse { id: is_modern.then_some(&result.id), name: result.name, response }.into()
}

//! The server's side of each protocol. It shares no code with Crystal's.

mod anthropic;
mod chat;
mod gemini;
mod ollama;
mod responses;

use serde_json::{Value, json};

use super::{Ending, Item, MODEL, Reply, Request};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Protocol {
    #[default]
    OpenAi,
    DeepSeek,
    Responses,
    Anthropic,
    Gemini,
    Ollama,
}

/// The events of a reply, and then those that close it.
type Stream = (Vec<Value>, Vec<Value>);

pub struct Answer<'a> {
    pub request: &'a Request,
    pub reply: &'a Reply,
}

impl Answer<'_> {
    /// The id, name and arguments of each call.
    fn calls(&self) -> impl Iterator<Item = (String, &str, &str)> {
        let id = |index| format!("call_{}_{index}_{:.6}", self.request.number, self.request.signature());
        self.reply.calls.iter().enumerate().map(move |(index, (name, arguments))| (id(index), &**name, &**arguments))
    }

    /// The calls as a server gives them that parses their arguments first.
    fn parsed_calls(&self) -> impl Iterator<Item = (String, &str, Value)> {
        self.calls().filter_map(|(id, name, arguments)| Some((id, name, serde_json::from_str(arguments).ok()?)))
    }

    /// The protocol's word for the ending.
    fn reason(&self, [stop, calls, length, filtered]: [&'static str; 4]) -> &'static str {
        match self.reply.ending {
            Ending::Length => length,
            Ending::Filtered => filtered,
            _ if self.reply.calls.is_empty() => stop,
            _ => calls,
        }
    }
}

impl Protocol {
    pub const ALL: [Self; 6] =
        [Self::OpenAi, Self::DeepSeek, Self::Responses, Self::Anthropic, Self::Gemini, Self::Ollama];

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub(super) fn serves(self, target: &str) -> bool {
        match self {
            Self::OpenAi | Self::DeepSeek => target.ends_with("/v1/chat/completions"),
            Self::Responses => target == "/v1/responses",
            Self::Anthropic => target == "/v1/messages",
            Self::Gemini => gemini::model(target).is_some(),
            Self::Ollama => target == "/api/chat",
        }
    }

    pub(super) fn key_header(self) -> (&'static str, &'static str) {
        match self {
            Self::Anthropic => ("x-api-key", ""),
            Self::Gemini => ("x-goog-api-key", ""),
            _ => ("authorization", "Bearer "),
        }
    }

    /// Fills in the request's model, tools and items from its body.
    pub(super) fn read(self, request: &mut Request) -> Result<(), String> {
        let model = request.body["model"].as_str().or(gemini::model(&request.target));
        request.model = model.ok_or("the request names no model")?.into();
        let tools = &request.body["tools"];
        let tools = each(tools).chain(each(&tools[0]["functionDeclarations"]));
        request.tools = tools
            .filter_map(|tool| tool["name"].as_str().or(tool["function"]["name"].as_str()))
            .map(String::from)
            .collect();
        request.items = match self {
            Self::OpenAi | Self::DeepSeek | Self::Ollama => chat::read(&request.body, self),
            Self::Responses => responses::read(&request.body),
            Self::Anthropic => anthropic::read(&request.body),
            Self::Gemini => gemini::read(&request.body),
        }?;
        request.items = request.items.drain(..).flat_map(Item::into_written).collect();
        Ok(())
    }

    pub(super) fn write(self, answer: &Answer) -> (Vec<String>, Vec<String>) {
        let (events, closing) = match self {
            Self::OpenAi | Self::DeepSeek => chat::write(answer, self),
            Self::Responses => responses::write(answer),
            Self::Anthropic => anthropic::write(answer),
            Self::Gemini => gemini::write(answer),
            Self::Ollama => ollama::write(answer),
        };
        let frame = |events: Vec<Value>| events.iter().map(|event| self.frame(event)).collect();
        (frame(events), frame(closing))
    }

    fn frame(self, event: &Value) -> String {
        match (self, event.as_str(), event["type"].as_str()) {
            (Self::Ollama, ..) => format!("{event}\n"),
            (_, Some(word), _) => format!("data: {word}\n\n"),
            (_, _, Some(name)) => format!("event: {name}\ndata: {event}\n\n"),
            _ => format!("data: {event}\n\n"),
        }
    }

    pub(super) fn keep_alive(self) -> &'static str {
        match self {
            Self::Ollama => "\n",
            Self::Anthropic => "event: ping\ndata: {\"type\": \"ping\"}\n\n",
            _ => ": keep-alive\n\n",
        }
    }

    /// An error inside a stream.
    pub(super) fn error(self, code: &str) -> String {
        let message = format!("it failed with {code}");
        self.frame(&match self {
            Self::Responses => {
                json!({ "type": "response.failed", "response": { "error": { "code": code, "message": message } } })
            }
            Self::Anthropic => json!({ "type": "error", "error": { "type": code, "message": message } }),
            Self::Ollama => json!({ "error": message }),
            _ => json!({ "error": { "code": code, "message": message } }),
        })
    }

    pub(super) fn overflow(self, tokens: u64, window: u64) -> String {
        match self {
            Self::Anthropic => format!("prompt is too long: {tokens} tokens > {window} maximum"),
            Self::Gemini => {
                format!("The input token count ({tokens}) exceeds the maximum number of tokens allowed ({window}).")
            }
            Self::Ollama => "the input length exceeds the context length".into(),
            _ => format!(
                "This model's maximum context length is {window} tokens. However, your messages resulted in {tokens} tokens."
            ),
        }
    }

    pub(super) fn look_up(self, path: &str, window: u64) -> Option<Value> {
        Some(match (self, path) {
            (Self::Anthropic, "/v1/models") => json!({ "data": [{ "id": MODEL, "max_input_tokens": window }] }),
            (Self::Gemini, "/v1/models") => {
                json!({ "models": [{ "name": format!("models/{MODEL}"), "inputTokenLimit": window }] })
            }
            (Self::Ollama, "/v1/models") => json!({ "data": [{ "id": MODEL }] }),
            (Self::Ollama, "/api/tags") => json!({ "models": [{ "name": MODEL }] }),
            (Self::Ollama, "/api/show") => {
                json!({ "model_info": { "general.architecture": "a", "a.context_length": window } })
            }
            (_, "/v1/models") => json!({ "data": [{ "id": MODEL, "max_model_len": window }] }),
            _ => return None,
        })
    }
}

fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn require(holds: bool, rule: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(rule.into()) }
}

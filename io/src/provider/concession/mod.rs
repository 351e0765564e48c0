//! What a request gives up when a server refuses one part of it, so that the refusal costs that part alone.
//!
//! A concession is only a guess from the words of an error. It is kept once the server accepts the request.

mod fields;

use std::borrow::Cow;
use std::sync::Arc;

use crystal_state::catalogue::Protocol;
use crystal_state::request::{ErrorKind, Request};
use crystal_state::tokens::Tokens;
use serde_json::Value;

use super::failure::{Failure, Remedy};
use super::protocol::Encoded;
use super::server::ModelServer;

/// A reply that must be shorter than this is of no use.
const SHORTEST_REPLY: Tokens = 1_000;
const LIMIT_FIELDS: [&str; 4] = ["max_tokens", "max_completion_tokens", "max_output_tokens", "maxoutputtokens"];

/// One change to every later request for a model.
#[derive(Clone, Debug, PartialEq)]
pub enum Concession {
    /// An optional field is left out, wherever it stands.
    Field(&'static str),
    /// The tool of this name is left out.
    Tool(String),
    Images,
    /// No reply is allowed more tokens than this.
    ReplyLimit(Tokens),
    LimitField(&'static str),
    Protocol(Protocol),
    ShortCallIds,
    ReasoningOnEveryReply,
    SignatureOnEveryRound,
}

impl Concession {
    /// What may get past the `failure` of a `request` that was sent as `body`.
    pub fn after(failure: &Failure, server: &ModelServer, request: &Request, body: &[u8]) -> Option<Self> {
        let text = &*failure.text;
        match (failure.kind, failure.remedy) {
            // What OPENAI_BASE_URL names is often a server that has only Chat Completions.
            (_, Remedy::Model | Remedy::Address) if server.protocol == Protocol::Responses => {
                server.address_variable.map(|_| Self::Protocol(Protocol::OpenAi))
            }
            (ErrorKind::Refused, Remedy::Billing) | (ErrorKind::TooLarge, _) => affordable(text, request.max_tokens),
            (ErrorKind::StaleReasoning, _) if server.protocol == Protocol::OpenAi => {
                failure.mentions(&["missing a thought_signature"]).then_some(Self::SignatureOnEveryRound)
            }
            // llama.cpp reports what a template or a model refuses as a fault of its own, with a 500.
            (ErrorKind::Refused | ErrorKind::Transient { .. }, Remedy::None) => {
                if text.contains("call id") && failure.mentions(&["length 9", "length of 9"]) {
                    Some(Self::ShortCallIds)
                } else if failure.mentions(&[
                    "image input is not supported",
                    "not support image",
                    "not a multimodal model",
                ]) {
                    Some(Self::Images)
                } else if failure.kind == ErrorKind::Refused {
                    Self::for_bad_request(failure, server.protocol, request, body)
                } else {
                    None
                }
            }
            _ => None,
        }
    }

    fn for_bad_request(failure: &Failure, protocol: Protocol, request: &Request, body: &[u8]) -> Option<Self> {
        let text = &*failure.text;
        if failure.mentions(&["schema", "parameters", "properties"])
            && let Some(tool) = named_tool(text, request)
        {
            return Some(Self::Tool(tool));
        }
        if protocol == Protocol::OpenAi && text.contains("use /v1/responses") {
            return Some(Self::Protocol(Protocol::Responses));
        }
        if text.contains("reasoning_content") && failure.mentions(&["must be passed back", "is missing"]) {
            return Some(Self::ReasoningOnEveryReply);
        }
        let body: Value = serde_json::from_slice(body).ok()?;
        if !failure.mentions(&LIMIT_FIELDS) {
            return fields::named_in(text, body).map(Self::Field);
        }
        let other = if body.get("max_tokens").is_some() { "max_completion_tokens" } else { "max_tokens" };
        let renamed = matches!(protocol, Protocol::OpenAi | Protocol::DeepSeek).then_some(Self::LimitField(other));
        lower_limit(text, request.max_tokens).or(renamed)
    }

    /// Makes the change, if it is one to make before the request is encoded.
    pub fn prepare(&self, server: &mut ModelServer, request: &mut Cow<Request>) {
        let dialect = &mut server.dialect;
        match self {
            Self::Field(_) => {}
            Self::Tool(name) => {
                request.to_mut().tools = request.tools.iter().filter(|tool| *tool.name != **name).cloned().collect();
            }
            Self::Images => Arc::make_mut(&mut request.to_mut().model).image_input = false,
            Self::ReplyLimit(most) => request.to_mut().max_tokens = request.max_tokens.min(*most),
            Self::LimitField(field) => dialect.limit_field = Some((*field).into()),
            Self::Protocol(protocol) => server.protocol = *protocol,
            Self::ShortCallIds => dialect.short_call_ids = Some(true),
            Self::ReasoningOnEveryReply => dialect.demands_reasoning = Some(true),
            Self::SignatureOnEveryRound => dialect.demands_signatures = Some(true),
        }
    }

    /// Takes the fields that these `concessions` give up out of an `encoded` request.
    pub fn trim(concessions: &[Self], encoded: &mut Encoded) {
        let fields = concessions.iter().filter_map(|it| if let Self::Field(field) = it { Some(*field) } else { None });
        fields::remove(&Vec::from_iter(fields), encoded);
    }

    /// What the user is told, if it costs them something.
    pub fn note(&self) -> Option<String> {
        Some(match self {
            Self::Field(field) => format!("refuses the field `{field}`, so requests go without it"),
            Self::Tool(name) => format!("refuses the schema of the tool `{name}`, so the model is not offered it"),
            Self::Images => "takes no images, so the model is only told of them".into(),
            Self::ReplyLimit(most) => format!("allows only a shorter reply, so replies are limited to {most} tokens"),
            Self::Protocol(Protocol::OpenAi) => "has no Responses API, so Chat Completions is used".into(),
            _ => return None,
        })
    }
}

/// The tool that an error names, by its name or by its index.
fn named_tool(text: &str, request: &Request) -> Option<String> {
    let words = || text.split(|character: char| !character.is_ascii_alphanumeric() && !"_-".contains(character));
    let words = || words().filter(|word| !word.is_empty());
    let after = |labels: &'static [&str]| {
        words().zip(words().skip(1)).filter(move |(label, _)| labels.contains(label)).map(|(_, word)| word)
    };
    let at = |index: &str| request.tools.get(index.parse::<usize>().ok()?);
    let called = |name: &str| request.tools.iter().find(|tool| tool.name.eq_ignore_ascii_case(name));
    // Gemini has all its declarations in `tools[0]`.
    let tool = after(&["function_declarations", "functiondeclarations"]).chain(after(&["tools"])).find_map(at);
    Some(tool.or_else(|| after(&["function", "tool"]).find_map(called))?.name.to_string())
}

fn numbers(text: &str) -> impl Iterator<Item = Tokens> {
    let words = text.split(|character: char| !character.is_ascii_alphanumeric() && !",-".contains(character));
    words.filter_map(|word| word.replace(',', "").parse().ok())
}

/// The highest limit below the one that was `asked` that an error mentions.
fn lower_limit(text: &str, asked: Tokens) -> Option<Concession> {
    numbers(text).filter(|number| (SHORTEST_REPLY..asked).contains(number)).max().map(Concession::ReplyLimit)
}

/// The limit that fits a balance or a rate limit, against which the server holds all that is `asked`.
fn affordable(text: &str, asked: Tokens) -> Option<Concession> {
    let after = |words| numbers(text.split_once(words)?.1).next();
    let within_rate = || asked.checked_sub(after("requested")?.checked_sub(after("limit ")?)?);
    // The prompt will grow and the balance shrink, so not all that is left is taken.
    let most = after("can only afford").or_else(within_rate)? / 4 * 3;
    (SHORTEST_REPLY..asked).contains(&most).then_some(Concession::ReplyLimit(most))
}

//! A request as every encoder sees it: a history that any server will accept, whichever models wrote it.

use std::borrow::Cow;
use std::fmt;

use base64::display::Base64Display;
use base64::prelude::BASE64_STANDARD;
use crystal_state::change::Fingerprint;
use crystal_state::conversation::{Call, Content, Entry, Round};
use crystal_state::image::{Image, MARKER_PREFIX};
use crystal_state::request::Request;
use crystal_state::tool::ToolSpec;
use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::store::fingerprint;

/// The strictest of the vendors' limits.
const MAX_ID: usize = 40;
const MAX_NAME: usize = 64;

/// Whose server it is, where servers of one protocol differ.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Common,
    Local,
    OpenAi,
    OpenRouter,
}

/// A request whose history has been made acceptable to any server. Every encoder starts from one.
pub struct Outline<'a> {
    pub request: &'a Request,
    pub dialect: Dialect,
    pub steps: Vec<Passage<'a>>,
}

/// One step of the history: what the user said, or a reply with the results of its calls.
pub enum Passage<'a> {
    User(Said<'a>),
    /// A reply that has text or a call. There is a result for each call, in their order.
    Model {
        parts: Vec<Written<'a>>,
        answers: Vec<CallResult<'a>>,
    },
}

/// Text that is never blank, and its images.
pub struct Said<'a> {
    pub text: Cow<'a, str>,
    pub images: Vec<Picture<'a>>,
    /// A later request will change what follows, so a cache that needs a marker should have one here.
    pub is_cache_edge: bool,
}

/// A part of a reply, with the opaque state that this very model left on it, or else null.
pub enum Written<'a> {
    Text(&'a str, &'a Value),
    /// Reasoning is sent back only to the model that wrote it.
    Reasoning(&'a str, &'a Value),
    Call(Invoked<'a>, &'a Value),
}

/// A past call, with an id and arguments that any server accepts.
pub struct Invoked<'a> {
    pub id: Cow<'a, str>,
    pub name: &'a str,
    /// The arguments are a JSON object, whatever the model wrote.
    pub arguments: &'a RawValue,
}

/// The result of a past call, under the same id as that call.
pub struct CallResult<'a> {
    pub id: Cow<'a, str>,
    pub name: &'a str,
    pub success: bool,
    pub said: Said<'a>,
}

type Load<'a> = &'a dyn Fn(&Fingerprint) -> Option<Vec<u8>>;

impl<'a> Outline<'a> {
    /// Introduces the images of results, where a result cannot hold its own.
    pub const RESULT_IMAGES: &'static str = "These are the images of the tool results above.";

    pub fn new(request: &'a Request, dialect: Dialect, load: Load) -> Self {
        let steps = request.entries.iter().enumerate().filter_map(|(index, entry)| match entry {
            Entry::Message(message) => Some(Passage::User(Said {
                is_cache_edge: request.cache_edges.contains(&index),
                ..said(message.whole(), &message.images, request, load)
            })),
            Entry::Round(round) => step(round, request, load),
        });
        Self { request, dialect, steps: steps.collect() }
    }

    pub fn model(&self) -> &'a str {
        &self.request.model.id.name
    }

    pub fn system(&self) -> Option<&'a str> {
        Some(&*self.request.system).filter(|text| !text.is_empty())
    }

    /// Writing a cache costs extra, and a request without tools, such as for a summary, is never extended.
    pub fn is_worth_caching(&self) -> bool {
        !self.request.tools.is_empty()
    }

    /// The marker that ends a cached prefix for Claude, wherever it is served.
    pub fn cache_control(&self) -> CacheControl {
        CacheControl { ttl: self.request.long_cache.then_some("1h") }
    }

    pub fn functions(&self) -> impl Iterator<Item = Function<'a>> {
        self.request.tools.iter().map(|ToolSpec { name, description, parameters }| Function {
            name,
            description,
            parameters,
        })
    }
}

/// Anthropic's cache marker. Without a `ttl`, the prefix is kept for five minutes.
#[derive(Clone, Copy, Serialize)]
#[serde(tag = "type", rename = "ephemeral")]
pub struct CacheControl {
    #[serde(skip_serializing_if = "Option::is_none")]
    ttl: Option<&'static str>,
}

/// A tool, in the form in which most protocols declare it.
#[derive(Serialize)]
pub struct Function<'a> {
    pub name: &'a str,
    pub description: &'a str,
    pub parameters: &'a Value,
}

impl<'a> Written<'a> {
    pub fn call(&self) -> Option<&Invoked<'a>> {
        if let Self::Call(call, _) = self { Some(call) } else { None }
    }

    pub fn state(&self) -> &'a Value {
        let (Self::Text(_, state) | Self::Reasoning(_, state) | Self::Call(_, state)) = self;
        state
    }

    /// All the text of a reply, for protocols that have one field for it.
    pub fn text(parts: &[Self]) -> Cow<'a, str> {
        joined(parts.iter().filter_map(|part| if let Self::Text(text, _) = part { Some(*text) } else { None }))
    }

    pub fn reasoning(parts: &[Self]) -> Cow<'a, str> {
        joined(parts.iter().filter_map(|part| if let Self::Reasoning(text, _) = part { Some(*text) } else { None }))
    }
}

fn joined<'a>(texts: impl Iterator<Item = &'a str>) -> Cow<'a, str> {
    texts.fold(Cow::Borrowed(""), |all, text| all + text)
}

fn step<'a>(round: &'a Round, request: &Request, load: Load) -> Option<Passage<'a>> {
    let is_own = round.reply().model == request.model.id;
    let parts = round.reply().parts.iter().filter_map(|part| {
        let state = part.opaque.as_ref().filter(|_| is_own).map_or(&Value::Null, |opaque| &opaque.state);
        match &part.content {
            Content::Text(text) => (!text.is_empty() || !state.is_null()).then_some(Written::Text(text, state)),
            Content::Reasoning(text) => is_own.then_some(Written::Reasoning(text, state)),
            Content::Call(call) => Some(Written::Call(invoked(call, is_own), state)),
        }
    });
    let parts: Vec<_> = parts.collect();
    let answers = parts.iter().filter_map(Written::call).zip(round.results()).map(|(call, result)| CallResult {
        id: call.id.clone(),
        name: call.name,
        success: result.outcome.success,
        said: said(Cow::Borrowed(&result.outcome.text), &result.outcome.images, request, load),
    });
    let answers: Vec<_> = answers.collect();
    (!answers.is_empty() || !Written::text(&parts).trim().is_empty()).then_some(Passage::Model { parts, answers })
}

fn invoked(call: &Call, is_own: bool) -> Invoked<'_> {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || matches!(character, '_' | '-');
    let fits = |text: &str, limit| (1..=limit).contains(&text.len()) && text.chars().all(is_plain);
    let id = match is_own || fits(&call.id, MAX_ID) {
        true => Cow::Borrowed(&*call.id),
        false => format!("call_{:.24}", fingerprint(call.id.as_bytes()).0).into(),
    };
    let name = if fits(&call.name, MAX_NAME) { &call.name } else { "invalid_name" };
    Invoked { id, name, arguments: object(&call.arguments) }
}

/// Servers parse the arguments of past calls, so broken ones would fail every later request.
fn object(arguments: &str) -> &RawValue {
    // Only a full parse finds half a surrogate pair.
    let pairs_are_whole = || {
        !(arguments.contains("\\ud") || arguments.contains("\\uD")) || serde_json::from_str::<Value>(arguments).is_ok()
    };
    let parsed = serde_json::from_str::<&RawValue>(arguments).ok();
    parsed
        .filter(|value| value.get().starts_with('{') && pairs_are_whole())
        .unwrap_or_else(|| serde_json::from_str("{}").expect("it is valid JSON"))
}

fn said<'a>(text: Cow<'a, str>, attached: &'a [Image], request: &Request, load: Load) -> Said<'a> {
    let mut text = match text {
        _ if text.trim().is_empty() => "(no text)".into(),
        _ if attached.is_empty() => text,
        _ => text.replace(MARKER_PREFIX, "").into(),
    };
    let mut images = Vec::new();
    for image in attached {
        if !request.model.image_input {
            text += "\n[An image is left out: this model is not set up to read images.]";
        } else if let Some(bytes) = load(&image.blob) {
            images.push(Picture { media_type: &image.media_type, bytes });
        } else {
            text += "\n[An image is left out: its stored copy is gone.]";
        }
    }
    Said { text, images, is_cache_edge: false }
}

/// The bytes of an image, which serialise as base64.
pub struct Picture<'a> {
    pub media_type: &'a str,
    bytes: Vec<u8>,
}

impl Picture<'_> {
    fn base64(&self) -> impl fmt::Display {
        Base64Display::new(&self.bytes, &BASE64_STANDARD)
    }
}

impl Serialize for Picture<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.base64())
    }
}

/// An image that serialises as a `data:` URL.
pub struct DataUrl<'a>(pub &'a Picture<'a>);

impl Serialize for DataUrl<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("data:{};base64,{}", self.0.media_type, self.0.base64()))
    }
}

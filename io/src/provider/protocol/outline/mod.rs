//! A request as every encoder sees it: a history that any server will accept, whichever models wrote it.

mod alternation;
mod picture;
mod step;

use std::borrow::Cow;
use std::mem;

use crystal_state::catalogue::Dialect;
use crystal_state::change::Fingerprint;
use crystal_state::conversation::{Call, Content, Entry, Round};
use crystal_state::image::{Image, MARKER_PREFIX};
use crystal_state::request::Request;
use crystal_state::tool::ToolSpec;
pub use picture::{DataUrl, Picture};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
pub use step::{CallResult, PastCall, ReplyPart, Said, Step};

use super::{Wire, present};
use crate::store::fingerprint;

/// The strictest of the vendors' limits.
const MAX_ID: usize = 40;
const MAX_NAME: usize = 64;
/// The length of the ids that Mistral's models know.
const SHORT_ID: usize = 9;

/// Introduces the images of results, where a result cannot hold its own.
const RESULT_IMAGES: &str = "These are the images of the tool results above.";

/// The server that a request is for.
#[derive(Clone, Copy)]
pub struct Recipient<'a> {
    pub wire: &'static Wire,
    pub dialect: &'a Dialect,
    /// It is reached without TLS, as is usual for a server that the user runs.
    pub is_local: bool,
}

/// A request whose history has been made acceptable to any server. Every encoder starts from one.
pub struct Outline<'a> {
    pub request: &'a Request,
    pub dialect: &'a Dialect,
    /// The user runs the model, behind a chat template.
    pub is_local: bool,
    pub steps: Vec<Step<'a>>,
}

type Load<'a> = &'a dyn Fn(&Fingerprint) -> Option<Vec<u8>>;

impl<'a> Outline<'a> {
    pub fn new(request: &'a Request, Recipient { wire, dialect, is_local }: Recipient<'a>, load: Load) -> Self {
        let mut steps = Vec::with_capacity(request.entries.len());
        for (index, entry) in request.entries.iter().enumerate() {
            match entry {
                Entry::Message(message) => steps.push(Step::User(Said {
                    is_cache_edge: request.cache_edges.contains(&index),
                    ..said(message.whole(), &message.images, request, load)
                })),
                Entry::Round(round) => {
                    let mut step = reply_step(round, request, dialect, load);
                    let images = step.as_mut().filter(|_| !wire.results_hold_images).and_then(take_images);
                    steps.extend(step.into_iter().chain(images));
                }
            }
        }
        let has_template = !request.model.proprietary && !request.model.is_claude();
        if dialect.alternating_roles.unwrap_or(has_template) {
            steps = alternation::alternate(steps);
        }
        Self { request, dialect, is_local: is_local && has_template, steps }
    }

    /// The options at the top of a body: these, under the dialect's own, less those that are null.
    pub fn options(&self, mut options: Value) -> Map<String, Value> {
        for (name, value) in self.dialect.body.iter().flatten() {
            options[name] = value.clone();
        }
        present(options)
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

fn reply_step<'a>(round: &'a Round, request: &Request, dialect: &Dialect, load: Load) -> Option<Step<'a>> {
    let is_own = round.reply().model == request.model.id;
    let parts = round.reply().parts.iter().filter_map(|part| {
        let state = part.opaque.as_ref().filter(|_| is_own).map_or(&Value::Null, |opaque| &opaque.state);
        match &part.content {
            Content::Text(text) => (!text.is_empty() || !state.is_null()).then_some(ReplyPart::Text(text, state)),
            Content::Reasoning(text) => is_own.then_some(ReplyPart::Reasoning(text, state)),
            Content::Call(call) => Some(ReplyPart::Call(past_call(call, is_own, dialect), state)),
        }
    });
    let parts: Vec<_> = parts.collect();
    let results = parts.iter().filter_map(ReplyPart::call).zip(round.results()).map(|(call, result)| CallResult {
        id: call.id.clone(),
        name: call.name,
        success: result.outcome.success,
        said: said(Cow::Borrowed(&result.outcome.text), &result.outcome.images, request, load),
    });
    let results: Vec<_> = results.collect();
    (!results.is_empty() || !ReplyPart::text(&parts).trim().is_empty()).then_some(Step::Model { parts, results })
}

/// Moves the images of a step's results to a message of their own.
fn take_images<'a>(step: &mut Step<'a>) -> Option<Step<'a>> {
    let Step::Model { results, .. } = step else { return None };
    let images: Vec<_> = results.iter_mut().flat_map(|result| mem::take(&mut result.said.images)).collect();
    (!images.is_empty()).then(|| Step::User(Said { text: RESULT_IMAGES.into(), images, is_cache_edge: false }))
}

fn past_call<'a>(call: &'a Call, is_own: bool, dialect: &Dialect) -> PastCall<'a> {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || matches!(character, '_' | '-');
    let fits = |text: &str, limit| (1..=limit).contains(&text.len()) && text.chars().all(is_plain);
    let is_short = call.id.len() == SHORT_ID && call.id.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let id = if dialect.short_call_ids == Some(true) && !is_short {
        format!("{:.SHORT_ID$}", fingerprint(call.id.as_bytes()).0).into()
    } else if is_own || fits(&call.id, MAX_ID) {
        Cow::Borrowed(&*call.id)
    } else {
        format!("call_{:.24}", fingerprint(call.id.as_bytes()).0).into()
    };
    let name = if fits(&call.name, MAX_NAME) { &call.name } else { "invalid_name" };
    PastCall { id, name, arguments: object(&call.arguments) }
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

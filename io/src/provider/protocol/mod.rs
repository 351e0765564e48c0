//! The wire protocols. Each is a pure encoder of requests and a pure decoder of events.

mod anthropic;
mod chat;
mod decoder;
mod draft;
mod gemini;
mod lenient;
mod ollama;
mod outline;
mod responses;
mod think_tags;

use crystal_state::catalogue::Protocol;
pub use decoder::Decoder;
use draft::Draft;
pub use outline::{Outline, Recipient};
use serde::Serialize;
use serde_json::{Map, Value};

use super::failure::Failure;
use super::transport::Root;

/// The header in which a key follows the word `Bearer`.
pub const BEARER: &str = "authorization";
/// The header that turns on Anthropic's newer features.
pub const BETA_HEADER: &str = "anthropic-beta";

/// Stands in for the signature that Gemini demands of a step's first call, when another model made it.
const UNSIGNED: &str = "skip_thought_signature_validator";

type Decode = fn(&[u8], &mut Draft) -> Result<(), Failure>;

/// All that differs between protocols: their paths, their headers, and their encoder and decoder.
pub struct Wire {
    pub root: Root,
    /// The path that lists the server's models.
    pub listing: &'static str,
    pub key_header: &'static str,
    pub headers: &'static [(&'static str, &'static str)],
    /// Whether an unknown model that speaks this protocol is assumed to take images.
    pub takes_images: bool,
    pub encode: fn(&Outline) -> Encoded,
    /// Whether the result of a call can hold an image.
    results_hold_images: bool,
    framing: Framing,
    /// Reads one event of a stream.
    decode: Decode,
    /// Reads a whole reply, which some servers send in place of a stream.
    decode_whole: Decode,
}

#[derive(Clone, Copy)]
enum Framing {
    ServerSentEvents,
    JsonLines,
}

/// A request that is ready to be sent, but for its address and its key.
pub struct Encoded {
    pub path: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
    /// The reply's thinking will hold nothing but the model's notes between calls.
    pub shows_only_updates: bool,
}

impl Encoded {
    fn new(path: impl Into<String>, body: &impl Serialize) -> Self {
        let body = serde_json::to_vec(body).expect("every key is text");
        Self { path: path.into(), headers: Vec::new(), body, shows_only_updates: false }
    }
}

/// The members of an object that are not null. A request's few options are built this way; its history is borrowed.
fn present(object: Value) -> Map<String, Value> {
    let Value::Object(mut members) = object else { return Map::new() };
    members.retain(|_, value| !value.is_null());
    members
}

pub fn wire(protocol: Protocol) -> &'static Wire {
    match protocol {
        Protocol::OpenAi => &chat::OPENAI,
        Protocol::DeepSeek => &chat::DEEPSEEK,
        Protocol::Responses => &responses::WIRE,
        Protocol::Anthropic => &anthropic::WIRE,
        Protocol::Gemini => &gemini::WIRE,
        Protocol::Ollama => &ollama::WIRE,
    }
}

#[cfg(test)]
pub mod tests;

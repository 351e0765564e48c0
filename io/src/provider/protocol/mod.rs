//! The wire protocols. Each is a pure encoder of requests and a pure decoder of events.

mod anthropic;
mod chat;
mod decoder;
mod draft;
mod gemini;
mod ollama;
mod outline;
mod responses;

use crystal_state::catalogue::Protocol;
pub use decoder::Decoder;
use draft::Draft;
pub use outline::{Dialect, Outline};
use serde::Serialize;
use serde_json::{Map, Value};

use super::failure::Failure;
use super::transport::Root;

type Headers = &'static [(&'static str, &'static str)];

const BEARER: (&str, &str) = ("authorization", "Bearer ");

/// All that differs between protocols: their paths, their headers, and their encoder and decoder.
pub struct Wire {
    pub root: Root,
    /// The path that lists the server's models.
    pub listing: &'static str,
    /// The header that carries the key, and the text before the key.
    pub key_header: (&'static str, &'static str),
    pub headers: Headers,
    /// Whether an unknown model that speaks this protocol is assumed to take images.
    pub takes_images: bool,
    pub encode: fn(&Outline) -> Encoded,
    framing: Framing,
    decode: fn(&[u8], &mut Draft) -> Result<(), Failure>,
}

#[derive(Clone, Copy)]
enum Framing {
    ServerSentEvents,
    JsonLines,
}

/// A request that is ready to be sent, but for its address and its key.
pub struct Encoded {
    pub path: String,
    pub headers: Headers,
    pub body: Vec<u8>,
}

impl Encoded {
    fn new(path: impl Into<String>, body: &impl Serialize) -> Self {
        Self { path: path.into(), headers: &[], body: serde_json::to_vec(body).expect("every key is text") }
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

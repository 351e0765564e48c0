//! Chat Completions, as OpenAI, DeepSeek, OpenRouter and most local servers speak it.

mod decode;
mod encode;

pub use encode::{Body, Content};

use super::{BEARER, Framing, Root, Wire};

pub const OPENAI: Wire = Wire {
    root: Root::Usually("/v1"),
    listing: "/models",
    key_header: BEARER,
    headers: &[],
    takes_images: false,
    encode: encode::openai,
    results_hold_images: false,
    framing: Framing::ServerSentEvents,
    decode: decode::decode,
    decode_whole: decode::decode,
};

pub const DEEPSEEK: Wire = Wire { root: Root::Usually(""), encode: encode::deepseek, ..OPENAI };

// The keys of opaque state: OpenRouter's signed form of reasoning, and what holds Gemini's signature of a call.
const DETAILS: &str = "reasoning_details";
const EXTRA: &str = "extra_content";
/// The field in which Mistral's reasoning comes.
const IN_CONTENT: &str = "content";

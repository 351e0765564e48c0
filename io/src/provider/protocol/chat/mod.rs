//! Chat Completions, as OpenAI, DeepSeek, OpenRouter and most local servers speak it.

mod decode;
mod encode;

pub use decode::Details;
pub use encode::{Body, Content};

use super::{BEARER, Framing, Root, Wire};

pub const OPENAI: Wire = Wire {
    root: Root::Usually("/v1"),
    listing: "/models",
    key_header: BEARER,
    headers: &[],
    takes_images: false,
    encode: encode::openai,
    framing: Framing::ServerSentEvents,
    decode: decode::decode,
};

pub const DEEPSEEK: Wire = Wire { root: Root::Usually(""), encode: encode::deepseek, ..OPENAI };

// The keys of opaque state: the field in which reasoning came, and OpenRouter's signed form of it.
const FIELD: &str = "field";
const DETAILS: &str = "reasoning_details";

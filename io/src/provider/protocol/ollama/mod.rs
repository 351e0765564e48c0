//! Ollama's own chat API, the only one through which its window can be set and its silent truncation turned off.

mod decode;
mod encode;

use super::{BEARER, Framing, Root, Wire};

pub const WIRE: Wire = Wire {
    root: Root::Always("/api"),
    listing: "/tags",
    key_header: BEARER,
    headers: &[],
    takes_images: false,
    encode: encode::encode,
    results_hold_images: true,
    framing: Framing::JsonLines,
    decode: decode::decode,
    decode_whole: decode::decode,
};

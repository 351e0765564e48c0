//! Google's generateContent.

mod decode;
mod encode;

use super::{Framing, Root, Wire};

pub const WIRE: Wire = Wire {
    root: Root::Usually("/v1beta"),
    listing: "/models?pageSize=1000",
    key_header: "x-goog-api-key",
    headers: &[],
    takes_images: true,
    encode: encode::encode,
    results_hold_images: false,
    framing: Framing::ServerSentEvents,
    decode: decode::decode,
    decode_whole: decode::decode_whole,
};

/// The key of opaque state.
const SIGNATURE: &str = "thoughtSignature";

//! Anthropic's Messages.

mod decode;
mod encode;

use super::{Framing, Root, Wire};

pub const WIRE: Wire = Wire {
    root: Root::Always("/v1"),
    listing: "/models?limit=1000",
    key_header: "x-api-key",
    // The version that gateways and compatible servers know too.
    headers: &[("anthropic-version", "2023-06-01")],
    takes_images: true,
    encode: encode::encode,
    results_hold_images: true,
    framing: Framing::ServerSentEvents,
    decode: decode::decode,
    decode_whole: decode::decode_whole,
};

// The keys of opaque state, for thinking that is shown and thinking that is not.
const SIGNATURE: &str = "signature";
const REDACTED: &str = "redacted";

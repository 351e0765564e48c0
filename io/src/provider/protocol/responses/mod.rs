//! OpenAI's Responses. Nothing is stored on the server, so reasoning comes back encrypted and is sent again.

mod decode;
mod encode;

use super::{Wire, chat};

pub const WIRE: Wire = Wire {
    takes_images: true,
    encode: encode::encode,
    results_hold_images: true,
    decode: decode::decode,
    decode_whole: decode::decode_whole,
    ..chat::OPENAI
};

/// The key of opaque state: an item of the output, less the fields that its part already holds.
const ITEM: &str = "item";

//! OpenAI's Responses. Nothing is stored on the server, so reasoning comes back encrypted and is sent again.

mod decode;
mod encode;

use super::{Wire, chat};

pub const WIRE: Wire = Wire { takes_images: true, encode: encode::encode, decode: decode::decode, ..chat::OPENAI };

/// The key of opaque state: an item of the output, less the fields that its part already holds.
const ITEM: &str = "item";

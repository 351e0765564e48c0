//! Images, and the markers that stand for them in text.

use serde::{Deserialize, Serialize};

use crate::change::Fingerprint;
use crate::tokens::Tokens;

/// Precedes each marker that the input box attached, so that a typed `[Image #1]` is only text.
pub const MARKER_PREFIX: char = '\u{2063}';

/// The trusted marker of an attached image.
pub fn marker(number: u32) -> String {
    format!("{MARKER_PREFIX}[Image #{number}]")
}

/// A reference to an image. Its bytes stay in the session's files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub blob: Fingerprint,
    pub media_type: String,
    pub width: u32,
    pub height: u32,
    pub bytes: u64,
}

impl Image {
    /// At the highest rate that a major provider charges.
    pub fn tokens(&self) -> Tokens {
        const PIXELS_PER_TOKEN: Tokens = 750;
        const LEAST: Tokens = 258;
        (Tokens::from(self.width) * Tokens::from(self.height) / PIXELS_PER_TOKEN).max(LEAST)
    }
}

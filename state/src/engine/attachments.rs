//! The images that the user has attached, and the markers that stand for them in a draft.

use std::collections::BTreeMap;

use crate::conversation::Message;
use crate::image::{Image, MARKER_PREFIX, marker};

/// The images that markers may stand for.
#[derive(Default)]
pub struct Attachments {
    images: BTreeMap<u32, Attached>,
    issued: u32,
}

struct Attached {
    image: Image,
    /// It was in a message, which may come back to the input box.
    sent: bool,
}

impl Attachments {
    pub fn keep(&mut self, in_draft: &[u32]) {
        self.images.retain(|number, attachment| attachment.sent || in_draft.contains(number));
    }

    /// Forgets them all, and tells whether there were any. Their numbers are never used again.
    pub fn clear(&mut self) -> bool {
        !std::mem::take(&mut self.images).is_empty()
    }

    /// Returns the number for its marker.
    pub fn add(&mut self, image: Image, sent: bool) -> u32 {
        self.issued += 1;
        self.images.insert(self.issued, Attached { image, sent });
        self.issued
    }

    /// The text of a message from an archive, with new markers for its images.
    pub fn reattach(&mut self, message: &Message) -> String {
        let mut pieces = message.text.split(MARKER_PREFIX);
        let (mut text, mut images) = (pieces.next().unwrap_or_default().to_owned(), message.images.iter());
        for piece in pieces {
            text += &match (images.next(), piece.split_once(']')) {
                (Some(image), Some((_, rest))) => marker(self.add(image.clone(), true)) + rest,
                _ => piece.into(),
            };
        }
        text
    }

    /// The message in `text`, with an image for each trusted marker and the prefix stripped from anything else.
    pub fn message(&mut self, text: &str) -> Message {
        let mut pieces = text.split(MARKER_PREFIX);
        let (mut text, mut images) = (pieces.next().unwrap_or_default().to_owned(), Vec::new());
        for piece in pieces {
            let marked = |number: u32| piece.starts_with(&marker(number)[MARKER_PREFIX.len_utf8()..]);
            if let Some((_, attachment)) = self.images.iter_mut().find(|(number, _)| marked(**number)) {
                attachment.sent = true;
                text.push(MARKER_PREFIX);
                if !images.contains(&attachment.image) {
                    images.push(attachment.image.clone());
                }
            }
            text.push_str(piece);
        }
        Message { text: text.into(), images, ..Message::default() }
    }
}

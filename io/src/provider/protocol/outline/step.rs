//! The steps of a history, as the encoders read them.

use std::borrow::Cow;

use serde_json::Value;
use serde_json::value::RawValue;

use super::picture::Picture;

/// One step of the history: what the user said, or a reply with the results of its calls.
pub enum Step<'a> {
    User(Said<'a>),
    /// A reply that has text or a call. There is a result for each call, in their order.
    Model {
        parts: Vec<ReplyPart<'a>>,
        results: Vec<CallResult<'a>>,
    },
}

/// Text that is never blank, and its images.
pub struct Said<'a> {
    pub text: Cow<'a, str>,
    pub images: Vec<Picture<'a>>,
    /// A later request will change what follows, so a cache that needs a marker should have one here.
    pub is_cache_edge: bool,
}

/// A part of a reply, with the opaque state that this very model left on it, or else null.
pub enum ReplyPart<'a> {
    Text(&'a str, &'a Value),
    /// Reasoning is sent back only to the model that wrote it.
    Reasoning(&'a str, &'a Value),
    Call(PastCall<'a>, &'a Value),
}

/// A past call, with an id and arguments that any server accepts.
pub struct PastCall<'a> {
    pub id: Cow<'a, str>,
    pub name: &'a str,
    /// The arguments are a JSON object, whatever the model wrote.
    pub arguments: &'a RawValue,
}

/// The result of a past call, under the same id as that call.
pub struct CallResult<'a> {
    pub id: Cow<'a, str>,
    pub name: &'a str,
    pub success: bool,
    pub said: Said<'a>,
}

impl<'a> ReplyPart<'a> {
    pub fn call(&self) -> Option<&PastCall<'a>> {
        if let Self::Call(call, _) = self { Some(call) } else { None }
    }

    pub fn state(&self) -> &'a Value {
        let (Self::Text(_, state) | Self::Reasoning(_, state) | Self::Call(_, state)) = self;
        state
    }

    /// All the text of a reply, for protocols that have one field for it.
    pub fn text(parts: &[Self]) -> Cow<'a, str> {
        joined(parts.iter().filter_map(|part| if let Self::Text(text, _) = part { Some(*text) } else { None }))
    }

    pub fn reasoning(parts: &[Self]) -> Cow<'a, str> {
        joined(parts.iter().filter_map(|part| if let Self::Reasoning(text, _) = part { Some(*text) } else { None }))
    }
}

fn joined<'a>(texts: impl Iterator<Item = &'a str>) -> Cow<'a, str> {
    texts.fold(Cow::Borrowed(""), |all, text| all + text)
}

//! What differs between servers that speak one protocol.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::settings::Invalid;

/// How a server departs from the common form of its protocol. A field is `None` where it does not.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Dialect {
    /// The header that carries the key. In `authorization`, the key follows the word `Bearer`.
    pub key_header: Option<String>,
    /// A path that answers only to a good key, where anyone may list the models.
    pub key_check: Option<String>,
    /// A header for the session's id, by which the server finds the machine that has the prompt cached.
    pub session_header: Option<String>,
    /// Fields for the body of every request. A null takes a field out.
    pub body: Option<Map<String, Value>>,
    /// Whether the user and the model must take turns. By default they must, for a model with open weights.
    pub alternating_roles: Option<bool>,
    /// Whether the id of a call must be nine letters or digits.
    pub short_call_ids: Option<bool>,

    // The rest is for Chat Completions alone.
    /// The field that limits the length of a reply.
    pub limit_field: Option<String>,
    pub thinking: Option<ThinkingFields>,
    /// Whether it takes a `prompt_cache_key`.
    pub cache_key: Option<bool>,
    /// Whether every past reply needs `reasoning_content`, even one that has none.
    pub demands_reasoning: Option<bool>,
    /// Whether every past round of calls needs one of Gemini's signatures.
    pub demands_signatures: Option<bool>,
}

/// How Chat Completions tells a server whether to think, and how hard.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct ThinkingFields {
    pub on: Map<String, Value>,
    pub off: Map<String, Value>,
    /// The field for a level, with dots between nested names. By default it is `reasoning_effort`.
    pub effort: Option<String>,
}

impl Dialect {
    /// This dialect, with what it leaves out taken from another.
    pub fn over(self, under: Self) -> Self {
        Self {
            key_header: self.key_header.or(under.key_header),
            key_check: self.key_check.or(under.key_check),
            session_header: self.session_header.or(under.session_header),
            body: under.body.into_iter().chain(self.body).reduce(|all, more| all.into_iter().chain(more).collect()),
            alternating_roles: self.alternating_roles.or(under.alternating_roles),
            short_call_ids: self.short_call_ids.or(under.short_call_ids),
            limit_field: self.limit_field.or(under.limit_field),
            thinking: self.thinking.or(under.thinking),
            cache_key: self.cache_key.or(under.cache_key),
            demands_reasoning: self.demands_reasoning.or(under.demands_reasoning),
            demands_signatures: self.demands_signatures.or(under.demands_signatures),
        }
    }

    pub(super) fn check(&self, key: &str) -> Result<(), Invalid> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        let is_header = |name: &Option<String>| name.iter().all(|name| !name.is_empty() && name.bytes().all(is_plain));
        [
            (is_header(&self.key_header), "keyHeader", "the name of a header"),
            (is_header(&self.session_header), "sessionHeader", "the name of a header"),
            (self.key_check.iter().all(|path| path.starts_with('/')), "keyCheck", "a path that starts with `/`"),
        ]
        .into_iter()
        .try_for_each(|(holds, name, allowed)| Invalid::unless(holds, &format!("{key}.{name}"), allowed))
    }
}

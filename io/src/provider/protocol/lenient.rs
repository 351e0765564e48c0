//! Counts, indexes, ids and strings as servers really write them, which is not always as their protocol says.

use std::borrow::Cow;

use crystal_state::tokens::Tokens;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// A count may come as a fraction or as text. One that is negative or no number at all is as good as none.
pub fn count(value: &Value) -> Option<Tokens> {
    let number = || value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    value.as_u64().or_else(|| number().filter(|number| number.is_finite() && *number >= 0.0).map(|it| it as Tokens))
}

/// Reads a field that holds a [`count`] or an index. Where it holds neither, the result is 0.
pub fn count_field<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    Ok(count(&Value::deserialize(deserializer)?).unwrap_or(0))
}

/// A field that should be text, such as a call's id or its arguments, may come as a number or an object.
pub fn text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        other => other.to_string().into(),
    }
}

/// Reads a field as [`text`] does.
pub fn text_field<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(text(&Value::deserialize(deserializer)?).into_owned())
}

/// `json` with an escape for each control character that stands bare in one of its strings.
pub fn with_controls_escaped(json: &[u8]) -> Cow<'_, [u8]> {
    // This runs on every event. A loop with no early exit lets the compiler look at many bytes at once.
    if json.trim_ascii().iter().copied().fold(u8::MAX, u8::min) >= b' ' {
        return json.into();
    }
    let (mut escaped, mut is_in_string, mut follows_backslash) = (Vec::new(), false, false);
    for &byte in json {
        if is_in_string && byte < b' ' {
            escaped.extend(format!("\\u{byte:04x}").bytes());
        } else {
            escaped.push(byte);
        }
        is_in_string ^= byte == b'"' && !follows_backslash;
        follows_backslash = byte == b'\\' && !follows_backslash;
    }
    escaped.into()
}

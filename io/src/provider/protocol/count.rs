//! Counts of tokens, as servers really write them.

use crystal_state::tokens::Tokens;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// A count may come as a fraction or as text. One that is negative or no number at all is as good as none.
pub fn count(value: &Value) -> Option<Tokens> {
    let number = || value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    value.as_u64().or_else(|| number().filter(|number| number.is_finite() && *number >= 0.0).map(|it| it as Tokens))
}

/// Reads a field as [`count`] does, with nothing for none.
pub fn or_nothing<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Tokens, D::Error> {
    Ok(count(&Value::deserialize(deserializer)?).unwrap_or(0))
}

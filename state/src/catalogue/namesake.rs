//! Recognises a model by its id, whatever prefix, region or date a gateway or a cloud has added to that.

/// What the ids of one model have in common: no maker, region, date or version, in lower case, with `-` for `.`.
pub(super) fn bare_id(id: &str) -> String {
    let id = id.to_lowercase();
    let mut id = id.rsplit('/').next().unwrap_or_default();
    // Bedrock writes `us.anthropic.claude-…`.
    while let Some((prefix, rest)) = id.split_once('.')
        && prefix.bytes().all(|byte| byte.is_ascii_lowercase())
    {
        id = rest;
    }
    let id = id.split(['@', ':', '[']).next().unwrap_or_default();
    let is_number = |word: &str, digits| word.len() == digits && word.bytes().all(|byte| byte.is_ascii_digit());
    let words: Vec<_> = id.strip_suffix("-v1").unwrap_or(id).split(['-', '.']).collect();
    match &words[..] {
        [name @ .., date] if is_number(date, 8) => name.join("-"),
        [name @ .., year, month, day] if is_number(year, 4) && is_number(month, 2) && is_number(day, 2) => {
            name.join("-")
        }
        name => name.join("-"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_model_has_one_bare_id() {
        for id in [
            "claude-sonnet-4-5",
            "anthropic/Claude-Sonnet-4.5",
            "bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0",
            "vertex_ai/claude-sonnet-4-5@20250929",
            "claude-sonnet-4-5-2025-09-29",
            "claude-sonnet-4-5[1m]",
        ] {
            assert_eq!(bare_id(id), "claude-sonnet-4-5", "{id}");
        }
        assert_ne!(bare_id("gpt-5.4"), bare_id("gpt-5.4-mini"));
        assert_eq!(bare_id("qwen3.8-max"), "qwen3-8-max");
    }
}

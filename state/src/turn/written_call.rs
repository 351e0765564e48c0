//! Recognising a reply that is nothing but a call written as text, as comes from a model whose server missed the call.
//!
//! Such text is never run: it may just as well be quoted from a file.

use serde_json::Value;

use crate::text::without_fence;

/// How the templates of open models, and the prompts of other agents, begin a call.
const OPENINGS: &[&str] = &[
    "<tool_call",
    "<tool_use",
    "<tools>",
    "functions.",
    "default_api.",
    "print(default_api.",
    "<function",
    "<invoke",
    "<|tool_call",
    "<|python_tag|>",
    "<|channel|>",
    "<｜tool",
    "<｜DSML｜",
    "<minimax:tool_call",
    "<seed:tool_call",
    "[TOOL_CALLS]",
    "[TOOL_REQUEST]",
];

/// Whether all of `text` is a call of a tool for which `is_tool` holds.
pub fn is_only_a_call(text: &str, is_tool: impl Fn(&str) -> bool) -> bool {
    let text = without_fence(text.rsplit("</think>").next().unwrap_or(text).trim());
    if text.starts_with("*** Begin Patch") {
        return text.ends_with("*** End Patch");
    }
    if !text.ends_with(['>', '}', ']', ')']) {
        return false;
    }
    let mut words =
        text.split(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c)).filter(|word| !word.is_empty());
    if OPENINGS.iter().any(|opening| text.starts_with(opening)) {
        return words.any(is_tool);
    }
    if let Some(Ok(value)) = serde_json::Deserializer::from_str(text).into_iter::<Value>().next() {
        let call = value.get("tool_calls").unwrap_or(&value);
        let call = call.get(0).unwrap_or(call);
        let call = call.get("function").filter(|function| function.is_object()).unwrap_or(call);
        let has_arguments = ["arguments", "parameters", "input", "args"].iter().any(|key| call.get(key).is_some());
        return has_arguments && ["name", "tool", "function"].iter().filter_map(|key| call[key].as_str()).any(is_tool);
    }
    // What is left is `read(path="a")`, perhaps in a list, and `<read><path>a</path></read>`.
    let Some(name) = words.next().filter(|name| is_tool(name)) else { return false };
    let is_function = text.trim_start_matches('[').strip_prefix(name).is_some_and(|rest| {
        let first = rest.strip_prefix('(').unwrap_or_default().trim_start();
        first.starts_with('{')
            || first.split_once('=').is_some_and(|(key, _)| key.chars().all(|c| c.is_alphanumeric() || c == '_'))
    });
    is_function || (text.starts_with(&format!("<{name}>")) && text.ends_with(&format!("</{name}>")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_call(text: &str) -> bool {
        is_only_a_call(text, |name| ["read", "list"].contains(&name))
    }

    #[test]
    fn calls_are_recognised_in_the_forms_of_common_templates() {
        for text in [
            "<tool_call>\n{\"name\": \"read\", \"arguments\": {}}\n</tool_call>\n",
            "<think>Hm.</think><function=read><parameter=path>a</parameter></function>",
            "[TOOL_CALLS]read[ARGS]{\"path\": \"a\"}",
            "```json\n{\"name\": \"read\", \"parameters\": {\"path\": \"a\"}}\n```",
            "[{\"type\": \"function\", \"function\": {\"name\": \"read\", \"arguments\": \"{}\"}}]",
            "[read(path=\"a\")]",
            "<tools>{\"name\": \"list\", \"arguments\": {}}</tools>",
            "```tool_code\nprint(default_api.read(path=\"a\"))\n```",
            "functions.read({\"path\": \"a\"})",
            "<read><path>a</path></read>",
            "*** Begin Patch\n*** Delete File: a\n*** End Patch",
        ] {
            assert!(is_call(text), "{text}");
        }
    }

    #[test]
    fn an_answer_is_left_alone() {
        for text in [
            "A call looks like this: <tool_call>{\"name\": \"read\"}</tool_call>",
            "<tool_call> is the tag that starts a call of read.",
            "{\"name\": \"read\", \"version\": \"1.0\"}",
            "{\"name\": \"weather\", \"arguments\": {}}",
            "```python\nlist(range(3))\n```",
            "read the manual (all of it)",
        ] {
            assert!(!is_call(text), "{text}");
        }
    }

    #[test]
    fn fuzzed_replies_that_end_as_sentences_are_no_calls() {
        crystal_fuzz::text(&["```\n[read(path=1)]\n```", "<tool_call>{\"name\": \"read\"}</tool_call>"], |text| {
            assert!(!(is_call(text) && is_call(&format!("{text} That is all."))));
        });
    }
}

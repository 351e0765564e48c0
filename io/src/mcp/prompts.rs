//! A server's prompts, which the user calls as commands.

use anyhow::{Result, ensure};
use crystal_state::extension::{CustomCommand, typed_words};
use crystal_state::text::preview;
use serde::Deserialize;
use serde_json::{Map, Value, json};

const SUMMARY_LENGTH: usize = 80;

/// An entry of `prompts/list`.
#[derive(Clone, PartialEq, Deserialize)]
pub struct Prompt {
    name: String,
    description: Option<String>,
    arguments: Option<Vec<Argument>>,
}

#[derive(Clone, PartialEq, Deserialize)]
struct Argument {
    name: String,
    required: Option<bool>,
}

impl Prompt {
    pub fn command_name(&self, server: &str) -> String {
        format!("{server}:{}", self.name)
            .to_lowercase()
            .replace(|c: char| c.is_whitespace() || c.is_control() || c == '/', "-")
    }

    pub fn command(&self) -> CustomCommand {
        let summary = preview(self.description.as_deref().unwrap_or("A prompt of an MCP server"), SUMMARY_LENGTH);
        CustomCommand { arguments: preview(&self.usage(), SUMMARY_LENGTH), summary, text: None }
    }

    fn usage(&self) -> String {
        let shown = |Argument { name, required }: &Argument| {
            if *required == Some(true) { name.to_uppercase() } else { format!("[{name}]") }
        };
        self.arguments.iter().flatten().map(shown).collect::<Vec<_>>().join(" ")
    }

    /// The parameters of `prompts/get`. Each argument takes a word of what was `typed`, and the last takes the rest.
    pub fn params(&self, typed: &str) -> Result<Value> {
        let declared = self.arguments.as_deref().unwrap_or_default();
        let mut words = typed_words(typed).into_iter();
        ensure!(!declared.is_empty() || typed.is_empty(), "That prompt takes no argument.");
        let mut arguments = Map::new();
        for (index, Argument { name, required }) in declared.iter().enumerate() {
            let count = if index + 1 == declared.len() { usize::MAX } else { 1 };
            let value = words.by_ref().take(count).collect::<Vec<_>>().join(" ");
            ensure!(
                !value.is_empty() || *required != Some(true),
                "That prompt needs `{name}`. It takes {}.",
                self.usage()
            );
            arguments.extend((!value.is_empty()).then(|| (name.clone(), value.into())));
        }
        Ok(json!({"name": self.name, "arguments": arguments}))
    }
}

/// The result of `prompts/get` as one message of the user's.
pub fn message(result: &Value) -> Result<String> {
    let text_of = |message: &Value| {
        let part = message["content"].get("resource").unwrap_or(&message["content"]);
        let text = part["text"].as_str().or(part["uri"].as_str()).unwrap_or("[Content that is not text is left out]");
        if message["role"] == "assistant" { format!("Assistant: {text}") } else { text.to_owned() }
    };
    let texts: Vec<_> = result["messages"].as_array().into_iter().flatten().map(text_of).collect();
    ensure!(!texts.is_empty(), "The server's prompt is empty.");
    Ok(texts.join("\n\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_prompts_are_commands_of_one_word() {
        let sample = r#"{"name": "Fix it/now", "arguments": [{"name": "id", "required": true}, {"name": "how"}],
            "messages": [{"role": "assistant", "content": {"resource": {"uri": "a", "text": "b"}}}]}"#;
        crystal_fuzz::text(&[sample], |text| {
            _ = message(&serde_json::from_str(text).unwrap_or_default());
            let Ok(prompt) = serde_json::from_str::<Prompt>(text) else { return };
            assert!(!prompt.command_name("s").contains(|c: char| c.is_whitespace() || c == '/'));
            assert!(prompt.params(text).map_or(true, |params| params["name"] == prompt.name));
        });
    }
}

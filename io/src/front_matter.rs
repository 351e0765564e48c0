//! The YAML at the head of a skill, a command, an agent or a rule.

use crystal_state::text::unquoted;
use serde::Deserialize;

/// The keys that Crystal uses. Each kind of file has only some of them.
#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct FrontMatter {
    pub name: Option<String>,
    pub description: Option<String>,
    pub argument_hint: Option<String>,
    pub disable_model_invocation: bool,
    pub user_invocable: Option<bool>,
    pub model: Option<String>,
    pub tools: Option<List>,
    /// In an agent's file, people write this for `tools`.
    #[serde(alias = "allowedtools")]
    pub allowed_tools: Option<List>,
    #[serde(alias = "disallowedtools")]
    pub disallowed_tools: Option<List>,
    #[serde(alias = "permissionmode")]
    pub permission_mode: Option<String>,
    pub paths: Option<List>,
    /// Crystal does not run these, and must say so.
    pub hooks: Option<serde_json::Value>,
}

/// A list, or its items in one text with commas between them.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(untagged)]
pub enum List {
    Items(Vec<String>),
    Text(String),
}

impl List {
    pub fn items(&self) -> Vec<String> {
        let text = match self {
            Self::Items(items) => return items.clone(),
            Self::Text(text) => text.strip_prefix('[').and_then(|text| text.strip_suffix(']')).unwrap_or(text),
        };
        // A comma in `Agent(a, b)` or `*.{ts,js}` does not end an item.
        let mut depth = 0;
        let items = text.split(|letter| {
            depth += i64::from("({".contains(letter)) - i64::from(")}".contains(letter));
            depth == 0 && (letter == ',' || letter == ' ')
        });
        items.filter(|item| !["", "-"].contains(item)).map(|item| unquoted(item).to_owned()).collect()
    }
}

/// The front matter of `text`, and the rest.
pub fn split(text: &str) -> (FrontMatter, &str) {
    let parts = text.strip_prefix("---").and_then(|rest| rest.split_once("\n---"));
    let Some((head, rest)) = parts else { return (FrontMatter::default(), text) };
    let body = rest.split_once('\n').map_or("", |(_, body)| body.trim());
    let head: String = head.split_inclusive('\n').map(with_plain_key).collect();
    (serde_saphyr::from_str(&head).unwrap_or_else(|_| by_lines(&head)), body)
}

/// `line` with its key, if it has one, in lower case and with dashes between its words.
fn with_plain_key(line: &str) -> String {
    let key = line.split_once(':').filter(|(key, _)| key.chars().all(|c| c.is_ascii_alphabetic() || "-_".contains(c)));
    key.map_or(line.into(), |(key, value)| format!("{}:{value}", key.to_lowercase().replace('_', "-")))
}

/// Published files hold much that is not YAML, such as `description: Use when: …` and `argument-hint: [a] [b]`.
fn by_lines(head: &str) -> FrontMatter {
    let value = |key: &str| {
        let mut lines = head.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
        let first = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?.trim();
        let first = if first.trim_matches(['|', '>', '-', '+']).is_empty() { "" } else { first };
        let more = lines.take_while(|line| line.starts_with([' ', '\t', '-'])).map(str::trim);
        let value = [first].into_iter().chain(more).collect::<Vec<_>>().join(" ");
        Some(unquoted(value.trim()).to_owned())
    };
    FrontMatter {
        name: value("name"),
        description: value("description"),
        argument_hint: value("argument-hint"),
        disable_model_invocation: value("disable-model-invocation").is_some_and(|on| on.eq_ignore_ascii_case("true")),
        user_invocable: value("user-invocable").map(|on| !on.eq_ignore_ascii_case("false")),
        model: value("model"),
        tools: value("tools").map(List::Text),
        allowed_tools: value("allowedtools").or(value("allowed-tools")).map(List::Text),
        disallowed_tools: value("disallowedtools").or(value("disallowed-tools")).map(List::Text),
        permission_mode: value("permissionmode").or(value("permission-mode")),
        paths: value("paths").map(List::Text),
        hooks: value("hooks").map(Into::into),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_description_is_read_however_it_is_written() {
        for head in [
            "description: \"Use when: asked\"",
            "description: Use when: asked",
            "description: >-\n  Use when:\n  asked\nmetadata:\n  version: 1.0\nallowed-tools: [Read, Grep]",
            "argument-hint: [a] [b]\ndescription: |\n  Use when:\n  asked",
            "argument-hint: [a]\ndescription: 'Use when: asked'",
        ] {
            let text = format!("---\nname: 2048\n{head}\n---\n\nBody\n---\nMore");
            let (matter, body) = split(&text);
            assert_eq!((matter.name.as_deref(), body), (Some("2048"), "Body\n---\nMore"), "{head}");
            assert_eq!(matter.description.as_deref(), Some("Use when: asked"), "{head}");
        }
    }

    #[test]
    fn a_list_is_read_however_it_is_written() {
        for list in [
            "Read, Agent(a, b)",
            "[Read, 'Agent(a, b)']",
            "\n  - Read\n  - Agent(a, b)",
            "\n- Read\n- Agent(a, b)",
            "\n\n- Read\n# More\n- Agent(a, b)",
        ] {
            for description in ["fine", "not: YAML"] {
                let (matter, _) = split(&format!("---\ndescription: {description}\nTools: {list}\n---\n"));
                assert_eq!(matter.tools.unwrap().items(), ["Read", "Agent(a, b)"], "{list}");
            }
        }
    }

    #[test]
    fn fuzzed_front_matter_never_costs_the_body() {
        let sample = "name: &a \"压\"\ndescription: >-\n\tUse when: *a\nargument-hint: [a] {b} # c\nx:\n- !t 'y'";
        crystal_fuzz::text(&[sample], |head| {
            assert_eq!(split(&format!("---\n{}\n---\nBody", head.replace("--", "- - "))).1, "Body");
        });
    }
}

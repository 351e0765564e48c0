//! A file of instructions for the model, such as an `AGENTS.md`.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Text;

/// The text of one file. Those of the workspace and above join the system prompt, and the others the conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Instructions {
    pub path: PathBuf,
    pub text: Text,
    /// Absolute globs. If there are any, the text waits until a call touches a path that matches one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub only_for: Vec<String>,
}

impl Instructions {
    pub fn new(path: impl Into<PathBuf>, text: impl Into<Text>) -> Self {
        Self { path: path.into(), text: text.into(), only_for: Vec::new() }
    }

    /// As the model reads it.
    pub fn section(&self) -> String {
        format!("# Instructions from {}\n\n{}", self.path.display(), self.text.trim())
    }
}

/// What the user is told of a `file` whose `text` could not all be decoded.
pub fn encoding_note(file: &Path, text: &str) -> Option<String> {
    let note = || format!("{} is not UTF-8, so the model cannot read all of it. Save it as UTF-8.", file.display());
    text.contains(char::REPLACEMENT_CHARACTER).then(note)
}

/// What `text` may import: its words that start with `@` and stand outside code, each without the `@`.
pub fn imports(text: &str) -> Vec<&str> {
    let (mut found, mut is_fenced) = (Vec::new(), false);
    for line in text.lines() {
        if line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~") {
            is_fenced = !is_fenced;
        } else if !is_fenced {
            let words = line.split('`').step_by(2).flat_map(str::split_whitespace);
            let names = words.filter_map(|word| word.trim_start_matches(['(', '*']).strip_prefix('@'));
            found.extend(names.map(|name| name.trim_end_matches(['.', ',', ';', ':', ')', '!', '?', '*'])));
        }
    }
    found.retain(|name| !name.is_empty());
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_and_addresses_import_nothing() {
        assert_eq!(imports("See @a.md, (@b/c) me@d.org `@e`\n```\n@f\n```\n@~/g.md."), ["a.md", "b/c", "~/g.md"]);
    }

    #[test]
    fn fuzzed_instructions_import_only_their_own_words() {
        crystal_fuzz::text(&["See @a.md, (@b/c) `@e`\n```\n@f\n```\n*@~/压.md*."], |text| {
            assert!(imports(text).iter().all(|name| text.contains(&format!("@{name}")) && !name.contains(' ')));
        });
    }
}

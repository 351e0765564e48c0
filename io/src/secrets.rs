//! The keys that Crystal holds, which neither the model nor a child process may learn.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::Arc;

/// Local servers take placeholders such as `none` or `ollama`. Masking those would garble ordinary text.
const SHORTEST_KEY: usize = 10;

#[derive(Clone, Default)]
pub struct Secrets {
    /// Longest first, so that a key which holds another is masked whole.
    values: Arc<[String]>,
    variables: Arc<[String]>,
    files: Arc<[PathBuf]>,
}

impl Secrets {
    /// What stands in for a key.
    pub const MASK: &str = "[secret hidden]";

    /// `values` are masked in text; `variables` are removed from the environment of children.
    pub fn new(mut values: Vec<String>, variables: Vec<String>) -> Self {
        values.retain(|value| value.len() >= SHORTEST_KEY);
        values.sort_by_key(|value| Reverse(value.len()));
        Self { values: values.into(), variables: variables.into(), files: [].into() }
    }

    /// Adds the files that keys were read from, which no tool may touch.
    pub fn kept_in(self, files: Vec<PathBuf>) -> Self {
        Self { files: files.into(), ..self }
    }

    /// Lets children see the variables that `passEnvironment` names. Their values stay masked.
    pub fn passing(self, passed: &[String]) -> Self {
        let variables = self.variables.iter().filter(|variable| !passed.contains(variable)).cloned().collect();
        Self { variables, ..self }
    }

    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    pub fn variables(&self) -> &[String] {
        &self.variables
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.values.iter().fold(text.into(), |text, value| {
            if text.contains(value.as_str()) { text.replace(value, Self::MASK).into() } else { text }
        })
    }

    /// Where the end of `text` may be the start of a key. A stream holds that part back until more arrives.
    pub fn unfinished_from(&self, text: &str) -> usize {
        let longest = self.values.first().map_or(0, String::len);
        (text.len().saturating_sub(longest)..text.len())
            .filter(|&start| text.is_char_boundary(start))
            .find(|&start| self.values.iter().any(|value| value.starts_with(&text[start..])))
            .unwrap_or(text.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secrets() -> Secrets {
        Secrets::new(vec!["sk-12345678".into(), "sk-12345678-long".into(), "ollama".into()], Vec::new())
    }

    #[test]
    fn keys_are_masked_whole_and_placeholders_are_not() {
        assert_eq!(secrets().mask("sk-12345678-long, sk-12345678, ollama"), "[secret hidden], [secret hidden], ollama");
    }

    #[test]
    fn the_start_of_a_key_is_held_back() {
        assert_eq!(secrets().unfinished_from("键 sk-123"), 4);
        assert_eq!(secrets().unfinished_from("键 done"), 8);
    }
}

//! The three ways in which a command can be granted.

/// How a simple command that does more than read can be granted.
#[derive(Clone, Debug, PartialEq)]
pub enum Coverage {
    /// By a name, such as `cargo test`, that covers any harmless arguments.
    Named {
        name: String,
        /// If one of these paths exists the command would overwrite it, and the name does not cover that.
        overwrites: Vec<String>,
    },
    /// Only as this very command, since it destroys work, rewrites history, publishes or sends files away.
    Exact,
    /// Not at all, since its words do not show what it runs.
    Never,
}

/// The coverage whose name is these `words`, if they can stand in a name.
pub fn named(words: &[&str]) -> Coverage {
    if words.iter().any(|word| word.is_empty() || word.contains(|c: char| c.is_whitespace() || c == '=')) {
        return Coverage::Exact;
    }
    Coverage::Named { name: words.join(" "), overwrites: Vec::new() }
}

impl Coverage {
    /// The coverage of a command that has `word` before what this is the coverage of.
    pub fn after(self, word: &str) -> Self {
        match (named(&[word]), self) {
            (Self::Named { .. }, Self::Named { name, overwrites }) => {
                Self::Named { name: format!("{word} {name}").trim_end().to_owned(), overwrites }
            }
            (_, Self::Never) => Self::Never,
            _ => Self::Exact,
        }
    }
}

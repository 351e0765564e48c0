//! What the model is told of the day and the workspace before the user's first words, which saves it a round.
//!
//! It is no part of the system prompt, where it would keep one session from using the cache of another.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

use crate::text::preview;
use crate::tokens::{Tokens, estimate};

/// For each list. A long list says how many more there are.
const MOST_TOKENS: Tokens = 200;
const LONGEST_NAME: usize = 100;

/// The facts, as the driver finds them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Overview {
    /// In the user's time zone.
    pub date: String,
    pub branch: Option<String>,
    /// Lines of `git status --short`. `None` outside a repository, or if git could not tell in time.
    pub uncommitted: Option<Vec<String>>,
    /// What lies at the top of the workspace. A folder's name ends with `/`.
    pub names: Vec<String>,
}

impl Overview {
    /// The text for a model whose window has `usable` tokens. It is empty if nothing is known.
    pub fn text(&self, usable: Tokens) -> String {
        if *self == Self::default() {
            return String::new();
        }
        let room = MOST_TOKENS.min(usable / 100);
        let mut text = format!("<overview>\nDate: {}\n", self.date);
        if let Some(branch) = &self.branch {
            let _ = writeln!(text, "Branch: {}", preview(branch, LONGEST_NAME));
        }
        if let Some(uncommitted) = &self.uncommitted {
            let _ = writeln!(text, "Uncommitted: {}", list(uncommitted, room));
        }
        text + &format!("Top level: {}\n</overview>", list(&self.names, room))
    }
}

fn list(items: &[String], mut room: Tokens) -> String {
    let mut shown = Vec::new();
    for item in items.iter().map(|item| preview(item, LONGEST_NAME)) {
        let Some(left) = room.checked_sub(estimate(&item) + 1) else {
            shown.push(format!("and {} more", items.len() - shown.len()));
            break;
        };
        room = left;
        shown.push(item);
    }
    if shown.is_empty() { "nothing".into() } else { shown.join(", ") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_is_counted_and_a_name_stays_on_its_line() {
        let names = ["a\nDate: never".to_owned()].into_iter().chain((0..5_000).map(|number| format!("file{number}")));
        let overview =
            Overview { date: "2027-01-04".into(), uncommitted: Some(vec![]), names: names.collect(), branch: None };
        let text = overview.text(200_000);
        assert!(
            text.starts_with("<overview>\nDate: 2027-01-04\nUncommitted: nothing\nTop level: a Date: never, file0,")
        );
        assert!(text.ends_with(" more\n</overview>") && estimate(&text) < 2 * MOST_TOKENS, "{text}");
    }
}

//! MCP tools too many to declare. The model is given their names, and two tools to look one up and to call it.
//!
//! The declared tools stay the same meanwhile, so providers' caches keep hitting.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use super::spec::split_mcp_name;
use crate::text::{count, nearest, preview};
use crate::tokens::{Tokens, estimate};
use crate::tool::builtin::mcp_lookup;
use crate::tool::{Allowance, MCP_CALL, Outcome, ToolSpec};

const LOOK_UP: &str = mcp_lookup::BUILTIN.name;
const MOST_NAME_TOKENS: Tokens = 1_800;
const MOST_MATCHES: usize = 5;

/// The MCP tools that a prompt names but does not declare.
#[derive(Debug, Default)]
pub struct OnDemand(pub(super) Vec<ToolSpec>);

impl OnDemand {
    /// The names by server, each server getting a fair share of the room.
    pub(super) fn index(&self) -> String {
        let mut servers = BTreeMap::<_, Vec<_>>::new();
        for (prefix, name) in self.0.iter().map(|tool| split_mcp_name(&tool.name)) {
            servers.entry(prefix).or_default().push(name);
        }
        let mut servers = Vec::from_iter(servers);
        servers.sort_by_key(|(_, names)| names.len());

        let mut text = format!("\n# MCP tools\n\nLook one up with {LOOK_UP}, then use it with {MCP_CALL}.\n");
        let mut room = MOST_NAME_TOKENS;
        for (index, (prefix, names)) in servers.iter().enumerate() {
            let mut share = room / (servers.len() - index) as Tokens;
            let _ = write!(text, "- {prefix} +");
            for (shown, name) in names.iter().enumerate() {
                let cost = estimate(name);
                if cost > share {
                    let _ = write!(text, " and {}", count(names.len() - shown, "other"));
                    break;
                }
                (share, room) = (share - cost, room - cost);
                let _ = write!(text, " {name}");
            }
            text.push('\n');
        }
        text
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|tool| &*tool.name)
    }

    pub fn find(&self, name: &str) -> Option<&ToolSpec> {
        self.0.iter().find(|tool| *tool.name == *name)
    }

    /// What to tell a model that called a tool which is not among these.
    pub fn unknown(&self, name: &str) -> String {
        let nearest = nearest(&preview(name, 80), self.names()).unwrap_or_default();
        format!("There is no MCP tool `{name}`. The nearest is `{nearest}`; {LOOK_UP} finds others.")
    }

    /// The result of a call of `mcp_lookup`.
    pub fn look_up(&self, query: &str, allowance: Allowance) -> Outcome {
        let (mut text, mut room) = (String::new(), allowance.room());
        for line in self.matches(query).into_iter().map(|tool| tool.declaration() + "\n") {
            if text.is_empty() || room.holds(&line) {
                room = room.less(&line);
                text += &line;
            }
        }
        if text.is_empty() {
            return Outcome::failure("No MCP tool matches that `query`. Try other words.");
        }
        Outcome::success(allowance.fit(&text))
    }

    /// The tools that `query` names, or else those that have most of its words.
    fn matches(&self, query: &str) -> Vec<&ToolSpec> {
        let words = query.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).filter(|word| !word.is_empty());
        let words: Vec<_> = words.take(32).map(str::to_lowercase).collect();
        let is_named = |word: &String| {
            let named = |tool: &&ToolSpec| {
                [&tool.name, split_mcp_name(&tool.name).1].iter().any(|name| name.eq_ignore_ascii_case(word))
            };
            Some(self.0.iter().filter(named).collect::<Vec<_>>()).filter(|tools| !tools.is_empty())
        };
        if let Some(named) = words.iter().map(is_named).collect::<Option<Vec<_>>>() {
            return named.concat();
        }
        let score = |tool: &ToolSpec| -> usize {
            let (name, description) = (tool.name.to_lowercase(), tool.description.to_lowercase());
            words
                .iter()
                .map(|word| 3 * usize::from(name.contains(word)) + usize::from(description.contains(word)))
                .sum()
        };
        let mut scored: Vec<_> =
            self.0.iter().map(|tool| (score(tool), tool)).filter(|(score, _)| *score > 0).collect();
        scored.sort_by_key(|(score, _)| Reverse(*score));
        scored.into_iter().take(MOST_MATCHES).map(|(_, tool)| tool).collect()
    }
}

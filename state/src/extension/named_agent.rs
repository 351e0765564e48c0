//! A subagent that has a name, and a prompt, tools and a model of its own.

use serde::{Deserialize, Serialize};

use crate::Text;
use crate::tool::{MCP_PREFIX, claude_code};

/// What a file in `agents/` says of an agent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NamedAgent {
    pub description: String,
    pub prompt: Text,
    /// By Crystal's names or Claude Code's. With `None`, it has every tool.
    pub tools: Option<Vec<String>>,
    pub disallowed_tools: Vec<String>,
    /// It works in Plan mode, whatever the lead asks for.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub read_only: bool,
    /// A model's name, or a word that is part of one, such as `haiku`. With `None`, it has the lead's.
    pub model: Option<String>,
}

impl NamedAgent {
    /// The names under which other agents ask for a subagent that is nothing special.
    pub(crate) const PLAIN: [&str; 4] = ["general-purpose", "general", "explore", "plan"];

    /// Whether it may use the tool that has these `names`.
    pub(crate) fn may_use(&self, names: &[&str]) -> bool {
        let is_in = |list: &Vec<String>| list.iter().any(|entry| names.iter().any(|name| stands_for(entry, name)));
        // `recall` reads only the agent's own conversation, which a summary would otherwise close to it.
        names == ["recall"] || (self.tools.as_ref().is_none_or(is_in) && !is_in(&self.disallowed_tools))
    }
}

/// Whether an `entry` in one of an agent's lists of tools stands for `tool`.
fn stands_for(entry: &str, tool: &str) -> bool {
    let entry = entry.split('(').next().unwrap_or_default();
    let server = entry.trim_end_matches('*').trim_end_matches("__");
    let in_plugin = claude_code::name_in_plugin(tool, entry);
    let tool = in_plugin.as_deref().unwrap_or(tool);
    entry == "*"
        || [tool].iter().chain(&claude_code::names(tool)).any(|name| name.eq_ignore_ascii_case(entry))
        || (entry.starts_with(MCP_PREFIX) && tool.starts_with(&format!("{server}__")))
        // Whoever may start a job must be able to stop it.
        || (tool == "job" && entry.eq_ignore_ascii_case("bash"))
}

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
    /// A model's name, or a word that is part of one, such as `haiku`. With `None`, it has the lead's.
    pub model: Option<String>,
}

impl NamedAgent {
    /// The names under which other agents ask for a subagent that is nothing special.
    pub(crate) const PLAIN: [&str; 4] = ["general-purpose", "general", "explore", "plan"];

    pub(crate) fn may_use(&self, tool: &str) -> bool {
        let names_it = |listed: &String| {
            let listed = listed.split('(').next().unwrap_or_default();
            let server = listed.trim_end_matches('*').trim_end_matches("__");
            let in_plugin = claude_code::name_in_plugin(tool, listed);
            let tool = in_plugin.as_deref().unwrap_or(tool);
            listed == "*"
                || [tool].iter().chain(&claude_code::names(tool)).any(|name| name.eq_ignore_ascii_case(listed))
                || (listed.starts_with(MCP_PREFIX) && tool.starts_with(&format!("{server}__")))
                // Whoever may start a job must be able to stop it.
                || (tool == "job" && listed.eq_ignore_ascii_case("bash"))
        };
        // It reads only the agent's own conversation, which a summary would otherwise close to it.
        tool == "recall"
            || (self.tools.as_ref().is_none_or(|tools| tools.iter().any(names_it))
                && !self.disallowed_tools.iter().any(names_it))
    }
}

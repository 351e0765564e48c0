//! Hooks: programs that run before a call, after it, and when a turn ends.

use std::path::PathBuf;

use globset::{GlobBuilder, GlobMatcher};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::approval::Rule;
use crate::id::SessionId;
use crate::tool::{Allowance, MCP_PREFIX, claude_code};

/// The hooks in force, each list in the order in which it runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Hooks {
    pub before_call: Vec<Hook>,
    pub after_call: Vec<Hook>,
    pub turn_end: Vec<Hook>,
    /// A file of hooks that was to check calls and cannot be read. Like any guard that fails, it allows nothing.
    pub broken_guard: Option<PathBuf>,
}

/// One hook, without its command, which may hold a key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hook {
    pub key: HookKey,
    /// What the user and the model are told that it is called.
    pub name: String,
    /// The names or patterns of the tools that it sees. With `None`, it sees every tool.
    tools: Option<Vec<String>>,
    /// Set if it was written for Claude Code. It is then shown calls under that program's names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub claude: Option<ClaudeFilter>,
}

/// Which calls a hook in Claude Code's form sees. By default, it sees all.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ClaudeFilter {
    /// A list of tools, or a regular expression that is found in a tool's name. An empty one matches all.
    matcher: String,
    /// The rule in its `if`.
    pub condition: Option<Rule>,
    /// After a call, it sees only those that succeeded or only those that failed.
    pub sees_failures: bool,
}

impl ClaudeFilter {
    pub fn new(matcher: &str, condition: Option<Rule>, sees_failures: bool) -> Result<Self, regex::Error> {
        let filter = Self { matcher: matcher.trim().into(), condition, sees_failures };
        filter.list().map_or_else(|| Regex::new(&filter.matcher).map(drop), |_| Ok(()))?;
        Ok(filter)
    }

    /// The tools that the matcher lists, unless it is a regular expression.
    fn list(&self) -> Option<Vec<&str>> {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_-|, ".contains(letter);
        let names = self.matcher.split(['|', ',']).map(str::trim).filter(|name| !["", "*"].contains(name));
        (self.matcher == "*" || self.matcher.chars().all(is_plain)).then(|| names.collect())
    }

    /// Its matcher, if that is a list with a name in it which seems misspelt, and so matches none of these `tools`.
    fn idle_matcher(&self, tools: &[&str]) -> Option<&String> {
        // A plugin often guards a server that the user does not have.
        let is_unknown = |name: &&str| !claude_code::is_tool(name) && !name.starts_with(MCP_PREFIX);
        let is_idle = self.list()?.iter().any(is_unknown) && tools.iter().all(|tool| self.name_of(tool).is_none());
        is_idle.then_some(&self.matcher)
    }

    /// The name under which the hook sees one of Crystal's tools, if it does.
    pub(crate) fn name_of(&self, tool: &str) -> Option<String> {
        let in_plugin = claude_code::name_in_plugin(tool, &self.matcher);
        let mut names = in_plugin.as_deref().into_iter().chain(claude_code::names(tool));
        let name = match self.list() {
            Some(list) => {
                names.find(|name| list.is_empty() || list.iter().any(|listed| listed.eq_ignore_ascii_case(name)))
            }
            None => Regex::new(&self.matcher).ok().and_then(|pattern| names.find(|name| pattern.is_match(name))),
        };
        name.map(String::from)
    }
}

/// Names a hook's program to the driver. It stays the same for as long as the program does.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct HookKey(pub String);

/// Asks for a hook's program to be run. It succeeds only if the program exits with 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HookRun {
    pub session: SessionId,
    pub hook: HookKey,
    /// What it reads on stdin.
    pub input: Value,
    pub allowance: Allowance,
}

impl Hook {
    /// Fails if one of `tools` is no pattern.
    pub fn new(key: HookKey, name: String, tools: Option<Vec<String>>) -> Result<Self, globset::Error> {
        // Other agents list a hook's tools as `Edit|Write`.
        let split = |tools: Vec<String>| {
            tools.iter().flat_map(|tools| tools.split('|')).map(|tool| tool.trim().to_owned()).collect()
        };
        let tools: Option<Vec<String>> = tools.map(split);
        for pattern in tools.iter().flatten() {
            matcher(pattern)?;
        }
        Ok(Self { key, name, tools, claude: None })
    }

    pub fn of_claude_code(key: HookKey, name: String, filter: ClaudeFilter) -> Self {
        Self { key, name, tools: None, claude: Some(filter) }
    }

    /// Those of its patterns that match none of these `tools`.
    pub(crate) fn idle_patterns(&self, tools: &[&str]) -> impl Iterator<Item = &String> {
        let matches_any =
            |pattern| matcher(pattern).is_ok_and(|matcher| tools.iter().any(|tool| matcher.is_match(tool)));
        let of_claude = self.claude.as_ref().and_then(|filter| filter.idle_matcher(tools));
        self.tools.iter().flatten().filter(move |pattern| !matches_any(pattern)).chain(of_claude)
    }

    pub(crate) fn sees(&self, tool: &str) -> bool {
        if let Some(filter) = &self.claude {
            return filter.name_of(tool).is_some();
        }
        let matches = |pattern: &String| matcher(pattern).is_ok_and(|matcher| matcher.is_match(tool));
        self.tools.as_ref().is_none_or(|patterns| patterns.iter().any(matches))
    }
}

fn matcher(pattern: &str) -> Result<GlobMatcher, globset::Error> {
    Ok(GlobBuilder::new(pattern).case_insensitive(true).build()?.compile_matcher())
}

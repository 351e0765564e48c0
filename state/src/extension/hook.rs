//! Hooks: programs that run before a call, after it, and when a turn ends.

use std::path::PathBuf;

use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::id::SessionId;
use crate::tool::Allowance;

/// The hooks in force, each list in the order in which it runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Hooks {
    pub before_call: Vec<Hook>,
    pub after_call: Vec<Hook>,
    pub turn_end: Vec<Hook>,
    /// A file that was to vet calls and cannot be read. Like any guard that fails, it allows nothing.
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
        Ok(Self { key, name, tools })
    }

    /// Those of its patterns that match none of these `tools`.
    pub(crate) fn idle_patterns(&self, tools: &[&str]) -> impl Iterator<Item = &String> {
        let matches_any =
            |pattern| matcher(pattern).is_ok_and(|matcher| tools.iter().any(|tool| matcher.is_match(tool)));
        self.tools.iter().flatten().filter(move |pattern| !matches_any(pattern))
    }

    pub(crate) fn sees(&self, tool: &str) -> bool {
        let matches = |pattern: &String| matcher(pattern).is_ok_and(|matcher| matcher.is_match(tool));
        self.tools.as_ref().is_none_or(|patterns| patterns.iter().any(matches))
    }
}

fn matcher(pattern: &str) -> Result<GlobMatcher, globset::Error> {
    Ok(GlobBuilder::new(pattern).case_insensitive(true).build()?.compile_matcher())
}

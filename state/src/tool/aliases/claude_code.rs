//! Crystal's tools and calls under Claude Code's names, for the hooks and agents that were written for it.

use std::path::{Component, Path, PathBuf};

use serde_json::{Map, Value, json};

use crate::tool::MCP_PREFIX;

/// Each of Crystal's tools with those that do its job there, the usual one first.
const NAMES: &[(&str, &[&str])] = &[
    ("read", &["Read", "NotebookRead"]),
    ("list", &["LS", "Glob"]),
    ("glob", &["Glob"]),
    ("grep", &["Grep"]),
    ("write", &["Write"]),
    ("edit", &["Edit", "MultiEdit"]),
    ("apply_patch", &["Edit", "MultiEdit"]),
    ("bash", &["Bash"]),
    ("look", &["Bash"]),
    ("job", &["TaskOutput", "BashOutput"]),
    ("fetch", &["WebFetch"]),
    ("skill", &["Skill"]),
    ("todowrite", &["TodoWrite"]),
    ("question", &["AskUserQuestion"]),
    ("agent", &["Agent", "Task"]),
];

/// Claude Code's tools whose job none of Crystal's does. A rule or a hook on one of these has nothing to guard.
pub const ABSENT_TOOLS: [&str; 7] =
    ["EnterPlanMode", "EnterWorktree", "ExitPlanMode", "LSP", "NotebookRead", "SlashCommand", "WebSearch"];

/// The arguments that have another name there: the tool, Crystal's name, and Claude Code's.
const ARGUMENTS: &[(&str, &str, &str)] = &[
    ("read", "path", "file_path"),
    ("write", "path", "file_path"),
    ("edit", "path", "file_path"),
    ("bash", "background", "run_in_background"),
    ("bash", "unsandboxed", "dangerouslyDisableSandbox"),
    ("skill", "name", "skill"),
    ("agent", "task", "prompt"),
];

/// Never empty. An external or MCP tool keeps its name.
pub fn names(tool: &str) -> Vec<&str> {
    NAMES.iter().find(|(own, _)| *own == tool).map_or(vec![tool], |(_, names)| names.to_vec())
}

/// Whether Claude Code is known to have a tool of this `name`.
pub fn is_tool(name: &str) -> bool {
    ABSENT_TOOLS.contains(&name) || NAMES.iter().any(|(_, names)| names.contains(&name))
}

/// The name that an MCP `tool` has in `pattern`, if that speaks of its server as a plugin's.
///
/// There, `mcp__db__rows` of the plugin `kit` is `mcp__plugin_kit_db__rows`.
pub fn name_in_plugin(tool: &str, pattern: &str) -> Option<String> {
    const PREFIX: &str = "mcp__plugin_";
    let server_and_tool = tool.strip_prefix(MCP_PREFIX)?;
    let (server, _) = server_and_tool.split_once("__")?;
    let mut named = pattern.split(PREFIX).skip(1).filter_map(|rest| rest.split_once('_'));
    let (plugin, _) = named.find(|(plugin, rest)| rest.starts_with(server) || *plugin == server)?;
    Some(format!("{PREFIX}{plugin}_{server_and_tool}"))
}

/// The `tool_input` of a call. There a file's path is always absolute, and guards rely on that.
pub fn tool_input(tool: &str, arguments: &Value, workspace: &Path, home: Option<&Path>) -> Value {
    if !NAMES.iter().any(|(own, _)| *own == tool) {
        return arguments.clone();
    }
    let mut input = Map::new();
    for (own_name, value) in arguments.as_object().into_iter().flatten() {
        let renamed = ARGUMENTS.iter().find(|(of, own, _)| *of == tool && own == own_name);
        let name = renamed.map_or(own_name.as_str(), |(.., name)| name);
        let value = match (name, value) {
            (_, Value::Null) => continue,
            (_, Value::Bool(false)) if name != "replace_all" => continue,
            ("file_path" | "path", Value::String(path)) => json!(absolute(path.as_ref(), workspace, home)),
            ("timeout", seconds) => json!(seconds.as_u64().unwrap_or_default().saturating_mul(1_000)),
            _ => value.clone(),
        };
        input.insert(name.into(), value);
    }
    input.into()
}

fn absolute(path: &Path, workspace: &Path, home: Option<&Path>) -> PathBuf {
    let (base, rest) = home.zip(path.strip_prefix("~").ok()).unwrap_or((workspace, path));
    let mut absolute = base.to_owned();
    for part in rest.components() {
        match part {
            Component::ParentDir => _ = absolute.pop(),
            Component::CurDir => {}
            part => absolute.push(part),
        }
    }
    absolute
}

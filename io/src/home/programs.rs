//! What a workspace would run once it is trusted, for the question that asks for trust.

use std::path::{Path, PathBuf};

use crystal_state::settings::document::{self, stands_for};
use crystal_state::text::preview;
use serde_json::Value;

use crate::file;

const LONGEST_LINE: usize = 300;

/// A line for each hook, MCP server and external tool of `folder` and of its plugins. None is started.
pub fn named_in(folder: &Path) -> Vec<String> {
    let own = folder.join(".crystal");
    let mut manifests = vec![("MCP server", folder.join(".mcp.json"))];
    for bundle in [own.clone()].into_iter().chain(sorted_entries(&own.join("plugins"))) {
        manifests.push(("Hook", bundle.join("hooks.json")));
        manifests.extend(["mcp.json", ".mcp.json"].map(|name| ("MCP server", bundle.join(name))));
        manifests.extend(sorted_entries(&bundle.join("tools")).iter().map(|tool| ("Tool", tool.join("tools.json"))));
    }
    let mut lines = Vec::new();
    for (kind, manifest) in manifests {
        // A file that cannot be read runs nothing.
        let Ok(Some(text)) = file::read_text(&manifest) else { continue };
        let mut commands = Vec::new();
        collect_commands(&document::parse(&text, &mut Vec::new()).unwrap_or_default(), &mut commands);
        lines.extend(commands.iter().map(|command| format!("{kind}: {}", preview(command, LONGEST_LINE))));
    }
    lines
}

fn sorted_entries(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = file::entries(folder).map(|entry| entry.path()).collect();
    entries.sort();
    entries
}

/// Finds every object with a `command` or a `url`, at any depth, so that no layout of a manifest hides one.
fn collect_commands(value: &Value, commands: &mut Vec<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect_commands(item, commands)),
        Value::Object(members) => {
            let values_of = |key| members.iter().filter(move |(name, _)| stands_for(name, key)).map(|(_, value)| value);
            let words: Vec<_> = ["command", "args", "url"].into_iter().flat_map(values_of).flat_map(words_of).collect();
            if !words.is_empty() {
                commands.push(words.join(" "));
            }
            members.values().for_each(|member| collect_commands(member, commands));
        }
        _ => {}
    }
}

fn words_of(value: &Value) -> Vec<String> {
    match value {
        Value::String(word) => vec![word.clone()],
        Value::Array(words) => words.iter().flat_map(words_of).collect(),
        Value::Number(_) | Value::Bool(_) => vec![value.to_string()],
        Value::Null | Value::Object(_) => Vec::new(),
    }
}

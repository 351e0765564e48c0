//! What a workspace would run once it is trusted, for the question that asks for trust.

use std::path::Path;

use crystal_state::text::preview;
use serde_json::Value;

use crate::file::named_entries;
use crate::foreign::plugin::{self, JsonPart};
use crate::foreign::{claude_settings, read_json};

const LONGEST_LINE: usize = 300;

/// A line for each hook, MCP server and external tool of `folder` and of its plugins. None is started.
pub fn named_in(folder: &Path) -> Vec<String> {
    let own = folder.join(".crystal");
    let plugins = named_entries(&own.join("plugins")).into_values().flat_map(|folder| plugin::all_in(&folder));
    let mut bundles = vec![own.clone()];
    let mut parts = vec![("MCP server", JsonPart::of_file(folder.join(".mcp.json")))];
    parts.push(("MCP server", JsonPart::of_file(own.join("mcp.json"))));
    for plugin in plugins.flatten().flatten() {
        parts.extend(plugin.hooks.into_iter().map(|part| ("Hook", part)));
        parts.extend(plugin.servers.into_iter().map(|part| ("MCP server", part)));
        bundles.push(plugin.folder);
    }
    for bundle in bundles {
        parts.push(("Hook", JsonPart::of_file(bundle.join("hooks.json"))));
        let tools = named_entries(&bundle.join("tools")).into_values();
        parts.extend(tools.map(|tool| ("Tool", JsonPart::of_file(tool.join("tools.json")))));
    }
    // A file that cannot be read runs nothing.
    let mut declared: Vec<_> = parts.iter().map(|(kind, part)| (*kind, part.read().unwrap_or_default())).collect();
    for settings in claude_settings::of_folder(folder).iter().filter_map(|file| read_json(file).ok()) {
        declared.push(("Hook", settings["hooks"].clone()));
    }
    let mut lines = Vec::new();
    for (kind, value) in declared {
        let mut commands = Vec::new();
        collect_commands(&value, &mut commands);
        lines.extend(commands.iter().map(|command| format!("{kind}: {}", preview(command, LONGEST_LINE))));
    }
    lines
}

/// Finds every object with a `command` or a `url`, at any depth, so that no layout of a manifest hides one.
fn collect_commands(value: &Value, commands: &mut Vec<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect_commands(item, commands)),
        Value::Object(object) => {
            let values_of = |key| claude_settings::members(value, key);
            let words: Vec<_> = ["command", "args", "url"].into_iter().flat_map(values_of).flat_map(words_of).collect();
            if !words.is_empty() {
                commands.push(words.join(" "));
            }
            object.values().for_each(|member| collect_commands(member, commands));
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

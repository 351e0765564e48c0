//! Claude Code's `settings.json`: its `deny` and `ask` rules, and the plugins that it has installed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crystal_state::approval::{Rule, Rules};

use super::{claude_folder, one_or_many, read_json};

/// A rule on one of these guards nothing, as Crystal has no tool that does their job.
const ABSENT_TOOLS: [&str; 6] = ["WebSearch", "NotebookRead", "SlashCommand", "EnterPlanMode", "ExitPlanMode", "LSP"];

/// The files that exist in a workspace's `folder`.
pub fn of_folder(folder: &Path) -> Vec<PathBuf> {
    let own = folder.join(".claude");
    let files = ["settings.json", "settings.local.json"].map(|name| own.join(name)).into_iter();
    files.filter(|file| file.exists() && !of_user().contains(file)).collect()
}

/// The user's own file, if it exists.
pub fn of_user() -> Vec<PathBuf> {
    claude_folder().map(|folder| folder.join("settings.json")).filter(|file| file.exists()).into_iter().collect()
}

/// The `deny` and `ask` rules of `files`. Each that cannot be read costs a note.
pub fn rules(files: &[PathBuf], notes: &mut Vec<String>) -> Rules {
    let mut rules = Rules::default();
    for file in files {
        let settings = read_json(file).unwrap_or_else(|error| {
            notes.push(format!("The rules and hooks of {} guard nothing until it is mended: {error}.", file.display()));
            Default::default()
        });
        for (key, list) in [("deny", &mut rules.deny), ("ask", &mut rules.ask)] {
            for entry in one_or_many(&settings["permissions"][key]) {
                let text = entry.as_str().map_or_else(|| entry.to_string(), |text| text.trim().into());
                let tool = text.split('(').next().unwrap_or_default();
                match text.replace("AskUserQuestion", "question").parse::<Rule>() {
                    _ if ABSENT_TOOLS.contains(&tool) => {}
                    Ok(rule) => list.push(rule),
                    Err(problem) => notes.push(format!("Skipped a `{key}` rule of {}: {problem}.", file.display())),
                }
            }
        }
    }
    rules
}

/// The folders of the plugins that Claude Code has installed, and that its settings enable in a workspace's `folders`.
///
/// A plugin may hold the user's guards, so only a trusted workspace can switch one off.
pub fn enabled_plugins(folders: &[&Path], is_trusted: impl Fn() -> bool) -> Vec<PathBuf> {
    let choices = |file: PathBuf| {
        let settings = read_json(&file).unwrap_or_default();
        settings["enabledPlugins"].as_object().cloned().unwrap_or_default()
    };
    let mut enabled = BTreeMap::from_iter(of_user().into_iter().flat_map(choices));
    let of_workspace = folders.iter().flat_map(|folder| of_folder(folder)).flat_map(choices);
    enabled.extend(of_workspace.filter(|(_, on)| *on == true || is_trusted()));
    let list =
        claude_folder().filter(|_| !enabled.is_empty()).map(|folder| folder.join("plugins/installed_plugins.json"));
    let installed = list.and_then(|file| read_json(&file).ok()).unwrap_or_default();
    let folder_of = |name: &String| one_or_many(&installed["plugins"][name]).last()?["installPath"].as_str();
    enabled.iter().filter(|(_, on)| **on == true).filter_map(|(name, _)| folder_of(name)).map(PathBuf::from).collect()
}

//! Claude Code's `settings.json`: its `deny` and `ask` rules, its plugins, and what it switches off.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use crystal_state::approval::{Rule, Rules};
use crystal_state::settings::document::stands_for;
use serde_json::Value;

use super::claude_hooks::mentions_guard;
use super::{claude_folder, one_or_many, read_json};
use crate::file;

/// The folder of what an organisation has set for everyone on this machine.
const MANAGED: &str =
    if cfg!(target_os = "macos") { "/Library/Application Support/ClaudeCode" } else { "/etc/claude-code" };

/// The files that exist in a workspace's `folder`.
pub fn of_folder(folder: &Path) -> Vec<PathBuf> {
    let own = folder.join(".claude");
    let files = ["settings.json", "settings.local.json"].map(|name| own.join(name)).into_iter();
    files.filter(|file| file.exists() && !of_user().contains(file)).collect()
}

/// The user's own file and their organisation's, if they exist.
pub fn of_user() -> Vec<PathBuf> {
    let own = claude_folder().map(|folder| folder.join("settings.json"));
    own.into_iter().filter(|file| file.exists()).chain(managed_in(MANAGED.as_ref())).collect()
}

/// An organisation's main file in `folder`, and then those that add to it.
fn managed_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let additions = file::named_entries(&folder.join("managed-settings.d")).into_values();
    let files = [folder.join("managed-settings.json")].into_iter().chain(additions);
    files.filter(|file| file.extension().is_some_and(|ending| ending == "json") && file.exists())
}

/// The user's settings, and then those of a workspace's `folder`, which win.
fn in_force(folder: Option<&Path>) -> impl Iterator<Item = Value> {
    of_user().into_iter().chain(folder.into_iter().flat_map(of_folder)).filter_map(|file| read_json(&file).ok())
}

/// Whether the hooks of a workspace's `folder` are switched off, or with `None` the user's own.
pub fn disables_hooks(folder: Option<&Path>) -> bool {
    in_force(folder).filter_map(|settings| settings["disableAllHooks"].as_bool()).last() == Some(true)
}

/// Whether the user has turned down the server of this `name` in the `.mcp.json` of `folder`.
pub fn rejects_server(folder: &Path, name: &str) -> bool {
    in_force(Some(folder)).any(|settings| one_or_many(&settings["disabledMcpjsonServers"]).contains(&name.into()))
}

/// The values of `key` in `object`, however it is spelled.
pub fn members<'a>(object: &'a Value, key: &'a str) -> impl Iterator<Item = &'a Value> {
    object.as_object().into_iter().flatten().filter(move |(name, _)| stands_for(name, key)).map(|(_, value)| value)
}

/// The `deny` and `ask` rules of `files`. A rule that cannot be read is skipped with a note.
///
/// Fails if a file that seems to have rules or guards is not JSON, as nothing should run without them.
pub fn rules(files: &[PathBuf], notes: &mut Vec<String>) -> Result<Rules> {
    let mut rules = Rules::default();
    for file in files {
        let settings = match read_json(file) {
            Err(error) if mentions_rules(file) || mentions_guard(file) => {
                bail!("{}: {error}. Mend it first, as it holds rules or hooks that guard calls.", file.display())
            }
            // The search for its hooks says that it is skipped.
            settings => settings.unwrap_or_default(),
        };
        for (key, list) in [("deny", &mut rules.deny), ("ask", &mut rules.ask)] {
            let lists = members(&settings, "permissions").flat_map(|permissions| members(permissions, key));
            for entry in lists.flat_map(one_or_many) {
                let text = entry.as_str().map_or_else(|| entry.to_string(), |text| text.trim().into());
                match Rule::of_claude_code(&text) {
                    Ok(rule) => list.extend(rule),
                    Err(problem) => notes.push(format!("Skipped a `{key}` rule of {}: {problem}.", file.display())),
                }
            }
        }
    }
    Ok(rules)
}

fn mentions_rules(file: &Path) -> bool {
    let text = file::read_text(file).ok().flatten().unwrap_or_default().to_lowercase();
    // An empty `"deny": []` stands in most files that Claude Code has written.
    let text: String = text.chars().filter(|character| !character.is_whitespace()).collect();
    ["\"deny\"", "\"ask\""].iter().any(|key| text.split(key).skip(1).any(|rest| !rest.starts_with(":[]")))
}

/// The folders of the plugins that Claude Code has installed, and that its settings enable in a workspace's `folders`.
///
/// A plugin may hold guards and programs, so only a trusted workspace can switch one on or off.
pub fn enabled_plugins(folders: &[&Path], is_trusted: impl FnOnce() -> bool) -> Vec<PathBuf> {
    let choices = |file: PathBuf| {
        let settings = read_json(&file).unwrap_or_default();
        settings["enabledPlugins"].as_object().cloned().unwrap_or_default()
    };
    let mut enabled = BTreeMap::from_iter(of_user().into_iter().flat_map(choices));
    let of_workspace = Vec::from_iter(folders.iter().flat_map(|folder| of_folder(folder)).flat_map(choices));
    if !of_workspace.is_empty() && is_trusted() {
        enabled.extend(of_workspace);
    }
    let list =
        claude_folder().filter(|_| !enabled.is_empty()).map(|folder| folder.join("plugins/installed_plugins.json"));
    let installed = list.and_then(|file| read_json(&file).ok()).unwrap_or_default();
    let folder_of = |name: &String| one_or_many(&installed["plugins"][name]).last()?["installPath"].as_str();
    enabled.iter().filter(|(_, on)| **on == true).filter_map(|(name, _)| folder_of(name)).map(PathBuf::from).collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn an_organisations_rules_come_from_its_main_file_and_from_the_additions() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("managed-settings.d")).unwrap();
        for (name, rule) in [(".json", "Bash(a)"), (".d/10-b.json", "Bash(b)"), (".d/c.json.old", "Bash(c)")] {
            let settings = serde_json::json!({"permissions": {"deny": [rule]}}).to_string();
            fs::write(folder.path().join(format!("managed-settings{name}")), settings).unwrap();
        }
        let files: Vec<_> = managed_in(folder.path()).collect();
        let denied = rules(&files, &mut Vec::new()).unwrap().deny;
        assert_eq!(Vec::from_iter(denied.iter().map(Rule::to_string)), ["Bash(a)", "Bash(b)"]);
    }
}

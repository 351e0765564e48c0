//! What looks meant for an agent, and is not used by Crystal.

use std::env;
use std::path::{Path, PathBuf};

use crystal_state::settings::document::stands_for;
use ignore::WalkBuilder;

use super::Inventory;
use crate::extension::Discovery;
use crate::foreign::{self, crystal_code, read_json};
use crate::home::CONFIG;

const MOST_WALKED: usize = 200_000;
const INSTRUCTIONS: [&str; 5] = ["AGENTS.md", "AGENTS.override.md", "AGENT.md", "CLAUDE.md", "CLAUDE.local.md"];

const RULES: &str = "Crystal does not read these. An AGENTS.md can import a file with @PATH";
const SERVERS: &str = "Crystal starts no server from here. `crystal mcp add` adds one";
const SETTINGS: &str = "Crystal reads nothing from here";
const PROMPTS: &str = "Crystal takes its prompts from promptsets/NAME";

/// By their places in a workspace and in the user's home folder, with the reason.
const OF_OTHER_AGENTS: [(&str, &str); 29] = [
    (".aider.conf.yml", SETTINGS),
    (".claude/output-styles", PROMPTS),
    (".clinerules", RULES),
    (".codex/hooks.json", SETTINGS),
    (".codex/rules", "Crystal does not obey these. Put them under `deny` or `ask` in config.json"),
    (".config/opencode/opencode.json", SETTINGS),
    (".continue", SETTINGS),
    (".crystal/access.json", "Crystal adds folders with --add-dir and /add-dir"),
    (".crystal/prompts", PROMPTS),
    (".cursor/commands", SETTINGS),
    (".cursor/hooks.json", SETTINGS),
    (".cursor/mcp.json", SERVERS),
    (".cursor/rules", RULES),
    (".cursorrules", RULES),
    (".gemini", SETTINGS),
    (".github/agents", SETTINGS),
    (".github/copilot-instructions.md", RULES),
    (".github/instructions", RULES),
    (".github/prompts", SETTINGS),
    (".kiro", SETTINGS),
    (".opencode/agent", SETTINGS),
    (".opencode/command", SETTINGS),
    (".roo", SETTINGS),
    (".vscode/mcp.json", SERVERS),
    (".windsurf", RULES),
    (".windsurfrules", RULES),
    ("CONTEXT.md", RULES),
    ("GEMINI.md", RULES),
    ("opencode.json", SETTINGS),
];

impl Inventory {
    /// The files of instructions in the repository, at any depth, and the user's own in other agents.
    pub(super) fn agent_files(&self) -> Vec<PathBuf> {
        let walk = WalkBuilder::new(self.workspace.covered_root()).sort_by_file_name(Ord::cmp).build();
        let is_named =
            |entry: &ignore::DirEntry| INSTRUCTIONS.iter().any(|name| entry.file_name().eq_ignore_ascii_case(name));
        let files = walk.take(MOST_WALKED).flatten().filter(is_named).map(ignore::DirEntry::into_path);
        let of_user = [(foreign::claude_folder(), "CLAUDE.md"), (foreign::codex_folder(), "AGENTS.md")];
        files
            .chain(
                of_user.into_iter().filter_map(|(folder, name)| Some(folder?.join(name)).filter(|file| file.exists())),
            )
            .collect()
    }

    /// `listed` are the [`agent_files`](Self::agent_files), and `instructions` those that are read.
    pub(super) fn unused(
        &self,
        discovery: &Discovery,
        listed: &[PathBuf],
        instructions: &[(String, PathBuf)],
    ) -> Vec<String> {
        let real = |file: &Path| file.canonicalize().unwrap_or_else(|_| file.into());
        let read: Vec<_> = instructions.iter().map(|(_, file)| real(file)).collect();
        let mut unused = Vec::new();
        let mut name = |file: &Path, reason: &str| {
            if file.exists() && !read.iter().any(|read| read.starts_with(real(file))) {
                unused.push(format!("{}: {reason}.", file.display()));
            }
        };
        listed.iter().for_each(|file| {
            name(file, "it is empty or skipped, or another file comes first and could import it with @PATH")
        });
        let mut folders = self.home.project_folders(self.workspace.root(), &self.workspace.path);
        folders.iter().for_each(|folder| name(&folder.join(".codex/config.toml"), SERVERS));
        for folder in self.workspace.root().ancestors().skip(1) {
            let reason = "it is above the project. Your own instructions can import it with @PATH";
            INSTRUCTIONS.iter().for_each(|file| name(&folder.join(file), reason));
        }
        let user = env::home_dir();
        folders.extend(user.as_deref());
        for folder in folders {
            OF_OTHER_AGENTS.iter().for_each(|(place, reason)| name(&folder.join(place), reason));
        }

        for file in self.claude_settings() {
            let settings = read_json(&file).unwrap_or_default();
            let mut keys = keys_of(&settings, |key| {
                let used = ["hooks", "disableAllHooks", "disabledMcpjsonServers", "enabledPlugins", "$schema"];
                !used.contains(&key) && !stands_for(key, "permissions")
            });
            keys.extend(
                keys_of(&settings["permissions"], |key| !stands_for(key, "deny") && !stands_for(key, "ask"))
                    .iter()
                    .map(|key| format!("permissions.{key}")),
            );
            unused.extend(unused_keys(&file, &keys));
        }
        let config = self.home.path().join(CONFIG);
        let keys = keys_of(&read_json(&config).unwrap_or_default(), |key| {
            key != "providers" && crystal_code::is_own_setting(key)
        });
        unused.extend(unused_keys(&config, &keys));
        for (name, file) in &discovery.unimported.servers {
            unused.push(format!("{}: `crystal import {name}` would use its MCP server {name}.", file.display()));
        }
        for file in &discovery.unimported.hooks {
            unused.push(format!("{}: `crystal import hooks` would run its hooks.", file.display()));
        }
        unused.extend(discovery.doctor_notes.iter().cloned());
        unused
    }
}

fn keys_of(object: &serde_json::Value, wanted: impl Fn(&str) -> bool) -> Vec<String> {
    object.as_object().into_iter().flat_map(|members| members.keys()).filter(|key| wanted(key)).cloned().collect()
}

fn unused_keys(file: &Path, keys: &[String]) -> Option<String> {
    (!keys.is_empty()).then(|| format!("{}: Crystal does not use {}.", file.display(), keys.join(", ")))
}

//! One walk finds every kind of extension: the home first, then the workspace, a later find winning by name.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;
use crystal_state::extension::Search;

use super::Loaded;
use crate::home::{self, Home};
use crate::mcp::Definition;
use crate::{Secrets, file};

/// Where other agents keep skills, in the user's home folder and in a workspace.
pub const SHARED_SKILLS: [&str; 2] = [".claude/skills", ".agents/skills"];

/// One search, and all that it has found so far.
pub struct Discovery<'a> {
    search: &'a Search,
    pub secrets: &'a Secrets,
    pub loaded: Loaded,
    pub definitions: BTreeMap<String, Definition>,
    pub notes: Vec<String>,
}

/// A folder that holds extensions: the home, a workspace's `.crystal`, or a plugin.
struct Root {
    folder: PathBuf,
    origin: Origin,
}

/// Where an extension was found, which decides what it may do.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Home,
    Trusted,
    /// It may supply text, but nothing that runs.
    Untrusted,
}

impl<'a> Discovery<'a> {
    pub fn run(home: &Home, secrets: &'a Secrets, search: &'a Search) -> Self {
        let mut discovery =
            Self { search, secrets, loaded: Loaded::default(), definitions: BTreeMap::new(), notes: Vec::new() };
        let mut folders = vec![&search.root, &search.workspace];
        folders.dedup();
        let origin = discovery.origin(home, &folders);
        discovery.loaded.rests_on_trust = origin == Origin::Trusted;
        let mut roots = vec![(env::home_dir(), Root { folder: home.path().into(), origin: Origin::Home })];
        for folder in folders {
            roots.push((Some(folder.clone()), Root { folder: folder.join(".crystal"), origin }));
        }

        let mut plugins = BTreeMap::new();
        for (level, (_, root)) in roots.iter().enumerate().filter(|(_, (_, root))| root.origin != Origin::Untrusted) {
            let found = discovery.plugins(root);
            plugins.extend(found.into_iter().map(|(name, plugin)| (name, (level, plugin))));
        }
        discovery.each(&home.prompt_sets(), "", Self::prompt_set);
        for (level, (around, root)) in roots.iter().enumerate() {
            for folder in around.iter().flat_map(|around| SHARED_SKILLS.map(|name| around.join(name))) {
                discovery.skills(&folder);
            }
            for (_, plugin) in plugins.values().filter(|(found_at, _)| *found_at == level) {
                discovery.servers(&plugin.folder.join(".mcp.json"));
                discovery.bundle(plugin);
            }
            if let Some(around) = around.as_ref().filter(|_| root.origin == Origin::Trusted) {
                discovery.servers(&around.join(".mcp.json"));
            }
            // In the user's home folder, `.crystal` is Crystal's home over again.
            if root.folder.is_dir() && (root.origin == Origin::Home || root.folder != home.path()) {
                let attach =
                    |discovery: &mut Self, name, folder: &Path| discovery.attachment(name, folder, root.origin);
                discovery.each(&root.folder.join("prompt-attachments"), "", attach);
                discovery.bundle(root);
            }
        }
        discovery
    }

    fn plugins(&mut self, root: &Root) -> Vec<(String, Root)> {
        let mut plugins = Vec::new();
        if self.search.plugins {
            self.each(&root.folder.join("plugins"), "plugin.json", |discovery, name, manifest| {
                discovery.plugin(name.clone(), manifest)?;
                plugins.push((name, Root { folder: manifest.with_file_name(""), origin: root.origin }));
                Ok(())
            });
        }
        plugins
    }

    /// The engine's word is not enough, as the files may have changed since it was told.
    fn origin(&mut self, home: &Home, folders: &[&PathBuf]) -> Origin {
        let Search { workspace, root, trusted, .. } = self.search;
        let mut executable = folders.iter().flat_map(|folder| home::executable_configuration(folder));
        if executable.all(|path| path.parent() == Some(home.path())) {
            return Origin::Untrusted;
        }
        if *trusted && home.still_trusts(workspace) {
            return Origin::Trusted;
        }
        self.notes.push(format!(
            "The hooks, MCP servers, plugins and external tools of {} are left out, as they are not trusted as they \
             stand. To trust them, use /trust grant or `crystal trust`.",
            root.display()
        ));
        Origin::Untrusted
    }

    /// The kinds that a plugin can hold, as any root can.
    fn bundle(&mut self, root: &Root) {
        self.skills(&root.folder.join("skills"));
        for (name, file) in entries(&root.folder.join("commands")) {
            if let Some(name) = name.strip_suffix(".md") {
                self.attempt(&file, |discovery| discovery.command(name.into(), &file));
            }
        }
        if root.origin == Origin::Untrusted {
            return;
        }
        if self.search.external_tools {
            self.each(&root.folder.join("tools"), "tools.json", |discovery, _, file| {
                discovery.tools(file, root.origin)
            });
        }
        if self.search.hooks {
            let file = root.folder.join("hooks.json");
            self.attempt(&file, |discovery| discovery.hooks(&file, root.origin));
        }
        self.servers(&root.folder.join("mcp.json"));
    }

    fn skills(&mut self, folder: &Path) {
        if self.search.skills {
            self.each(folder, "SKILL.md", Self::skill);
        }
    }

    fn servers(&mut self, file: &Path) {
        if self.search.mcp {
            let workspace = &self.search.workspace;
            self.attempt(file, |discovery| discovery.mcp_servers(file, workspace));
        }
    }

    /// Reads each folder in `folder`, by its name and the path of its `manifest`.
    fn each(&mut self, folder: &Path, manifest: &str, mut read: impl FnMut(&mut Self, String, &Path) -> Result<()>) {
        for (name, folder) in entries(folder) {
            let mut spellings = [manifest.into(), manifest.to_lowercase()].map(|name| folder.join(name)).into_iter();
            if let Some(file) = spellings.find(|file| file.exists()) {
                self.attempt(&file, |discovery| read(discovery, name, &file));
            }
        }
    }

    /// A broken extension costs a note.
    pub fn attempt(&mut self, file: &Path, read: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(error) = read(self) {
            self.notes.push(format!("Skipped {}: {}.", file.display(), format!("{error:#}").trim_end_matches('.')));
        }
    }
}

/// What is in `folder` and not hidden, by its name in lower case.
pub fn entries(folder: &Path) -> BTreeMap<String, PathBuf> {
    let paths = file::entries(folder).map(|entry| entry.path());
    let named = paths.filter_map(|path| Some((path.file_name()?.to_str()?.to_lowercase(), path)));
    named.filter(|(name, _)| !name.starts_with('.')).collect()
}

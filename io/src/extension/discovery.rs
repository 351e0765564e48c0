//! One walk finds every kind of extension: the user's first, then the workspace's, a later find winning by name.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result};
use crystal_state::extension::{CustomCommand, NamedAgent, Search, Skill};

use super::Loaded;
use super::imports::Unimported;
use super::shelf::Shelf;
use super::texts::SkillFile;
use crate::Secrets;
use crate::file::named_entries;
use crate::foreign::plugin::{self, JsonPart, Plugin};
use crate::foreign::{self, claude_settings};
use crate::home::imports::Imports;
use crate::home::{self, Home};
use crate::mcp::Definition;

/// Where other agents keep skills, in the user's home folder and in a workspace.
pub const SHARED_SKILLS: [&str; 4] = [".opencode/skills", ".codex/skills", ".claude/skills", ".agents/skills"];

/// One search, and all that it has found so far.
pub struct Discovery<'a> {
    pub home: &'a Home,
    pub search: &'a Search,
    pub secrets: &'a Secrets,
    pub imports: Imports,
    pub loaded: Loaded,
    pub skills: Shelf<(Skill, SkillFile)>,
    /// Each with its file, if it is a skill's.
    pub commands: Shelf<(CustomCommand, Option<SkillFile>)>,
    pub agents: Shelf<NamedAgent>,
    pub definitions: BTreeMap<String, Definition>,
    pub unimported: Unimported,
    /// The files and folders that have been read, which several paths may lead to.
    pub seen: BTreeSet<PathBuf>,
    /// The plugins, tools and hooks: the kind, the name and the file of each.
    pub others: Vec<(&'static str, String, PathBuf)>,
    /// By the reason, the hooks that do not run. Each reason makes one note.
    pub skipped_hooks: BTreeMap<String, BTreeSet<String>>,
    /// What the user is told at once.
    pub notes: Vec<String>,
    /// What only `crystal doctor` tells.
    pub doctor_notes: Vec<String>,
}

/// Whom an extension comes from.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub origin: Origin,
    pub plugin: Option<&'a Plugin>,
}

/// Where an extension was found, which decides what it may do.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Home,
    /// The user has given it to another agent. Its programs run once they are imported.
    OtherAgent,
    Trusted,
    /// It may supply text, but nothing that runs.
    Untrusted,
}

impl<'a> Discovery<'a> {
    pub fn run(home: &'a Home, secrets: &'a Secrets, search: &'a Search) -> Self {
        let mut discovery = Self {
            home,
            search,
            secrets,
            imports: Imports::default(),
            loaded: Loaded { workspace: search.workspace.clone(), ..Loaded::default() },
            skills: Shelf::default(),
            commands: Shelf::default(),
            agents: Shelf::default(),
            definitions: BTreeMap::new(),
            unimported: Unimported::default(),
            seen: BTreeSet::new(),
            others: Vec::new(),
            skipped_hooks: BTreeMap::new(),
            notes: Vec::new(),
            doctor_notes: Vec::new(),
        };
        discovery.imports =
            home.imports().map_err(|error| discovery.notes.push(format!("{error:#}"))).unwrap_or_default();
        let mut folders = vec![search.root.as_path(), &search.workspace];
        folders.dedup();
        let origin = discovery.origin(&folders);
        discovery.loaded.rests_on_trust = origin == Origin::Trusted;

        // A plugin hides an earlier one of its name whole, so all are known before any is read. The lists are those of
        // Claude Code, of the home, and of each folder of the project.
        let mut plugins = vec![discovery.installed_plugins(&folders), discovery.plugins(home.path(), Origin::Home)];
        let project_folders = home.project_folders(&search.root, &search.workspace);
        plugins.extend(project_folders.iter().map(|folder| discovery.plugins(&folder.join(".crystal"), origin)));
        let mut names = BTreeSet::new();
        plugins.iter_mut().rev().for_each(|level| level.retain(|plugin| names.insert(plugin.name.clone())));

        discovery.each(&home.prompt_sets(), "", Self::prompt_set);
        discovery.of_other_agents(&folders, &plugins[0]);
        plugins[1].iter().for_each(|plugin| discovery.plugin(plugin, Origin::Home));
        discovery.of_user();
        for folder in folders {
            let level = project_folders.iter().position(|own| *own == folder);
            discovery.of_workspace(folder, origin, level.map(|level| &plugins[level + 2][..]));
        }
        discovery.note_skipped_hooks();
        discovery
    }

    /// Whether the workspace's programs may run. Trust is checked again, as the files may have changed since it was.
    fn origin(&mut self, folders: &[&Path]) -> Origin {
        let Search { workspace, root, trusted, .. } = self.search;
        let mut executable = folders.iter().flat_map(|folder| home::executable_configuration(folder));
        if executable.all(|path| path.parent() == Some(self.home.path())) {
            return Origin::Untrusted;
        }
        if *trusted && self.home.still_trusts(workspace) {
            return Origin::Trusted;
        }
        self.notes.push(format!(
            "The hooks, MCP servers, plugins and external tools of {} are left out, as they are not trusted as they \
             stand. To trust them, use /trust grant or `crystal trust`.",
            root.display()
        ));
        Origin::Untrusted
    }

    fn installed_plugins(&mut self, folders: &[&Path]) -> Vec<Plugin> {
        let mut plugins = Vec::new();
        let is_trusted = || self.search.trusted && self.home.still_trusts(&self.search.workspace);
        for folder in claude_settings::enabled_plugins(folders, is_trusted).iter().filter(|_| self.search.plugins) {
            match plugin::at(folder) {
                Ok(plugin) => plugins.extend(plugin),
                Err(error) => self.skip_plugin(folder, Origin::OtherAgent, error),
            }
        }
        plugins
    }

    fn plugins(&mut self, root: &Path, origin: Origin) -> Vec<Plugin> {
        let mut plugins = Vec::new();
        if self.search.plugins && origin != Origin::Untrusted {
            for folder in named_entries(&root.join("plugins")).into_values().filter(|folder| folder.is_dir()) {
                let found = plugin::all_in(&folder).unwrap_or_else(|error| vec![Err(error)]);
                if found.is_empty() {
                    self.notes.push(format!("Skipped {}: it has no plugin.json.", folder.display()));
                }
                for plugin in found {
                    match plugin {
                        Ok(plugin) => plugins.push(plugin),
                        Err(error) => self.skip_plugin(&folder, origin, error),
                    }
                }
            }
        }
        plugins
    }

    fn skip_plugin(&mut self, folder: &Path, origin: Origin, error: Error) {
        plugin::hooks_behind_broken_manifest(folder).iter().for_each(|file| self.note_broken_hooks(file, origin));
        self.skip(folder, &error);
    }

    fn of_other_agents(&mut self, folders: &[&Path], plugins: &[Plugin]) {
        let source = Source { origin: Origin::OtherAgent, plugin: None };
        plugins.iter().for_each(|plugin| self.plugin(plugin, Origin::OtherAgent));
        for file in claude_settings::of_user() {
            self.claude_hooks(&JsonPart::of_file(file), source, None);
        }
        // With nobody to offer them to, the large file is read only if something in it is used.
        if self.search.mcp && (!self.search.unattended || self.imports.servers.values().any(|is_used| *is_used)) {
            for (file, entries) in foreign::servers::of_user(folders) {
                self.attempt(&file, |discovery| entries.map(|entries| discovery.add_servers(&file, entries, source)));
            }
        }
    }

    fn of_user(&mut self) {
        let source = Source { origin: Origin::Home, plugin: None };
        for folder in env::home_dir().iter().flat_map(|home| SHARED_SKILLS.map(|name| home.join(name))) {
            self.skills(&folder, source);
        }
        foreign::codex_folder().inspect(|codex| self.commands(&codex.join("prompts"), source));
        foreign::claude_folder().inspect(|claude| self.texts(claude, source));
        self.crystal_folder(self.home.path(), source);
    }

    /// `plugins` is `None` if the `.crystal` of `folder` is Crystal's home, which has been read already.
    fn of_workspace(&mut self, folder: &Path, origin: Origin, plugins: Option<&[Plugin]>) {
        let source = Source { origin, plugin: None };
        plugins.into_iter().flatten().for_each(|plugin| self.plugin(plugin, origin));
        SHARED_SKILLS.iter().for_each(|name| self.skills(&folder.join(name), source));
        self.texts(&folder.join(".claude"), source);
        self.claude_hooks_of(folder);
        self.servers(&JsonPart::of_file(folder.join(".mcp.json")), source);
        if plugins.is_some() {
            self.crystal_folder(&folder.join(".crystal"), source);
        }
    }

    /// Crystal's home, or a workspace's `.crystal`.
    fn crystal_folder(&mut self, folder: &Path, source: Source) {
        if folder.is_dir() {
            let attach = |discovery: &mut Self, name, folder: &Path| discovery.attachment(name, folder, source.origin);
            self.each(&folder.join("prompt-attachments"), "", attach);
            self.skills(&folder.join("skill"), source);
            self.texts(folder, source);
            self.programs(folder, source);
            self.servers(&JsonPart::of_file(folder.join("mcp.json")), source);
        }
    }

    fn texts(&mut self, folder: &Path, source: Source) {
        self.skills(&folder.join("skills"), source);
        self.commands(&folder.join("commands"), source);
        self.agents(&folder.join("agents"), source);
    }

    fn plugin(&mut self, plugin: &Plugin, origin: Origin) {
        let source = Source { origin, plugin: Some(plugin) };
        self.loaded.offered.plugins.insert(plugin.name.clone(), plugin.description.clone());
        self.others.push(("Plugins", plugin.name.clone(), plugin.folder.clone()));
        // A workspace's plugin may be a link to anywhere, and is readable already if it is not.
        if origin != Origin::Trusted {
            self.loaded
                .offered
                .readable
                .extend(plugin.folder.canonicalize().ok().filter(|real| real.to_str().is_some()));
        }
        plugin.skills.iter().for_each(|path| self.skills(path, source));
        plugin.commands.iter().for_each(|path| self.commands(path, source));
        plugin.agents.iter().for_each(|path| self.agents(path, source));
        plugin.hooks.iter().for_each(|part| self.claude_hooks(part, source, None));
        plugin.servers.iter().for_each(|part| self.servers(part, source));
        self.programs(&plugin.folder, source);
        if !plugin.unused.is_empty() {
            let (folder, unused) = (plugin.folder.display(), plugin.unused.join(" and "));
            self.doctor_notes.push(format!("{folder}: Crystal has no use for its {unused}."));
        }
    }

    /// The external tools, and the hooks in `hooks.json`.
    fn programs(&mut self, folder: &Path, source: Source) {
        let origin = source.origin;
        if matches!(origin, Origin::Untrusted | Origin::OtherAgent) {
            return;
        }
        if self.search.external_tools {
            self.each(&folder.join("tools"), "tools.json", |discovery, _, file| discovery.tools(file, origin));
        }
        if self.search.hooks {
            let file = folder.join("hooks.json");
            self.attempt(&file, |discovery| discovery.hooks(&file, source));
        }
    }

    /// Reads each folder in `folder`, by its name and the path of its `manifest`.
    pub fn each(
        &mut self,
        folder: &Path,
        manifest: &str,
        mut read: impl FnMut(&mut Self, String, &Path) -> Result<()>,
    ) {
        for (name, folder) in named_entries(folder) {
            let file = folder.join(manifest);
            if file.exists() {
                self.attempt(&file, |discovery| read(discovery, name, &file));
            }
        }
    }

    /// If `read` fails, the extension in `file` is skipped with a note.
    pub fn attempt(&mut self, file: &Path, read: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(error) = read(self) {
            self.skip(file, &error);
        }
    }

    pub fn skip(&mut self, file: &Path, error: &Error) {
        self.notes.push(format!("Skipped {}: {}.", file.display(), format!("{error:#}").trim_end_matches('.')));
    }
}

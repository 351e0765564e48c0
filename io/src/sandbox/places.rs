//! Finding the folders that a command may write to, and those that it may not see.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use crystal_state::approval::Places;
use crystal_state::settings;

use super::user::User;
use super::{Sandbox, caches, credentials};
use crate::extension::SHARED_SKILLS;
use crate::file::{self, private};
use crate::home::{CREDENTIALS, Home, MCP_TOKENS, PROVIDERS};
use crate::path::{repository_root, resolve};

const TEMPORARY: &[&str] = &["/tmp", "/var/tmp", "/dev/shm"];

/// What decides a workspace's [`Places`].
pub struct PlaceFinder {
    home: Home,
    settings: settings::Sandbox,
    /// The files that providers' keys were read from.
    key_files: Vec<PathBuf>,
    user: User,
}

impl PlaceFinder {
    pub fn new(
        home: Home,
        settings: settings::Sandbox,
        key_files: Vec<PathBuf>,
        variables: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> Self {
        Self { home, settings, key_files, user: User::new(variables) }
    }

    /// `path` with a leading `~` replaced by the user's home.
    pub fn expand(&self, path: &str) -> PathBuf {
        self.user.expand(path)
    }

    pub fn places(&self, workspace: &Path) -> Places {
        let named = |paths: &[String]| real(paths.iter().map(|path| workspace.join(self.expand(path))));
        let (root, fenced) = (self.root(workspace), real(self.user.path_in("HOME")));
        let hidden = real([self.home.path().to_owned()]);

        // Crystal's own keys cannot be opened, and naming the home does not open all that it holds.
        let own_keys = [CREDENTIALS, PROVIDERS, "providers", MCP_TOKENS].map(|name| self.home.path().join(name));
        // The rest of a plugin is open to reading, as its texts send the model to its scripts.
        let plugins = file::entries(&self.home.path().join("plugins"));
        let servers = plugins.flat_map(|plugin| ["mcp.json", ".mcp.json"].map(|name| plugin.path().join(name)));
        let own_keys =
            real(own_keys.into_iter().chain(servers.filter(|file| file.exists())).chain(self.key_files.clone()));
        let stores = credentials::stores(&self.user, &root);
        let mut opened = named(&self.settings.readable);
        // A file in an opened store may be a link to somewhere else.
        opened.extend(real(stores.iter().filter(|store| opened.iter().any(|open| store.starts_with(open))).cloned()));
        opened.retain(|path| !fenced.iter().chain(&own_keys).any(|closed| closed.starts_with(path)));
        let secret = [real(stores), own_keys].concat();

        let temporary = real(TEMPORARY.iter().map(PathBuf::from).chain(self.user.path_in("TMPDIR")));
        let repository = [root.clone()].into_iter().chain(git_folder(&root));
        let mut writable =
            [real(repository.chain(caches::all(&self.user))), temporary.clone(), named(&self.settings.writable)]
                .concat();
        writable.retain(|folder| !hidden.contains(folder) && !secret.iter().any(|secret| folder.starts_with(secret)));

        let skills = ["skills", "plugins"].map(|name| self.home.path().join(name)).into_iter();
        let skills = skills.chain(SHARED_SKILLS.map(|name| self.expand("~").join(name)));

        Places {
            added: Vec::new(),
            readable: real(skills.chain([self.home.outputs_of(workspace)])),
            writable,
            temporary,
            fenced,
            hidden,
            records: real(self.home.records()),
            secret,
            opened,
            sandbox_available: Sandbox::is_available(),
        }
    }

    /// Makes what `script` may use in the sandbox but could not make there, such as a tool's first cache.
    pub fn prepare(&self, workspace: &Path, script: &str) {
        let _ = private::create_folder(&self.home.outputs_of(workspace));
        caches::make_missing(&self.user, &self.root(workspace), script);
    }

    /// The variables that send tools to a folder which they may write to, in place of their own in the home.
    pub fn stand_ins(&self) -> impl Iterator<Item = (&'static str, PathBuf)> {
        caches::stand_ins(&self.user)
    }

    fn root(&self, workspace: &Path) -> PathBuf {
        let user_home = real(self.user.path_in("HOME")).pop();
        let root = repository_root(workspace, user_home.as_deref()).filter(|_| !self.home.is_space(workspace));
        root.unwrap_or(workspace).to_owned()
    }
}

/// The absolute ones of `paths`, with their links resolved.
fn real(paths: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    let absolute = paths.into_iter().filter(|path| path.is_absolute());
    absolute.filter_map(|path| resolve("/".as_ref(), &path).ok()).collect()
}

/// The git directory of a worktree or submodule at `root`, which lies outside it.
pub fn git_folder(root: &Path) -> Option<PathBuf> {
    let marker = root.join(".git");
    if !marker.symlink_metadata().ok()?.is_file() {
        return None;
    }
    // A command can rewrite this file, so the folder that it names must name this checkout in turn.
    let named = |base: &Path, file: &Path, key: &str| {
        let text = file.is_file().then(|| fs::read_to_string(file).ok())??;
        resolve(base, text.lines().find_map(|line| line.trim().strip_prefix(key))?.as_ref()).ok()
    };
    let folder = named(root, &marker, "gitdir: ")?;
    if named(&folder, &folder.join("gitdir"), "") == Some(marker) {
        let shared = folder.parent().filter(|parent| parent.ends_with("worktrees"))?.parent()?;
        return shared.join("HEAD").is_file().then(|| shared.to_owned());
    }
    let is_submodule = named(&folder, &folder.join("config"), "worktree = ")? == root;
    is_submodule.then_some(folder)
}

//! Finding the folders that a command may write to, and those that it may not see.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crystal_state::approval::Places;

use super::Sandbox;
use crate::extension::SHARED_SKILLS;
use crate::file::{self, private};
use crate::home::{CREDENTIALS, Home, PROVIDERS};
use crate::path::{expand_home, resolve};

const TEMPORARY: &[&str] = &["/tmp", "/var/tmp", "/dev/shm"];
const PRIVATE_KEYS: &[&str] = &["~/.ssh", "~/.gnupg"];

/// Where a build tool keeps what it downloads. Its programs and settings, often close by, are left out.
struct Cache {
    program: &'static str,
    /// The variable that moves `folder`.
    variable: &'static str,
    folder: &'static str,
    /// Folders end in a slash.
    parts: &'static [&'static str],
}

const CACHES: &[Cache] = &[
    Cache { program: "bash", variable: "XDG_CACHE_HOME", folder: "~/.cache", parts: &["./"] },
    Cache {
        program: "cargo",
        variable: "CARGO_HOME",
        folder: "~/.cargo",
        parts: &["registry/", "git/", ".package-cache", ".package-cache-mutate", ".global-cache"],
    },
    Cache { program: "npm", variable: "npm_config_cache", folder: "~/.npm", parts: &["./"] },
    Cache { program: "pnpm", variable: "PNPM_HOME", folder: "~/.local/share/pnpm", parts: &["store/"] },
    Cache { program: "yarn", variable: "YARN_GLOBAL_FOLDER", folder: "~/.yarn/berry", parts: &["./"] },
    Cache { program: "bun", variable: "BUN_INSTALL", folder: "~/.bun", parts: &["install/cache/"] },
    Cache { program: "go", variable: "GOPATH", folder: "~/go", parts: &["pkg/"] },
    Cache { program: "mvn", variable: "MAVEN_USER_HOME", folder: "~/.m2", parts: &["repository/", "wrapper/"] },
    Cache {
        program: "gradle",
        variable: "GRADLE_USER_HOME",
        folder: "~/.gradle",
        parts: &["caches/", "daemon/", "native/", "wrapper/", ".tmp/"],
    },
    Cache { program: "dotnet", variable: "NUGET_PACKAGES", folder: "~/.nuget/packages", parts: &["./"] },
];

/// What decides a workspace's [`Places`].
pub struct PlaceFinder {
    home: Home,
    /// The further writable folders of the settings.
    writable: Vec<String>,
    key_files: Vec<PathBuf>,
    variables: BTreeMap<OsString, OsString>,
}

impl PlaceFinder {
    pub fn new(
        home: Home,
        writable: Vec<String>,
        key_files: Vec<PathBuf>,
        variables: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> Self {
        Self { home, writable, key_files, variables: variables.into_iter().collect() }
    }

    /// `path` with a leading `~` replaced by the user's home.
    pub fn expand(&self, path: &str) -> PathBuf {
        expand_home(path.as_ref(), self.folder_in("HOME").as_deref())
    }

    pub fn places(&self, workspace: &Path) -> Places {
        let expanded = |paths: &'static [&str]| paths.iter().map(|path| self.expand(path));
        let hidden = real([self.home.path().to_owned()]);

        let keys = expanded(PRIVATE_KEYS).chain(self.folder_in("GNUPGHOME")).chain(self.key_files.clone());
        // A key may be a link to a file kept somewhere else.
        let linked_keys = file::entries(&self.expand("~/.ssh"));
        let linked_keys = linked_keys.map(|key| key.path()).filter(|key| key.is_symlink() && !Places::is_public(key));
        let secret =
            real(keys.chain(linked_keys).chain([CREDENTIALS, PROVIDERS].map(|name| self.home.path().join(name))));

        let mut writable = real(
            [workspace.to_owned()]
                .into_iter()
                .chain(git_folder(workspace))
                .chain(expanded(TEMPORARY))
                .chain(["TMPDIR", "CARGO_TARGET_DIR"].into_iter().filter_map(|name| self.folder_in(name)))
                .chain(CACHES.iter().flat_map(|cache| self.parts(cache).map(|(path, _)| path)))
                .chain(self.writable.iter().map(|path| workspace.join(self.expand(path)))),
        );
        writable.retain(|folder| !hidden.contains(folder) && !secret.iter().any(|secret| folder.starts_with(secret)));

        let plugins = file::entries(&self.home.path().join("plugins"));
        let roots = plugins.map(|plugin| plugin.path()).chain([self.home.path().to_owned()]);
        let skills = roots.map(|root| root.join("skills")).chain(SHARED_SKILLS.map(|name| self.expand("~").join(name)));

        Places {
            readable: real(skills.chain([self.home.outputs()])),
            writable,
            fenced: real(self.folder_in("HOME")),
            hidden,
            secret,
            sandbox_available: Sandbox::is_available(),
        }
    }

    /// Makes what a sandboxed command may use but could not make itself, such as an installed tool's first cache.
    pub fn prepare(&self) {
        // Whatever cannot be made stays out of the sandbox, and a command that needs it says so.
        let _ = private::create_folder(&self.home.outputs());
        for cache in CACHES {
            let missing: Vec<_> = self.parts(cache).filter(|(path, _)| path.is_absolute() && !path.exists()).collect();
            if !missing.is_empty() && self.is_installed(cache.program) {
                for (path, is_folder) in missing {
                    let _ = if is_folder { fs::create_dir_all(path) } else { fs::File::create_new(path).map(drop) };
                }
            }
        }
    }

    fn parts(&self, cache: &Cache) -> impl Iterator<Item = (PathBuf, bool)> {
        let folder = self.folder_in(cache.variable).unwrap_or_else(|| self.expand(cache.folder));
        cache.parts.iter().map(move |part| (folder.join(part).components().collect(), part.ends_with('/')))
    }

    fn is_installed(&self, program: &str) -> bool {
        let path = self.variables.get(&OsString::from("PATH"));
        path.is_some_and(|path| env::split_paths(path).any(|folder| folder.join(program).exists()))
    }

    fn folder_in(&self, variable: &str) -> Option<PathBuf> {
        self.variables.get(&OsString::from(variable)).map(PathBuf::from).filter(|path| path.is_absolute())
    }
}

fn real(paths: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    let absolute = paths.into_iter().filter(|path| path.is_absolute());
    absolute.filter_map(|path| resolve("/".as_ref(), &path).ok()).collect()
}

/// The git directory that a commit in `workspace` writes to.
fn git_folder(workspace: &Path) -> Option<PathBuf> {
    let (root, marker, kind) = workspace.ancestors().find_map(|root| {
        let marker = root.join(".git");
        let kind = marker.symlink_metadata().ok()?.file_type();
        Some((root, marker, kind))
    })?;
    if !kind.is_file() {
        return kind.is_dir().then_some(marker);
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

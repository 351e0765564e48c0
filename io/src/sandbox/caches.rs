//! Where build tools keep what they download. Their programs and settings, often close by, are left out.

use std::fs;
use std::path::{Path, PathBuf};

use super::user::User;
use crate::file;

/// The cache of one tool.
struct Cache {
    /// The cache is made for the tool if one of these is installed.
    programs: &'static [&'static str],
    /// The script that a project carries so that nobody needs to install the tool.
    wrapper: Option<&'static str>,
    /// The variable that moves `folder`.
    variable: &'static str,
    folder: &'static str,
    /// Folders end in a slash.
    parts: &'static [&'static str],
}

const fn cache(
    programs: &'static [&'static str],
    variable: &'static str,
    folder: &'static str,
    parts: &'static [&'static str],
) -> Cache {
    Cache { programs, wrapper: None, variable, folder, parts }
}

const WHOLE: &[&str] = &["./"];
const CARGO: &[&str] = &["registry/", "git/", ".package-cache", ".package-cache-mutate", ".global-cache"];
const GRADLE: &[&str] = &[
    ".tmp/",
    "build-scan-data/",
    "caches/",
    "daemon/",
    "jdks/",
    "kotlin-profile/",
    "native/",
    "notifications/",
    "workers/",
    "wrapper/",
];

const CACHES: &[Cache] = &[
    cache(&["bash"], "XDG_CACHE_HOME", "~/.cache", WHOLE),
    cache(&["bun", "bunx"], "BUN_INSTALL", "~/.bun", &["install/cache/"]),
    cache(&["cargo"], "CARGO_HOME", "~/.cargo", CARGO),
    cache(&["dotnet"], "NUGET_PACKAGES", "~/.nuget/packages", WHOLE),
    cache(&["go"], "GOPATH", "~/go", &["pkg/"]),
    cache(&["npm", "npx"], "npm_config_cache", "~/.npm", WHOLE),
    cache(&["nvidia-smi"], "CUDA_CACHE_PATH", "~/.nv", WHOLE),
    cache(&["nvidia-smi", "rocm-smi"], "TRITON_CACHE_DIR", "~/.triton", WHOLE),
    cache(&["pnpm", "corepack"], "PNPM_HOME", "~/.local/share/pnpm", &["store/", ".tools/"]),
    cache(&["uv", "uvx"], "UV_CACHE_DIR", "~/.cache/uv", WHOLE),
    cache(&["uv", "uvx"], "XDG_DATA_HOME", "~/.local/share", &["uv/python/", "uv/tools/"]),
    cache(&["yarn", "corepack"], "YARN_GLOBAL_FOLDER", "~/.yarn/berry", WHOLE),
    Cache { wrapper: Some("gradlew"), ..cache(&["gradle"], "GRADLE_USER_HOME", "~/.gradle", GRADLE) },
    Cache { wrapper: Some("mvnw"), ..cache(&["mvn"], "MAVEN_USER_HOME", "~/.m2", &["repository/", "wrapper/"]) },
];

/// The variables that move some further cache, which is written as a whole.
const CACHE_VARIABLES: &[&str] =
    &["CARGO_TARGET_DIR", "CCACHE_DIR", "GOCACHE", "GOMODCACHE", "NPM_CONFIG_CACHE", "PIP_CACHE_DIR", "SCCACHE_DIR"];

/// A folder in the home that a tool cannot work without, and that must stay closed, as the tool runs what lies in it.
struct StandIn {
    /// The variable that moves the folder.
    variable: &'static str,
    /// The usual folder, if the tool makes do with only reading it once it exists.
    unless_exists: Option<&'static str>,
}

const STAND_INS: &[StandIn] = &[
    StandIn { variable: "IPYTHONDIR", unless_exists: None },
    StandIn { variable: "JUPYTER_RUNTIME_DIR", unless_exists: None },
    StandIn { variable: "MPLCONFIGDIR", unless_exists: Some("~/.config/matplotlib") },
];

/// The variables that give such tools a folder in the user's cache, unless the user has chosen one.
pub fn stand_ins(user: &User) -> impl Iterator<Item = (&'static str, PathBuf)> {
    let cache = user.path_in("XDG_CACHE_HOME").unwrap_or_else(|| user.expand("~/.cache"));
    let is_needed = |StandIn { variable, unless_exists }: &&StandIn| {
        user.path_in(variable).is_none() && !unless_exists.is_some_and(|folder| user.expand(folder).exists())
    };
    let folders = STAND_INS
        .iter()
        .filter(is_needed)
        .map(move |StandIn { variable, .. }| (*variable, cache.join(format!("crystal-{}", variable.to_lowercase()))));
    folders.filter(|(_, folder)| folder.is_absolute())
}

/// All that a build may write to, whether or not it exists.
pub fn all(user: &User) -> impl Iterator<Item = PathBuf> {
    let parts = CACHES.iter().flat_map(|cache| cache.parts(user).map(|(path, _)| path));
    parts.chain(CACHE_VARIABLES.iter().filter_map(|variable| user.path_in(variable)))
}

pub fn is_wrapper_named_in(script: &str) -> bool {
    CACHES.iter().filter_map(|cache| cache.wrapper).any(|wrapper| script.contains(wrapper))
}

/// Makes the missing caches of the tools that `script` may run in `repository`, which could not make them from
/// inside the sandbox. Whatever cannot be made stays closed, and a command that needs it says so.
pub fn make_missing(user: &User, repository: &Path, script: &str) {
    let has = |wrapper: &str| {
        let folders = file::entries(repository).map(|entry| entry.path()).chain([repository.to_owned()]);
        script.contains(wrapper) || folders.take(200).any(|folder| folder.join(wrapper).is_file())
    };
    for cache in CACHES {
        let missing: Vec<_> = cache.parts(user).filter(|(path, _)| path.is_absolute() && !path.exists()).collect();
        let is_used = || cache.programs.iter().any(|name| user.has_installed(name)) || cache.wrapper.is_some_and(has);
        if !missing.is_empty() && is_used() {
            for (path, is_folder) in missing {
                let _ = if is_folder { fs::create_dir_all(path) } else { fs::File::create_new(path).map(drop) };
            }
        }
    }
}

impl Cache {
    /// Each with whether it is a folder.
    fn parts(&self, user: &User) -> impl Iterator<Item = (PathBuf, bool)> + use<> {
        let folder = user.path_in(self.variable).unwrap_or_else(|| user.expand(self.folder));
        self.parts.iter().map(move |part| (folder.join(part).components().collect(), part.ends_with('/')))
    }
}

//! Where the user's secrets are kept: the environment, `.env` files and the settings of package managers.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::assignments::{self, Assignment};
use super::private_keys;
use super::scanner::Known;
use super::values::{is_secret_name, named_secret, unnamed_secret, url_secrets};
use crate::file::{self, Lookout, Stamp};
use crate::path::repository_root;

/// The settings that tools need, and which stay readable although they may hold a password.
const USER_SETTINGS: &[&str] = &[
    ".bundle/config",
    ".bunfig.toml",
    ".cache/huggingface/stored_tokens",
    ".cargo/config.toml",
    ".claude/settings.json",
    ".codex/config.toml",
    ".composer/auth.json",
    ".condarc",
    ".config/composer/auth.json",
    ".config/git/config",
    ".config/go/env",
    ".config/pip/pip.conf",
    ".config/pnpm/rc",
    ".config/pypoetry/auth.toml",
    ".config/uv/uv.toml",
    ".gemrc",
    ".gitconfig",
    ".gradle/gradle.properties",
    ".m2/settings.xml",
    ".npmrc",
    ".nuget/NuGet/NuGet.Config",
    ".pip/pip.conf",
    ".yarnrc",
    ".yarnrc.yml",
];
/// The variables that name further files of that kind.
const SETTINGS_VARIABLES: &[&str] = &["NPM_CONFIG_USERCONFIG", "npm_config_userconfig", "PIP_CONFIG_FILE"];
/// The names of such files in a project, in lower case.
const PROJECT_SETTINGS: &[&str] = &[
    ".git-credentials",
    ".mcp.json",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".yarnrc",
    ".yarnrc.yml",
    "bunfig.toml",
    "credentials",
    "credentials.toml",
    "gradle.properties",
    "mcp.json",
    "nuget.config",
    "pip.conf",
    "settings.local.json",
    "uv.toml",
];
/// A `.env` file with one of these in its name holds only placeholders.
const TEMPLATES: &[&str] = &["dist", "example", "sample", "template"];

/// These hold what others wrote or what a build made.
const SKIPPED_FOLDERS: &[&str] = &[
    ".cache",
    ".git",
    ".next",
    ".tox",
    ".venv",
    "__pycache__",
    "build",
    "dist",
    "node_modules",
    "target",
    "vendor",
    "venv",
];

/// How a file holds secrets.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Dotenv,
    Settings,
    /// It is read only when a call names it, which may then print a few lines from the middle of a key.
    PrivateKeys,
}

impl Kind {
    pub fn of(file: &Path) -> Option<Self> {
        let name = file.file_name()?.to_str()?.to_ascii_lowercase();
        let is_dotenv = [".env.", ".env-", ".env_"].iter().any(|start| name.starts_with(start))
            || [".env", ".envrc", ".dev.vars"].iter().any(|end| name.ends_with(end));
        if is_dotenv {
            return (!name.split(['.', '-', '_']).any(|part| TEMPLATES.contains(&part))).then_some(Self::Dotenv);
        }
        if name.starts_with("id_") || [".asc", ".key", ".p8", ".pem"].iter().any(|end| name.ends_with(end)) {
            return Some(Self::PrivateKeys);
        }
        PROJECT_SETTINGS.contains(&name.as_str()).then_some(Self::Settings)
    }

    fn secrets_in(self, text: &str) -> Vec<Known> {
        let mut secrets = url_secrets(text);
        let assignments: Vec<_> = match self {
            Self::Dotenv => assignments::of_dotenv(text).collect(),
            // Most settings name no secret, and then the first call need not wait for the patterns to be compiled.
            Self::Settings if !text.split(|c: char| !c.is_ascii_alphanumeric()).any(is_secret_name) => Vec::new(),
            Self::Settings => assignments::of_settings(text).chain(assignments::of_netrc(text)).collect(),
            Self::PrivateKeys => return private_keys::lines_of(text).map(Known::anywhere).collect(),
        };
        for Assignment { name, value, lead } in assignments {
            let leads = [lead, &format!("{name}=")];
            if is_secret_name(name) {
                secrets.extend(named_secret(value, &leads));
            } else if self == Self::Dotenv && url_secrets(value).is_empty() {
                secrets.extend(unnamed_secret(value, &leads));
            }
        }
        secrets
    }
}

/// What has been looked at so far, so that only what changes is read again.
pub struct Sources {
    /// It is emptied by the first look.
    environment: Vec<(OsString, OsString)>,
    home: Option<PathBuf>,
    files: BTreeMap<PathBuf, (Kind, Option<Stamp>)>,
    /// A file that it misses is learned when a call names it or `grep` finds it.
    lookout: Lookout,
}

impl Sources {
    pub fn new(environment: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        let environment = environment.into_iter().collect();
        Self { environment, home: None, files: BTreeMap::new(), lookout: Lookout::default() }
    }

    /// The secrets that are new since the last look.
    pub fn look_around(&mut self, workspace: &Path) -> Vec<Known> {
        let mut secrets = self.read_environment();
        let root = repository_root(workspace, self.home.as_deref()).unwrap_or(workspace);
        let files = &mut self.files;
        self.lookout.look(root, workspace, |entry| {
            let name = entry.file_name();
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            let is_skipped = SKIPPED_FOLDERS.iter().any(|skipped| name == *skipped);
            let found = match is_folder {
                // The address of a remote may hold a password.
                true if name == ".git" => Some((entry.path().join("config"), Kind::Settings)),
                // A build often copies the project's `.env` beside its output.
                true if is_skipped => Some((entry.path().join(".env"), Kind::Dotenv)).filter(|(file, _)| file.exists()),
                true => None,
                false => {
                    Kind::of(name.as_ref()).filter(|kind| *kind != Kind::PrivateKeys).map(|kind| (entry.path(), kind))
                }
            };
            if let Some((file, kind)) = found {
                files.entry(file).or_insert((kind, None));
            }
            is_folder && !is_skipped
        });
        secrets.extend(self.files.iter_mut().flat_map(|(file, (kind, seen))| read_if_changed(file, *kind, seen)));
        secrets
    }

    pub fn look_at(&mut self, file: &Path) -> Vec<Known> {
        let Some(kind) = Kind::of(file) else { return Vec::new() };
        let (kind, seen) = self.files.entry(file.to_owned()).or_insert((kind, None));
        read_if_changed(file, *kind, seen)
    }

    fn read_environment(&mut self) -> Vec<Known> {
        let mut secrets = Vec::new();
        for (name, value) in std::mem::take(&mut self.environment) {
            let (Some(name), Some(value)) = (name.to_str(), value.to_str()) else { continue };
            secrets.extend(url_secrets(value));
            if is_secret_name(name) && name != "PWD" {
                secrets.extend(named_secret(value.trim(), &[&format!("{name}="), &format!("{name}=\"")]));
            } else if SETTINGS_VARIABLES.contains(&name) {
                self.watch(value.into(), Kind::Settings);
            } else if name == "HOME" {
                USER_SETTINGS.iter().for_each(|file| self.watch(Path::new(value).join(file), Kind::Settings));
                self.home = Path::new(value).canonicalize().ok();
            }
        }
        secrets
    }

    fn watch(&mut self, file: PathBuf, kind: Kind) {
        self.files.entry(file).or_insert((kind, None));
    }
}

fn read_if_changed(file: &Path, kind: Kind, seen: &mut Option<Stamp>) -> Vec<Known> {
    let stamp = Stamp::of_target(file);
    if std::mem::replace(seen, stamp) == stamp {
        return Vec::new();
    }
    // What cannot be read here cannot be read by a tool either.
    file::read_text(file).ok().flatten().map(|text| kind.secrets_in(&text)).unwrap_or_default()
}

//! Crystal's home: the folder that holds its settings, keys and sessions.

pub(crate) mod expiry;
mod grants;
mod hook_scripts;
pub(crate) mod imports;
mod json_file;
mod programs;
mod trust;
mod workspace;

use std::env;
use std::fs::DirEntry;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use crystal_state::id::SessionId;
use crystal_state::settings::{Edit, Settings, document};
pub(crate) use json_file::JsonFile;
use sha2::{Digest, Sha256};
pub(crate) use trust::{KEEP_PYTHON_TIDY, executable_configuration};

use crate::file::{self, private};
use crate::foreign::crystal_code;
use crate::path::expand_tilde;
use crate::store::Blobs;

pub(crate) const CONFIG: &str = "config.json";
pub(crate) const CREDENTIALS: &str = "credentials.json";
pub(crate) const PROVIDERS: &str = "providers.json";
pub(crate) const MCP_TOKENS: &str = "mcp-tokens.json";
const SPACE: &str = "space";

#[derive(Clone, Debug)]
pub struct Home {
    path: PathBuf,
}

impl Home {
    /// The home at this absolute path, which need not exist yet.
    pub fn at(path: PathBuf) -> Self {
        Self { path }
    }

    /// The home named by `--home`, else by `CRYSTAL_HOME`, else `~/.crystal`.
    pub fn locate(flag: Option<PathBuf>) -> Result<Self> {
        let named = flag.or_else(|| env::var_os("CRYSTAL_HOME").filter(|path| !path.is_empty()).map(PathBuf::from));
        let path = match named {
            Some(path) => expand_tilde(&path),
            None => {
                env::home_dir().context("Cannot find your home folder. Set HOME or CRYSTAL_HOME.")?.join(".crystal")
            }
        };
        let path = path.canonicalize().or_else(|_| path::absolute(&path)).context("Cannot use that path as a home")?;
        ensure!(
            path.is_dir() || !path.exists(),
            "Crystal's home, {}, is not a folder. Name another with --home or CRYSTAL_HOME.",
            path.display()
        );
        unicode(&path)?;
        Ok(Self::at(path))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The workspace for work that belongs to no project.
    pub fn space(&self) -> Result<PathBuf> {
        let path = self.path.join(SPACE);
        let created = private::create_folder(&path).and_then(|()| path.canonicalize());
        created.with_context(|| format!("Cannot create {}", path.display()))
    }

    pub fn settings(&self, notes: &mut Vec<String>) -> Result<Settings> {
        self.file(CONFIG).parse(notes, |text, notes| {
            let mut settings: serde_json::Value = document::parse(text, notes)?;
            crystal_code::translate_settings(&mut settings);
            Settings::parse(&settings.to_string(), notes)
        })
    }

    pub fn save_setting(&self, edit: &Edit) -> Result<()> {
        self.file(CONFIG).edit(edit)
    }

    pub fn save_attachment(&self, folder: &Path, enabled: bool) -> Result<()> {
        JsonFile::new(&self.path, folder.join("prompt.json")).edit(&Edit::set(&["enabled"], enabled))
    }

    pub fn prompt_sets(&self) -> PathBuf {
        self.path.join("promptsets")
    }

    pub(crate) fn file(&self, name: &str) -> JsonFile<'_> {
        JsonFile::new(&self.path, name)
    }

    pub fn sessions(&self) -> PathBuf {
        self.path.join("sessions")
    }

    /// The folder of what belongs to a session beside its snapshot and archive.
    pub fn session_files(&self, session: &SessionId) -> PathBuf {
        self.sessions().join(format!("{session}.files"))
    }

    pub fn blobs(&self, session: &SessionId) -> Blobs {
        Blobs::new(self.session_files(session).join("blobs"))
    }

    /// Where the earlier contents of files are kept, in a folder for each workspace.
    pub fn checkpoints(&self) -> PathBuf {
        self.path.join("checkpoints")
    }

    /// The folders that hold what the sessions of all projects have seen.
    pub fn records(&self) -> [PathBuf; 3] {
        [self.outputs(), self.sessions(), self.checkpoints()]
    }

    /// Where long command output is kept, in a folder for each workspace.
    pub fn outputs(&self) -> PathBuf {
        self.path.join("output")
    }

    /// The saved output that the model may read in this workspace.
    pub fn outputs_of(&self, workspace: &Path) -> PathBuf {
        let hash = format!("{:x}", Sha256::digest(workspace.as_os_str().as_encoded_bytes()));
        self.outputs().join(&hash[..8])
    }

    /// How the paths start under which a session saves output in this workspace.
    pub fn output_stem(&self, workspace: &Path, session: &SessionId) -> PathBuf {
        self.outputs_of(workspace).join(format!("{session}-"))
    }

    /// All the output that these `sessions` have saved. The first release kept it in a folder for each session.
    pub fn saved_outputs(&self, sessions: &[SessionId]) -> Vec<DirEntry> {
        let is_theirs = |entry: &DirEntry| {
            let name = entry.file_name();
            sessions.iter().any(|session| name.as_encoded_bytes().starts_with(session.0.as_bytes()))
        };
        let mut saved = Vec::new();
        for folder in file::entries(&self.outputs()) {
            saved.extend(file::entries(&folder.path()).filter(|file| is_theirs(&folder) || is_theirs(file)));
        }
        saved
    }
}

/// Paths are saved in JSON and shown to the model, and neither can hold anything else.
fn unicode(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("The path {} is not valid UTF-8. Rename it, or use another.", path.display()))
}

#[cfg(test)]
mod tests;

//! Gathers the facts about a directory that the engine needs in order to work in it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use crystal_state::workspace::{Instructions, Workspace};

use super::{Home, SPACE, unicode};
use crate::file::read_markdown;
use crate::path::expand_tilde;

/// A folder's instructions are in the first of these that it has.
const INSTRUCTIONS: [&str; 4] = ["AGENTS.md", "agents.md", "CLAUDE.md", "claude.md"];

impl Home {
    /// The workspace at `path`, but for its `places`.
    pub fn workspace(&self, path: &Path, notes: &mut Vec<String>) -> Result<Workspace> {
        let (path, repository) = self.resolve(path)?;
        let root = repository.as_ref().unwrap_or(&path);
        let trust = self.trust_in(root, &path)?;

        let mut folders: Vec<&Path> = path.ancestors().take_while(|folder| folder.starts_with(root)).collect();
        folders.retain(|folder| *folder != self.path);
        folders.push(&self.path);
        let mut instructions = Vec::new();
        for folder in folders.into_iter().rev() {
            let Some(file) = INSTRUCTIONS.iter().map(|name| folder.join(name)).find(|file| file.exists()) else {
                continue;
            };
            match read_markdown(&file) {
                Ok(text) if text.is_empty() => {}
                Ok(text) => instructions.push(Instructions { path: file, text: text.into() }),
                Err(error) => notes.push(format!("Skipped {}: {error}.", file.display())),
            }
        }
        Ok(Workspace { grants: self.grants(&path)?, path, repository, trust, instructions, ..Workspace::default() })
    }

    /// The root of a directory's repository, or else the directory itself.
    pub(crate) fn root_of(&self, directory: &Path) -> Result<PathBuf> {
        let (path, repository) = self.resolve(directory)?;
        Ok(repository.unwrap_or(path))
    }

    /// Where a directory really is, and the root of its repository.
    pub(super) fn resolve(&self, directory: &Path) -> Result<(PathBuf, Option<PathBuf>)> {
        let path = expand_tilde(directory).canonicalize();
        let path = path.with_context(|| format!("Cannot open the directory {}", directory.display()))?;
        ensure!(path.is_dir(), "{} is not a directory.", directory.display());
        unicode(&path)?;
        // The space is no part of a repository of dotfiles that the home may be in.
        let reach = if self.is_space(&path) { 1 } else { usize::MAX };
        let repository = path.ancestors().take(reach).find(|folder| folder.join(".git").exists()).map(PathBuf::from);
        Ok((path, repository))
    }

    pub(super) fn is_space(&self, path: &Path) -> bool {
        self.path.join(SPACE).canonicalize().is_ok_and(|space| space == path)
    }
}

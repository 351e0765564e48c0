//! Gathers the facts about a directory that the engine needs in order to work in it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use crystal_state::approval::{Rule, Rules};
use crystal_state::workspace::{Instructions, Trust, Workspace};
use serde::Deserialize;

use super::{CONFIG, Home, JsonFile, SPACE, programs, unicode};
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
        // In the user's home folder, `.crystal` is Crystal's home over again.
        let mut own_folders = vec![root.as_path(), &path];
        own_folders.dedup();
        own_folders.retain(|folder| folder.join(".crystal") != self.path);
        let rules = self.rules_of(&own_folders, &path, notes)?;
        let untrusted = own_folders.iter().filter(|_| trust != Trust::Trusted);
        let programs = untrusted.flat_map(|folder| programs::named_in(folder)).collect();
        let grants = self.grants(&path)?;
        Ok(Workspace { path, repository, trust, instructions, grants, rules, programs, ..Workspace::default() })
    }

    /// The rules in the `.crystal/config.json` of `folders`. They need no trust, as they can only take rights away.
    fn rules_of(&self, folders: &[&Path], workspace: &Path, notes: &mut Vec<String>) -> Result<Rules> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct RulesFile {
            allow: Vec<Rule>,
            ask: Vec<Rule>,
            deny: Vec<Rule>,
            permissions: Rules,
        }

        let mut rules = Rules::default();
        for folder in folders {
            let file = JsonFile::new(&self.path, folder.join(".crystal").join(CONFIG));
            let RulesFile { allow, ask, deny, permissions } = file.read(notes)?;
            if !allow.is_empty() || !permissions.allow.is_empty() {
                notes.push(format!(
                    "{}: `allow` is ignored, as a workspace cannot allow anything. Copy it to {} if you agree with it.",
                    file.path.display(),
                    self.path.join(CONFIG).display()
                ));
            }
            // The repository's `./secrets` stays closed when Crystal is started in one of its packages.
            let as_meant =
                |rule: Rule| rule.starting_from(folder).filter(|_| *folder != workspace).into_iter().chain([rule]);
            rules.ask.extend(ask.into_iter().chain(permissions.ask).flat_map(as_meant));
            rules.deny.extend(deny.into_iter().chain(permissions.deny).flat_map(as_meant));
        }
        Ok(rules)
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

    pub(crate) fn is_space(&self, path: &Path) -> bool {
        self.path.join(SPACE).canonicalize().is_ok_and(|space| space == path)
    }
}

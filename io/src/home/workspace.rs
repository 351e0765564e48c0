//! Gathers the facts about a directory that the engine needs in order to work in it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use crystal_state::approval::{Rule, Rules};
use crystal_state::workspace::{Trust, Workspace};
use serde::Deserialize;

use super::{CONFIG, Home, JsonFile, SPACE, programs, unicode};
use crate::foreign::claude_settings;
use crate::path::expand_tilde;

impl Home {
    /// The workspace at `path`, but for its `places` and `instructions`.
    pub fn workspace(&self, path: &Path, notes: &mut Vec<String>) -> Result<Workspace> {
        let (path, repository) = self.resolve(path)?;
        let root = repository.as_ref().unwrap_or(&path);
        let trust = self.trust_in(root, &path)?;

        let project_folders = self.project_folders(root, &path);
        let rules = self.rules_of(&project_folders, &path, notes)?;
        let untrusted = project_folders.iter().filter(|_| trust != Trust::Trusted);
        let programs = untrusted.flat_map(|folder| programs::named_in(folder)).collect();
        let grants = self.grants(&path)?;
        Ok(Workspace { path, repository, trust, grants, rules, programs, ..Workspace::default() })
    }

    /// The folders whose `.crystal` and `.claude` are a workspace's. In the user's home folder, they are the user's.
    pub(crate) fn project_folders<'a>(&self, root: &'a Path, workspace: &'a Path) -> Vec<&'a Path> {
        let mut folders = vec![root, workspace];
        folders.dedup();
        folders.retain(|folder| folder.join(".crystal") != self.path);
        folders
    }

    /// The rules in the `.crystal/config.json` of `folders`, and those that Claude Code has there and for the user.
    ///
    /// They need no trust, as they can only take rights away.
    fn rules_of(&self, folders: &[&Path], workspace: &Path, notes: &mut Vec<String>) -> Result<Rules> {
        let mut rules = claude_settings::rules(&claude_settings::of_user(), notes)?;
        for folder in folders {
            let own = self.rules_in(&folder.join(".crystal").join(CONFIG), notes)?;
            let claude = claude_settings::rules(&claude_settings::of_folder(folder), notes)?;
            // The repository's `./secrets` stays closed when Crystal is started in one of its packages.
            let as_meant =
                |rule: Rule| rule.starting_from(folder).filter(|_| *folder != workspace).into_iter().chain([rule]);
            rules.ask.extend(own.ask.into_iter().chain(claude.ask).flat_map(as_meant));
            rules.deny.extend(own.deny.into_iter().chain(claude.deny).flat_map(as_meant));
        }
        Ok(rules)
    }

    /// The `ask` and `deny` lists of a workspace's `config.json`.
    pub(crate) fn rules_in(&self, file: &Path, notes: &mut Vec<String>) -> Result<Rules> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct RulesFile {
            allow: Vec<Rule>,
            ask: Vec<Rule>,
            deny: Vec<Rule>,
            permissions: Rules,
        }

        let RulesFile { allow, ask, deny, permissions } = JsonFile::new(&self.path, file).read(notes)?;
        if !allow.is_empty() || !permissions.allow.is_empty() {
            notes.push(format!(
                "{}: `allow` is ignored, as a workspace cannot allow anything. Copy it to {} if you agree with it.",
                file.display(),
                self.path.join(CONFIG).display()
            ));
        }
        Ok(Rules { allow: Vec::new(), ask: [ask, permissions.ask].concat(), deny: [deny, permissions.deny].concat() })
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

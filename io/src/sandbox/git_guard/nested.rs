//! The repositories inside a writable folder, such as a clone under `vendor/`, or the projects in a folder of projects.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::file::Lookout;

/// Each costs a look at its hooks and configuration before and after every command.
const MOST_GUARDED: usize = 200;
/// Nobody works with git inside these.
const SKIPPED_FOLDERS: &[&str] = &[".cache", ".git", ".tox", ".venv", "__pycache__", "node_modules", "target", "venv"];
/// A command with one of these words may make a repository at any depth, or move one there.
const MAKING_WORDS: &[&str] = &["clone", "init", "mv"];

/// The roots of the repositories that have been found. A submodule is not among them: its parent's guard covers it.
#[derive(Default)]
pub struct NestedRepositories {
    lookout: Lookout,
    found: BTreeSet<PathBuf>,
}

impl NestedRepositories {
    /// Those that are in `folders` now, before `script` runs.
    pub fn before(&mut self, script: &str, folders: &[PathBuf]) -> Vec<PathBuf> {
        for folder in folders {
            self.lookout.look(folder, folder, |entry| {
                let (name, is_folder) = (entry.file_name(), entry.file_type().is_ok_and(|kind| kind.is_dir()));
                if is_folder && name == ".git" {
                    self.found.extend(entry.path().parent().map(PathBuf::from));
                }
                is_folder && !SKIPPED_FOLDERS.iter().any(|skipped| name == *skipped)
            });
        }
        if script.split_whitespace().any(|word| MAKING_WORDS.contains(&word)) {
            self.lookout = Lookout::default();
        }
        let is_inside = |root: &&PathBuf| folders.iter().any(|folder| root.starts_with(folder));
        self.found
            .iter()
            .filter(is_inside)
            .filter(|root| root.join(".git").is_dir())
            .take(MOST_GUARDED)
            .cloned()
            .collect()
    }
}

//! Git's ignore rules, kept as text so that a later scan can be judged by the rules of an earlier one.

use std::cell::OnceCell;
use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};
use serde::{Deserialize, Serialize};

use crate::file;
use crate::git;

/// The rules that one folder adds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Rules {
    /// A later line overrules an earlier one.
    lines: String,
    /// The folder is the root of a repository, where the rules of the folders above it end.
    pub is_repository: bool,
}

impl Rules {
    pub fn read(folder: &Path) -> Self {
        let mut files = Vec::new();
        let shared = git::shared_folder(folder);
        if let Some(shared) = &shared {
            files.extend(gitconfig_excludes_path());
            files.push(shared.join("info/exclude"));
        }
        files.push(folder.join(".gitignore"));
        let texts = files.iter().filter_map(|path| file::read_text(path).ok().flatten());
        Self { lines: texts.map(|text| text + "\n").collect(), is_repository: shared.is_some() }
    }
}

/// The rules in force in one folder. They are compiled only if a new name has to be judged.
pub(super) struct Scope<'a> {
    folder: &'a Path,
    rules: &'a Rules,
    compiled: OnceCell<Gitignore>,
    outer: Option<&'a Scope<'a>>,
}

impl<'a> Scope<'a> {
    pub fn new(folder: &'a Path, rules: &'a Rules, outer: Option<&'a Scope<'a>>) -> Self {
        Self { folder, rules, compiled: OnceCell::new(), outer: outer.filter(|_| !rules.is_repository) }
    }

    pub fn ignores(&self, path: &Path, is_folder: bool) -> bool {
        let verdict = self.compiled.get_or_init(|| self.compile()).matched(path, is_folder);
        if verdict.is_none() {
            self.outer.is_some_and(|outer| outer.ignores(path, is_folder))
        } else {
            verdict.is_ignore()
        }
    }

    fn compile(&self) -> Gitignore {
        let mut builder = GitignoreBuilder::new(self.folder);
        for line in self.rules.lines.lines() {
            // Git, too, passes over a line that is no pattern.
            let _ = builder.add_line(None, line);
        }
        builder.build().unwrap_or_else(|_| Gitignore::empty())
    }
}

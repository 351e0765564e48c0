//! The facts about a directory that the engine needs in order to work in it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::approval::{Anchors, Grant, Places, RuleList, Rules};
use crate::instructions::Instructions;

/// A directory as it was when it was entered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Workspace {
    /// Absolute, with links resolved.
    pub path: PathBuf,
    /// The root of its git repository, if it is in one.
    pub repository: Option<PathBuf>,
    pub trust: Trust,
    /// `AGENTS.md` files and their like, the most general first.
    pub instructions: Vec<Instructions>,
    /// What the user has allowed for good here.
    pub grants: Vec<Grant>,
    pub places: Places,
    /// Those of its own `.crystal/config.json` and of Claude Code's settings, which cannot allow anything.
    #[serde(skip_serializing_if = "Rules::is_empty")]
    pub rules: Rules,
    /// What trust would let it run, a line each. They are only looked for while it is not trusted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub programs: Vec<String>,
}

impl Workspace {
    /// The directory that trust covers.
    pub fn root(&self) -> &PathBuf {
        self.repository.as_ref().unwrap_or(&self.path)
    }

    /// Absolute globs of the paths that its rules and the user's `own` do not let be read unasked.
    pub fn guarded_paths(&self, own: &Rules) -> Vec<String> {
        let rules = [own, &self.rules].into_iter().flat_map(|rules| rules.deny.iter().chain(&rules.ask));
        RuleList::new(rules, self.anchors()).reading_globs()
    }

    /// The folders that the paths in rules start from.
    pub fn anchors(&self) -> Anchors<'_> {
        Anchors::new(&self.path, self.covered_root(), &self.places)
    }

    /// Fails if `folder` cannot be added to the workspace.
    pub fn check_addition(&self, folder: &Path) -> Result<(), String> {
        let refusal =
            |reason| Err(format!("{} cannot be added, as {reason}. Name a folder inside it.", folder.display()));
        self.places.why_not_opened(folder).map_or(Ok(()), refusal)
    }

    /// The directory that checkpoints and the sandbox cover: the repository, unless that is the user's home folder or holds it.
    pub fn covered_root(&self) -> &PathBuf {
        let root = self.root();
        if self.places.fenced.iter().any(|home| home.starts_with(root)) { &self.path } else { root }
    }
}

/// Whether the user lets a directory supply programs for Crystal to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trust {
    #[default]
    Never,
    /// It was trusted, but its hooks, MCP servers, plugins or external tools have changed since.
    Changed,
    Trusted,
}

impl Trust {
    /// Follows a directory's path in a sentence.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Never => "is not trusted",
            Self::Changed => "was trusted, but its hooks, MCP servers, plugins or external tools have changed since",
            Self::Trusted => "is trusted",
        }
    }
}

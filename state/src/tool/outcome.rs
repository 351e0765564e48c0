//! What comes of a call.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Todo;
use crate::Text;
use crate::conversation::Image;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub success: bool,
    /// What the model reads.
    pub text: Text,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<Fact>,
}

impl Outcome {
    pub fn success(text: impl Into<Text>) -> Self {
        Self { success: true, text: text.into(), ..Self::default() }
    }

    pub fn failure(text: impl Into<Text>) -> Self {
        Self { success: false, text: text.into(), ..Self::default() }
    }

    pub fn with(mut self, fact: Fact) -> Self {
        self.facts.push(fact);
        self
    }

    /// The line that follows the output of a program which failed.
    pub fn exit_line(status: i32) -> String {
        format!("[Exit status {status}]")
    }
}

/// Something that a call did, in a form that the engine and front ends can rely on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    Read {
        path: PathBuf,
        content: Fingerprint,
    },
    Changed(Change),
    /// A command's exit status; 128 plus the signal if one ended it.
    Exited(i32),
    JobStarted {
        id: u64,
        command: Text,
    },
    Todos(Vec<Todo>),
    SkillLoaded(String),
}

/// A file changed by `write` or `edit`. The content it had `before` is kept in the session's files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// Absolute, with links resolved.
    pub path: PathBuf,
    /// Nothing if the call created it.
    pub before: Option<Fingerprint>,
    pub after: Fingerprint,
    pub diff: Diff,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Diff {
    /// The hunks of a unified diff, with no file header.
    pub hunks: Text,
    pub added: usize,
    pub removed: usize,
}

impl Diff {
    /// The old and new line numbers at which a hunk starts, if `line` is its header.
    pub fn hunk_starts(line: &str) -> Option<(usize, usize)> {
        let ranges = line.strip_prefix("@@ -")?.split(" +");
        let mut starts = ranges.map(|range| range.split([',', ' ']).next()?.parse().ok());
        Some((starts.next()??, starts.next()??))
    }
}

/// A hash of some bytes, in hex.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fingerprint(pub String);

//! What a front end needs in order to show a call without knowing its tool.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Text;

/// The most characters in a subject that is only a preview, such as a subagent's task.
pub(super) const PREVIEW_LENGTH: usize = 120;

/// What a call is about, for people to read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Heading {
    pub kind: ToolKind,
    /// What stands beside the tool's title. A command is given whole, and may have several lines.
    pub subject: String,
    /// The file that an editor may open to follow the call.
    pub location: Option<Location>,
    pub detail: Option<Detail>,
}

/// The broad sort of a call, by which a front end chooses an icon and how much of the result to show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolKind {
    Read,
    Search,
    Fetch,
    Edit,
    /// Its result is a program's output, of which the end matters most.
    Run,
    Plan,
    Question,
    Delegate,
    #[default]
    Other,
}

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Location {
    /// As the model spelled it.
    pub path: String,
    pub line: Option<u64>,
}

/// What the user must see whole before they approve a call, beside any diff.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Detail {
    /// The subject is a command line.
    Command {
        background: bool,
    },
    /// Text to type into a job.
    Input {
        job: u64,
        text: Text,
    },
    Arguments(Value),
}

impl Heading {
    pub(super) fn new(kind: ToolKind, subject: impl Into<String>) -> Self {
        Self { kind, subject: subject.into(), location: None, detail: None }
    }

    pub(super) fn of_file(kind: ToolKind, path: &str, line: Option<u64>) -> Self {
        Self { location: Some(Location { path: path.into(), line }), ..Self::new(kind, path) }
    }

    pub(super) fn of_search(pattern: &str, folder: Option<&str>) -> Self {
        Self::new(ToolKind::Search, folder.map_or(pattern.into(), |folder| format!("{pattern} in {folder}")))
    }
}

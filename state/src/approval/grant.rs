//! What the user has allowed beyond one call.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Something that the user has allowed beyond one call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grant {
    /// A program with its subcommand, such as `cargo test`, and any harmless arguments.
    Command(String),
    /// This very script, and no other.
    Exact(String),
    /// `write` and `edit` inside the workspace.
    Edits,
    /// An extension tool, by name.
    Tool(String),
    /// Typing anything into the jobs that this very script starts.
    Input(String),
    /// Fetching from this host, with its port if that is not the usual one.
    Site(String),
    /// Reading in a folder outside the workspace.
    Reading(PathBuf),
    /// A folder outside the workspace counts as part of it.
    Folder(PathBuf),
    /// The approval mode is `full`.
    FullApproval,
}

/// Follows "allow" in a sentence.
impl fmt::Display for Grant {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Command(name) | Self::Tool(name) => name.fmt(formatter),
            Self::Exact(script) => write!(formatter, "exactly `{}`", script.replace('\n', "⏎")),
            Self::Input(script) => write!(formatter, "any input to `{}`", script.replace('\n', "⏎")),
            Self::Site(site) => write!(formatter, "fetching from {site}"),
            Self::Edits => "edits in the workspace".fmt(formatter),
            Self::Reading(folder) => write!(formatter, "reading {}", folder.display()),
            Self::Folder(folder) => write!(formatter, "working in {}", folder.display()),
            Self::FullApproval => "all but privileged calls (/approval full)".fmt(formatter),
        }
    }
}

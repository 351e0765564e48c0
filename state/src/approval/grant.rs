//! What the user has allowed beyond one call.

use serde::{Deserialize, Serialize};

/// Something that the user has allowed beyond one call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grant {
    /// A program with its subcommand, such as `cargo test`, and any arguments.
    Command(String),
    /// `write` and `edit` inside the workspace.
    Edits,
    /// An extension tool, by name.
    Tool(String),
}

impl std::fmt::Display for Grant {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Command(name) | Self::Tool(name) => name.fmt(formatter),
            Self::Edits => "edits in the workspace".fmt(formatter),
        }
    }
}

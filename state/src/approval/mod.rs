//! Whether a call may run, and who must say so.

mod command;
mod mode;
mod places;
mod policy;

pub use mode::ApprovalMode;
pub use places::Places;
pub use policy::{judge, paths};
use serde::{Deserialize, Serialize};

use crate::mode::Mode;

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

/// All that the policy weighs, beside the call itself.
pub struct Policy<'a> {
    pub mode: Mode,
    pub approval: ApprovalMode,
    pub workspace: &'a crate::workspace::Workspace,
    /// Those given for this session; the workspace holds its own.
    pub grants: &'a [Grant],
    /// The sandbox is switched on in the settings.
    pub sandbox: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// It only reads, so it may run beside other reads.
    Read,
    Pass,
    /// The reviewer decides; if it cannot, the user is asked.
    Review(Concern),
    Ask(Concern),
    /// The text goes to the model as a failed result.
    Refuse(String),
}

/// Why a call does not pass by itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Concern {
    /// Set for a privileged call, or one that reaches outside the workspace: what is unusual about it.
    pub warning: Option<String>,
    /// What "this session" or "always" would allow. With none, the answer can only hold once.
    pub grants: Vec<Grant>,
}

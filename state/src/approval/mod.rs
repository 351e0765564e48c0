//! Whether a call may run, and who must say so.

mod mode;

use std::path::PathBuf;

pub use mode::ApprovalMode;
use serde::{Deserialize, Serialize};

use crate::session::Mode;
use crate::tool::Invocation;

/// The folders that matter to approval and to the sandbox. All are absolute, with links resolved.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Places {
    /// Outside the workspace, but as good as inside it for reading.
    pub readable: Vec<PathBuf>,
    /// Where the sandbox lets a command write.
    pub writable: Vec<PathBuf>,
    /// Credentials and private keys.
    pub secret: Vec<PathBuf>,
    /// Whether this system can sandbox a command at all.
    pub sandbox_available: bool,
}

/// Something that the operator has allowed beyond one call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grant {
    /// Commands that start with these words.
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
pub struct Situation<'a> {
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
    /// The reviewer decides; if it cannot, the operator is asked.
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

/// The paths that must be resolved before `invocation` can be judged.
pub fn paths(_invocation: &Invocation) -> Vec<String> {
    Vec::new()
}

/// `resolved` is where those paths really lead.
pub fn judge(_invocation: &Invocation, _resolved: &[PathBuf], _situation: &Situation) -> Verdict {
    Verdict::Ask(Concern::default())
}

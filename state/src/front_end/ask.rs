//! What the engine asks of the user.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::IssuedCall;
use crate::Time;
use crate::approval::Concern;
use crate::dial::Dial;
use crate::id::ItemNumber;
use crate::session::Header;
use crate::tool::{Choice, Preview, Question};
use crate::undo::{Left, Listed};

/// Something that the user must decide. Any of these may be answered with [`Answer::Dismissed`], which is always the safe answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ask {
    /// Wants [`Answer::Allow`], [`Answer::AllowUnsandboxed`] or [`Answer::Deny`].
    Approval(Box<ApprovalAsk>),
    /// Wants [`Answer::Replies`].
    Questions(Vec<Question>),
    /// Wants [`Answer::Chose`]. Newest first, but with the branches that undo made under their source.
    Session { sessions: Vec<Header>, all_workspaces: bool },
    /// Wants [`Answer::Yes`]. With `changed`, it was trusted before its executable configuration changed.
    /// `programs` are what its hooks, MCP servers, plugins and external tools would run, a line each.
    Trust { directory: PathBuf, changed: bool, programs: Vec<String> },
    /// Wants [`Answer::Chose`]. Oldest first.
    Rewind(Vec<RewindPoint>),
    /// Wants [`Answer::Yes`] to restore the `files` as well as go back, or [`Answer::No`] only to go back.
    /// What is `left` stays as it is either way.
    Restore { workspace: PathBuf, files: Vec<Listed>, left: Vec<Left> },
    /// Wants [`Answer::Chose`].
    Choice { topic: Topic, options: Vec<Choice>, current: Option<usize> },
}

/// A call that waits for the user, with all that they need to judge it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ApprovalAsk {
    pub call: Arc<IssuedCall>,
    /// What it would do to each file.
    pub previews: Vec<Preview>,
    pub concern: Concern,
    pub sandboxing: Sandboxing,
}

/// Where a call runs if it gets [`Answer::Allow`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sandboxing {
    /// It is no command, or no sandbox is in force.
    None,
    /// The user may choose [`Answer::AllowUnsandboxed`] instead.
    Inside,
    /// The model has asked to leave the sandbox, which the question must say.
    Outside,
}

/// A message that the conversation can go back to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RewindPoint {
    pub item: ItemNumber,
    pub at: Time,
    pub preview: String,
}

/// What an [`Ask::Choice`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Model,
    Dial(Dial),
    Approval,
    GrantToRemove,
    PromptSet,
    PromptAttachment,
}

/// The answer to an [`Ask`]. One that does not fit the ask counts as `Dismissed`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Allow(Lasting),
    /// The command runs this once, outside the sandbox.
    AllowUnsandboxed,
    /// The turn goes on, and the model is told the reason if there is one.
    Deny(Option<String>),
    /// One for each question.
    Replies(Vec<String>),
    /// An index into what was offered.
    Chose(usize),
    Yes,
    No,
    Dismissed,
}

/// How long an approval holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lasting {
    Once,
    Session,
    Workspace,
}

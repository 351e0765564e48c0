//! What the engine tells a front end. Events carry values; the front end chooses the words.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Ask, Clearance, FinishedCall, IssuedCall, Status, StatusBar};
use crate::Text;
use crate::change::Change;
use crate::conversation::{Message, Reply};
use crate::id::{AskId, SessionId};
use crate::image::Image;
use crate::receipt::Receipt;
use crate::request::Delta;
use crate::session::Header;
use crate::todo::Todo;
use crate::tokens::Tokens;
use crate::usage::UsageReport;
use crate::workspace::Trust;

/// All that a front end receives, in the order in which it happened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Report {
    Event(Event),
    /// Wants an [`Action::Answer`](super::Action::Answer). Several may be open at once; nothing blocks meanwhile.
    Ask(AskId, Ask),
    /// That ask needs no answer any more.
    Withdraw(AskId),
}

/// Something that has happened. It needs no answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// The session has a new id: at the start, and after clearing, resuming, forking or rewinding.
    SessionStarted(SessionId),
    ChromeChanged(StatusBar),
    PreferencesChanged {
        verbose: bool,
    },
    SlashCommandsChanged(Vec<CommandInfo>),
    /// What the user entered in earlier sessions, oldest first.
    PromptHistoryLoaded(Vec<String>),
    /// The input box should insert this image's trusted marker.
    ImageAttached {
        number: u32,
        image: Image,
    },
    /// Why an image could not be attached.
    AttachFailed(String),
    /// Markers handed out so far stand for nothing any more.
    ImageHistoryInvalidated,
    ActivityChanged(Activity),
    /// Nothing is running, queued or being asked. Sent only after [`Action::TellWhenSettled`](super::Action::TellWhenSettled).
    Settled,

    UserMessageSent(Arc<Message>),
    TurnStarted,
    ModelRoundOpened,
    StreamReceived(Delta),
    /// What has streamed since the round opened is void, and the request will be sent again.
    RetryScheduled {
        attempt: u32,
        of: u32,
        delay: Duration,
        error: String,
    },
    /// The reply as it was kept; after an interrupt, the text so far.
    ModelRoundClosed(Arc<Reply>),
    ToolCallsIssued(Vec<Arc<IssuedCall>>),
    CallUnderReview {
        call: Text,
    },
    CallStarted {
        call: Text,
        clearance: Clearance,
    },
    /// More of a running command's output. Under a flood, pieces are skipped.
    CallProgressed {
        call: Text,
        output: String,
    },
    /// An event of the subagent that this call started.
    SubagentProgressed {
        call: Text,
        event: Box<Event>,
    },
    /// Every issued call gets exactly one. Those of a round come in the order asked, whichever finished first.
    ToolResultsReceived(Vec<FinishedCall>),
    UsageChanged(UsageReport),
    TurnFinished(Box<TurnReport>),
    QueueChanged(Vec<Text>),
    /// Text that belongs back in the input box: queued and then interrupted, or rewound over.
    DraftReturned(String),

    /// Earlier context was folded or cleared. The summary is there only if it is to be shown.
    Compacted {
        summary: Option<Text>,
    },
    SideQuestionAnswered {
        question: Text,
        answer: Text,
    },
    /// The newest items of a session that was just opened, with their original text. `earlier` more came before.
    HistoryReplayed {
        earlier: u64,
        items: Vec<Replayed>,
    },
    ConversationCleared,
    TodosChanged(Vec<Todo>),
    /// The name that the user has given the session.
    NameChanged(Option<String>),
    /// How many jobs are running.
    JobCountChanged(usize),

    NoteWritten(String),
    ErrorWritten(String),
    HelpRequested(Vec<CommandInfo>),
    StatusReported(Box<Status>),
    ToolsListed(Vec<ToolInfo>),
    TodosListed(Vec<Todo>),
    JobsListed(Vec<JobInfo>),
    /// Text for the clipboard.
    CopyRequested(String),
    /// The net change to each file. One that is binary, or comes after many others, has no hunks.
    ChangesListed(Vec<Change>),
    SessionsListed {
        sessions: Vec<Header>,
        current: SessionId,
        all_workspaces: bool,
    },

    /// The session asked for at launch could not be opened, or its directory was not trusted. `Closed` follows.
    LaunchFailed(LaunchError),
    /// The last event, after [`Action::Close`](super::Action::Close) or `/quit`, with the id to resume if there is one.
    Closed {
        saved: Option<SessionId>,
    },
}

/// One thing in the history of a session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Replayed {
    /// A message of the user's.
    Message(Arc<Message>),
    Reply(Arc<Reply>),
    /// It follows the reply that made it, in the order asked.
    Call(FinishedCall),
    /// A command that the user ran with `!`.
    Command(FinishedCall),
    Compacted,
}

/// Why there is no session to work in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum LaunchError {
    /// Nobody was there to ask for trust.
    #[error(
        "{directory} {}. If you trust what is in it, run `crystal trust` there, or add --workspace-trust off for this run.",
        trust.describe()
    )]
    Untrusted { directory: PathBuf, trust: Trust },
    #[error("{0}")]
    Other(String),
}

/// What the engine is busy with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    /// The only one in which there is nothing to interrupt.
    #[default]
    Idle,
    /// Opening a session, switching models, or waiting for extensions.
    Loading,
    Requesting,
    BackingOff,
    RunningTools,
    Compacting,
    AnsweringSideQuestion,
    Stopping,
}

/// How a turn went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TurnReport {
    pub ending: Ending,
    /// Why it ended so, and what to do next. `None` if it was completed or interrupted.
    pub reason: Option<String>,
    /// The model's final reply, if it got that far.
    pub answer: Text,
    /// The user denied a call or dismissed a question.
    pub denied: bool,
    pub model_calls: u64,
    pub tool_calls: u64,
    pub usage: UsageReport,
    pub receipt: Receipt,
}

/// What ended a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Completed,
    Interrupted,
    Failed,
    ContentFiltered,
    OutputLimit,
    ContextOverflow,
    ModelCallLimit,
    ToolCallLimit,
    DurationLimit,
    CostLimit,
    /// The same call kept failing in the same way.
    RepeatedFailure,
}

/// A slash command, for help and completion.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommandInfo {
    /// Without the slash.
    pub name: String,
    pub arguments: String,
    pub summary: String,
    pub listed_in_editors: bool,
}

/// A job that is running.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobInfo {
    pub id: u64,
    pub command: Text,
    pub newest_output: String,
}

/// A tool that the model is offered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolInfo {
    pub name: Text,
    pub description: Text,
    /// What it adds to every request.
    pub tokens: Tokens,
}

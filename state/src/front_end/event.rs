//! What the engine tells a front end. Events carry values; the front end chooses the words.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Status;
use crate::Text;
use crate::approval::ApprovalMode;
use crate::conversation::{Call, Item, Message, Reply, ToolResult};
use crate::id::SessionId;
use crate::image::Image;
use crate::mode::Mode;
use crate::model::{ModelId, Thinking};
use crate::request::Delta;
use crate::session::Header;
use crate::tokens::Tokens;
use crate::tool::Todo;
use crate::usage::UsageReport;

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
    ToolCallsIssued(Vec<Call>),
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
    ChildProgressed {
        call: Text,
        event: Box<Event>,
    },
    /// Every issued call gets exactly one, as it finishes.
    ToolResultsReceived(Vec<Arc<ToolResult>>),
    UsageChanged(UsageReport),
    TurnFinished(TurnReport),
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
        items: Vec<Item>,
    },
    ConversationCleared,
    TodosChanged(Vec<Todo>),

    NoteWritten(String),
    ErrorWritten(String),
    HelpRequested(Vec<CommandInfo>),
    StatusReported(Box<Status>),
    ToolsListed(Vec<ToolInfo>),
    TodosListed(Vec<Todo>),
    SessionsListed {
        sessions: Vec<Header>,
        current: SessionId,
        all_workspaces: bool,
    },

    /// The session asked for at launch could not be opened, or its directory was not trusted. `Closed` follows.
    LaunchFailed(String),
    /// The last event, after [`Action::Close`](super::Action::Close) or `/quit`, with the id to resume if there is one.
    Closed {
        saved: Option<SessionId>,
    },
}

/// What a status bar shows beside usage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StatusBar {
    pub workspace: PathBuf,
    pub mode: Mode,
    pub model: ModelId,
    pub thinking: Thinking,
    pub tier: Option<String>,
    pub speed: Option<String>,
    pub approval: ApprovalMode,
}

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

/// Who let a call run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Clearance {
    Policy,
    Reviewer,
    User,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TurnReport {
    /// For all but `Completed` and `Interrupted`, an [`Event::ErrorWritten`] has just said why.
    pub ending: Ending,
    /// The model's final reply, if it got that far.
    pub answer: Text,
    /// The user denied a call or dismissed a question.
    pub denied: bool,
    pub model_calls: u64,
    pub tool_calls: u64,
    pub usage: UsageReport,
}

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
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommandInfo {
    /// Without the slash.
    pub name: String,
    pub arguments: String,
    pub summary: String,
    pub listed_in_editors: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolInfo {
    pub name: Text,
    pub description: Text,
    /// What it adds to every request.
    pub tokens: Tokens,
}

//! The contract between the engine and a front end.
//!
//! A front end sends [`Action`]s and receives [`Report`]s. It never reads the engine's state.

mod ask;
mod event;
mod status;

use std::path::PathBuf;
use std::slice;

pub use ask::{Answer, ApprovalAsk, Ask, Lasting, RewindPoint, Topic};
pub use event::{Activity, Clearance, CommandInfo, Ending, Event, StatusBar, ToolInfo, TurnReport};
use serde::{Deserialize, Serialize};
pub use status::{ContextUse, HelperStatus, SandboxStatus, Status};

use crate::Text;
use crate::id::AskId;

/// The most bytes in one task or paste.
pub const MESSAGE_LIMIT: usize = 8 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// What the user entered: a `/command`, a `!command`, a message, or nothing, which sends queued text now.
    Submit(String),
    /// A message, whatever it starts with. It starts a turn, or joins the one that is running.
    Enqueue(String),
    Interrupt,
    TogglePlan,
    SetVerbose(bool),
    /// The images that the draft still holds. Others are forgotten.
    DraftChanged {
        images: Vec<u32>,
    },
    /// Answered by [`Event::ImageAttached`] or an error.
    Attach(ImageSource),
    Answer(AskId, Answer),
    /// Stops what is running, saves, and ends with [`Event::Closed`].
    Close,
    /// Closes once the queued messages have had their turns, and any compaction after them is over.
    CloseWhenIdle,
    /// Answered by [`Event::Settled`] once all that earlier actions set going is over.
    TellWhenSettled,
}

impl Action {
    /// All in it that the user typed or pasted.
    pub fn typed_text(&mut self) -> &mut [String] {
        match self {
            Self::Submit(text) | Self::Enqueue(text) | Self::Answer(_, Answer::Deny(Some(text))) => {
                slice::from_mut(text)
            }
            Self::Answer(_, Answer::Replies(replies)) => replies,
            _ => &mut [],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ImageSource {
    Clipboard,
    File(PathBuf),
    /// The content of an image file.
    Base64(Text),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Report {
    Event(Event),
    /// Wants an [`Action::Answer`]. Several may be open at once; nothing blocks meanwhile.
    Ask(AskId, Ask),
    /// That ask needs no answer any more.
    Withdraw(AskId),
}

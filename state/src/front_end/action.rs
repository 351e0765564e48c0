//! What a front end tells the engine.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Answer;
use crate::Text;
use crate::id::AskId;
use crate::mode::Mode;

/// The most bytes in one task or paste.
pub const MESSAGE_LIMIT: usize = 8 << 20;

/// Something that the user did. Any action is safe at any moment: the engine holds, queues or refuses it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// What the user entered: a `/command`, a `!command`, a message, or nothing, which sends queued text now.
    /// The files that a message names with `@` are attached to it.
    Submit(String),
    /// As `Submit`, for a `text` that also holds data, such as piped input or a folded paste. An `@` in data is only
    /// text, so the files attached are those named in `own_words`, which is the text without its data.
    SubmitWithData {
        text: String,
        own_words: String,
    },
    /// A message, whatever it starts with. It starts a turn, or joins the one that is running.
    Enqueue(String),
    Interrupt,
    /// The command that is running goes on as a job.
    MoveToBackground,
    /// Leaves Plan mode, and starts a turn that carries out the plan.
    AcceptPlan {
        allow_edits: bool,
    },
    TogglePlan,
    SetMode(Mode),
    SetVerbose(bool),
    /// The images that the draft still holds. Others are forgotten.
    DraftChanged {
        images: Vec<u32>,
    },
    /// Answered by `ImageAttached` or `AttachFailed`.
    Attach(ImageSource),
    Answer(AskId, Answer),
    /// Stops what is running, saves, and ends with the event `Closed`.
    Close,
    /// Closes once the queued messages have had their turns, and any compaction after them is over.
    CloseWhenIdle,
    /// Answered by `Settled` once all that earlier actions set going is over.
    TellWhenSettled,
}

impl Action {
    /// Submits `text`, of which all but the user's `own_words` is data.
    pub fn submit(text: String, own_words: &str) -> Self {
        if text.matches('@').count() == own_words.matches('@').count() {
            Self::Submit(text)
        } else {
            Self::SubmitWithData { text, own_words: own_words.into() }
        }
    }

    /// All in it that the user typed or pasted.
    pub fn typed_text(&mut self) -> Vec<&mut String> {
        match self {
            Self::Submit(text) | Self::Enqueue(text) | Self::Answer(_, Answer::Deny(Some(text))) => vec![text],
            Self::SubmitWithData { text, own_words } => vec![text, own_words],
            Self::Answer(_, Answer::Replies(replies)) => replies.iter_mut().collect(),
            _ => Vec::new(),
        }
    }
}

/// Where an image that is to be attached comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ImageSource {
    Clipboard,
    File(PathBuf),
    /// The content of an image file.
    Base64(Text),
}

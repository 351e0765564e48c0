//! Sessions: what is saved of one, and how the engine moves from one to another.

mod directory;
mod export;
mod fork;
mod resume;
mod rewind;
mod switch;

pub(crate) use directory::{change_directory, enter_space, trust, with_trust};
pub(crate) use export::export;
pub(crate) use fork::fork;
pub(crate) use resume::{list, resume, resume_newest};
pub(crate) use rewind::{rewind, undo};
pub(crate) use switch::{clear, save, start_fresh};

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::conversation::{Conversation, Item, ItemNumber, Record};
use crate::usage::Usage;
use crate::{Text, Time};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SessionId(pub Text);

impl fmt::Display for SessionId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

pub fn no_such_session(word: &str) -> String {
    format!("There is no saved session `{word}`. `crystal sessions all` lists them.")
}

/// The archive of a session, or of one of its subagents.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ArchiveId {
    pub session: SessionId,
    pub child: Option<Text>,
}

/// What is known of a session without opening it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub id: SessionId,
    pub workspace: PathBuf,
    pub updated: Time,
    /// The start of the first message.
    pub preview: String,
    /// The start of the latest message, if that is not the first. It tells branches apart.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub latest: Option<String>,
    pub turns: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Work,
    /// Nothing with a side effect is offered or allowed.
    Plan,
}

/// All that is needed to go on with a session.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub header: Header,
    pub mode: Mode,
    /// As it was last sent. Resuming builds it afresh.
    pub system: Text,
    pub conversation: Conversation,
    #[serde(default)]
    pub total: Option<Usage>,
}

impl Snapshot {
    /// The number of the last item that it holds.
    pub fn last(&self) -> ItemNumber {
        self.conversation.last
    }

    /// Catches up with an item that was archived after it was taken.
    pub fn apply(&mut self, record: &Record) {
        self.conversation.apply(record);
        if let (Item::Reply(reply), Some(total)) = (&record.item, &mut self.total) {
            total.add(&reply.usage.unwrap_or_default());
        }
    }
}

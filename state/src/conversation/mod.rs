//! What is said and done in a session: the items of its archive, and the transcript that the model is sent.

mod cache;
mod clearing;
mod commands;
mod entry;
mod facts;
mod fold;
mod item;
mod readable;
mod revision;
mod sight;
mod transcript;
mod words;

pub(crate) use commands::{Commands, FailedCommand};
pub use entry::{Entry, Round};
pub(crate) use facts::Facts;
pub(crate) use fold::Basis;
pub use fold::Conversation;
pub use item::{
    AttachedFile, Author, Call, CallChanges, Content, Item, Message, Opaque, Part, Record, Reply, Revision, Summary,
    ToolResult, UserCommand,
};
pub(crate) use revision::{abridge, abridge_arguments};
pub(crate) use transcript::{Slot, Transcript};
pub(crate) use words::{Occasion, Saying, Words};

pub use crate::tool::marker::PRUNED;

//! What is said and done in a session: the items of its archive, and the transcript that the model is sent.

mod entry;
mod facts;
mod fold;
mod item;
mod revision;
mod sight;
mod transcript;

pub use entry::{Entry, Round};
pub(crate) use facts::Facts;
pub(crate) use fold::Basis;
pub use fold::Conversation;
pub use item::{
    Author, Call, CallChanges, Content, Item, Message, Opaque, Part, Record, Reply, Revision, Summary, ToolResult,
    UserCommand,
};
pub(crate) use revision::{abridge, abridge_arguments};
pub(crate) use transcript::{Slot, Transcript};

pub use crate::tool::marker::PRUNED;

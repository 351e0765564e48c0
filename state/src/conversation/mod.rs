//! What is said and done in a session.

mod image;
mod item;
mod transcript;

pub use image::{Image, MARKER_PREFIX, marker};
pub use item::{Author, Call, Content, Item, ItemNumber, Message, Opaque, Part, Record, Reply, Summary, ToolResult};
pub use transcript::{Entry, Round};

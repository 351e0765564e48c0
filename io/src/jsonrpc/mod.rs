//! JSON-RPC 2.0, which both MCP servers and editors speak.
//!
//! One thread reads [`messages`] and hands each to [`Peer::receive`]. Any thread may send.

mod message;
mod peer;

pub use message::{Answer, Call, Error, LONGEST_MESSAGE, Message, messages};
pub use peer::Peer;

//! Crystal's engine: every decision, and no I/O.

#![forbid(unsafe_code)]

pub mod approval;
pub mod catalogue;
pub mod conversation;
pub mod front_end;
pub mod model;
pub mod session;
pub mod settings;
pub mod text;
mod time;
pub mod tokens;
pub mod tool;
pub mod usage;
pub mod workspace;

pub use time::Time;

/// Text that the transcript, events and requests share without copying.
pub type Text = std::sync::Arc<str>;

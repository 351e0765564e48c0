//! Crystal's engine: every decision, and no I/O.
//!
//! A driver runs one loop:
//!
//! ```text
//! for input in inbox {
//!     for effect in engine.step(now, input) { carry_out(effect) }
//! }
//! ```
//!
//! The same inputs give the same effects, so a [`recording`] of the inputs reproduces a whole session. The driver
//! keeps three promises:
//!
//! - Effects begin in the order given, and an [`Effect::Append`] is written before the next effect begins.
//! - A tool always answers, even after [`Effect::CancelTask`]. The turn waits, so a late edit is still known.
//! - A cancelled request need not answer. Whatever it still sends is dropped.

#![forbid(unsafe_code)]

pub mod approval;
pub mod catalogue;
pub mod change;
pub mod command;
pub mod compaction;
mod context;
pub mod conversation;
pub mod dial;
pub mod effect;
mod engine;
mod exchange;
pub mod extension;
pub mod front_end;
pub mod id;
pub mod image;
pub mod input;
pub mod launch;
pub mod mode;
pub mod model;
pub mod overrides;
mod prompt;
pub mod query;
pub mod recording;
pub mod request;
pub mod session;
pub mod settings;
mod setup;
pub mod text;
mod time;
pub mod tokens;
pub mod tool;
mod turn;
pub mod usage;
pub mod workspace;

pub use effect::Effect;
pub use engine::Engine;
pub use input::Input;
pub use text::Text;
pub use time::Time;

//! The engine routes each input to the machine that it is for, then settles what follows from it.
//!
//! The files here and in `command/` and `session/` are its handlers, and the only code that sees its fields.

mod announce;
mod attachments;
pub mod command;
mod continuation;
mod expansion;
mod idle_patterns;
mod loader;
mod mentions;
mod message;
mod opening;
mod route;
mod session;
mod shell;
mod side_question;
mod state;
mod work;

pub use session::replay;
pub use state::Engine;

//! Crystal's edge: everything that touches a file, a socket, a process, a clock or the terminal.
//!
//! It carries out what the engine decides, and decides nothing about the conversation itself.

mod cancel;
pub mod home;
mod secrets;
pub mod store;
pub mod terminal;

pub use cancel::Cancel;
pub use secrets::Secrets;

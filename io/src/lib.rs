//! Crystal's edge: everything that touches a file, a socket, a process, a clock or the terminal.
//!
//! It carries out what the engine decides, and decides nothing about the conversation itself.

pub mod browser;
mod cancel;
mod checkpoint;
pub mod diff;
pub mod driver;
mod extension;
mod file;
pub mod file_search;
mod foreign;
mod front_matter;
pub mod git;
pub mod home;
mod image;
mod instructions;
pub mod inventory;
pub mod jsonrpc;
pub mod mcp;
pub mod path;
mod process;
pub mod provider;
mod rule_paths;
mod sandbox;
mod secrets;
pub mod session_search;
pub mod signals;
pub mod standard_input;
pub mod store;
mod survey;
pub mod terminal;
pub mod tool;
pub mod undo;

pub use cancel::Cancel;
pub use sandbox::Sandbox;
pub use secrets::Secrets;

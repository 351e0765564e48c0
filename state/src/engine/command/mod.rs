//! Slash commands. Each is declared once, in the table.

mod approval;
mod compact;
mod control;
mod copy;
mod custom;
mod diff;
mod dispatch;
mod extension;
mod helper;
mod jobs;
mod model;
mod prompts;
mod report;
mod table;
mod words;

pub use dispatch::{is_built_in, starts_a_turn};
pub(super) use dispatch::{is_command, run};
pub(super) use table::list;
pub(super) use words::first_word;
pub use words::name;

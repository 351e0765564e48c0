//! Slash commands. Each is declared once, in the table.

mod approval;
mod compact;
mod control;
mod copy;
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

pub(super) use dispatch::run;
pub use dispatch::{check_name, starts_a_turn};
pub(super) use table::list;
pub(super) use words::first_word;
pub use words::name;

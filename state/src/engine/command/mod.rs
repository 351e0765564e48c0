//! Slash commands. Each is declared once, in the table.

mod approval;
mod compact;
mod control;
mod diff;
mod dispatch;
mod extension;
mod helper;
mod model;
mod report;
mod table;
mod words;

pub use dispatch::check_name;
pub(super) use dispatch::run;
pub(super) use table::list;
pub(super) use words::first_word;
pub use words::name;

//! The chat on a pty, seen through a terminal emulator.

mod commands;
mod conversation;
mod first_run;
mod input;
mod jobs;
mod looking_back;
mod prompts;
mod reviewing;
pub mod screen;
mod sessions;
mod terminal;

/// Narrow, usual and wide.
const WIDTHS: [u16; 3] = [40, 80, 200];

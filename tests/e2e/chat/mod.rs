//! The chat on a pty, seen through a terminal emulator.

mod commands;
mod conversation;
mod first_run;
mod input;
mod prompts;
pub mod screen;
mod terminal;

/// Narrow, usual and wide.
const WIDTHS: [u16; 3] = [40, 80, 200];

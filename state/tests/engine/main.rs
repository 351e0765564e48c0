//! The engine through a headless front end, with no socket, process or sleep.

// The tests may read files and variables. It is the engine that may not.
#![allow(clippy::disallowed_methods, clippy::disallowed_macros)]

mod bench;
mod golden;
mod samples;
mod simulation;
mod store;

mod approval;
mod billing;
mod calls;
mod commands;
mod compaction;
mod economy;
mod extensions;
mod pauses;
mod pruning;
mod sessions;
mod subagents;
mod tools;
mod turns;
mod undoing;
mod usage;
mod working_window;
mod writing;

//! Carrying out calls. Each tool has one executor in `builtin/`; the other files are what several of them share.

mod builtin;
mod command;
mod comparison;
mod context;
mod diff;
mod extension;
mod hunks;
mod inspect;
mod jobs;
mod look_alikes;
mod matches;
mod mentions;
mod miss;
mod name_filter;
mod output;
mod proposal;
mod replacement;
mod text_file;
mod throttle;
mod toolbox;
mod walk;
mod web;

pub use context::Progress;
pub(crate) use output::Output;
pub use toolbox::Toolbox;

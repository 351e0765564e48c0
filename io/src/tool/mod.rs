//! Carrying out calls. Each tool has one executor in `builtin/`; the other modules are what several of them share.

mod builtin;
mod command;
mod context;
mod editing;
mod extension;
mod inspect;
mod jobs;
mod mentions;
mod output;
mod search;
mod text_file;
mod throttle;
mod toolbox;
mod web;

pub use context::Progress;
pub(crate) use output::Output;
pub use toolbox::Toolbox;

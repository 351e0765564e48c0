//! Carrying out calls. Each tool has one executor in `builtin/`; the other modules are what several of them share.

mod builtin;
mod command;
mod context;
mod editing;
mod extension;
mod inspect;
mod jobs;
mod mentions;
mod search;
mod text_file;
mod toolbox;
mod web;

pub(crate) use command::Output;
pub use context::Progress;
pub use toolbox::Toolbox;

//! The real binary, against real sockets, processes and files.

mod chat;
mod providers;
mod run;
mod sessions;
pub mod support;
mod tools;

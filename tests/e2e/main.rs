//! The real binary, against real sockets, processes and files.

mod chat;
mod providers;
pub mod support;
mod tools;

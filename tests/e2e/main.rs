//! The real binary, against real sockets, processes and files.

mod chat;
pub mod support;
mod tools;

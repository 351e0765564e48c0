//! The real binary, against real sockets, processes and files.

pub mod support;
mod tools;

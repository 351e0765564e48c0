//! The real binary, against real sockets, processes and files.

mod acp;
mod chat;
mod extensions;
mod front_end;
mod options;
mod providers;
mod run;
mod safety;
mod scripts;
mod sessions;
pub mod support;
mod tools;

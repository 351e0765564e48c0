//! The real binary, against real sockets, processes and files.

mod acp;
mod chat;
mod extensions;
mod faults;
mod front_end;
mod limits;
mod options;
mod providers;
mod run;
mod safety;
mod scripts;
mod sessions;
pub mod support;
mod tools;

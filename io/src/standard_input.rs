//! Finding out whether a script has something for Crystal on stdin, without taking any of it.

use std::io;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{FileType, fstat, tell};

/// What is connected to stdin.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// A pipe, or the socket that some programs use in its place.
    Pipe,
    UnreadFile,
    /// A terminal, `/dev/null`, or a file that a loop around Crystal is working through.
    Other,
}

pub fn source() -> Source {
    match fstat(io::stdin()).map(|status| FileType::from_raw_mode(status.st_mode)) {
        Ok(FileType::Fifo | FileType::Socket) => Source::Pipe,
        Ok(FileType::RegularFile) if tell(io::stdin()) == Ok(0) => Source::UnreadFile,
        _ => Source::Other,
    }
}

/// Waits until a pipe has data or is closed, and tells whether that happened within the `limit`.
pub fn wait(limit: Option<Duration>) -> bool {
    let (stdin, limit) = (io::stdin(), limit.and_then(|limit| Timespec::try_from(limit).ok()));
    let ready = rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&stdin, PollFlags::IN)], limit.as_ref()));
    ready.is_ok_and(|ready| ready > 0)
}

pub fn has_data() -> bool {
    rustix::io::ioctl_fionread(io::stdin()).is_ok_and(|bytes| bytes > 0)
}

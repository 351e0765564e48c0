//! A terminal for a program that will not talk to a pipe.

use std::io::{self, PipeReader};
use std::os::fd::OwnedFd;

use rustix::fs::{Mode, OFlags};
use rustix::io::FdFlags;
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, Winsize};

/// So wide and tall that programs seldom wrap a line or stop at the end of a screen.
const SIZE: Winsize = Winsize { ws_row: 1_000, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 };

/// Crystal's end, which reads as a pipe does and can be written to as well, and the program's end.
pub fn open() -> io::Result<(PipeReader, OwnedFd)> {
    let ours = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    rustix::io::fcntl_setfd(&ours, FdFlags::CLOEXEC)?;
    pty::grantpt(&ours)?;
    pty::unlockpt(&ours)?;
    let name = pty::ptsname(&ours, Vec::new())?;
    let theirs = rustix::fs::open(name, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())?;
    termios::tcsetwinsize(&theirs, SIZE)?;
    Ok((ours.into(), theirs))
}

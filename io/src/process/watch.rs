//! Following a process to its end.

use std::io::{self, ErrorKind, PipeReader, Read};
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use mio::unix::SourceFd;
use mio::{Events, Interest, Poll, Token, Waker};

use super::{Process, ProcessTree};
use crate::Cancel;

/// How long a process that is asked to end has to tidy up, as git does its lock files.
const GRACE: Duration = Duration::from_millis(300);
/// How long output must pause for the watcher to be told so.
const PAUSE: Duration = Duration::from_millis(100);
const CHUNK: usize = 16 * 1024;
/// More than a pty can hold. Unlike a pipe, it does not tell of all that is waiting in it.
const PTY_BYTES: u64 = 128 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Its status; 128 plus the signal if one ended it.
    Exited(i32),
    TimedOut(Duration),
    Cancelled,
}

impl Process {
    /// Hands what arrives on `output` to `receive`, and an empty slice when it pauses, until the process exits.
    ///
    /// What the process leaves running is not waited for, and lives as long as Crystal. A timeout or a cancel ends
    /// all of it.
    pub fn watch(
        self,
        output: PipeReader,
        timeout: Option<Duration>,
        cancel: &Cancel,
        receive: &mut dyn FnMut(&[u8]),
    ) -> io::Result<Exit> {
        let mut watch = self.begin_watch(output)?;
        let ending = watch.follow(timeout, cancel, receive)?;
        watch.end();
        Ok(ending.expect("only the task of a command is ever detached"))
    }

    /// For a process that may be handed from one follower to another.
    pub fn begin_watch(self, output: PipeReader) -> io::Result<Watch> {
        let Self { mut child, session } = self;
        let begin = || {
            let poll = Poll::new()?;
            rustix::io::ioctl_fionbio(&output, true)?;
            poll.registry().register(&mut SourceFd(&output.as_raw_fd()), Token(0), Interest::READABLE)?;
            let waker = Arc::new(Waker::new(poll.registry(), Token(1))?);
            let status = Arc::new(OnceLock::new());
            let (on_exit, exited) = (waker.clone(), status.clone());
            thread::Builder::new().spawn(move || {
                let code =
                    child.wait().ok().and_then(|status| status.code().or(status.signal().map(|signal| 128 + signal)));
                exited.get_or_init(|| code.unwrap_or(-1));
                on_exit.wake()
            })?;
            io::Result::Ok((poll, waker, status))
        };
        let (poll, waker, status) = begin().inspect_err(|_| session.kill())?;
        Ok(Watch { session, poll, waker, output, output_closed: false, status })
    }
}

/// A process, with the means to wait for its output and its end at once.
pub struct Watch {
    session: ProcessTree,
    poll: Poll,
    /// Kept open, as closing it would withdraw a wake that has not been seen yet.
    waker: Arc<Waker>,
    output: PipeReader,
    output_closed: bool,
    status: Arc<OnceLock<i32>>,
}

type Receive<'a> = &'a mut dyn FnMut(&[u8]);

impl Watch {
    /// As [`Process::watch`], but it gives `None` if `cancel` is detached first, and can then be called again.
    pub fn follow(&mut self, timeout: Option<Duration>, cancel: &Cancel, receive: Receive) -> io::Result<Option<Exit>> {
        let waker = Arc::downgrade(&self.waker);
        cancel.on_cancel(move || drop(waker.upgrade().map(|waker| waker.wake())));
        self.wait_for_end(timeout, cancel, receive).inspect_err(|_| self.session.kill())
    }

    /// Call it once the process has ended. Tells whether anything that it started is still running.
    pub fn end(self) -> bool {
        self.session.linger(self.output)
    }

    fn wait_for_end(
        &mut self,
        timeout: Option<Duration>,
        cancel: &Cancel,
        receive: Receive,
    ) -> io::Result<Option<Exit>> {
        self.until(timeout, receive, |watch| {
            watch.status.get().is_some() || cancel.is_cancelled() || cancel.is_detached()
        })?;
        let ending = match (self.status.get(), timeout) {
            (Some(&status), _) => Exit::Exited(status),
            (None, _) if cancel.is_cancelled() => Exit::Cancelled,
            (None, Some(timeout)) if !cancel.is_detached() => Exit::TimedOut(timeout),
            (None, _) => return Ok(None),
        };
        if !matches!(ending, Exit::Exited(_)) {
            self.session.terminate();
            self.until(Some(GRACE), receive, |watch| watch.status.get().is_some() && watch.output_closed)?;
            self.session.kill();
            self.until(Some(GRACE), receive, |watch| watch.status.get().is_some())?;
        }
        // Only what is there now: a process left running may write for ever.
        let mut left = rustix::io::ioctl_fionread(&self.output)?.max(PTY_BYTES);
        while left > 0
            && let length @ 1.. = self.read(receive)?
        {
            left = left.saturating_sub(length as u64);
        }
        Ok(Some(ending))
    }

    /// Passes output on until `done`, for `limit` at most.
    fn until(&mut self, limit: Option<Duration>, receive: Receive, done: impl Fn(&Self) -> bool) -> io::Result<()> {
        let began = Instant::now();
        let mut events = Events::with_capacity(2);
        let mut flowing = false;
        loop {
            let left = limit.map(|limit| limit.saturating_sub(began.elapsed()));
            if done(self) || left == Some(Duration::ZERO) {
                return Ok(());
            }
            let was_closed = self.output_closed;
            let arrived = self.read(receive)? > 0;
            flowing |= arrived;
            if arrived || was_closed != self.output_closed {
                continue;
            }
            match self.poll.poll(&mut events, left.into_iter().chain(flowing.then_some(PAUSE)).min()) {
                Err(error) if error.kind() != ErrorKind::Interrupted => return Err(error),
                _ if events.is_empty() && flowing => {
                    flowing = false;
                    receive(&[]);
                }
                _ => {}
            }
        }
    }

    /// Passes on one chunk, if one is waiting, and returns its length.
    fn read(&mut self, receive: Receive) -> io::Result<usize> {
        let mut chunk = [0; CHUNK];
        match self.output.read(&mut chunk) {
            Ok(0) => self.output_closed = true,
            Ok(length) => {
                receive(&chunk[..length]);
                return Ok(length);
            }
            // This is how a pty tells that its other end is closed.
            Err(error) if error.raw_os_error() == Some(libc::EIO) => self.output_closed = true,
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
        Ok(0)
    }
}

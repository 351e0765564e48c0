//! The terminal that the chat runs in: keys and signals come in, and lines go out.

pub mod clipboard;
mod keys;
mod layouts;
mod line;
mod modes;
mod painter;
mod palette;

use std::io::{self, IsTerminal, Write};
use std::os::fd::AsRawFd;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, ensure};
pub use keys::Key;
use keys::{Decoded, Decoder};
pub use layouts::latin;
pub use line::{Color, Line, Style, Tint};
use mio::unix::SourceFd;
use mio::{Events, Interest, Poll, Token};
use modes::Modes;
use painter::Painter;
pub use painter::{Caret, Frame, Size};
use rustix::process::{Signal, kill_current_process_group};
use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH};
use signal_hook_mio::v1_0::Signals;

const KEYBOARD: Token = Token(0);
const SIGNALS: Token = Token(1);
const WAKER: Token = Token(2);

/// Something that happened at the terminal, for the chat to act on.
#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Key(Key),
    /// A paste that is too long for a message is cut just past the limit, so that it is still refused.
    Paste(String),
    /// A signal asked Crystal to stop, or the terminal is gone.
    Ended,
}

/// Ends a [`Terminal::wait`] from another thread.
#[derive(Clone)]
pub struct Waker(Arc<mio::Waker>);

impl Waker {
    pub fn wake(&self) {
        // A wake fails only when nobody waits any more.
        let _ = self.0.wake();
    }
}

/// The user's terminal. Dropping this, or a panic on any thread, leaves the terminal as it was found.
pub struct Terminal {
    poll: Poll,
    waker: Waker,
    signals: Signals,
    decoder: Decoder,
    last_read: Instant,
    painter: Painter,
    modes: Option<Modes>,
    title: Option<Line>,
    ended: bool,
}

impl Terminal {
    pub fn is_present() -> bool {
        io::stdin().is_terminal() && io::stdout().is_terminal() && env::var_os("TERM").is_none_or(|term| term != "dumb")
    }

    /// Until the first [`paint`](Self::paint), the terminal is unchanged and Ctrl+C still ends the process.
    pub fn open() -> io::Result<Self> {
        let poll = Poll::new()?;
        let mut signals = Signals::new([SIGWINCH, SIGCONT])?;
        poll.registry().register(&mut SourceFd(&io::stdin().as_raw_fd()), KEYBOARD, Interest::READABLE)?;
        poll.registry().register(&mut signals, SIGNALS, Interest::READABLE)?;
        Ok(Self {
            waker: Waker(Arc::new(mio::Waker::new(poll.registry(), WAKER)?)),
            poll,
            signals,
            decoder: Decoder::default(),
            last_read: Instant::now(),
            painter: Painter::for_this_terminal(),
            modes: None,
            title: None,
            ended: false,
        })
    }

    pub fn waker(&self) -> Waker {
        self.waker.clone()
    }

    /// The size is read anew for each frame, as the signal of a resize can come after the resize itself.
    pub fn size(&self) -> Size {
        match termion::terminal_size() {
            Ok((columns @ 1.., rows @ 1..)) => Size { columns: columns.into(), rows: rows.into() },
            _ => Size { columns: 80, rows: 24 },
        }
    }

    /// Sleeps until there is input, a resize, a wake or the timeout.
    pub fn wait(&mut self, timeout: Option<Duration>) -> io::Result<Vec<Input>> {
        let time_to_wait =
            self.decoder.time_to_wait().map(|time_to_wait| time_to_wait.saturating_sub(self.last_read.elapsed()));
        let timeout = [timeout, time_to_wait, self.ended.then_some(Duration::ZERO)].into_iter().flatten().min();
        let mut events = Events::with_capacity(4);
        match self.poll.poll(&mut events, timeout) {
            Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
            _ => {}
        }
        for signal in self.signals.pending() {
            match (signal, &self.modes) {
                (SIGCONT, Some(modes)) => modes.enter()?,
                (SIGCONT | SIGWINCH, _) => {}
                _ => self.ended = true,
            }
        }
        self.ended |= events.iter().any(|event| event.token() == KEYBOARD && event.is_read_closed());
        self.ended |= self.read_keyboard().is_err();
        if self.decoder.time_to_wait().is_some_and(|time_to_wait| self.last_read.elapsed() >= time_to_wait) {
            self.decoder.flush();
        }
        let mut inputs = Vec::new();
        for decoded in self.decoder.take() {
            match decoded {
                Decoded::Input(input) => inputs.push(input),
                Decoded::Background(color) => self.painter.set_background(color),
            }
        }
        inputs.extend(std::mem::take(&mut self.ended).then_some(Input::Ended));
        Ok(inputs)
    }

    /// Reads only what has arrived: making the descriptor non-blocking would change it for the shell too.
    fn read_keyboard(&mut self) -> io::Result<()> {
        let mut bytes = [0; 4096];
        while rustix::io::ioctl_fionread(io::stdin())? > 0 {
            let length = rustix::io::read(io::stdin(), &mut bytes)?;
            self.decoder.feed(&bytes[..length]);
            self.last_read = Instant::now();
        }
        Ok(())
    }

    pub fn paint(&mut self, frame: Frame) -> io::Result<()> {
        if self.modes.is_none() {
            [SIGINT, SIGQUIT, SIGTERM, SIGHUP].into_iter().try_for_each(|signal| self.signals.add_signal(signal))?;
            self.modes = Some(Modes::take_over()?);
            write(self.painter.opening())?;
            self.set_title(self.title.clone())?;
        }
        if let Some(modes) = self.modes.as_ref().filter(|modes| modes.is_full_screen() != frame.is_full_screen) {
            write(&self.painter.erase(self.size()))?;
            modes.set_full_screen(frame.is_full_screen)?;
        }
        write(&self.painter.paint(frame, self.size()))
    }

    /// Titles the window for as long as Crystal has the terminal, or with `None` leaves it its own title.
    pub fn set_title(&mut self, title: Option<Line>) -> io::Result<()> {
        self.title = title;
        self.modes.iter().try_for_each(|modes| modes.set_title(self.title.as_ref()))
    }

    /// Clears the screen; the next frame starts at its top.
    pub fn clear(&mut self) -> io::Result<()> {
        write(&(self.painter.erase(self.size()) + "\x1b[H\x1b[2J"))
    }

    /// Stops as a shell's job does on Ctrl+Z, and returns once it is in the foreground again.
    pub fn suspend(&mut self) -> io::Result<()> {
        Ok(self.hand_over(|| kill_current_process_group(Signal::TSTP))??)
    }

    /// `text` as the user leaves it in their own editor.
    pub fn edit(&mut self, text: &str) -> anyhow::Result<String> {
        let named = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| env::var(name).ok());
        let editor = named.into_iter().find(|editor| !editor.is_empty()).unwrap_or_else(|| "vi".into());
        let mut file = tempfile::Builder::new().prefix("crystal-").suffix(".md").tempfile()?;
        file.write_all(text.as_bytes())?;
        let mut command = Command::new("sh");
        command.arg("-c").arg(format!("{editor} \"$1\"")).arg("sh").arg(file.path());
        let status = self.hand_over(|| command.status())?.context("cannot start a shell for the editor")?;
        // A Ctrl+C typed meanwhile was meant for the editor.
        self.ended |= self.signals.pending().any(|signal| matches!(signal, SIGTERM | SIGHUP));
        ensure!(
            status.success(),
            "`{editor}` ended with {status}, so the draft is unchanged. $EDITOR names the editor."
        );
        Ok(encoding_rs::UTF_8.decode(&fs::read(file.path())?).0.into_owned())
    }

    fn hand_over<T>(&mut self, borrower: impl FnOnce() -> T) -> io::Result<T> {
        write(&self.painter.erase(self.size()))?;
        self.modes.iter().for_each(Modes::leave);
        let result = borrower();
        self.modes.iter().try_for_each(Modes::enter)?;
        self.set_title(self.title.clone())?;
        Ok(result)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Some(modes) = &self.modes {
            let _ = write(&self.painter.erase(self.size()));
            modes.leave();
        }
    }
}

/// One write for the whole text, which the standard library would split at its last newline.
fn write(text: &str) -> io::Result<()> {
    let mut rest = text.as_bytes();
    while !rest.is_empty() {
        rest = &rest[rustix::io::retry_on_intr(|| rustix::io::write(io::stdout(), rest))?..];
    }
    Ok(())
}

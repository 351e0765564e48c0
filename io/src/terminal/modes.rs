//! The terminal modes that the chat needs, and their undoing.

use std::io::{self, Stdout};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{panic, process};

use termion::raw::{IntoRawMode, RawTerminal};

use super::{Line, write};

/// Bracketed paste, then kitty's and xterm's ways to tell Shift+Enter from Enter. Kitty's also names the key of a US
/// keyboard that is in the same place. Terminals ignore what they lack.
const ON: &str = "\x1b[?2004h\x1b[>5u\x1b[>4;1m";
/// Also undoes all that a frame changes while it is being drawn.
const OFF: &str = "\x1b[>4m\x1b[<u\x1b[?2004l\x1b[m\x1b[?7h\x1b[?25h\x1b[?2026l";
/// Kitty's modes are a stack, so entering twice must not push twice.
const POP_KEYBOARD: &str = "\x1b[<u";

/// Switches the terminal into the modes that the chat needs, and back.
#[derive(Clone)]
pub struct Modes(Arc<State>);

struct State {
    terminal: RawTerminal<Stdout>,
    is_full_screen: AtomicBool,
    has_title: AtomicBool,
}

impl Modes {
    pub fn take_over() -> io::Result<Self> {
        let modes = Self(Arc::new(State {
            terminal: io::stdout().into_raw_mode()?,
            is_full_screen: false.into(),
            has_title: false.into(),
        }));
        let (on_panic, report) = (modes.clone(), panic::take_hook());
        panic::set_hook(Box::new(move |panic| {
            let _ = write("\r\n\x1b[J");
            on_panic.leave();
            report(panic);
            // Other threads would go on drawing on a terminal that is no longer theirs.
            process::exit(101);
        }));
        write(ON)?;
        Ok(modes)
    }

    /// In the background, the system stops the process here until it has the terminal again.
    pub fn enter(&self) -> io::Result<()> {
        self.0.terminal.activate_raw_mode()?;
        write(&[POP_KEYBOARD, ON].concat())
    }

    pub fn is_full_screen(&self) -> bool {
        self.0.is_full_screen.load(Ordering::Relaxed)
    }

    /// Switches to the terminal's second screen, or back to the first and its cursor.
    pub fn set_full_screen(&self, on: bool) -> io::Result<()> {
        match (self.0.is_full_screen.swap(on, Ordering::Relaxed), on) {
            (false, true) => write("\x1b[?1049h\x1b[H"),
            (true, false) => write("\x1b[?1049l"),
            _ => Ok(()),
        }
    }

    /// With `None`, the window gets back the title that it had.
    pub fn set_title(&self, title: Option<&Line>) -> io::Result<()> {
        match (self.0.has_title.swap(title.is_some(), Ordering::Relaxed), title) {
            (had_one, Some(title)) => {
                write(&format!("{}\x1b]2;{}\x07", if had_one { "" } else { "\x1b[22;2t" }, title.text()))
            }
            // A terminal that keeps no stack of titles is at least left with none.
            (true, None) => write("\x1b]2;\x07\x1b[23;2t"),
            (false, None) => Ok(()),
        }
    }

    /// A terminal that is gone needs no restoring, so this cannot fail.
    pub fn leave(&self) {
        let _ = self.set_full_screen(false);
        let _ = self.set_title(None);
        let _ = write(OFF);
        let _ = self.0.terminal.suspend_raw_mode();
    }
}

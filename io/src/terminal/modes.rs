//! The terminal modes that the chat needs, and their undoing.

use std::io::{self, Stdout};
use std::sync::Arc;
use std::{panic, process};

use termion::raw::{IntoRawMode, RawTerminal};

use super::write;

/// Bracketed paste, then kitty's and xterm's ways to tell Shift+Enter from Enter. Terminals ignore what they lack.
const ON: &str = "\x1b[?2004h\x1b[>1u\x1b[>4;1m";
/// Also undoes all that a frame changes while it is being drawn.
const OFF: &str = "\x1b[>4m\x1b[<u\x1b[?2004l\x1b[m\x1b[?7h\x1b[?25h\x1b[?2026l";
/// Kitty's modes are a stack, so entering twice must not push twice.
const POP_KEYBOARD: &str = "\x1b[<u";

/// Switches the terminal into the modes that the chat needs, and back.
#[derive(Clone)]
pub struct Modes(Arc<RawTerminal<Stdout>>);

impl Modes {
    pub fn take_over() -> io::Result<Self> {
        let modes = Self(Arc::new(io::stdout().into_raw_mode()?));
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
        self.0.activate_raw_mode()?;
        write(&[POP_KEYBOARD, ON].concat())
    }

    /// A terminal that is gone needs no restoring, so this cannot fail.
    pub fn leave(&self) {
        let _ = write(OFF);
        let _ = self.0.suspend_raw_mode();
    }
}

//! Ending in good order when told to, for front ends that own no terminal.

use std::time::Duration;
use std::{io, process, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// Calls `stop` on SIGINT, SIGTERM or SIGHUP. A process that is still there after `grace` exits with `status`.
pub fn on_termination(grace: Duration, status: i32, stop: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP])?;
    thread::spawn(move || {
        signals.forever().next();
        stop();
        thread::sleep(grace);
        process::exit(status);
    });
    Ok(())
}

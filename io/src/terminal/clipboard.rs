//! Putting text on the user's clipboard. Nothing confirms a copy, so every way that might work is used.

use std::env;
use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::thread;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

/// On X11 and Wayland, what a program has copied lasts only as long as its connection.
static DESKTOP: Mutex<Option<arboard::Clipboard>> = Mutex::new(None);

pub fn copy(text: String) -> io::Result<()> {
    // The terminal's own sequence is the one way that reaches the user over ssh.
    super::write(&format!("\x1b]52;c;{}\x07", BASE64_STANDARD.encode(&text)))?;
    thread::spawn(move || {
        // By default tmux ignores that sequence, but sends it on for a buffer that it is given.
        if env::var_os("TMUX").is_some() {
            let _ = give_to_tmux(&text);
        }
        if env::var_os("SSH_CONNECTION").is_none() {
            let mut desktop = DESKTOP.lock().unwrap();
            *desktop = arboard::Clipboard::new().ok();
            let _ = desktop.as_mut().map(|clipboard| clipboard.set_text(text));
        }
    });
    Ok(())
}

fn give_to_tmux(text: &str) -> io::Result<()> {
    let mut tmux = Command::new("tmux");
    let mut tmux = tmux
        .args(["load-buffer", "-w", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    let written = tmux.stdin.take().map(|mut stdin| stdin.write_all(text.as_bytes()));
    tmux.wait().and(written.unwrap_or(Ok(())))
}

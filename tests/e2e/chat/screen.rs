//! A program on a pty, and what it has drawn there.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{DEADLINE, Scratch, wait_until};

pub const CRYSTAL: &str = env!("CARGO_BIN_EXE_crystal");
const ROWS: u16 = 24;
pub const IDLE: &str = "┃ Ask anything";

pub struct Screen {
    pty: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    child: Box<dyn Child + Send + Sync>,
    drawn: Arc<Mutex<Drawn>>,
    first_termios: String,
}

struct Drawn {
    emulator: vt100::Parser,
    bytes: Vec<u8>,
}

impl Screen {
    /// The chat, once it is ready.
    #[track_caller]
    pub fn chat(scratch: &Scratch, columns: u16) -> Self {
        let screen = Self::of(scratch, columns, &[CRYSTAL]);
        screen.shows("CTX").shows(IDLE);
        screen
    }

    pub fn of(scratch: &Scratch, columns: u16, command_line: &[&str]) -> Self {
        let pair = native_pty_system().openpty(size(columns)).unwrap();
        let first_termios = format!("{:?}", pair.master.get_termios());
        let mut command = CommandBuilder::from_argv(command_line.iter().map(Into::into).collect());
        command.cwd(&scratch.workspace);
        command.env_clear();
        scratch.environment.iter().for_each(|(name, value)| command.env(name, value));
        // Like xterm, the emulator cuts its rows when it narrows.
        command.env("XTERM_VERSION", "XTerm(0)");
        let child = pair.slave.spawn_command(command).unwrap();
        let emulator = vt100::Parser::new(cells(ROWS), cells(columns), 10_000);
        let drawn = Arc::new(Mutex::new(Drawn { emulator, bytes: Vec::new() }));
        let (mut output, shared) = (pair.master.try_clone_reader().unwrap(), drawn.clone());
        thread::spawn(move || {
            let mut bytes = [0; 65_536];
            while let Ok(length @ 1..) = output.read(&mut bytes) {
                let mut drawn = shared.lock().unwrap();
                drawn.emulator.process(&bytes[..length]);
                drawn.bytes.extend(&bytes[..length]);
            }
        });
        Self { keyboard: pair.master.take_writer().unwrap(), pty: pair.master, child, drawn, first_termios }
    }

    pub fn types(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Types a line into the input box, and sends it once it is drawn.
    #[track_caller]
    pub fn enters(&mut self, line: &str) -> &mut Self {
        self.types(line)
            .until(&format!("{line:?} is typed"), |screen| screen.cursor_row().starts_with(&format!("┃ {line}")));
        self.types("\r")
    }

    /// Waits until a prompt takes answers.
    #[track_caller]
    pub fn answers(&mut self, keys: &str) -> &mut Self {
        self.until("a prompt is ready", |screen| screen.visible().contains(" chooses · Esc"));
        self.types(keys)
    }

    pub fn pastes(&mut self, text: &str) -> &mut Self {
        self.types(&format!("\x1b[200~{text}\x1b[201~"))
    }

    /// Waits until `text` is on the screen or has scrolled off it.
    #[track_caller]
    pub fn shows(&self, text: &str) -> &Self {
        self.until(&format!("it shows {text:?}"), |screen| screen.text().contains(text))
    }

    #[track_caller]
    pub fn until(&self, what: &str, condition: impl Fn(&Self) -> bool) -> &Self {
        let start = Instant::now();
        while !condition(self) {
            assert!(start.elapsed() < DEADLINE, "gave up waiting until {what}:\n{}", self.text());
            thread::sleep(Duration::from_millis(5));
        }
        self
    }

    /// The scrollback and the screen, a row a line.
    pub fn text(&self) -> String {
        let mut screen = self.emulated();
        screen.set_scrollback(usize::MAX);
        let mut rows = Vec::new();
        for offset in (1..=screen.scrollback()).rev() {
            screen.set_scrollback(offset);
            rows.extend(screen.rows(0, u16::MAX).next());
        }
        screen.set_scrollback(0);
        rows.extend(screen.rows(0, u16::MAX));
        rows.iter().map(|row| row.trim_end()).collect::<Vec<_>>().join("\n")
    }

    pub fn visible(&self) -> String {
        self.emulated().contents()
    }

    pub fn cursor_row(&self) -> String {
        let screen = self.emulated();
        screen.rows(0, u16::MAX).nth(screen.cursor_position().0.into()).unwrap()
    }

    /// As a terminal with synchronized output would show it: never in the middle of a frame.
    pub fn emulated(&self) -> vt100::Screen {
        self.between_frames().emulator.screen().clone()
    }

    pub fn bytes(&self) -> String {
        String::from_utf8_lossy(&self.between_frames().bytes).into_owned()
    }

    fn between_frames(&self) -> MutexGuard<'_, Drawn> {
        let mut settled = None;
        wait_until("a frame ends", || {
            let drawn = self.drawn.lock().unwrap();
            let last_mark = drawn.bytes.windows(8).rfind(|bytes| bytes.starts_with(b"\x1b[?2026"));
            settled = (!last_mark.is_some_and(|mark| mark.ends_with(b"h"))).then_some(drawn);
            settled.is_some()
        });
        settled.unwrap()
    }

    pub fn resize(&self, columns: u16) {
        let mut drawn = self.between_frames();
        drawn.emulator.screen_mut().set_size(cells(ROWS), cells(columns));
        self.pty.resize(size(columns)).unwrap();
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_raw(self.child.process_id().unwrap() as i32).unwrap(), signal).unwrap();
    }

    #[track_caller]
    pub fn exits(&mut self, code: u32) -> &Self {
        wait_until("it exits", || self.child.try_wait().unwrap().is_some());
        assert_eq!(self.child.wait().unwrap().exit_code(), code, "{}", self.text());
        self
    }

    /// Every mode that the chat set has been undone.
    fn has_modes_undone(&self) -> bool {
        let bytes = self.bytes();
        let modes = [("[?2004h", "[?2004l"), ("[>1u", "[<u"), ("[>4;1m", "[>4m"), ("[?7l", "[?7h"), ("[?25l", "[?25h")];
        modes.iter().all(|(on, off)| bytes.rfind(on) < bytes.rfind(off))
    }

    #[track_caller]
    pub fn is_restored(&self) -> &Self {
        self.until("its line settings are back", |it| format!("{:?}", it.pty.get_termios()) == it.first_termios);
        self.until("its modes are undone", Self::has_modes_undone)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        if self.child.try_wait().is_ok_and(|status| status.is_none()) {
            self.signal(Signal::KILL);
            _ = self.child.wait();
        }
    }
}

fn size(columns: u16) -> PtySize {
    PtySize { rows: ROWS, cols: columns, ..PtySize::default() }
}

fn cells(count: u16) -> NonZeroU16 {
    count.try_into().unwrap()
}

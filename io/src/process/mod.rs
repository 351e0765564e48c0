//! Child processes that cannot touch the terminal and do not outlive Crystal.
//!
//! Each leads a session of its own, which everything that it starts belongs to.

pub mod pty;
mod supervisor;
mod tree;
mod watch;

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::process::{Child, Command, Stdio};

pub use supervisor::note_death_in;
pub use tree::ProcessTree;
pub use watch::{Exit, Watch};

use crate::Secrets;

/// A command to run in `folder`, with no stdin and without Crystal's keys.
pub fn command(program: impl AsRef<OsStr>, folder: &Path, secrets: &Secrets) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).env("PWD", folder).stdin(Stdio::null());
    for variable in secrets.variables() {
        command.env_remove(variable);
    }
    command
}

/// A running command. Either [`watch`](Self::watch) it to its end, or talk to `child` and end `session` when done.
pub struct Process {
    pub child: Child,
    pub session: ProcessTree,
}

impl Process {
    /// Takes the command, as it holds the child's ends of any pipes, which must close for their readers to finish.
    pub fn spawn(command: Command) -> io::Result<Self> {
        let (child, session) = supervisor::spawn(command, false)?;
        Ok(Self { child, session })
    }

    /// As [`spawn`](Self::spawn), for a command whose stdin is a [`pty`]. That becomes its controlling terminal, so
    /// that Ctrl+C reaches it and it can ask for a password.
    pub fn spawn_on_terminal(command: Command) -> io::Result<Self> {
        let (child, session) = supervisor::spawn(command, true)?;
        Ok(Self { child, session })
    }
}

//! The process that ends every command when Crystal dies, however it dies.
//!
//! It is a few lines of `sh`, which is far smaller than a second Crystal and holds none of its keys or locks.
//! It starts with the first command.

use std::io::{self, PipeWriter, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use super::ProcessTree;

static SUPERVISOR: Mutex<Supervisor> = Mutex::new(Supervisor { shell: None, sessions: Vec::new(), notes: Vec::new() });

struct Supervisor {
    shell: Option<(Child, Arc<PipeWriter>)>,
    sessions: Vec<i32>,
    /// The lines that have named files for [`note_death_in`].
    notes: Vec<String>,
}

pub fn spawn(mut command: Command, takes_terminal: bool) -> io::Result<(Child, ProcessTree)> {
    let mut supervisor = SUPERVISOR.lock().unwrap();
    let pipe = supervisor.pipe()?;
    // The child reports itself, so that there is no moment at which it runs unknown.
    let enlist = move || {
        let id = rustix::process::setsid()?.as_raw_nonzero();
        if takes_terminal {
            rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?;
        }
        let mut line = io::Cursor::new([0; 16]);
        writeln!(line, "+ {id}")?;
        (&*pipe).write_all(&line.get_ref()[..line.position() as usize])
    };
    // SAFETY: `enlist` only makes system calls, and neither allocates nor locks.
    let child = unsafe { command.pre_exec(enlist) }.spawn().inspect_err(|_| supervisor.tell())?;
    let session = ProcessTree::led_by(&child);
    supervisor.sessions.push(session.id());
    Ok((child, session))
}

pub fn forget(id: i32) {
    let mut supervisor = SUPERVISOR.lock().unwrap();
    supervisor.sessions.retain(|session| *session != id);
    supervisor.tell();
}

/// Has a line break added to `file` when Crystal dies, if the file exists then. Its time then tells when that was.
pub fn note_death_in(file: &Path) -> io::Result<()> {
    let mut supervisor = SUPERVISOR.lock().unwrap();
    let note = format!("@ {}\n", file.to_string_lossy().replace('\n', ""));
    if !supervisor.notes.contains(&note) {
        (&*supervisor.pipe()?).write_all(note.as_bytes())?;
        supervisor.notes.push(note);
    }
    Ok(())
}

impl Supervisor {
    /// The pipe to a living shell, which is started again if something has killed it.
    fn pipe(&mut self) -> io::Result<Arc<PipeWriter>> {
        if let Some((shell, pipe)) = &mut self.shell
            && shell.try_wait()?.is_none()
        {
            return Ok(pipe.clone());
        }
        let (reader, writer) = io::pipe()?;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", include_str!("supervisor.sh")]).env_clear().current_dir("/");
        // In a group of its own, it is spared the signals that the terminal sends to Crystal.
        shell.stdin(reader).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
        let pipe = Arc::new(writer);
        self.shell = Some((shell.spawn()?, pipe.clone()));
        self.tell();
        (&*pipe).write_all(self.notes.concat().as_bytes())?;
        Ok(pipe)
    }

    fn tell(&self) {
        if let Some((_, pipe)) = &self.shell {
            let ids: String = self.sessions.iter().map(|id| format!(" {id}")).collect();
            // If the shell is dead, the next one is told.
            let _ = (&**pipe).write_all(format!("={ids}\n").as_bytes());
        }
    }
}

//! Starting a command, and what the model is told of its output.

mod output;
mod throttle;

use std::env;
use std::io::PipeWriter;
use std::os::fd::OwnedFd;

use anyhow::{Context as _, Result, ensure};
use crystal_state::tool::builtin::bash::Bash;
use crystal_state::tool::{Allowance, Outcome};

pub use self::output::Output;
pub use self::throttle::Throttle;
use super::context::Context;
use crate::process::{self, Process};
use crate::sandbox::Confinement;

/// Linux passes no longer argument to a program.
const LONGEST_COMMAND: usize = 128 * 1024 - 1;

/// Keeps programs from waiting for a person, and `git status` from taking locks that the user's own git may need.
const UNATTENDED: [(&str, &str); 6] = [
    ("TERM", "dumb"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GIT_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_OPTIONAL_LOCKS", "0"),
];

/// The most that the result of a command holds. All of it stays within reach in a file.
const RESULT_BYTES: usize = 16 * 1024;
/// The same limit for a failure, whose details the model is more likely to need.
const FAILURE_BYTES: usize = 2 * RESULT_BYTES;

/// Where a command's stdout and stderr go. They go to one place, so that they keep their order.
pub enum Streams {
    Pipe(PipeWriter),
    /// The program's end of a pty, which is its stdin too.
    Terminal(OwnedFd),
}

pub fn start(context: &Context, call: &Bash, streams: Streams) -> Result<(Process, CommandOutput)> {
    let Context { toolbox, execution, .. } = context;
    let script = &*call.command;
    ensure!(script.len() <= LONGEST_COMMAND, "The command is over the limit of 128 KiB. Put it in a file with write.");
    let users_shell = env::var_os("SHELL").filter(|shell| call.in_users_shell && !shell.is_empty());
    // Not every shell takes `--`, and only a model's script could start with a dash.
    let (shell, flags) = users_shell.map_or(("bash".into(), &["-c", "--"][..]), |shell| (shell, &["-c"]));
    let mut command = process::command(&shell, &execution.workspace, &toolbox.secrets);
    // With CDPATH, `cd` could lead somewhere other than approval supposed.
    command.args(flags).arg(script).envs(UNATTENDED).env_remove("CDPATH");
    let spawn = if matches!(streams, Streams::Terminal(_)) { Process::spawn_on_terminal } else { Process::spawn };
    match streams {
        Streams::Pipe(pipe) => command.stdout(pipe.try_clone()?).stderr(pipe),
        Streams::Terminal(terminal) => {
            command.stdin(terminal.try_clone()?).stdout(terminal.try_clone()?).stderr(terminal)
        }
    };
    let confinement = execution.sandboxed.then(|| toolbox.sandboxes.confine(&mut command, script, execution));
    let confinement = confinement.transpose().context("The command did not run, as the sandbox could not be set up")?;
    let process = spawn(command)
        .with_context(|| format!("Cannot start {} in {}", shell.display(), execution.workspace.display()))?;
    let stem = toolbox.home.output_stem(&execution.workspace, &execution.archive.session);
    Ok((process, CommandOutput { output: Output::new(toolbox.secrets.clone(), stem), confinement }))
}

/// What the model is told of a command.
pub struct CommandOutput {
    pub output: Output,
    /// `None` outside the sandbox.
    confinement: Option<Confinement>,
}

impl CommandOutput {
    /// Call it when the command has ended.
    pub fn finish(&mut self) {
        self.output.finish();
        if let Some(confinement) = &mut self.confinement {
            confinement.end();
        }
    }

    /// The new output, then `status`, and then what the sandbox had to do with it.
    pub fn take(&mut self, status: &str, success: bool, allowance: Allowance) -> Outcome {
        let notes = self.confinement.as_mut().map(|confinement| confinement.notes(self.output.untaken()));
        let footer = format!("\n{status}\n{}", notes.unwrap_or_default().join("\n"));
        let room = allowance.room().at_most(if success { RESULT_BYTES } else { FAILURE_BYTES });
        let output = self.output.take(room.less(&footer));
        let output = if output.trim().is_empty() { Outcome::NO_OUTPUT } else { output.trim_end_matches('\n') };
        let lines: Vec<_> = [output].into_iter().chain(footer.lines().filter(|line| !line.is_empty())).collect();
        Outcome { success, ..Outcome::success(lines.join("\n")) }
    }
}

//! Starting a command, and what the model is told of its output.

use std::collections::btree_map::Entry;
use std::io::{self, PipeReader};
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use crystal_state::tool::Allowance;

use super::context::Context;
use super::output::Output;
use crate::process::{self, Process};
use crate::sandbox::{self, Sandbox};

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

/// Starts `script`, with its stdout and stderr on one pipe so that they keep their order.
pub fn start(context: &Context, script: &str) -> Result<(Process, PipeReader, CommandOutput)> {
    let Context { toolbox, execution, .. } = context;
    ensure!(script.len() <= LONGEST_COMMAND, "The command is over the limit of 128 KiB. Put it in a file with write.");
    let (reader, writer) = io::pipe()?;
    let mut command = process::command("bash", &execution.workspace, &toolbox.secrets);
    // With CDPATH, `cd` could lead somewhere other than approval supposed.
    command.args(["-c", "--", script]).envs(UNATTENDED).env_remove("CDPATH").stdout(writer.try_clone()?).stderr(writer);
    if execution.sandboxed {
        confine(context, &mut command).context("The command did not run, as the sandbox could not be set up")?;
    }
    let process =
        Process::spawn(command).with_context(|| format!("Cannot start bash in {}", execution.workspace.display()))?;
    let output = Output::new(toolbox.secrets.clone(), toolbox.home.session_outputs(&execution.archive.session));
    Ok((process, reader, CommandOutput { output, sandboxed: execution.sandboxed, network: toolbox.network }))
}

fn confine(Context { toolbox, execution, .. }: &Context, command: &mut Command) -> io::Result<()> {
    match toolbox.sandboxes.lock().unwrap().entry(execution.workspace.clone()) {
        Entry::Occupied(sandbox) => sandbox.into_mut().confine(command),
        Entry::Vacant(vacancy) => {
            toolbox.place_finder.prepare();
            let places = toolbox.places_of(&execution.workspace).as_ref().clone();
            vacancy.insert(Sandbox::new(places, toolbox.network)?).confine(command)
        }
    }
}

/// What the model is told of a command.
pub struct CommandOutput {
    pub output: Output,
    sandboxed: bool,
    network: bool,
}

impl CommandOutput {
    /// The new output, and then `status`.
    pub fn take(&mut self, status: &str, failed: bool, allowance: Allowance) -> String {
        let hint = self.sandboxed.then(|| sandbox::hint(self.output.recent(), failed, self.network)).flatten();
        let footer = format!("\n{status}\n{}", hint.unwrap_or_default());
        let output = self.output.take(allowance.room().less(&footer));
        let output = if output.trim().is_empty() { "[No output]" } else { output.trim_end_matches('\n') };
        [output].into_iter().chain(footer.lines().filter(|line| !line.is_empty())).collect::<Vec<_>>().join("\n")
    }
}

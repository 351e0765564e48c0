//! `bash`: running a command and reporting on it.

use std::collections::btree_map::Entry;
use std::io::{self, PipeReader};
use std::mem;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use crystal_state::text::push_keeping_end;
use crystal_state::tool::{Allowance, Fact, Outcome};

use super::Context;
use super::output::Output;
use crate::process::{self, Exit, Process};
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

pub fn run(context: &Context, command: &str, timeout: Option<u64>, progress: &mut dyn FnMut(&str)) -> Result<Outcome> {
    let timeout = seconds(timeout).or(context.execution.timeout);
    let (process, pipe, mut report) = start(context, command)?;
    let mut throttle = Throttle { waiting: String::new(), sent: Instant::now(), progress };
    let ending =
        process.watch(pipe, timeout, context.cancel, &mut |bytes| throttle.offer(report.output.push(bytes)))?;
    report.output.finish();

    let status = match ending {
        Exit::Exited(0) => String::new(),
        Exit::Exited(status) => Outcome::exit_line(status),
        Exit::TimedOut(limit) => {
            format!("[Stopped after {} s. Give it a longer `timeout`, or run it in the `background`.]", limit.as_secs())
        }
        Exit::Cancelled => "[Interrupted. It may have partly run.]".to_owned(),
    };
    let success = ending == Exit::Exited(0);
    let outcome = Outcome { success, ..Outcome::success(report.take(&status, !success, context.execution.allowance)) };
    Ok(if let Exit::Exited(status) = ending { outcome.with(Fact::Exited(status)) } else { outcome })
}

/// A call's own timeout. Models write 0 for "none of my own".
pub fn seconds(timeout: Option<u64>) -> Option<Duration> {
    timeout.filter(|&seconds| seconds > 0).map(Duration::from_secs)
}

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
    let output = Output::new(toolbox.secrets.clone(), toolbox.home.session_outputs(&execution.session));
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

/// Passes output on a few times a second, and only the newest of it. A quick command shows nothing before its result.
struct Throttle<'a> {
    waiting: String,
    sent: Instant,
    progress: &'a mut dyn FnMut(&str),
}

impl Throttle<'_> {
    const INTERVAL: Duration = Duration::from_millis(80);
    const BYTES: usize = 4 * 1024;

    fn offer(&mut self, text: &str) {
        push_keeping_end(&mut self.waiting, text, Self::BYTES);
        if !self.waiting.is_empty() && self.sent.elapsed() >= Self::INTERVAL {
            (self.progress)(&mem::take(&mut self.waiting));
            self.sent = Instant::now();
        }
    }
}

//! `bash`: running a command to its end, or starting it as a job.

use std::mem;
use std::time::{Duration, Instant};

use anyhow::Result;
use crystal_state::text::push_keeping_end;
use crystal_state::tool::builtin::bash::Bash;
use crystal_state::tool::{Fact, Outcome};

use crate::process::Exit;
use crate::tool::command;
use crate::tool::context::{Context, Executor, Progress};

impl Executor for Bash {
    fn run(&self, context: &Context) -> Result<Outcome> {
        // Models write 0 for "no timeout of my own".
        let timeout = self.timeout.filter(|&seconds| seconds > 0).map(Duration::from_secs);
        if self.background {
            return context.toolbox.jobs.start(context, &self.command, timeout);
        }
        let timeout = timeout.or(context.execution.timeout);
        let (process, pipe, mut printed) = command::start(context, &self.command)?;
        let mut throttle = Throttle { waiting: String::new(), sent: Instant::now(), report: context.report };
        let ending =
            process.watch(pipe, timeout, context.cancel, &mut |bytes| throttle.offer(printed.output.push(bytes)))?;
        printed.finish();
        if !context.execution.sandboxed {
            context.toolbox.sandboxes.accept_git_changes();
        }
        // The command may have printed a secret that it made itself.
        context.toolbox.secrets.look_around(&context.execution.workspace);

        let status = match ending {
            Exit::Exited(0) => String::new(),
            Exit::Exited(status) => Outcome::exit_line(status),
            Exit::TimedOut(limit) => {
                format!(
                    "[Stopped after {} s. Give it a longer `timeout`, or run it in the `background`.]",
                    limit.as_secs()
                )
            }
            Exit::Cancelled => "[Interrupted. It may have partly run.]".to_owned(),
        };
        let success = ending == Exit::Exited(0);
        let outcome = Outcome { success, ..Outcome::success(printed.take(&status, context.execution.allowance)) };
        Ok(if let Exit::Exited(status) = ending { outcome.with(Fact::Exited(status)) } else { outcome })
    }
}

/// Passes output on a few times a second, and only the newest of it. A quick command shows nothing before its result.
struct Throttle<'a> {
    waiting: String,
    sent: Instant,
    report: &'a (dyn Fn(Progress) + Sync),
}

impl Throttle<'_> {
    const INTERVAL: Duration = Duration::from_millis(80);
    const BYTES: usize = 4 * 1024;

    fn offer(&mut self, text: &str) {
        push_keeping_end(&mut self.waiting, text, Self::BYTES);
        if !self.waiting.is_empty() && self.sent.elapsed() >= Self::INTERVAL {
            (self.report)(Progress::Output(mem::take(&mut self.waiting)));
            self.sent = Instant::now();
        }
    }
}

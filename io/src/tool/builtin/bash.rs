//! `bash`: running a command to its end, or starting it as a job.

use std::io;
use std::time::Duration;

use anyhow::Result;
use crystal_state::tool::builtin::bash::Bash;
use crystal_state::tool::{Fact, Outcome};

use crate::process::Exit;
use crate::tool::command::{self, Streams};
use crate::tool::context::{Context, Executor};
use crate::tool::throttle::Throttle;

impl Executor for Bash {
    fn run(&self, context: &Context) -> Result<Outcome> {
        // Models write 0 for "no timeout of my own".
        let timeout = self.timeout.filter(|&seconds| seconds > 0).map(Duration::from_secs);
        if self.is_job() {
            return context.toolbox.jobs.start(context, self, timeout);
        }
        let timeout = timeout.or(context.execution.timeout);
        let (pipe, output) = io::pipe()?;
        let (process, mut printed) = command::start(context, &self.command, Streams::Pipe(output))?;
        let mut throttle = Throttle::new(context);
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
                    "[Stopped after {} s. Run it again with `background` and wait for it with `job`, or give it a longer `timeout`.]",
                    limit.as_secs()
                )
            }
            Exit::Cancelled => "[Interrupted. It may have partly run.]".to_owned(),
        };
        let success = ending == Exit::Exited(0);
        let outcome =
            Outcome { success, ..Outcome::success(printed.take(&status, success, context.execution.allowance)) };
        Ok(if let Exit::Exited(status) = ending { outcome.with(Fact::Exited(status)) } else { outcome })
    }
}

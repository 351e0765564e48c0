//! `bash`: running a command to its end, or starting it as a job.

use std::io;
use std::time::Duration;

use anyhow::Result;
use crystal_state::tool::builtin::bash::Bash;
use crystal_state::tool::{Fact, Outcome};

use crate::process::Exit;
use crate::tool::command::{self, Streams, Throttle};
use crate::tool::context::{Context, Executor};

impl Executor for Bash {
    fn run(&self, context: &Context) -> Result<Outcome> {
        // Models write 0 for "no timeout of my own".
        let timeout = self.timeout.filter(|&seconds| seconds > 0).map(Duration::from_secs);
        if self.is_job() {
            return context.toolbox.jobs.start(context, self, timeout);
        }
        let timeout = timeout.or(context.execution.timeout);
        let (pipe, output) = io::pipe()?;
        let (process, mut printed) = command::start(context, self, Streams::Pipe(output))?;
        let mut throttle = Throttle::new(context);
        let mut receive = |bytes: &[u8]| throttle.offer(printed.output.push(bytes));
        let mut watch = process.begin_watch(pipe)?;
        let Some(ending) = watch.follow(timeout, context.cancel, &mut receive)? else {
            return Ok(context.toolbox.jobs.adopt(context, self, watch, printed));
        };
        watch.end();
        printed.finish();
        if !context.execution.sandboxed {
            context.toolbox.sandboxes.accept_git_changes();
        }
        // The command may have printed a secret that it made itself.
        context.toolbox.secrets.look_around(&context.execution.workspace);

        let (status, fact) = match ending {
            Exit::Exited(0) => (String::new(), Fact::Exited(0)),
            Exit::Exited(status) => (Outcome::exit_line(status), Fact::Exited(status)),
            Exit::TimedOut(limit) => {
                let advice = "Run it again with `background` and wait for it with `job`, or give it a longer `timeout`";
                (format!("[Stopped after {} s. {advice}.]", limit.as_secs()), Fact::TimedOut(limit.as_secs()))
            }
            Exit::Cancelled => ("[Interrupted. It may have partly run.]".to_owned(), Fact::Interrupted),
        };
        let mut outcome = printed.take(&status, ending == Exit::Exited(0), context.execution.allowance).with(fact);
        outcome.facts.extend((!matches!(ending, Exit::Exited(_))).then(|| Fact::ForModel(status.into())));
        outcome.facts.extend(printed.output.saved().map(|path| Fact::WholeOutput(path.into())));
        Ok(outcome)
    }
}

//! `job`: waiting for a command that runs in the background, typing into it, or stopping it.

use std::time::Duration;

use anyhow::Result;
use crystal_state::tool::Outcome;
use crystal_state::tool::builtin::job::Job;

use crate::tool::context::{Context, Executor};
use crate::tool::jobs::Wait;

impl Executor for Job {
    fn run(&self, context: &Context) -> Result<Outcome> {
        let (job, keys) = (context.toolbox.jobs.get(self.id)?, self.keys());
        if let Some(keys) = &keys {
            job.type_in(keys)?;
        }
        if self.stop {
            job.stop();
        }
        let limit = self.wait.filter(|&seconds| seconds > 0).map(Duration::from_secs);
        let wait = match (self.until.as_deref(), keys) {
            // After input, a limit with no pattern is how long the answer may take, and not a wait for the end.
            (None, Some(_)) => Wait::Prompt { limit },
            (None, None) if limit.is_none() => Wait::Not,
            (pattern, _) => Wait::until(pattern, limit.or(context.execution.timeout)),
        };
        Ok(job.report(context, &wait))
    }
}

//! `job`: a background command's status and new output.

use anyhow::Result;
use crystal_state::tool::Outcome;
use crystal_state::tool::builtin::job::Job;

use crate::tool::context::{Context, Executor};

impl Executor for Job {
    fn run(&self, context: &Context) -> Result<Outcome> {
        context.toolbox.jobs.report(self.id, self.stop, context.execution.allowance)
    }
}

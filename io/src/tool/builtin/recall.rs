//! `recall`: searching and reading the archive of the conversation that asks.

use anyhow::{Context as _, Result};
use crystal_state::tool::Outcome;
use crystal_state::tool::builtin::recall::Recall;

use crate::tool::context::{Context, Executor};

impl Executor for Recall {
    fn run(&self, context: &Context) -> Result<Outcome> {
        let lookup = self.lookup().context("The call asks for nothing.")?;
        let (archive, allowance) = (&context.execution.archive, context.execution.allowance);
        context.toolbox.store.recall(archive, lookup, allowance, context.cancel).map(Outcome::success)
    }
}

//! `look`: a command that the policy has proven only to read.

use anyhow::Result;
use crystal_state::tool::Outcome;
use crystal_state::tool::builtin::look::Look;

use crate::tool::context::{Context, Executor};

impl Executor for Look {
    fn run(&self, context: &Context) -> Result<Outcome> {
        self.as_bash().run(context)
    }
}

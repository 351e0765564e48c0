//! `skill`: a skill's instructions.

use anyhow::Result;
use crystal_state::tool::Outcome;
use crystal_state::tool::builtin::skill::Skill;

use crate::tool::context::{Context, Executor};

impl Executor for Skill {
    fn run(&self, context: &Context) -> Result<Outcome> {
        context.toolbox.extensions.load_skill(&self.name, context.execution, context.cancel)
    }
}

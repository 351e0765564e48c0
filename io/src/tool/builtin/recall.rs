//! `recall`: searching and reading what the archives hold.

use anyhow::Result;
use crystal_state::tool::Outcome;
use crystal_state::tool::builtin::recall::Recall;

use crate::store::Caller;
use crate::tool::context::{Context, Executor};

impl Executor for Recall {
    fn run(&self, context: &Context) -> Result<Outcome> {
        let Context { toolbox, execution, .. } = context;
        let caller =
            Caller { archive: &execution.archive, workspace: &execution.workspace, allowance: execution.allowance };
        toolbox.store.recall(self, caller, &toolbox.secrets, context.cancel).map(Outcome::success)
    }
}

//! The executor of external and MCP tools.

use anyhow::Result;
use crystal_state::tool::{ExtensionCall, Outcome};

use super::context::{Context, Executor};

impl Executor for ExtensionCall {
    fn run(&self, context: &Context) -> Result<Outcome> {
        context.toolbox.extensions.call(self, context.execution, context.cancel)
    }
}

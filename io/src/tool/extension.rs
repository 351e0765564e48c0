//! The executor of external and MCP tools.

use std::sync::mpsc;

use anyhow::Result;
use crystal_state::tool::{ExtensionCall, Outcome};

use super::context::{Context, Executor, Progress};

impl Executor for ExtensionCall {
    fn run(&self, context: &Context) -> Result<Outcome> {
        let ask = |questions| {
            let (sender, replies) = mpsc::channel();
            (context.report)(Progress::Asked(questions, sender.clone()));
            context.cancel.on_cancel(move || drop(sender.send(None)));
            replies.recv().ok().flatten()
        };
        context.toolbox.extensions.call(self, context.execution, context.cancel, &ask)
    }
}

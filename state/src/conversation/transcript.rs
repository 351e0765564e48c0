//! What the model is sent of a conversation.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Call, Message, Reply, ToolResult};
use crate::tool::Outcome;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Message(Arc<Message>),
    Round(Arc<Round>),
}

/// A reply with exactly one result for each of its calls, in their order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Round {
    reply: Arc<Reply>,
    results: Vec<Arc<ToolResult>>,
}

impl Round {
    pub fn new(reply: Arc<Reply>, mut outcome: impl FnMut(&Call) -> Outcome) -> Self {
        let answer =
            |call: &Call| ToolResult { call: call.id.clone(), name: call.name.clone(), outcome: outcome(call) };
        Self { results: reply.calls().map(answer).map(Arc::new).collect(), reply }
    }

    pub fn reply(&self) -> &Reply {
        &self.reply
    }

    pub fn results(&self) -> impl Iterator<Item = &ToolResult> {
        self.results.iter().map(Arc::as_ref)
    }
}

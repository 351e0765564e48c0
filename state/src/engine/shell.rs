//! A command that the user runs with `!`. The model reads its output with the next message.

use std::sync::Arc;

use crate::context::Context;
use crate::conversation::{Call, Conversation, Item, Message, ToolResult};
use crate::front_end::{Clearance, Event};
use crate::id::TaskId;
use crate::tool::{Allowance, Execution, Invocation};
use crate::{Effect, Input, Text};

const TOOL: &str = "bash";

pub struct Shell {
    id: TaskId,
    call: Text,
    command: Text,
}

impl Shell {
    pub fn start(cx: &mut Context, command: &str) -> Self {
        let execution = Execution {
            session: cx.session.clone(),
            workspace: cx.setup.workspace.path.clone(),
            invocation: Invocation::Bash {
                command: command.into(),
                timeout: None,
                background: false,
                unsandboxed: true,
            },
            judged: Vec::new(),
            expected: None,
            allowance: Allowance { tokens: cx.setup.window().usable() / 4 },
            sandboxed: false,
            hooked: false,
            timeout: None,
        };
        let id = cx.start_tool(|id| Effect::Execute(id, execution));
        let call: Text = format!("user_{}", id.0).into();
        let arguments = serde_json::json!({ "command": command }).to_string().into();
        cx.emit(Event::ToolCallsIssued(vec![Call { id: call.clone(), name: TOOL.into(), arguments }]));
        cx.emit(Event::CallStarted { call: call.clone(), clearance: Clearance::User });
        Self { id, call, command: command.into() }
    }

    /// Tells whether the command has ended.
    pub fn handle(&self, cx: &mut Context, conversation: &mut Conversation, input: &Input) -> bool {
        let call = self.call.clone();
        match input {
            Input::Progressed(id, output) if *id == self.id => {
                cx.emit(Event::CallProgressed { call, output: output.clone() });
                false
            }
            Input::Finished(id, outcome) if *id == self.id => {
                cx.record(conversation, Item::Message(Arc::new(Message::of_command(&self.command, &outcome.text))));
                let result = ToolResult { call, name: TOOL.into(), outcome: outcome.clone() };
                cx.emit(Event::ToolResultsReceived(vec![Arc::new(result)]));
                true
            }
            _ => false,
        }
    }

    pub fn cancel(&self, cx: &mut Context) {
        cx.effect(Effect::CancelTask(self.id));
    }
}

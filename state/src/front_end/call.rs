//! A call as the engine understood it. A front end never parses one, and never knows a tool by its name.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Text;
use crate::change::Change;
use crate::conversation::Call;
use crate::tool::builtin::bash::Bash;
use crate::tool::{self, Heading, Invocation, Operation, Outcome};

/// A call that is about to be judged and run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IssuedCall {
    /// As the model wrote it. Other events name the call by its `id`.
    pub written: Call,
    /// The name of the tool that is really called, for labels.
    pub tool: Text,
    /// The same for headings, such as `Read` or `tracker create_issue`.
    pub title: String,
    pub heading: Heading,
}

/// A call with all that came of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FinishedCall {
    pub call: Arc<IssuedCall>,
    pub outcome: Outcome,
    /// The files that the call, its hooks or its subagent changed, in the order in which that happened.
    pub changes: Vec<Change>,
}

/// Who let a call run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Clearance {
    Policy,
    Reviewer,
    User,
    /// The user chose to run a command outside the sandbox.
    UserUnsandboxed,
}

impl IssuedCall {
    /// A call that could not be understood has no `invocation`, and gets an empty heading.
    pub fn new(written: Call, invocation: Option<&Invocation>) -> Self {
        let name = invocation.map_or(&*written.name, Invocation::name);
        let heading = invocation.map(|invocation| invocation.tool().heading()).unwrap_or_default();
        Self { tool: name.into(), title: tool::title(name), heading, written }
    }

    /// A call from an archive, whose tool need not be on offer any more.
    pub fn of_archived(written: &Call) -> Self {
        Self::new(written.clone(), Invocation::parse(&written.name, &written.arguments).ok().as_ref())
    }

    /// A command that the user ran with `!`, shown as if a model had called for it.
    pub(crate) fn of_user_command(id: Text, command: Text) -> Self {
        let invocation = Invocation::Operation(Operation::Bash(Bash::of_user(command)));
        let written = Call { id, name: invocation.name().into(), arguments: invocation.arguments().to_string().into() };
        Self::new(written, Some(&invocation))
    }

    pub fn id(&self) -> &Text {
        &self.written.id
    }
}

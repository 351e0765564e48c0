//! A command that the user runs with `!`. The model reads its output with the next message.

use std::sync::Arc;

use crate::conversation::{Item, UserCommand};
use crate::front_end::{Action, Clearance, Event, FinishedCall, IssuedCall};
use crate::id::{ArchiveId, TaskId};
use crate::scope::{Scope, Shared};
use crate::tool::builtin::bash::Bash;
use crate::tool::{Allowance, Execution, Operation};
use crate::{Effect, Input, Text};

/// A running command of the user's own. It is not judged, no hook sees it, and undo leaves what it changes.
pub struct Shell {
    task: TaskId,
    call: Arc<IssuedCall>,
    command: Text,
}

impl Shell {
    pub fn start(shared: &mut Shared, command: Text) -> Self {
        let execution = users_own(shared, Operation::Bash(Bash::of_user(command.clone())));
        let task = shared.start_task(|id| Effect::Execute(id, execution.into()));
        let call = Arc::new(IssuedCall::of_user_command(format!("user_{}", task.0).into(), command.clone()));
        shared.emit(Event::ToolCallsIssued(vec![call.clone()]));
        shared.emit(Event::CallStarted { call: call.id().clone(), clearance: Clearance::User });
        Self { task, call, command }
    }

    /// Tells whether the command has ended.
    pub fn handle(&self, scope: &mut Scope, input: &Input) -> bool {
        if let Input::Progressed(task, output) = input
            && *task == self.task
        {
            scope.emit(Event::CallProgressed { call: self.call.id().clone(), output: output.clone() });
        }
        if *input == Input::Action(Action::MoveToBackground) {
            scope.shared.effect(Effect::DetachTask(self.task));
        }
        let Some(outcome) = input.outcome_of(self.task) else { return false };
        scope.shared.jobs.follow(&outcome.facts, None);
        scope.record(Item::Command(Arc::new(UserCommand { command: self.command.clone(), outcome: outcome.clone() })));
        let finished = FinishedCall { call: self.call.clone(), outcome: outcome.clone(), changes: Vec::new() };
        scope.emit(Event::ToolResultsReceived(vec![finished]));
        true
    }

    pub fn cancel(&self, shared: &mut Shared) {
        shared.effect(Effect::CancelTask(self.task));
    }
}

/// An operation that the user asked for themselves, with no sandbox and no timeout.
pub fn users_own(shared: &Shared, operation: Operation) -> Execution {
    let setup = &shared.setup;
    Execution {
        archive: ArchiveId { session: shared.session.clone(), child: None },
        workspace: setup.workspace.path.clone(),
        root: setup.workspace.covered_root().clone(),
        operation,
        judged: Default::default(),
        expected: Default::default(),
        encodings: Default::default(),
        allowance: Allowance { tokens: setup.window(&setup.model).usable() / 4 },
        sandboxed: false,
        bounds: Default::default(),
        timeout: None,
    }
}

//! The Run stage of a call: the one dispatch between the tools that the engine serves and those that it hands out.

use crate::front_end::{Answer, Ask, Event};
use crate::id::{AskId, TaskId};
use crate::mode::Mode;
use crate::scope::{Delegation, Scope};
use crate::tool::builtin::agent::Agent;
use crate::tool::builtin::question::Questions;
use crate::tool::{Allowance, Execution, Invocation, Operation, Outcome};
use crate::{Effect, Input, Text};

/// What a running call waits for.
pub enum Running {
    Executor(TaskId),
    Subagent(TaskId),
    User(AskId, Questions),
}

/// What came of starting a tool.
pub enum Started {
    Running(Running),
    Done(Outcome),
}

/// Starts the tool of the call with this id. `execution` tells how an executor is to carry it out, if one does.
pub fn start(
    scope: &mut Scope,
    call: &Text,
    invocation: &Invocation,
    allowance: Allowance,
    execution: impl FnOnce(&Scope, Operation) -> Execution,
) -> Started {
    match invocation {
        Invocation::Operation(operation) => {
            let execution = Box::new(execution(scope, operation.clone()));
            Started::Running(Running::Executor(scope.shared.start_task(|id| Effect::Execute(id, execution))))
        }
        Invocation::Agent(arguments) => {
            let read_only = arguments.read_only || scope.agent.mode == Mode::Plan;
            let (task, arguments) = (scope.shared.new_task_id(), Agent { read_only, ..arguments.clone() });
            scope.shared.delegations.push_back(Delegation::Start { task, call: call.clone(), arguments });
            Started::Running(Running::Subagent(task))
        }
        Invocation::Questions(questions) => {
            let ask = scope.shared.ask(Ask::Questions(questions.questions.clone()));
            Started::Running(Running::User(ask, questions.clone()))
        }
        Invocation::TodoWrite(todos) => Started::Done(todos.outcome()),
        Invocation::McpLookup(lookup) => Started::Done(scope.agent.prompt.on_demand.look_up(&lookup.query, allowance)),
    }
}

impl Running {
    pub fn task(&self) -> Option<TaskId> {
        match self {
            Self::Executor(task) | Self::Subagent(task) => Some(*task),
            Self::User(..) => None,
        }
    }

    pub fn handle(&self, scope: &mut Scope, call: &Text, allowance: Allowance, input: &Input) -> Option<Outcome> {
        match (self, input) {
            (Self::Executor(own), Input::Progressed(task, output)) if task == own => {
                scope.emit(Event::CallProgressed { call: call.clone(), output: output.clone() });
                None
            }
            (Self::Executor(task), _) => input.outcome_of(*task).cloned(),
            (Self::Subagent(task), _) => {
                let answer = input.outcome_of(*task)?;
                Some(Outcome { text: allowance.fit(&answer.text).into(), ..answer.clone() })
            }
            (Self::User(ask, questions), _) => {
                let replies =
                    if let Answer::Replies(replies) = input.answer_to(*ask)? { Some(&replies[..]) } else { None };
                scope.shared.account.turn.denied |= replies.is_none();
                Some(questions.outcome(replies))
            }
        }
    }

    /// Tells whether an answer will still come.
    pub fn cancel(&self, scope: &mut Scope) -> bool {
        match self {
            Self::Executor(task) => scope.shared.effect(Effect::CancelTask(*task)),
            Self::Subagent(task) => scope.shared.delegations.push_back(Delegation::Cancel(*task)),
            Self::User(ask, _) => scope.shared.withdraw(*ask),
        }
        self.task().is_some()
    }
}

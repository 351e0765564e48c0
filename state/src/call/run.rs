//! The Run stage of a call: the one dispatch between the tools that the engine serves and those that it hands out.

use std::sync::Arc;

use crate::extension::{NamedAgent, by_name};
use crate::front_end::{Answer, Ask, Event};
use crate::id::{AskId, QueryId, TaskId};
use crate::mode::Mode;
use crate::model::Model;
use crate::query::{FindAgentModel, Found};
use crate::scope::{Assignment, Delegation, Scope};
use crate::text::nearest;
use crate::tool::builtin::agent::Agent;
use crate::tool::builtin::question::Questions;
use crate::tool::{Allowance, Execution, Invocation, Operation, Outcome};
use crate::{Effect, Input, Text};

/// What a running call waits for.
pub enum Running {
    /// With the questions that it has put to the user, if it waits for them.
    Executor(TaskId, Option<AskId>),
    /// The model of a named agent.
    Model(QueryId, Box<Assignment>),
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
            Started::Running(Running::Executor(scope.shared.start_task(|id| Effect::Execute(id, execution)), None))
        }
        Invocation::Agent(arguments) => assign(scope, call, arguments),
        Invocation::Questions(questions) => {
            let ask = scope.shared.ask(Ask::Questions(questions.questions.clone()));
            Started::Running(Running::User(ask, questions.clone()))
        }
        Invocation::TodoWrite(todos) => Started::Done(todos.outcome()),
        Invocation::McpLookup(lookup) => Started::Done(scope.agent.prompt.on_demand.look_up(&lookup.query, allowance)),
    }
}

/// Starts a subagent, or first looks up the model that its file names.
fn assign(scope: &mut Scope, call: &Text, arguments: &Agent) -> Started {
    let (agents, name) = (&scope.shared.setup.extensions.agents, arguments.name.as_deref());
    let named = name.and_then(|name| by_name(agents, name)).map(|(_, named)| named.clone());
    let is_plain = |name: &&str| NamedAgent::PLAIN.iter().any(|plain| plain.eq_ignore_ascii_case(name));
    if let Some(name) = name.filter(|name| named.is_none() && !agents.is_empty() && !is_plain(name)) {
        let nearest = nearest(name, agents.keys().map(String::as_str)).unwrap_or_default();
        return Started::Done(Outcome::failure(format!("There is no agent `{name}`. The nearest is `{nearest}`.")));
    }
    let arguments = Agent { read_only: arguments.read_only || scope.agent.mode == Mode::Plan, ..arguments.clone() };
    let wanted = named.as_ref().and_then(|named| named.model.clone());
    let assignment = Assignment { call: call.clone(), arguments, named, model: scope.agent.model.clone() };
    Started::Running(match wanted {
        Some(name) => {
            let query = FindAgentModel { name, near: scope.agent.model.id.provider.clone() };
            Running::Model(scope.shared.query(query.into()), assignment.into())
        }
        None => delegate(scope, assignment),
    })
}

fn delegate(scope: &mut Scope, assignment: Assignment) -> Running {
    let task = scope.shared.new_task_id();
    scope.shared.delegations.push_back(Delegation::Start(task, assignment));
    Running::Subagent(task)
}

impl Running {
    pub fn task(&self) -> Option<TaskId> {
        match self {
            Self::Executor(task, _) | Self::Subagent(task) => Some(*task),
            Self::Model(..) | Self::User(..) => None,
        }
    }

    pub fn handle(&mut self, scope: &mut Scope, call: &Text, allowance: Allowance, input: &Input) -> Option<Outcome> {
        match (&mut *self, input) {
            (Self::Executor(own, _), Input::Progressed(task, output)) if task == own => {
                scope.emit(Event::CallProgressed { call: call.clone(), output: output.clone() });
                None
            }
            (Self::Executor(own, asking), Input::Asked(task, questions)) if task == own => {
                *asking = Some(scope.shared.ask(Ask::Questions(questions.clone())));
                None
            }
            (Self::Executor(task, asking), _) if let Some(answer) = asking.and_then(|ask| input.answer_to(ask)) => {
                let replies = if let Answer::Replies(replies) = answer { Some(replies.clone()) } else { None };
                scope.shared.account.turn.denied |= replies.is_none();
                scope.shared.effect(Effect::PassReplies(*task, replies));
                *asking = None;
                None
            }
            (Self::Executor(task, asking), _) => {
                let outcome = input.outcome_of(*task)?;
                asking.take().into_iter().for_each(|ask| scope.shared.withdraw(ask));
                Some(outcome.clone())
            }
            (Self::Model(own, assignment), Input::Found(query, found)) if query == own => {
                let mut assignment = Assignment::clone(assignment);
                match found {
                    Ok(Found::FindAgentModel(Some(model))) => assignment.model = Arc::new(Model::clone(model)),
                    Ok(_) => {}
                    Err(problem) => {
                        scope.note(format!("This agent has the session's model in place of its own. {problem}"))
                    }
                }
                *self = delegate(scope, assignment);
                None
            }
            (Self::Model(..), _) => None,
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
            Self::Executor(task, _) => scope.shared.effect(Effect::CancelTask(*task)),
            Self::Model(..) => {}
            Self::Subagent(task) => scope.shared.delegations.push_back(Delegation::Cancel(*task)),
            Self::User(ask, _) => scope.shared.withdraw(*ask),
        }
        self.task().is_some()
    }
}

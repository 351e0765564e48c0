//! The lead's turn and the subagents that work for it, side by side.

use super::machine::Turn;
use super::subagent::Subagent;
use super::{Stop, budget};
use crate::conversation::Message;
use crate::scope::{Delegation, Scope};
use crate::{Effect, Input, Time};

/// A whole turn of the session. Every method takes the lead's scope.
pub struct Team {
    pub lead: Turn,
    subagents: Vec<Subagent>,
    /// When the turn runs out of time. `None` if it has no limit, or has reached it.
    pub deadline: Option<Time>,
}

impl Team {
    pub fn start(scope: &mut Scope, message: Message) -> Self {
        let deadline = scope.shared.setup.budgets.duration.map(|duration| scope.shared.now + duration);
        if let Some(deadline) = deadline {
            scope.shared.effect(Effect::Wake(deadline));
        }
        Self { lead: Turn::start(scope, message), subagents: Vec::new(), deadline }
    }

    pub fn handle(&mut self, scope: &mut Scope, input: &Input) {
        if *input == Input::Wake && self.deadline.take_if(|deadline| scope.shared.now >= *deadline).is_some() {
            return self.stop(scope, budget::out_of_time(scope));
        }
        self.lead.handle(scope, input);
        self.subagents.iter_mut().for_each(|subagent| subagent.handle(scope.shared, input));
        self.deliver(scope);
    }

    pub fn stop(&mut self, scope: &mut Scope, stop: Stop) {
        self.lead.stop(scope, stop);
        self.deliver(scope);
    }

    /// Passes messages between the lead and its subagents until none is left.
    fn deliver(&mut self, scope: &mut Scope) {
        loop {
            match scope.shared.delegations.pop_front() {
                Some(Delegation::Start(task, assignment)) => {
                    self.subagents.push(Subagent::start(scope, task, assignment));
                }
                Some(Delegation::Cancel(task)) => {
                    let subagent = self.subagents.iter_mut().find(|subagent| subagent.task == task);
                    subagent.expect("a subagent stays until its call has its result").cancel(scope.shared);
                }
                Some(Delegation::Changed(task, changes)) => self.lead.handle(scope, &Input::Changed(task, changes)),
                None => match self.take_finished() {
                    Some(finished) => self.lead.handle(scope, &finished),
                    None => return,
                },
            }
        }
    }

    /// Removes a subagent whose turn is over, and returns the answer to its task.
    fn take_finished(&mut self) -> Option<Input> {
        let mut subagents = self.subagents.iter().enumerate();
        let (index, outcome) = subagents.find_map(|(index, subagent)| Some((index, subagent.outcome()?)))?;
        Some(Input::Finished(self.subagents.remove(index).task, outcome))
    }
}

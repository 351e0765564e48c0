//! The lead's turn and the subagents that work for it, side by side.

use super::machine::Turn;
use super::subagent::Subagent;
use super::{Stop, budget};
use crate::call::{self, Sequence};
use crate::conversation::Message;
use crate::scope::{Delegation, Scope};
use crate::{Effect, Input, Time};

/// A whole turn of the session. Every method takes the lead's scope.
pub struct Team {
    pub lead: Turn,
    subagents: Vec<Subagent>,
    /// When the turn runs out of time. `None` if it has no limit, or has reached it.
    pub deadline: Option<Time>,
    /// The last look at what jobs have changed, from the moment that the lead is done.
    last_look: Option<Sequence>,
}

impl Team {
    pub fn start(scope: &mut Scope, message: Message) -> Self {
        let deadline = scope.shared.setup.budgets.duration.map(|duration| scope.shared.now + duration);
        if let Some(deadline) = deadline {
            scope.shared.effect(Effect::Wake(deadline));
        }
        scope.shared.job_watch.begin_turn(&scope.shared.jobs);
        let mut team = Self { lead: Turn::start(scope, message), subagents: Vec::new(), deadline, last_look: None };
        team.deliver(scope);
        team
    }

    /// `None` until the turn is over, and all that it changed is recorded.
    pub fn outcome(&self) -> Option<&Stop> {
        self.lead.outcome().filter(|_| self.last_look.as_ref().is_some_and(Sequence::is_done))
    }

    pub fn handle(&mut self, scope: &mut Scope, input: &Input) {
        if let Some(look) = &mut self.last_look {
            look.record_look(scope, input);
            return look.handle(scope.shared, input);
        }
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

    /// Passes messages between the lead and its subagents until none is left, and winds up if the lead is done.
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
                    None => break,
                },
            }
        }
        if self.lead.outcome().is_some() && self.last_look.is_none() {
            self.last_look = Some(call::end_job_watch(scope));
        }
    }

    /// Removes a subagent whose turn is over, and returns the answer to its task.
    fn take_finished(&mut self) -> Option<Input> {
        let mut subagents = self.subagents.iter().enumerate();
        let (index, outcome) = subagents.find_map(|(index, subagent)| Some((index, subagent.outcome()?)))?;
        Some(Input::Finished(self.subagents.remove(index).task, outcome))
    }
}

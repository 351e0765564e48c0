//! A subagent: one turn of a fresh conversation, on the lead's approvals and budgets.

use super::Stop;
use super::machine::Turn;
use crate::Input;
use crate::agent::Agent;
use crate::conversation::{Commands, Conversation, Message, Occasion};
use crate::front_end::Ending;
use crate::id::TaskId;
use crate::mode::{Mode, Role};
use crate::scope::{Assignment, Owner, Scope, Shared};
use crate::tool::{Fact, Outcome};

/// The work that one call of `agent` has started.
pub struct Subagent {
    pub task: TaskId,
    owner: Owner,
    agent: Agent,
    conversation: Conversation,
    turn: Turn,
    /// What the lead knew of its commands when the subagent began.
    lead_commands: Commands,
}

impl Subagent {
    /// Starts the `task` that the `lead` asked for.
    pub fn start(lead: &mut Scope, task: TaskId, Assignment { call, arguments, named, model }: Assignment) -> Self {
        let archive = format!("{}-{}", lead.conversation.last, task.0).into();
        let owner = Owner::Subagent { task, call, archive, user_requests: lead.user_requests().clone() };
        let only_reads = arguments.read_only || named.as_ref().is_some_and(|named| named.read_only);
        let mode = if only_reads { Mode::Plan } else { Mode::Work };
        let agent = Agent::new(&lead.shared.setup, model, mode, Role::Subagent, named.as_ref());
        let lead_commands = lead.conversation.facts.commands.clone();
        let mut conversation = Conversation::default();
        conversation.facts.commands = lead_commands.for_subagent();
        let mut scope = Scope { shared: lead.shared, agent: &agent, conversation: &mut conversation, owner: &owner };
        let turn = Turn::start(&mut scope, Message { text: arguments.task, ..Message::default() });
        Self { task, owner, agent, conversation, turn, lead_commands }
    }

    pub fn handle(&mut self, shared: &mut Shared, input: &Input) {
        let (turn, mut scope) = self.turn_in_scope(shared);
        turn.handle(&mut scope, input);
    }

    pub fn cancel(&mut self, shared: &mut Shared) {
        let (turn, mut scope) = self.turn_in_scope(shared);
        turn.stop(&mut scope, Stop::INTERRUPTED);
    }

    /// What the lead is told. `None` until the turn is over.
    pub fn outcome(&self) -> Option<Outcome> {
        let (stop, answer) = (self.turn.outcome()?, self.turn.answer());
        let mut outcome = if stop.ending == Ending::Completed {
            Outcome::success(answer)
        } else {
            let why = stop.reason.as_deref().unwrap_or("It was interrupted.");
            Outcome::failure(format!("The subagent did not finish. {why}\n{answer}").trim_end())
        };
        // The reason for which the user denied one of its calls holds for the lead too.
        for saying in self.conversation.facts.words.sayings() {
            if let (Occasion::Response { to }, Some(words)) = (&saying.occasion, &saying.text) {
                let words = format!("The subagent called {to}. {words}");
                outcome.text = format!("{}\n\n{words}", outcome.text).into();
                outcome.facts.push(Fact::UserSaid(words.into()));
            }
        }
        outcome.commands = self.conversation.facts.commands.news_for_lead(&self.lead_commands);
        Some(outcome)
    }

    fn turn_in_scope<'a>(&'a mut self, shared: &'a mut Shared) -> (&'a mut Turn, Scope<'a>) {
        let Self { owner, agent, conversation, turn, .. } = self;
        (turn, Scope { shared, agent, conversation, owner })
    }
}

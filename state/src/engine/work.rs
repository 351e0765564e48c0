//! The one thing at a time that may add to the session's conversation.

use std::sync::Arc;

use super::expansion::Expansion;
use super::shell::Shell;
use crate::agent::Agent;
use crate::call::{self, Sequence};
use crate::compaction::{self, Compaction, Start};
use crate::conversation::Conversation;
use crate::extension::Piece;
use crate::front_end::{Activity, Ending, Event, TurnReport};
use crate::id::QueryId;
use crate::model::Model;
use crate::query::{Compare, Found};
use crate::scope::{Owner, Scope, Shared, TurnAccount};
use crate::turn::{Stop, Team, check_cost};
use crate::usage::{UsageReport, percent};
use crate::{Input, Time};

/// What the session's conversation is in use for.
pub enum Work {
    Idle,
    /// With the lead as it was when the turn began.
    Turn(Box<Team>, Agent),
    /// The turn is over. Its report waits for this query, if any, to count the lines of its receipt.
    Report(Box<TurnReport>, Option<QueryId>, AfterTurn),
    TurnEndHooks(Box<Sequence>, AfterTurn),
    /// A compaction between turns. One that follows a turn by itself must end by that turn's deadline.
    Compaction(Box<Compaction>, Option<Time>),
    UserCommand(Shell),
    Expansion(Box<Expansion>),
}

/// Whether the end of a turn is followed by a check for compaction.
#[derive(Clone, Copy)]
pub enum AfterTurn {
    CompactBy(Option<Time>),
    /// The turn was stopped, so nobody wants more spent. The next turn checks before it asks.
    NoCompaction,
}

/// Runs `work` on the session's conversation, with the agent that would lead the next turn.
pub fn between_turns<T>(shared: &mut Shared, conversation: &mut Conversation, work: impl FnOnce(&mut Scope) -> T) -> T {
    let agent = shared.setup.lead().clone();
    work(&mut Scope { shared, agent: &agent, conversation, owner: &Owner::Lead })
}

impl Work {
    /// Starts a turn with the first queued message.
    pub fn turn(shared: &mut Shared, conversation: &mut Conversation) -> Self {
        shared.account.begin_turn(shared.now);
        let message = shared.queue.remove(0);
        between_turns(shared, conversation, |scope| Self::Turn(Team::start(scope, message).into(), scope.agent.clone()))
    }

    pub fn compaction(start: Start, deadline: Option<Time>) -> Self {
        if let Start::Running(compaction) = start { Self::Compaction(compaction, deadline) } else { Self::Idle }
    }

    pub fn user_command(shared: &mut Shared, command: &str) -> Self {
        Self::UserCommand(Shell::start(shared, command.into()))
    }

    pub fn expansion(shared: &mut Shared, conversation: &mut Conversation, line: String, pieces: Vec<Piece>) -> Self {
        shared.account.begin_turn(shared.now);
        between_turns(shared, conversation, |scope| Self::Expansion(Expansion::start(scope, line, pieces).into()))
    }

    pub fn is_idle(&self) -> bool {
        matches!(self, Self::Idle)
    }

    /// A running turn takes up another model with its next request, and keeps its prompt.
    pub fn switch_model(&mut self, model: &Arc<Model>) {
        if let Self::Turn(_, agent) = self {
            agent.model = model.clone();
        }
    }

    pub fn handle(&mut self, shared: &mut Shared, conversation: &mut Conversation, input: &Input) {
        let has_ended = match self {
            Self::Idle => false,
            Self::Turn(team, agent) => {
                team.handle(&mut Scope { shared, agent, conversation, owner: &Owner::Lead }, input);
                false
            }
            Self::Report(report, query, _) => {
                if let Input::Found(id, found) = input
                    && query.take_if(|query| query == id).is_some()
                    && let Ok(Found::Compare(files)) = found
                {
                    report.receipt.recount(files);
                }
                false
            }
            Self::TurnEndHooks(hooks, _) => {
                if let Input::Changed(task, changes) = input
                    && hooks.task() == Some(*task)
                {
                    between_turns(shared, conversation, |scope| scope.record_changes(None, changes));
                }
                hooks.handle(shared, input);
                false
            }
            Self::Compaction(_, Some(deadline)) if shared.now >= *deadline => return self.stop(shared, conversation),
            Self::Compaction(compaction, _) => {
                between_turns(shared, conversation, |scope| compaction.handle(scope, input).is_some())
            }
            Self::UserCommand(shell) => between_turns(shared, conversation, |scope| shell.handle(scope, input)),
            Self::Expansion(expansion) => {
                between_turns(shared, conversation, |scope| expansion.handle(scope, input));
                false
            }
        };
        if has_ended {
            *self = Self::Idle;
        }
    }

    pub fn stop(&mut self, shared: &mut Shared, conversation: &mut Conversation) {
        match self {
            Self::Idle => {}
            Self::Turn(team, agent) => {
                team.stop(&mut Scope { shared, agent, conversation, owner: &Owner::Lead }, Stop::INTERRUPTED);
            }
            Self::Report(_, query, after) => (*query, *after) = (None, AfterTurn::NoCompaction),
            Self::TurnEndHooks(hooks, after) => {
                hooks.cancel(shared);
                *after = AfterTurn::NoCompaction;
            }
            Self::Compaction(compaction, _) => {
                between_turns(shared, conversation, |scope| compaction.cancel(scope));
                *self = Self::Idle;
            }
            Self::UserCommand(shell) => shell.cancel(shared),
            Self::Expansion(expansion) => between_turns(shared, conversation, |scope| expansion.cancel(scope)),
        }
    }

    /// Goes from a turn that is over to its report and its hooks, and from those to its compaction. Tells whether it moved.
    pub fn move_on(&mut self, shared: &mut Shared, conversation: &mut Conversation, run_hooks: bool) -> bool {
        *self = match &*self {
            Self::Turn(team, _) if let Some(stop) = team.outcome() => {
                let TurnAccount { model_calls, tool_calls, denied, .. } = shared.account.turn;
                let (Stop { ending, reason }, answer) = (stop.clone(), team.lead.answer().into());
                let usage = self.usage(shared, conversation);
                let TurnAccount { started, tally, .. } = &shared.account.turn;
                let receipt = tally.receipt(shared.now.since(*started));
                let files = tally.repeated(&receipt.files);
                let comparison = (!files.is_empty()).then(|| Compare {
                    session: shared.session.clone(),
                    root: shared.setup.workspace.covered_root().clone(),
                    files,
                    with_hunks: false,
                });
                let report = TurnReport { ending, reason, answer, denied, model_calls, tool_calls, usage, receipt };

                let may_compact =
                    ending == Ending::Completed && !team.lead.compaction_failed() && check_cost(shared).is_ok();
                let after = if may_compact { AfterTurn::CompactBy(team.deadline) } else { AfterTurn::NoCompaction };
                Self::Report(report.into(), comparison.map(|query| shared.query(query.into())), after)
            }
            &Self::Report(ref report, None, after) => {
                shared.emit(Event::TurnFinished(TurnReport::clone(report).into()));
                shared.save_due = true;
                match run_hooks.then(|| call::at_turn_end(shared, report)).flatten() {
                    Some(hooks) => Self::TurnEndHooks(hooks.into(), after),
                    None => after.begin(shared, conversation),
                }
            }
            Self::TurnEndHooks(hooks, after) if hooks.is_done() => {
                call::turn_end_failures(hooks).for_each(|failure| shared.note(failure));
                call::go_on_if_wished(shared, hooks);
                after.begin(shared, conversation)
            }
            Self::Expansion(expansion) if expansion.is_done() => Self::Idle,
            _ => return false,
        };
        true
    }

    pub fn activity(&self) -> Option<Activity> {
        match self {
            Self::Idle => None,
            Self::Turn(team, _) => Some(team.lead.activity()),
            Self::Compaction(..) => Some(Activity::Compacting),
            Self::Report(..) | Self::TurnEndHooks(..) | Self::UserCommand(_) | Self::Expansion(_) => {
                Some(Activity::RunningTools)
            }
        }
    }

    pub fn usage(&self, shared: &Shared, conversation: &Conversation) -> UsageReport {
        let Shared { setup, account, .. } = shared;
        let agent = if let Self::Turn(_, agent) = self { agent } else { setup.lead() };
        let window = setup.shown_window(&agent.model).size;
        let context = conversation.shown_size(&agent.basis(setup));
        let percent = percent(context, window).unwrap_or(100);
        UsageReport { context, window, percent, turn: account.turn.usage, session: account.total }
    }
}

impl AfterTurn {
    fn begin(self, shared: &mut Shared, conversation: &mut Conversation) -> Work {
        let Self::CompactBy(deadline) = self else { return Work::Idle };
        between_turns(shared, conversation, |scope| {
            compaction::prune_and_trim(scope);
            Work::compaction(Compaction::if_due(scope), deadline)
        })
    }
}

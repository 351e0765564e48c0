//! The one thing at a time that may add to the session's conversation.

use super::shell::Shell;
use crate::compaction::{self, Compaction, Start};
use crate::context::{Context, TurnAccount};
use crate::conversation::Conversation;
use crate::front_end::{Activity, Ending, Event, TurnReport};
use crate::prompt::Prompt;
use crate::turn::{Stop, Turn};
use crate::usage::UsageReport;
use crate::{Input, Time};

pub enum Work {
    Idle,
    Turn(Box<Turn>),
    /// Between turns, by `/compact` or by itself, and then within the time that the turn had left.
    Compaction(Box<Compaction>, Option<Time>),
    Shell(Shell),
}

impl Work {
    pub fn compaction(start: Start, deadline: Option<Time>) -> Self {
        if let Start::Running(compaction) = start { Self::Compaction(compaction, deadline) } else { Self::Idle }
    }

    /// Starts a turn with the first queued message.
    pub fn turn(cx: &mut Context, conversation: &mut Conversation) -> Self {
        cx.account.turn = TurnAccount::default();
        let (message, prompt) = (cx.queue.remove(0), cx.setup.prompt.clone());
        Self::Turn(Box::new(Turn::start(cx, conversation, prompt, message)))
    }

    pub fn is_idle(&self) -> bool {
        matches!(self, Self::Idle)
    }

    pub fn handle(&mut self, cx: &mut Context, conversation: &mut Conversation, input: &Input) {
        let ended = match self {
            Self::Idle => false,
            Self::Turn(turn) => return turn.handle(cx, conversation, input),
            Self::Compaction(_, Some(deadline)) if cx.now >= *deadline => return self.stop(cx, conversation),
            Self::Compaction(compaction, _) => compaction.handle(cx, conversation, input).is_some(),
            Self::Shell(shell) => shell.handle(cx, conversation, input),
        };
        if ended {
            *self = Self::Idle;
        }
    }

    pub fn stop(&mut self, cx: &mut Context, conversation: &mut Conversation) {
        match self {
            Self::Idle => {}
            Self::Turn(turn) => turn.stop(cx, conversation, Stop::INTERRUPTED),
            Self::Compaction(compaction, _) => {
                compaction.cancel(cx);
                *self = Self::Idle;
            }
            Self::Shell(shell) => shell.cancel(cx),
        }
    }

    /// Reports a turn that is over and compacts after it.
    pub fn collect(&mut self, cx: &mut Context, conversation: &mut Conversation) -> Option<TurnReport> {
        let Self::Turn(turn) = self else { return None };
        let Stop { ending, reason } = turn.outcome().cloned()?;
        if let Some(reason) = reason {
            cx.error(reason);
        }
        let TurnAccount { model_calls, tool_calls, denied, .. } = cx.account.turn;
        let usage = usage(cx, conversation, turn.prompt());
        let report = TurnReport { ending, answer: turn.answer().into(), denied, model_calls, tool_calls, usage };
        cx.emit(Event::TurnFinished(report.clone()));
        cx.save();

        // After any other ending, nobody wants more spent; the next turn checks before it asks.
        *self = if ending == Ending::Completed && !turn.compaction_failed() {
            compaction::tidy(cx, conversation);
            Self::compaction(Compaction::if_due(cx, conversation, &cx.setup.prompt.clone()), turn.deadline)
        } else {
            Self::Idle
        };
        Some(report)
    }

    pub fn activity(&self) -> Option<Activity> {
        match self {
            Self::Idle => None,
            Self::Turn(turn) => Some(turn.activity()),
            Self::Compaction(..) => Some(Activity::Compacting),
            Self::Shell(_) => Some(Activity::RunningTools),
        }
    }

    pub fn usage(&self, cx: &Context, conversation: &Conversation) -> UsageReport {
        usage(cx, conversation, if let Self::Turn(turn) = self { turn.prompt() } else { &cx.setup.prompt })
    }
}

fn usage(cx: &Context, conversation: &Conversation, prompt: &Prompt) -> UsageReport {
    let window = cx.setup.real_window().size;
    let context = conversation.shown_size(&cx.setup, prompt);
    let percent = crate::usage::percent(context, window).unwrap_or(100);
    UsageReport { context, window, percent, turn: cx.account.turn.usage, session: cx.account.total }
}

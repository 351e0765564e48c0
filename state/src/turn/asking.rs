//! Getting one reply to a conversation: make room, send it, and mend what the provider objects to.
//!
//! A round begins with this, and a side question is nothing else.

use std::mem;

use super::reply::{self, KeptReply};
use super::{Stop, budget, overflow, truncation};
use crate::compaction::{self, Compaction, Start};
use crate::conversation::{Author, Content, Item, Message, Revision};
use crate::exchange::{Empty, Exchange, Progress};
use crate::front_end::{Activity, Ending, Event};
use crate::request::{Completion, Delta, ErrorKind, ModelError, Request};
use crate::scope::{Owner, Scope};
use crate::spending::PaidWork;
use crate::too_long::Resends;
use crate::{Input, tool};

/// A conversation that waits for its next reply.
pub struct Asking {
    phase: Phase,
    pub compacts: Compacts,
    resends: Resends,
    has_dropped_reasoning: bool,
}

/// When a conversation is compacted before it is sent.
#[derive(Clone, Copy, PartialEq)]
pub enum Compacts {
    WhenDue,
    /// For a copy, which shares the provider's cache with its original for as long as it is left alone.
    OnlyToFit,
    /// A compaction has failed, and a turn makes no second attempt.
    NoMore,
}

enum Phase {
    Compacting(Box<Compaction>),
    /// With the text that has streamed so far.
    Streaming(Exchange, String),
}

impl Asking {
    pub fn start(scope: &mut Scope, mut compacts: Compacts) -> Result<Self, Stop> {
        let phase = prepare(scope, &mut compacts)?;
        Ok(Self { phase, compacts, resends: Resends(1), has_dropped_reasoning: false })
    }

    pub fn handle(&mut self, scope: &mut Scope, input: &Input) -> Option<Result<KeptReply, Stop>> {
        let next = match &mut self.phase {
            Phase::Compacting(compaction) => {
                if compaction.handle(scope, input)?.is_err() {
                    self.compacts = Compacts::NoMore;
                }
                // The user may have written, or switched to a smaller model, while it ran.
                let is_ready = !has_follow_up(scope) && scope.window().fits(scope.size());
                if is_ready { send(scope) } else { prepare(scope, &mut self.compacts) }
            }
            Phase::Streaming(exchange, streamed) => match exchange.handle(scope, input)? {
                Progress::Streamed(delta) => {
                    show(scope, delta, streamed);
                    return None;
                }
                Progress::Restarting => {
                    streamed.clear();
                    return None;
                }
                Progress::Ended(Ok(completion)) => {
                    let request = exchange.request.clone();
                    let Err(error) = truncation::check(scope, &completion) else {
                        return Some(Ok(reply::keep(scope, request.model.id.clone(), completion)));
                    };
                    // The model has not seen all of its task, so nothing that it wrote is kept or run.
                    reply::keep(scope, request.model.id.clone(), Completion::default());
                    self.mend(scope, &request, error).and_then(|()| prepare(scope, &mut self.compacts))
                }
                Progress::Ended(Err(error)) => {
                    let request = exchange.request.clone();
                    self.mend(scope, &request, error).and_then(|()| prepare(scope, &mut self.compacts))
                }
            },
        };
        match next {
            Ok(phase) => self.phase = phase,
            Err(stop) => return Some(Err(stop)),
        }
        None
    }

    /// Keeps the text that has streamed so far.
    pub fn interrupt(&self, scope: &mut Scope) {
        match &self.phase {
            Phase::Compacting(compaction) => compaction.cancel(scope),
            Phase::Streaming(exchange, streamed) => {
                exchange.cancel(scope);
                let parts = vec![Content::Text(streamed.as_str().into()).into()];
                reply::keep(scope, exchange.request.model.id.clone(), Completion { parts, ..Completion::default() });
            }
        }
    }

    pub fn activity(&self) -> Activity {
        match &self.phase {
            Phase::Compacting(_) => Activity::Compacting,
            Phase::Streaming(exchange, _) if exchange.is_backing_off() => Activity::BackingOff,
            Phase::Streaming(..) => Activity::Requesting,
        }
    }

    /// Changes the conversation so that sending it again may succeed, or says why nothing would help.
    fn mend(&mut self, scope: &mut Scope, request: &Request, error: ModelError) -> Result<(), Stop> {
        if error.kind == ErrorKind::StaleReasoning && !mem::replace(&mut self.has_dropped_reasoning, true) {
            scope.record(Item::Revision(Revision::DropOpaque));
            return Ok(());
        }
        if error.kind == ErrorKind::TooLarge && compaction::shed_images(scope) {
            return Ok(());
        }
        let Some(refusal) = self.resends.after(scope, request, &error) else {
            return Err(Stop::because(Ending::Failed, error.message));
        };
        scope.conversation.recount(refusal.counted);
        if refusal.may_resend { Ok(()) } else { Err(overflow::give_up(scope, Some(&error.message))) }
    }
}

fn has_follow_up(scope: &Scope) -> bool {
    scope.is_lead() && !scope.shared.queue.is_empty() && scope.shared.files_awaited == 0
}

/// Takes in queued messages and makes room, then sends.
fn prepare(scope: &mut Scope, compacts: &mut Compacts) -> Result<Phase, Stop> {
    while has_follow_up(scope) {
        let message = Message { author: Author::FollowUp, ..scope.shared.queue.remove(0) };
        // A follow-up that is too long costs only itself: the task goes on.
        if let Err(Stop { reason: Some(reason), .. }) = overflow::admit(scope, message) {
            scope.shared.error(reason);
        }
    }
    scope.record_job_notices();
    bind(scope);
    if *compacts == Compacts::OnlyToFit && scope.size() <= scope.window().usable() {
        return send(scope);
    }
    compaction::prune_and_trim(scope);
    compaction::clear_if_due(scope);
    if *compacts != Compacts::NoMore {
        match Compaction::if_due(scope) {
            Start::Running(compaction) => return Ok(Phase::Compacting(compaction)),
            Start::Over(Ok(())) => {}
            Start::Over(Err(_)) => *compacts = Compacts::NoMore,
        }
    }
    send(scope)
}

fn bind(scope: &mut Scope) {
    if scope.conversation.bind(&scope.agent.basis(&scope.shared.setup)) {
        scope.save();
    }
}

fn send(scope: &mut Scope) -> Result<Phase, Stop> {
    bind(scope);
    scope.widen_until(|scope| scope.size() <= scope.window().usable());
    if !scope.window().fits(scope.size()) {
        return Err(overflow::give_up(scope, None));
    }
    let work = match scope.owner {
        Owner::Lead => PaidWork::Round,
        Owner::Subagent { .. } => PaidWork::Subagent,
        Owner::Private => PaidWork::SideQuestion,
    };
    if work != PaidWork::SideQuestion {
        // A summary may have spent the rest since the round began.
        budget::check_cost(scope.shared)?;
    }
    let request = scope.next_request();
    scope.conversation.cache.note_dials(format!("{:?} {:?} {:?}", request.thinking, request.tier, request.speed));
    let exchange = Exchange::start(scope, request, work, Empty::Retry);
    scope.emit(Event::ModelRoundOpened);
    Ok(Phase::Streaming(exchange, String::new()))
}

fn show(scope: &mut Scope, mut delta: Delta, streamed: &mut String) {
    match &mut delta {
        Delta::Text(text) => streamed.push_str(text),
        Delta::Call(name) => *name = tool::title(name),
        Delta::Reasoning(_) => {}
    }
    scope.emit(Event::StreamReceived(delta));
}

//! The Approve stage of a call that does not pass by itself: the reviewer decides, or the user does.

use super::review::{Review, Ruling};
use crate::Input;
use crate::approval::Concern;
use crate::effect::Preference;
use crate::front_end::{Answer, ApprovalAsk, Ask, Clearance, Event, Lasting};
use crate::id::AskId;
use crate::scope::{Scope, Shared};
use crate::tool::{Fact, Outcome};

const DENIED: &str = "The user denied this call.";

/// A call that somebody is deciding on.
pub struct Approval {
    ask: ApprovalAsk,
    decider: Decider,
}

enum Decider {
    Reviewer(Box<Review>),
    User(AskId),
}

/// Who let the call run, or what the model is told of a denial.
pub type Decision = Result<Clearance, Outcome>;

impl Approval {
    pub fn by_user(scope: &mut Scope, ask: ApprovalAsk) -> Self {
        Self { decider: ask_user(scope, &ask), ask }
    }

    /// The user is asked if the reviewer cannot decide.
    pub fn by_reviewer(scope: &mut Scope, ask: ApprovalAsk) -> Self {
        let decider = match Review::start(scope, &ask.call.written, &ask.concern) {
            Ok(review) => {
                scope.emit(Event::CallUnderReview { call: ask.call.id().clone() });
                Decider::Reviewer(Box::new(review))
            }
            Err(why) => fall_back_on_user(scope, &ask, &why),
        };
        Self { ask, decider }
    }

    pub fn handle(&mut self, scope: &mut Scope, input: &Input) -> Option<Decision> {
        match &mut self.decider {
            Decider::User(id) => Some(answered(scope.shared, &self.ask.concern, input.answer_to(*id)?)),
            Decider::Reviewer(review) => match review.handle(scope, input)? {
                Ruling::Allow => Some(Ok(Clearance::Reviewer)),
                Ruling::Deny(reason) => Some(Err(Outcome::failure(format!("The reviewer denied this call: {reason}")))),
                Ruling::Undecided(why) => {
                    self.decider = fall_back_on_user(scope, &self.ask, &why);
                    None
                }
            },
        }
    }

    pub fn cancel(&self, scope: &mut Scope) {
        match &self.decider {
            Decider::Reviewer(review) => review.cancel(scope),
            Decider::User(id) => scope.shared.withdraw(*id),
        }
    }
}

fn ask_user(scope: &mut Scope, ask: &ApprovalAsk) -> Decider {
    Decider::User(scope.shared.ask(Ask::Approval(Box::new(ask.clone()))))
}

fn fall_back_on_user(scope: &mut Scope, ask: &ApprovalAsk, why: &str) -> Decider {
    scope.note(format!("The reviewer did not decide: {why}"));
    ask_user(scope, ask)
}

fn answered(shared: &mut Shared, concern: &Concern, answer: &Answer) -> Decision {
    if *answer == Answer::AllowUnsandboxed {
        return Ok(Clearance::UserUnsandboxed);
    }
    let Answer::Allow(lasting) = answer else {
        shared.account.turn.denied = true;
        let denial = match answer {
            Answer::Deny(Some(reason)) => Outcome::failure(format!("{DENIED} {reason}")).said_by_user(),
            _ => Outcome::failure(DENIED),
        };
        return Err(denial.with(Fact::Denied).with(Fact::ForModel(DENIED.into())));
    };
    for grant in concern.grants.iter().cloned() {
        match lasting {
            Lasting::Once => {}
            Lasting::Session => shared.setup.change().grants.push(grant),
            Lasting::Workspace => {
                shared.setup.change().workspace.grants.push(grant.clone());
                let workspace = shared.setup.workspace.path.clone();
                shared.remember(Preference::Grant { workspace, grant, granted: true });
            }
        }
    }
    Ok(Clearance::User)
}

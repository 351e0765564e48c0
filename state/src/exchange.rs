//! One model request with its retries. A round, a summary, a review and a side question are each one of these.

use std::sync::Arc;
use std::time::Duration;

use crate::conversation::Part;
use crate::front_end::Event;
use crate::id::RequestId;
use crate::request::{Completion, Delta, ErrorKind, Finish, ModelError, Request};
use crate::scope::Scope;
use crate::settings::Retry;
use crate::spending::PaidWork;
use crate::text::count;
use crate::{Effect, Input, Time};

/// A provider that asks for a longer wait than this is as good as closed, and the user should hear so.
const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);

/// A request that is streaming, or waiting to be sent again. It adds what each attempt costs to the account.
pub struct Exchange {
    pub request: Arc<Request>,
    work: PaidWork,
    empty: Empty,
    attempt: Attempt,
    retries: u32,
}

/// What to do about a reply with no text and no call.
#[derive(Clone, Copy, PartialEq)]
pub enum Empty {
    Retry,
    Accept,
}

enum Attempt {
    Streaming(RequestId),
    BackingOff(Time),
}

/// What an input has meant for an [`Exchange`].
pub enum Progress {
    Streamed(Delta),
    /// What has streamed is void.
    Restarting,
    Ended(Result<Completion, ModelError>),
}

impl Exchange {
    pub fn start(scope: &mut Scope, request: Request, work: PaidWork, empty: Empty) -> Self {
        let request = Arc::new(request);
        Self { attempt: send(scope, &request), request, work, empty, retries: 0 }
    }

    pub fn is_backing_off(&self) -> bool {
        matches!(self.attempt, Attempt::BackingOff(_))
    }

    pub fn handle(&mut self, scope: &mut Scope, input: &Input) -> Option<Progress> {
        match (&self.attempt, input) {
            (Attempt::Streaming(own), Input::Streamed(id, delta)) if id == own => {
                Some(Progress::Streamed(delta.clone()))
            }
            (Attempt::Streaming(own), Input::Replied(id, result)) if id == own => {
                Some(match result.clone().and_then(|completion| self.accept(scope, completion)) {
                    Ok(completion) => Progress::Ended(Ok(completion)),
                    Err(error) => self.retry(scope, error),
                })
            }
            (Attempt::BackingOff(until), Input::Wake) if scope.shared.now >= *until => {
                self.attempt = send(scope, &self.request);
                None
            }
            _ => None,
        }
    }

    /// As [`handle`](Self::handle), for a caller that shows nothing while the reply streams.
    pub fn result(&mut self, scope: &mut Scope, input: &Input) -> Option<Result<Completion, ModelError>> {
        if let Progress::Ended(result) = self.handle(scope, input)? { Some(result) } else { None }
    }

    pub fn cancel(&self, scope: &mut Scope) {
        if let Attempt::Streaming(id) = self.attempt {
            scope.shared.effect(Effect::CancelRequest(id));
        }
    }

    fn accept(&self, scope: &mut Scope, mut completion: Completion) -> Result<Completion, ModelError> {
        scope.bill(&self.request, self.work, &mut completion);
        completion.notes.drain(..).for_each(|note| scope.shared.note(note));
        let says_something = completion.parts.iter().any(Part::says_something);
        if says_something || completion.finish != Finish::Stop || self.empty == Empty::Accept {
            return Ok(completion);
        }
        let message = format!("{} sent an empty reply.", self.request.model.id);
        Err(ModelError { kind: ErrorKind::Transient { retry_after: None }, message })
    }

    fn retry(&mut self, scope: &mut Scope, error: ModelError) -> Progress {
        let policy = scope.shared.setup.settings.retry;
        let (ErrorKind::Transient { retry_after }, true) = (error.kind, policy.enabled) else {
            return Progress::Ended(Err(error));
        };
        let asked = retry_after.unwrap_or_default();
        let give_up = |why: String| {
            let message = format!("{}\n{why} Try again later, or with another model.", error.message);
            Progress::Ended(Err(ModelError { kind: error.kind, message }))
        };
        if asked > LONGEST_WAIT {
            return give_up(format!("The provider asks to wait {} minutes.", asked.as_secs() / 60));
        }
        if self.retries >= policy.maximum_retries {
            return give_up(format!("Gave up after {}.", count(self.retries as usize + 1, "attempt")));
        }
        let delay = backoff(&policy, self.retries, scope.shared.random.f64_inclusive()).max(asked);
        // Time is kept in whole milliseconds, and a retry must never be early.
        let until = scope.shared.now + delay + Duration::from_millis(1);
        self.retries += 1;
        self.attempt = Attempt::BackingOff(until);
        scope.emit(Event::RetryScheduled {
            attempt: self.retries,
            of: policy.maximum_retries,
            delay,
            error: error.message,
        });
        scope.shared.effect(Effect::Wake(until));
        Progress::Restarting
    }
}

fn send(scope: &mut Scope, request: &Arc<Request>) -> Attempt {
    let id = scope.shared.new_request_id();
    scope.shared.effect(Effect::Request(id, request.clone()));
    Attempt::Streaming(id)
}

/// The wait before retry number `retries + 1`, given a `chance` from 0 to 1.
fn backoff(policy: &Retry, retries: u32, chance: f64) -> Duration {
    let grown = policy.initial_delay_seconds * policy.backoff_factor.powf(retries.into());
    let jitter = 1.0 + policy.jitter_factor * (2.0 * chance - 1.0);
    let seconds = (grown.min(policy.maximum_delay_seconds) * jitter).min(policy.maximum_delay_seconds);
    Duration::from_millis((seconds * 1000.0) as u64)
}

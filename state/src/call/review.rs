//! Asking a model whether a call may run. Only a plain yes allows it.

use std::fmt::Write;
use std::time::Duration;

use crate::approval::Concern;
use crate::conversation::Call;
use crate::exchange::{Empty, Exchange};
use crate::extension::Purpose;
use crate::helper::Helper;
use crate::request::{Completion, Finish};
use crate::scope::Scope;
use crate::spending::PaidWork;
use crate::text::preview;
use crate::tokens::{Tokens, estimate};
use crate::{Effect, Input, Time, prompt};

const TIME_LIMIT: Duration = Duration::from_secs(60);
/// Room to think, for a model that does.
const REPLY_TOKENS: Tokens = 4_096;
const REASON_LENGTH: usize = 600;

/// The request to the reviewer, which sees what the user asked for and the call, but no output of any tool.
pub struct Review {
    exchange: Exchange,
    deadline: Time,
}

/// What the reviewer's reply comes to.
pub enum Ruling {
    Allow,
    Deny(String),
    /// The user must decide, for this reason.
    Undecided(String),
}

impl Review {
    pub fn start(scope: &mut Scope, call: &Call, concern: &Concern) -> Result<Self, String> {
        let mut text = format!(
            "Workspace: {}\n\nThe user's requests, oldest first:\n",
            scope.shared.setup.workspace.path.display()
        );
        for request in scope.user_requests() {
            let _ = writeln!(text, "<request>\n{request}\n</request>");
        }
        if let Some(warning) = &concern.warning {
            let _ = writeln!(text, "\nNote: {warning}");
        }
        // As one line of JSON, the arguments cannot pose as the end of the call.
        let arguments: serde_json::Value = serde_json::from_str(&call.arguments).unwrap_or_default();
        let _ = write!(text, "\nThe call:\n{} {arguments}", call.name);

        let system = prompt::text(&scope.shared.setup, Purpose::Review);
        let size = estimate(&system) + estimate(&text);
        let mut request = scope.helper_request(Helper::Reviewer, &system, text, REPLY_TOKENS);
        let window = scope.shared.setup.window(&request.model).size;
        request.max_tokens = request.max_tokens.min(window / 4);
        if size + request.max_tokens > window {
            return Err("the call is too long to show it whole.".into());
        }
        let deadline = scope.shared.now + TIME_LIMIT;
        scope.shared.effect(Effect::Wake(deadline));
        Ok(Self { exchange: Exchange::start(scope, request, PaidWork::Review, Empty::Accept), deadline })
    }

    pub fn handle(&mut self, scope: &mut Scope, input: &Input) -> Option<Ruling> {
        if *input == Input::Wake && scope.shared.now >= self.deadline {
            self.cancel(scope);
            return Some(Ruling::Undecided(format!("it gave no answer in {} seconds.", TIME_LIMIT.as_secs())));
        }
        Some(
            self.exchange
                .result(scope, input)?
                .map_or_else(|error| Ruling::Undecided(error.message), |reply| read(&reply)),
        )
    }

    pub fn cancel(&self, scope: &mut Scope) {
        self.exchange.cancel(scope);
    }
}

fn read(completion: &Completion) -> Ruling {
    let text = completion.text();
    let answer = text.trim_matches(|c: char| c.is_whitespace() || "*`".contains(c));
    match answer.split_at_checked("DENY".len()) {
        _ if completion.finish == Finish::Stop && answer.trim_end_matches('.').eq_ignore_ascii_case("ALLOW") => {
            Ruling::Allow
        }
        Some((word, reason)) if word.eq_ignore_ascii_case("DENY") && !reason.starts_with(char::is_alphabetic) => {
            Ruling::Deny(preview(reason.trim_start_matches([':', '*']), REASON_LENGTH))
        }
        _ => Ruling::Undecided("its answer was unclear.".into()),
    }
}

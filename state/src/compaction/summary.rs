//! Asking a model for the summary.

use super::cut::Cut;
use super::history;
use crate::exchange::{Empty, Exchange};
use crate::extension::Purpose;
use crate::helper::Helper;
use crate::model::Thinking;
use crate::request::{Completion, Finish};
use crate::scope::Scope;
use crate::spending::PaidWork;
use crate::tokens::{Tokens, estimate};
use crate::too_long::Resends;
use crate::window::Window;
use crate::{Input, prompt};

/// How often a request that the provider finds too long is made smaller and sent again.
const RESENDS: Resends = Resends(3);
/// For the framing of the system prompt and the message.
const SLACK: Tokens = 16;

/// The request for a summary.
pub struct Summarising {
    exchange: Exchange,
    /// It may fold less than was asked for.
    pub cut: Cut,
    sent: Tokens,
    resends: Resends,
}

impl Summarising {
    /// Summarises the first `head` slots, with the earlier summary, or as many of them as one request can hold.
    pub fn start(scope: &mut Scope, head: usize) -> Result<Self, String> {
        Self::within(scope, head, Tokens::MAX, RESENDS)
    }

    fn within(scope: &mut Scope, head: usize, most: Tokens, resends: Resends) -> Result<Self, String> {
        let (setup, transcript) = (&scope.shared.setup, &scope.conversation.transcript);
        let summariser = scope.helper_model(Helper::Summariser);
        let size = scope.window().size.min(setup.window(summariser).size);
        let window = Window::new(size, &scope.agent.model, setup.settings.compaction_threshold);
        let limit = window.reserve.min(summariser.max_tokens.unwrap_or(Tokens::MAX));
        // Thinking counts against the same limit, and a model that is not told to stop may think for most of it.
        let may_think = summariser.thinks && scope.helper_thinking(Helper::Summariser) != Thinking::Off;
        let tokens = window.summary().min(if may_think { limit / 3 } else { limit / 4 * 3 });
        let closing = format!("\n\nWrite the summary now, in at most {} words.", tokens / 2);

        let system = prompt::text(setup, Purpose::Compact);
        let fixed = estimate(&system) + estimate(&closing) + SLACK;
        let budget = window.usable().min(most).saturating_sub(fixed);
        let earlier = transcript.summary().map(|summary| &*summary.text);
        let slots = transcript.slots();
        let cut = Cut::at(slots, history::longest(earlier, &slots[..head], budget));
        let history = history::render(earlier, &slots[..cut.head], budget).filter(|_| cut.freed > 0).ok_or(format!(
            "a message of yours does not fit in a summary request of {} tokens. Use a model with a larger window for it.",
            budget + fixed
        ))?;

        let sent = fixed + estimate(&history.text);
        let request = scope.helper_request(Helper::Summariser, &system, history.text + &closing, window.reserve);
        if history.squeezed {
            scope.note("The history was shortened to fit the summary request. `recall` still has all of it.");
        }
        Ok(Self { exchange: Exchange::start(scope, request, PaidWork::Summary, Empty::Accept), cut, sent, resends })
    }

    /// The summary's text, or why there is none.
    pub fn handle(&mut self, scope: &mut Scope, input: &Input) -> Option<Result<String, String>> {
        let error = match self.exchange.result(scope, input)? {
            Ok(completion) => return Some(read(&completion)),
            Err(error) => error,
        };
        if !self.resends.after(scope, &self.exchange.request, &error).is_some_and(|refusal| refusal.may_resend) {
            return Some(Err(error.message));
        }
        match Self::within(scope, self.cut.head, self.sent / 4 * 3, self.resends) {
            Ok(smaller) => *self = smaller,
            Err(why) => return Some(Err(why)),
        }
        None
    }

    pub fn cancel(&self, scope: &mut Scope) {
        self.exchange.cancel(scope);
    }
}

fn read(completion: &Completion) -> Result<String, String> {
    let text = completion.text();
    match completion.finish {
        Finish::Length => Err("the summary was cut off by the output limit.".into()),
        Finish::Filtered => Err("a content filter stopped the summary.".into()),
        Finish::Stop if text.trim().is_empty() => Err("the summary came back empty.".into()),
        Finish::Stop => Ok(text.trim().into()),
    }
}

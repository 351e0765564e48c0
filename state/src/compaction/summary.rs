//! Asking a model for the summary.

use super::{Cut, Window, history};
use crate::context::Context;
use crate::conversation::Transcript;
use crate::exchange::{Empty, Exchange};
use crate::extension::Purpose;
use crate::request::{Completion, ErrorKind, Finish, ModelError};
use crate::setup::Helper;
use crate::tokens::{Tokens, estimate};
use crate::{Input, prompt};

/// How often a request that the provider finds too long is made smaller and sent again.
const SHRINKS: u32 = 3;
/// For the framing of the system prompt and the message.
const SLACK: Tokens = 16;

pub struct Summarising {
    exchange: Exchange,
    /// It may fold less than was asked for.
    pub cut: Cut,
    sent: Tokens,
    shrinks: u32,
}

impl Summarising {
    /// Summarises the first `head` slots, with the earlier summary, or as many of them as one request can hold.
    pub fn start(cx: &mut Context, transcript: &Transcript, head: usize) -> Result<Self, String> {
        Self::within(cx, transcript, head, Tokens::MAX)
    }

    fn within(cx: &mut Context, transcript: &Transcript, head: usize, most: Tokens) -> Result<Self, String> {
        let setup = &cx.setup;
        let summariser = setup.helper(Helper::Summariser).unwrap_or(&setup.model);
        let size = setup.window().size.min(setup.window_size(summariser));
        let window = Window::new(size, &setup.model, setup.settings.compaction_threshold);
        let tokens = window.summary().min(summariser.max_tokens.map_or(Tokens::MAX, |most| most / 4 * 3));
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
        let request =
            setup.helper_request(Helper::Summariser, &cx.session, &system, history.text + &closing, window.reserve);
        if history.squeezed {
            cx.note("The history was shortened to fit the summary request. `recall` still has all of it.");
        }
        Ok(Self { exchange: Exchange::start(cx, request, Empty::Accept), cut, sent, shrinks: 0 })
    }

    /// The summary's text, or why there is none.
    pub fn handle(
        &mut self,
        cx: &mut Context,
        transcript: &Transcript,
        input: &Input,
    ) -> Option<Result<String, String>> {
        let refusal = match self.exchange.result(cx, input)? {
            Ok(completion) => return Some(read(&completion)),
            Err(ModelError { kind: kind @ (ErrorKind::Overflow { .. } | ErrorKind::TooLarge), .. })
                if self.shrinks < SHRINKS =>
            {
                kind
            }
            Err(error) => return Some(Err(error.message)),
        };
        cx.setup.learn(&self.exchange.request, refusal);
        match Self::within(cx, transcript, self.cut.head, self.sent / 4 * 3) {
            Ok(smaller) => *self = Self { shrinks: self.shrinks + 1, ..smaller },
            Err(why) => return Some(Err(why)),
        }
        None
    }

    pub fn cancel(&self, cx: &mut Context) {
        self.exchange.cancel(cx);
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

//! Asking a model for the summary.

use super::{Window, history};
use crate::Input;
use crate::context::Context;
use crate::conversation::Transcript;
use crate::exchange::{Empty, Exchange};
use crate::extension::Purpose;
use crate::model::{Completion, ErrorKind, Finish, ModelError};
use crate::prompt;
use crate::setup::Helper;
use crate::tokens::{Tokens, estimate};

/// How often a request that the provider finds too long is made smaller and sent again.
const SHRINKS: u32 = 3;
/// For the framing of the system prompt and the message.
const SLACK: Tokens = 16;

pub struct Summarising {
    exchange: Exchange,
    head: usize,
    sent: Tokens,
    shrinks: u32,
}

impl Summarising {
    /// Summarises the first `head` slots, with the earlier summary.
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
        let history = history::render(earlier, &transcript.slots()[..head], budget)
            .ok_or(format!("your own messages do not fit in a summary request of {} tokens.", budget + fixed))?;

        let sent = fixed + estimate(&history.text);
        let request =
            setup.helper_request(Helper::Summariser, &cx.session, &system, history.text + &closing, window.reserve);
        if history.squeezed {
            cx.note("The history was shortened to fit the summary request. `recall` still has all of it.");
        }
        Ok(Self { exchange: Exchange::start(cx, request, Empty::Accept), head, sent, shrinks: 0 })
    }

    /// The summary's text, or why there is none.
    pub fn handle(
        &mut self,
        cx: &mut Context,
        transcript: &Transcript,
        input: &Input,
    ) -> Option<Result<String, String>> {
        let (window, counted) = match self.exchange.result(cx, input)? {
            Ok(completion) => return Some(read(&completion)),
            Err(error) if self.shrinks == SHRINKS => return Some(Err(error.message)),
            Err(ModelError { kind: ErrorKind::Overflow { window, prompt }, .. }) => (window, prompt),
            Err(ModelError { kind: ErrorKind::TooLarge, .. }) => (None, None),
            Err(error) => return Some(Err(error.message)),
        };
        let counted = counted.unwrap_or(self.sent).max(1);
        let window = cx.setup.learn_window(&self.exchange.request.model, window, counted);
        // The provider may count more than was estimated, so the next try scales by its own figures.
        let share = (window as f64 / counted as f64).min(1.0) * 0.75;
        match Self::within(cx, transcript, self.head, (self.sent as f64 * share) as Tokens) {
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
    let text: String = completion.parts.iter().filter_map(|part| part.text()).collect();
    match completion.finish {
        Finish::Length => Err("the summary was cut off by the output limit.".into()),
        Finish::Filtered => Err("a content filter stopped the summary.".into()),
        Finish::Stop if text.trim().is_empty() => Err("the summary came back empty.".into()),
        Finish::Stop => Ok(text.trim().into()),
    }
}

//! The first half of a round: the request, and what is kept of its reply.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::context::Context;
use crate::conversation::{Call, Content, Conversation, Entry, Item, Part, Reply};
use crate::exchange::{Empty, Exchange, Progress};
use crate::front_end::Event;
use crate::prompt::Prompt;
use crate::request::{Completion, Delta, Finish, ModelError, Request};
use crate::tokens::Tokens;
use crate::usage::Usage;
use crate::{Input, Text};

pub struct Asking {
    exchange: Exchange,
    streamed: String,
}

pub struct Heard {
    pub text: String,
    /// The calls to run.
    pub calls: Vec<Call>,
    /// The reply is no answer: it made or began a call, or said nothing.
    pub unfinished: bool,
}

impl Asking {
    pub fn start(cx: &mut Context, conversation: &Conversation, prompt: &Prompt, size: Tokens) -> Self {
        let request = cx.setup.request(&cx.session, prompt, conversation.transcript.to_send(), size);
        let exchange = Exchange::start(cx, request, Empty::Retry);
        cx.emit(Event::ModelRoundOpened);
        Self { exchange, streamed: String::new() }
    }

    pub fn request(&self) -> &Request {
        &self.exchange.request
    }

    pub fn is_backing_off(&self) -> bool {
        self.exchange.is_backing_off()
    }

    pub fn handle(&mut self, cx: &mut Context, input: &Input) -> Option<Result<Completion, ModelError>> {
        match self.exchange.handle(cx, input)? {
            Progress::Streamed(delta) => {
                if let Delta::Text(text) = &delta {
                    self.streamed.push_str(text);
                }
                cx.emit(Event::StreamReceived(delta));
            }
            Progress::Restarting => self.streamed.clear(),
            Progress::Ended(result) => return Some(result),
        }
        None
    }

    /// Keeps the text that has streamed so far.
    pub fn interrupt(self, cx: &mut Context, conversation: &mut Conversation) {
        self.exchange.cancel(cx);
        self.close(cx, conversation, vec![Content::Text(self.streamed.as_str().into()).into()], None);
    }

    pub fn keep(&self, cx: &mut Context, conversation: &mut Conversation, completion: Completion) -> Heard {
        let Completion { mut parts, finish, mut usage } = completion;
        let has_calls = parts.iter().any(|part| part.call().is_some());
        if has_calls && finish != Finish::Stop {
            // These calls must never run, and neither the count nor the opaque state describes what is left.
            parts = parts.into_iter().filter(|part| part.text().is_some()).map(|part| part.content.into()).collect();
            usage = None;
        }
        name_calls(&mut parts, conversation);
        let reply = self.close(cx, conversation, parts, usage);
        let text = reply.text();
        Heard { calls: reply.calls().cloned().collect(), unfinished: has_calls || text.trim().is_empty(), text }
    }

    fn close(
        &self,
        cx: &mut Context,
        conversation: &mut Conversation,
        parts: Vec<Part>,
        usage: Option<Usage>,
    ) -> Arc<Reply> {
        let reply = Arc::new(Reply { model: self.request().model.id.clone(), parts, usage });
        if reply.parts.iter().any(Part::says_something) {
            cx.record(conversation, Item::Reply(reply.clone()));
        }
        cx.emit(Event::ModelRoundClosed(reply.clone()));
        reply
    }
}

/// Some servers give calls no id, or the same one every time, and results are paired by id.
fn name_calls(parts: &mut [Part], conversation: &Conversation) {
    let rounds = || conversation.entries().filter_map(Entry::round);
    let mut taken = BTreeSet::<Text>::new();
    for (index, part) in parts.iter_mut().enumerate() {
        let Content::Call(call) = &mut part.content else { continue };
        let used = |id: &Text| {
            taken.contains(id) || rounds().flat_map(|round| round.results()).any(|result| result.call == *id)
        };
        let mut spares =
            (index..).map(|index| Text::from(format!("call_{}_{index}", conversation.last.saturating_add(1))));
        while call.id.is_empty() || used(&call.id) {
            call.id = spares.next().unwrap_or_default();
        }
        taken.insert(call.id.clone());
    }
}

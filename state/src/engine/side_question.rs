//! `/btw`: a question answered on a private copy of the conversation, beside whatever else is running.

use std::sync::Arc;

use crate::compaction::{Compaction, Start};
use crate::context::{Context, Scope};
use crate::conversation::{Conversation, Item, Message};
use crate::exchange::{Empty, Exchange};
use crate::front_end::Event;
use crate::prompt::{Prompt, SIDE_QUESTION};
use crate::request::{ErrorKind, ModelError};
use crate::{Input, Text};

pub struct SideQuestion {
    question: Text,
    copy: Conversation,
    /// The session's own, tools and all, so that the provider's cache serves the copy too.
    prompt: Arc<Prompt>,
    phase: Phase,
    /// It has been refused as too long once already.
    resent: bool,
}

enum Phase {
    Compacting(Box<Compaction>),
    Asking(Exchange),
}

impl SideQuestion {
    pub fn start(cx: &mut Context, conversation: &Conversation, question: &str) -> Result<Self, String> {
        let (mut copy, prompt) = (conversation.settled(), cx.setup.prompt.clone());
        let phase = cx.within(Scope::Private, |cx| {
            let text = format!("{SIDE_QUESTION}\n{question}").into();
            cx.record(&mut copy, Item::Message(Arc::new(Message { text, ..Message::default() })));
            prepare(cx, &mut copy, &prompt)
        })?;
        Ok(Self { question: question.into(), copy, prompt, phase, resent: false })
    }

    /// Tells whether it is over.
    pub fn handle(&mut self, cx: &mut Context, input: &Input) -> bool {
        match cx.within(Scope::Private, |cx| self.answer(cx, input)) {
            Ok(None) => return false,
            Ok(Some(answer)) => cx.emit(Event::SideQuestionAnswered { question: self.question.clone(), answer }),
            Err(problem) => cx.error(problem),
        }
        true
    }

    fn answer(&mut self, cx: &mut Context, input: &Input) -> Result<Option<Text>, String> {
        match &mut self.phase {
            Phase::Compacting(compaction) => {
                if compaction.handle(cx, &mut self.copy, input).is_some() {
                    self.phase = ask(cx, &mut self.copy, &self.prompt)?;
                }
                Ok(None)
            }
            Phase::Asking(exchange) => {
                let Some(result) = exchange.result(cx, input) else { return Ok(None) };
                if let Err(ModelError { kind: kind @ ErrorKind::Overflow { .. }, .. }) = result
                    && !std::mem::replace(&mut self.resent, true)
                {
                    self.copy.recount(cx.setup.learn(&exchange.request, kind));
                    self.phase = prepare(cx, &mut self.copy, &self.prompt)?;
                    return Ok(None);
                }
                let answer = result.map_err(|error| error.message)?.text();
                if answer.trim().is_empty() {
                    return Err("The model could not answer that without a tool. Ask it in an ordinary message.".into());
                }
                Ok(Some(answer.into()))
            }
        }
    }

    pub fn cancel(&self, cx: &mut Context) {
        match &self.phase {
            Phase::Compacting(compaction) => compaction.cancel(cx),
            Phase::Asking(exchange) => exchange.cancel(cx),
        }
    }
}

/// The copy is summarised only if it must be.
fn prepare(cx: &mut Context, copy: &mut Conversation, prompt: &Arc<Prompt>) -> Result<Phase, String> {
    copy.bind(&cx.setup.model.id, prompt);
    if copy.size(&cx.setup, prompt) > cx.setup.window().usable()
        && let Start::Running(compaction) = Compaction::if_due(cx, copy, prompt)
    {
        return Ok(Phase::Compacting(compaction));
    }
    ask(cx, copy, prompt)
}

fn ask(cx: &mut Context, copy: &mut Conversation, prompt: &Prompt) -> Result<Phase, String> {
    copy.bind(&cx.setup.model.id, prompt);
    let size = copy.size(&cx.setup, prompt);
    if !cx.setup.window().fits(size) {
        return Err("The side question does not fit in the window. Shorten it, or run /compact first.".into());
    }
    let request = cx.setup.request(&cx.session, prompt, copy.transcript.to_send(), size);
    Ok(Phase::Asking(Exchange::start(cx, request, Empty::Retry)))
}

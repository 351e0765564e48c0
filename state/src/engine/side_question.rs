//! `/btw`: a question answered on a private copy of the conversation, beside whatever else is running.

use std::sync::Arc;

use crate::agent::Agent;
use crate::conversation::{Conversation, Item, Message};
use crate::front_end::{Ending, Event};
use crate::prompt::SIDE_QUESTION;
use crate::scope::{Owner, Scope, Shared};
use crate::turn::{Asking, Compacts, Stop};
use crate::{Input, Text};

/// A question that waits for its answer. Neither joins the session.
pub struct SideQuestion {
    question: Text,
    copy: Conversation,
    /// The lead, tools and all, so that the provider's cache serves the copy too.
    agent: Agent,
    asking: Asking,
}

impl SideQuestion {
    pub fn start(shared: &mut Shared, conversation: &Conversation, question: &str) -> Result<Self, String> {
        let (mut copy, agent) = (conversation.settled(), shared.setup.lead().clone());
        let mut scope = Scope { shared, agent: &agent, conversation: &mut copy, owner: &Owner::Private };
        let text = format!("{SIDE_QUESTION}\n{question}").into();
        scope.record(Item::Message(Arc::new(Message { text, ..Message::default() })));
        let asking = Asking::start(&mut scope, Compacts::OnlyToFit).map_err(explain)?;
        Ok(Self { question: question.into(), copy, agent, asking })
    }

    /// Tells whether it is over.
    pub fn handle(&mut self, shared: &mut Shared, input: &Input) -> bool {
        let mut scope = Scope { shared, agent: &self.agent, conversation: &mut self.copy, owner: &Owner::Private };
        match self.asking.handle(&mut scope, input) {
            None => return false,
            Some(Ok(reply)) if reply.text.trim().is_empty() => {
                shared.error("The model could not answer that without a tool. Ask it in an ordinary message.");
            }
            Some(Ok(reply)) => {
                shared.emit(Event::SideQuestionAnswered { question: self.question.clone(), answer: reply.text.into() });
            }
            Some(Err(stop)) => shared.error(explain(stop)),
        }
        true
    }

    pub fn cancel(&mut self, shared: &mut Shared) {
        let mut scope = Scope { shared, agent: &self.agent, conversation: &mut self.copy, owner: &Owner::Private };
        self.asking.interrupt(&mut scope);
    }
}

fn explain(stop: Stop) -> String {
    match stop.ending {
        Ending::ContextOverflow => {
            "The side question does not fit in the window. Shorten it, or run /compact first.".into()
        }
        _ => stop.reason.unwrap_or_default(),
    }
}

//! The entries of a transcript. None can hold a call without its result.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Call, Content, Message, Reply, ToolResult};
use crate::id::ItemNumber;
use crate::image::Image;
use crate::tokens::{Tokens, estimate};
use crate::tool::Outcome;

/// What a provider's template spends on the role and the delimiters of one message, call or result.
const FRAMING: Tokens = 4;

/// One step of a transcript.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Message(Arc<Message>),
    Round(Arc<Round>),
}

impl Entry {
    pub fn tokens(&self) -> Tokens {
        match self {
            Self::Message(message) => FRAMING + content_tokens(&message.whole(), &message.images),
            Self::Round(round) => {
                reply_tokens(&round.reply)
                    + round.numbered.iter().map(|numbered| FRAMING + numbered.tokens).sum::<Tokens>()
            }
        }
    }

    pub fn images(&self) -> impl Iterator<Item = &Image> {
        let attached = self.message().into_iter().flat_map(|message| &message.images);
        attached.chain(self.round().into_iter().flat_map(Round::results).flat_map(|result| &result.outcome.images))
    }

    pub fn message(&self) -> Option<&Message> {
        if let Self::Message(message) = self { Some(message) } else { None }
    }

    pub fn round(&self) -> Option<&Round> {
        if let Self::Round(round) = self { Some(round) } else { None }
    }
}

fn content_tokens(text: &str, images: &[Image]) -> Tokens {
    estimate(text) + images.iter().map(Image::tokens).sum::<Tokens>()
}

pub(super) fn reply_tokens(reply: &Reply) -> Tokens {
    let parts = reply.parts.iter().map(|part| match &part.content {
        Content::Text(text) | Content::Reasoning(text) => estimate(text),
        Content::Call(call) => FRAMING + estimate(&call.name) + estimate(&call.arguments),
    });
    FRAMING + parts.sum::<Tokens>()
}

/// A reply with exactly one result for each of its calls, in their order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "StoredRound", into = "StoredRound")]
pub struct Round {
    pub(super) reply: Arc<Reply>,
    numbered: Vec<NumberedResult>,
}

/// A result with its place in the archive and its estimate.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct NumberedResult {
    pub number: ItemNumber,
    pub result: ToolResult,
    pub tokens: Tokens,
}

impl Round {
    /// A round that is in no archive.
    pub fn new(reply: Arc<Reply>, mut outcome: impl FnMut(&Call) -> Outcome) -> Self {
        Self::numbered(reply, |call| (0, outcome(call)))
    }

    pub(super) fn numbered(reply: Arc<Reply>, mut outcome_of: impl FnMut(&Call) -> (ItemNumber, Outcome)) -> Self {
        let results = reply.calls().map(|call| {
            let (number, outcome) = outcome_of(call);
            let tokens = content_tokens(&outcome.text, &outcome.images);
            NumberedResult {
                number,
                tokens,
                result: ToolResult { call: call.id.clone(), name: call.name.clone(), outcome },
            }
        });
        Self { numbered: results.collect(), reply }
    }

    pub fn reply(&self) -> &Reply {
        &self.reply
    }

    pub fn results(&self) -> impl Iterator<Item = &ToolResult> {
        self.numbered.iter().map(|numbered| &numbered.result)
    }

    pub(crate) fn numbered_results(&self) -> &[NumberedResult] {
        &self.numbered
    }

    /// Lets `rewrite` change each outcome, given its index and item number.
    pub(super) fn rewrite_outcomes(&mut self, mut rewrite: impl FnMut(usize, ItemNumber, &mut Outcome)) {
        for (index, NumberedResult { number, result: ToolResult { outcome, .. }, tokens }) in
            self.numbered.iter_mut().enumerate()
        {
            rewrite(index, *number, outcome);
            *tokens = content_tokens(&outcome.text, &outcome.images);
        }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredRound {
    reply: Arc<Reply>,
    results: Vec<(ItemNumber, Outcome)>,
}

impl From<Round> for StoredRound {
    fn from(Round { reply, numbered }: Round) -> Self {
        Self {
            reply,
            results: numbered.into_iter().map(|numbered| (numbered.number, numbered.result.outcome)).collect(),
        }
    }
}

impl TryFrom<StoredRound> for Round {
    type Error = &'static str;

    fn try_from(StoredRound { reply, results }: StoredRound) -> Result<Self, Self::Error> {
        if reply.calls().count() != results.len() {
            return Err("a round has not one result for each call");
        }
        let mut results = results.into_iter();
        Ok(Self::numbered(reply, |_| results.next().expect("the counts are equal")))
    }
}

//! All that the user has said, kept so that no summary can lose it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Author, Call, Item, Message, Record, Revision, Summary, abridge};
use crate::Text;
use crate::id::ItemNumber;
use crate::image::MARKER_PREFIX;

/// No window quotes more than this many bytes, so no more are kept outside the archive.
const MOST_BYTES: usize = 512 << 10;
/// Past that, a long text keeps this many characters of its head and end.
const KEPT_OF_A_LONG_TEXT: usize = 8_000;

/// The user's words in the order in which they were said. Only a withdrawn message ever leaves the list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Words {
    sayings: Vec<Saying>,
    /// Whether the latest turn began in Plan mode.
    is_planning: bool,
    /// The number of the message that began it.
    turn_start: ItemNumber,
    /// The replies since planning began that may be the plan: the longest, and the latest.
    proposals: BTreeMap<ItemNumber, Text>,
}

/// One thing that the user said or agreed to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Saying {
    pub item: ItemNumber,
    pub occasion: Occasion,
    /// `None` once only the archive has it.
    pub text: Option<Text>,
}

/// How the user came to say something.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Occasion {
    /// A message, with the reply that ended its turn if that turn was completed.
    Message { answered_in: Option<ItemNumber> },
    /// An answer to a question, or the reason for a denial, with the call that it was about.
    Response { to: String },
    /// The agent's reply in Plan mode, after which the user went on in Work mode.
    Plan,
}

impl Words {
    pub fn sayings(&self) -> &[Saying] {
        &self.sayings
    }

    /// The sayings that only `summary` can still tell of.
    pub fn folded_into(&self, summary: &Summary) -> impl Iterator<Item = &Saying> {
        self.sayings.iter().filter(|saying| summary.stands_in_for(saying.item))
    }

    pub(super) fn follow(&mut self, Record { number, item, .. }: &Record, call: Option<&Call>) {
        match item {
            Item::Message(message) if message.author != Author::Engine => self.add_message(*number, message),
            Item::Result(result) if result.outcome.has_users_words() => {
                let to = call.map_or(result.name.to_string(), Call::brief);
                self.add(*number, Occasion::Response { to }, item.spoken().into());
            }
            Item::Reply(reply) => {
                if reply.calls().next().is_none() {
                    self.mark_answered(*number);
                }
                if self.is_planning {
                    self.propose(*number, reply.text());
                }
            }
            Item::Revision(Revision::Withdraw { from }) => self.sayings.retain(|saying| saying.item < *from),
            _ => {}
        }
    }

    fn add_message(&mut self, number: ItemNumber, message: &Message) {
        if message.author == Author::User {
            self.is_planning = message.planning;
            self.turn_start = number;
            if !message.planning {
                for (item, plan) in std::mem::take(&mut self.proposals) {
                    self.add(item, Occasion::Plan, plan);
                }
            }
        }
        // A marker stands for an image, and a quotation has none.
        let has_marker = message.text.contains(MARKER_PREFIX);
        let text = if has_marker { message.text.replace(MARKER_PREFIX, "").into() } else { message.text.clone() };
        self.add(number, Occasion::Message { answered_in: None }, text);
    }

    fn mark_answered(&mut self, number: ItemNumber) {
        for saying in self.sayings.iter_mut().rev().take_while(|saying| saying.item >= self.turn_start) {
            if let Occasion::Message { answered_in } = &mut saying.occasion {
                *answered_in = Some(number);
            }
        }
    }

    /// A plan may come beside a call, such as one that lists its steps, and the last words may only amend it.
    fn propose(&mut self, number: ItemNumber, text: String) {
        if !text.trim().is_empty() {
            let longest = std::mem::take(&mut self.proposals).into_iter().max_by_key(|(_, text)| text.len());
            self.proposals.extend(longest.filter(|(_, earlier)| earlier.len() > text.len()));
            self.proposals.insert(number, text.into());
        }
    }

    fn add(&mut self, item: ItemNumber, occasion: Occasion, text: Text) {
        let place = self.sayings.partition_point(|saying| saying.item < item);
        self.sayings.insert(place, Saying { item, occasion, text: Some(text) });
        self.trim_to_limit();
    }

    /// Keeps to [`MOST_BYTES`] by cutting the middles of long texts first, and then dropping the middle of the session.
    fn trim_to_limit(&mut self) {
        let bytes =
            |sayings: &[Saying]| sayings.iter().flat_map(|saying| &saying.text).map(|text| text.len()).sum::<usize>();
        if bytes(&self.sayings) <= MOST_BYTES {
            return;
        }
        for Saying { item, text, .. } in &mut self.sayings {
            if let Some(text) = text.as_mut().filter(|text| text.len() > 5 * KEPT_OF_A_LONG_TEXT) {
                *text = abridge(text, KEPT_OF_A_LONG_TEXT, *item).into();
            }
        }
        let mut excess = bytes(&self.sayings).saturating_sub(MOST_BYTES);
        let mut before = 0;
        for saying in &mut self.sayings {
            let length = saying.text.as_ref().map_or(0, |text| text.len());
            if before > MOST_BYTES / 2 && excess > 0 {
                saying.text = None;
                excess = excess.saturating_sub(length);
            }
            before += length;
        }
    }
}

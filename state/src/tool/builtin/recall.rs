//! `recall`: what the archive holds and the transcript no longer does.

use std::ops::RangeInclusive;

use crate::id::ItemNumber;
use crate::tool::definition::*;

/// The archive leaves the calls and results of this tool out of its searches.
pub const NAME: &str = "recall";
/// The `source` that stands for all other sessions of the repository.
pub const EARLIER: &str = "earlier";
/// How the `source` of one of the session's own subagents starts.
pub const SUBAGENT_PREFIX: &str = "agent-";

pub(crate) const BUILTIN: Builtin = Builtin {
    name: NAME,
    title: "Recall",
    offered: Offered::Always,
    description: "Get back anything from this session that was summarised, shortened or omitted, rather than \
                  guess or redo it. Give query to search, or item to read one in full.",
    parameters: &[
        optional("query", Shape::Text, "Words or identifiers, in any order"),
        optional("item", Shape::Count, "An item's number"),
        optional("offset", Shape::Count, "Where to go on in a long item"),
        optional("through", Shape::Count, "Outline from item through this one"),
        optional("source", Shape::Text, "`earlier` to search past sessions, or a hit's source"),
    ],
};

/// The arguments of a call of `recall`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recall {
    pub query: Option<String>,
    pub item: Option<ItemNumber>,
    pub offset: Option<usize>,
    pub through: Option<ItemNumber>,
    pub source: Option<String>,
}

impl Tool for Recall {
    fn flaw(&self) -> Option<String> {
        self.lookup().is_none().then(|| "it needs a `query` to search for, or the number of an `item` to read".into())
    }

    fn access(&self) -> Access {
        Access { reads_other_sessions: self.reach() == Reach::OtherSessions, ..Access::default() }
    }

    fn heading(&self) -> Heading {
        let subject = match self.lookup() {
            Some(Lookup::Item { number, .. }) => format!("item {number}"),
            Some(Lookup::Outline(numbers)) => format!("items {} to {}", numbers.start(), numbers.end()),
            Some(Lookup::Search(query)) => query.into(),
            None => String::new(),
        };
        let place = match self.source() {
            "" => String::new(),
            EARLIER => " in earlier sessions".into(),
            source => format!(" in {source}"),
        };
        Heading::new(ToolKind::Search, subject + place.as_str())
    }

    fn is_seen_by_hooks(&self) -> bool {
        false
    }
}

/// What a call of `recall` asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Lookup<'a> {
    Search(&'a str),
    /// One page of an item's text, from this many characters in.
    Item {
        number: ItemNumber,
        offset: usize,
    },
    /// A line for each of these items.
    Outline(RangeInclusive<ItemNumber>),
}

/// Whose archives a call of `recall` reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    /// The caller's own, and those of its subagents.
    ThisSession,
    OtherSessions,
}

impl Recall {
    /// `None` if the call asks for nothing, which is a flaw.
    pub fn lookup(&self) -> Option<Lookup<'_>> {
        // Models that must fill in every argument send 0 and "" for the ones that they do not mean.
        let [item, through] = [self.item, self.through].map(|number| number.filter(|&number| number > 0));
        let query = self.query.as_deref().filter(|query| !query.trim().is_empty());
        match (item, through, query) {
            (Some(first), Some(last), _) if first < last => Some(Lookup::Outline(first..=last)),
            (Some(number), _, _) => Some(Lookup::Item { number, offset: self.offset.unwrap_or(0) }),
            (None, _, Some(query)) => Some(Lookup::Search(query)),
            (None, last, None) => last.map(|last| Lookup::Outline(1..=last)),
        }
    }

    /// The name of the conversation to read. It is empty for the caller's own.
    pub fn source(&self) -> &str {
        self.source.as_deref().unwrap_or_default().trim()
    }

    pub fn reach(&self) -> Reach {
        let is_own = self.source().is_empty() || self.source().starts_with(SUBAGENT_PREFIX);
        if is_own { Reach::ThisSession } else { Reach::OtherSessions }
    }
}

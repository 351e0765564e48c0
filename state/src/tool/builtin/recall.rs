//! `recall`: what the archive holds and the transcript no longer does.

use crate::id::ItemNumber;
use crate::tool::definition::*;

/// The archive leaves the calls and results of this tool out of its searches.
pub const NAME: &str = "recall";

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
    ],
};

/// The arguments of a call of `recall`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recall {
    pub query: Option<String>,
    pub item: Option<ItemNumber>,
    pub offset: Option<usize>,
}

impl Tool for Recall {
    fn flaw(&self) -> Option<&'static str> {
        self.lookup().is_none().then_some("it needs a `query` to search for, or the number of an `item` to read")
    }

    fn access(&self) -> Access {
        Access::default()
    }

    fn heading(&self) -> Heading {
        let subject = match self.lookup() {
            Some(Lookup::Item { number, .. }) => format!("item {number}"),
            Some(Lookup::Search(query)) => query.into(),
            None => String::new(),
        };
        Heading::new(ToolKind::Search, subject)
    }

    fn is_seen_by_hooks(&self) -> bool {
        false
    }
}

/// What a call of `recall` asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lookup<'a> {
    Search(&'a str),
    /// One page of an item's text, from this many characters in.
    Item {
        number: ItemNumber,
        offset: usize,
    },
}

impl Recall {
    /// `None` if the call asks for nothing, which is a flaw.
    pub fn lookup(&self) -> Option<Lookup<'_>> {
        // Models that must fill in every argument send 0 and "" for the ones that they do not mean.
        match self.item.filter(|&number| number > 0) {
            Some(number) => Some(Lookup::Item { number, offset: self.offset.unwrap_or(0) }),
            None => self.query.as_deref().filter(|query| !query.trim().is_empty()).map(Lookup::Search),
        }
    }
}

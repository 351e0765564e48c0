//! What is saved of a session.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::conversation::{Conversation, Record};
use crate::id::{ItemNumber, SessionId};
use crate::mode::Mode;
use crate::spending::Spending;
use crate::tokens::Tokens;
use crate::usage::Usage;
use crate::{Text, Time};

pub fn no_such_session(word: &str) -> String {
    format!("There is no saved session `{word}`. `crystal sessions all` lists them.")
}

/// What is known of a session without opening it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub id: SessionId,
    pub workspace: PathBuf,
    pub updated: Time,
    /// The start of the first message.
    pub preview: String,
    /// The start of the latest message, if that is not the first. It tells branches apart.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub latest: Option<String>,
    pub turns: u64,
    #[serde(default, skip_serializing_if = "Label::is_empty")]
    pub label: Label,
}

/// What helps the user find a session again, beside what was said in it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Label {
    pub name: Option<String>,
    /// The session that the first of a line of undos left, if this one came of an undo.
    pub source: Option<SessionId>,
    /// Only scripts have used it.
    pub is_scripted: bool,
}

impl Label {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Makes it the label of a branch of `from`. An undo goes on with the same work, and a fork is new work.
    pub fn branch(&mut self, from: &SessionId, is_undo: bool) {
        if is_undo {
            self.source.get_or_insert_with(|| from.clone());
        } else {
            *self = Self { is_scripted: true, ..Self::default() };
        }
    }
}

/// Puts the branches that undo made under their source. `sessions` are newest first, and so are the groups.
///
/// A session whose source is not among them has none afterwards.
pub fn grouped(mut sessions: Vec<Header>) -> Vec<Header> {
    let ids: BTreeSet<SessionId> = sessions.iter().map(|header| header.id.clone()).collect();
    let mut places = BTreeMap::new();
    for (place, header) in sessions.iter_mut().enumerate() {
        header.label.source.take_if(|source| !ids.contains(source));
        places.entry(header.label.source.as_ref().unwrap_or(&header.id).clone()).or_insert(place);
    }
    sessions
        .sort_by_key(|Header { id, label, .. }| (places[label.source.as_ref().unwrap_or(id)], label.source.is_some()));
    sessions
}

/// All that is needed to go on with a session.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub header: Header,
    pub mode: Mode,
    /// As it was last sent. Resuming builds it afresh.
    pub system: Text,
    pub conversation: Conversation,
    #[serde(default)]
    pub total: Option<Usage>,
    #[serde(default)]
    pub spending: Spending,
    /// The window that was in force. Format 1 does not say.
    #[serde(default)]
    pub window: Option<Tokens>,
}

impl Snapshot {
    /// The number of the last item that it holds.
    pub fn last(&self) -> ItemNumber {
        self.conversation.last
    }

    /// Makes the header agree with the conversation, which may have caught up or gone back, and dates it `now`.
    pub fn renew_header(&mut self, now: Time) {
        let (header, facts) = (&mut self.header, &self.conversation.facts);
        (header.updated, header.latest, header.turns) = (now, facts.latest(), facts.turns);
    }

    /// Catches up with an item that was archived after it was taken.
    pub fn apply(&mut self, record: &Record) {
        self.conversation.apply(record);
        if let (Some((_, usage)), Some(total)) = (record.item.billed(), &mut self.total) {
            total.add(usage);
        }
    }
}

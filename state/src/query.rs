//! What the engine looks up outside itself on behalf of a command.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::change::{Change, Fingerprint};
use crate::conversation::{Item, Message};
use crate::front_end::{ImageSource, RewindPoint};
use crate::id::{ItemNumber, SessionId};
use crate::image::Image;
use crate::model::Model;
use crate::session::{Header, Snapshot};
use crate::workspace::Workspace;

/// Each names the [`Found`] that answers it. A relative path starts from the `base` beside it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Query {
    /// `NameMatches`: what a word could stand for.
    NameMatches { word: String, base: PathBuf },
    /// `Workspace`.
    Workspace(PathBuf),
    /// `Workspace`: the one in Crystal's home.
    Space,
    /// `Sessions`: those of one workspace or of all, newest first.
    Sessions(Option<PathBuf>),
    /// `Saved`. The session is then this process's until it is released.
    Open(SessionId),
    /// `Saved`: a new session that shares the archive of another, whole or up to an item.
    Branch { from: SessionId, to: SessionId, before: Option<ItemNumber> },
    /// `Points`: the messages that started turns.
    Points(SessionId),
    /// `Aftermath`.
    Aftermath { session: SessionId, message: ItemNumber },
    /// `Failures`: puts back the `before` of each file whose content is still its `after`.
    Restore { session: SessionId, changes: Vec<Change> },
    /// `Path`: where it was written.
    Export { session: SessionId, format: ExportFormat, path: String, base: PathBuf },
    /// `Model`. Without a provider, the name is looked for in `near` first.
    Model { provider: Option<String>, name: String, near: String },
    /// `Models`: those that can be used now, with this provider's own list.
    Models(String),
    /// `Image`.
    Image { session: SessionId, source: ImageSource, base: PathBuf },
}

macro_rules! found {
    ($($variant:ident($value:ty),)*) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Found {
            $($variant($value),)*
        }

        $(impl TryFrom<Found> for $value {
            type Error = ();

            fn try_from(found: Found) -> Result<Self, ()> {
                if let Found::$variant(value) = found { Ok(value) } else { Err(()) }
            }
        })*
    };
}

found! {
    NameMatches(NameMatches),
    Workspace(Box<Workspace>),
    Sessions(Vec<Header>),
    Saved(Box<Saved>),
    Points(Vec<RewindPoint>),
    Aftermath(Aftermath),
    Failures(Vec<String>),
    Path(PathBuf),
    Model(Box<Model>),
    Models(Vec<Model>),
    Image(Image),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NameMatches {
    pub directory: Option<PathBuf>,
    pub session: Option<SessionId>,
}

/// A session as it stood after its last archived item.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Saved {
    pub snapshot: Snapshot,
    /// Its newest items, to show.
    pub history: Vec<Item>,
    /// How many lines of the archive could not be read.
    pub damaged: usize,
}

/// A message, and what was done to files after it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Aftermath {
    /// It, and those that were added to its turn.
    pub messages: Vec<Arc<Message>>,
    pub changes: Vec<Change>,
    /// The present content of each of those files that still exists.
    pub current: BTreeMap<PathBuf, Fingerprint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExportFormat {
    Markdown,
    Json,
}

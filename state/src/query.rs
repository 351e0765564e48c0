//! What the engine looks up outside itself on behalf of a command.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::change::{Change, Changes, FileState};
use crate::conversation::{Item, Message};
use crate::extension::Piece;
use crate::front_end::{ImageSource, RewindPoint};
use crate::id::{ItemNumber, SessionId};
use crate::image::Image;
use crate::model::Model;
use crate::overview::Overview;
use crate::session::{Header, Snapshot};
use crate::tool::{Execution, Outcome};
use crate::undo::{Plan, Restoration};
use crate::workspace::Workspace;

/// A query that knows the type of its answer, so that neither side can pair it with another.
pub trait TypedQuery: Into<Query> {
    type Answer;

    /// How the driver gives the answer.
    fn answered(&self, answer: Self::Answer) -> Found;

    /// How the engine takes it. `None` if `found` answers another kind of query, as in a damaged recording.
    fn answer_in(found: Found) -> Option<Self::Answer>;
}

macro_rules! queries {
    ($($(#[$doc:meta])* $Name:ident { $($field:ident: $Field:ty),* } -> $Answer:ty;)*) => {
        /// Any of the queries of this module.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Query {
            $($Name($Name),)*
        }

        /// The answer to the [`Query`] of the same name.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Found {
            $($Name($Answer),)*
        }

        $(
            $(#[$doc])*
            #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
            pub struct $Name {
                $(pub $field: $Field,)*
            }

            impl From<$Name> for Query {
                fn from(query: $Name) -> Self {
                    Self::$Name(query)
                }
            }

            impl TypedQuery for $Name {
                type Answer = $Answer;

                fn answered(&self, answer: $Answer) -> Found {
                    Found::$Name(answer)
                }

                fn answer_in(found: Found) -> Option<$Answer> {
                    if let Found::$Name(answer) = found { Some(answer) } else { None }
                }
            }
        )*
    };
}

// A relative path starts from the `base` beside it.
queries! {
    /// What a word that the user typed could stand for.
    MatchName { word: String, base: PathBuf } -> NameMatches;
    /// The facts about a directory.
    OpenWorkspace { path: PathBuf } -> Box<Workspace>;
    /// What a model is told of a workspace at the start, less the paths that match the `denied` globs.
    Survey { workspace: PathBuf, root: PathBuf, denied: Vec<String> } -> Overview;
    /// Those of these names that are files or folders, each read as on these `terms`, whose allowance they share.
    ReadMentions { names: Vec<String>, terms: Box<Execution> } -> Vec<Mentioned>;
    /// The newest output of each of these jobs.
    PeekAtJobs { ids: Vec<u64> } -> Vec<String>;
    /// The workspace in Crystal's home.
    OpenSpace {} -> Box<Workspace>;
    /// The sessions of one workspace, or with `None` of all, newest first.
    ListSessions { workspace: Option<PathBuf> } -> Vec<Header>;
    /// A saved session, which is then this process's until it is released.
    OpenSession { session: SessionId } -> Box<Saved>;
    /// A new session that shares the archive of another, whole or up to an item.
    Branch { from: SessionId, to: SessionId, before: Option<ItemNumber> } -> Box<Saved>;
    /// The messages that started turns.
    ListRewindPoints { session: SessionId } -> Vec<RewindPoint>;
    /// What going back to before a message would take back.
    ReadSince { session: SessionId, message: ItemNumber } -> SinceMessage;
    /// Carries out the plan by which `session` goes back to `branch`, and keeps what that overwrites.
    Undo { root: PathBuf, session: SessionId, branch: SessionId, plan: Plan } -> Restoration;
    /// Reverses the newest undo that left or made `session`, or failing that, with `or_any`, the newest of all.
    Redo { root: PathBuf, session: SessionId, or_any: bool } -> Redone;
    /// The same files, each with the diff between its `before` and its `after`.
    Compare { session: SessionId, root: PathBuf, files: Vec<Change>, with_hunks: bool } -> Vec<Change>;
    /// Writes a whole archive to a file, and says where.
    Export { session: SessionId, format: ExportFormat, path: String, base: PathBuf } -> PathBuf;
    /// Without a provider, the name is looked for in `near` first.
    FindModel { provider: Option<String>, name: String, near: String } -> Box<Model>;
    /// The model that an agent's file names. `None` if that is only a class of models, which `near` does not have.
    FindAgentModel { name: String, near: String } -> Option<Box<Model>>;
    /// The message that a skill or an MCP prompt stands for, when it is called as a command.
    FetchCommand { name: String, arguments: String } -> Vec<Piece>;
    /// Takes up or declines what other agents have, as `crystal import` does with these words, and says what it did.
    Import { workspace: PathBuf, words: Vec<String> } -> String;
    /// The models that can be used now, with this provider's own list.
    ListModels { provider: String } -> Vec<Model>;
    /// Stores an image in a session's files, or says why it cannot.
    LoadImage { session: SessionId, source: ImageSource, base: PathBuf } -> Result<Image, String>;
}

/// The directory and the session that a word names, if there are such.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NameMatches {
    pub directory: Option<PathBuf>,
    pub session: Option<SessionId>,
}

/// A file or folder that the user named with `@`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mentioned {
    pub name: String,
    /// Where the name really leads.
    pub path: PathBuf,
    pub outcome: Outcome,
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
pub struct SinceMessage {
    /// It, and those that were added to its turn.
    pub messages: Vec<Arc<Message>>,
    pub changes: Changes,
    /// The present state of each of those files that still exists.
    pub current: BTreeMap<PathBuf, FileState>,
}

/// What came of a redo.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Redone {
    pub restoration: Restoration,
    /// The session that the undo had left, unless that is the current one or cannot be opened.
    pub reopened: Option<Box<Saved>>,
}

/// The form in which an archive is exported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExportFormat {
    Markdown,
    Json,
}

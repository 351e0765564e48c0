//! The items of the archive.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::change::{Change, Changes};
use crate::id::ItemNumber;
use crate::image::Image;
use crate::model::ModelId;
use crate::spending::Charge;
use crate::tool::builtin::question;
use crate::tool::{Fact, Outcome, is_built_in};
use crate::usage::Usage;
use crate::{Text, Time};

/// One line of the archive.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub number: ItemNumber,
    pub at: Time,
    #[serde(deserialize_with = "item_of_any_format")]
    pub item: Item,
}

/// Format 1 told some things only by their wording: a `!` command, and the user's own words in a result.
fn item_of_any_format<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Item, D::Error> {
    let mut item = Item::deserialize(deserializer)?;
    if let Item::Message(message) = &item
        && message.author == Author::Engine
        && let Some(rest) = message.text.strip_prefix("The user ran a command:\n$ ")
        && let Some((command, output)) = rest.split_once('\n')
    {
        return Ok(Item::Command(UserCommand { command: command.into(), outcome: Outcome::success(output) }.into()));
    }
    if let Item::Result(result) = &mut item
        && has_unmarked_words(result)
    {
        let outcome = &mut Arc::make_mut(result).outcome;
        outcome.facts.push(Fact::UserSaid(outcome.text.clone()));
    }
    Ok(item)
}

fn has_unmarked_words(ToolResult { name, outcome, .. }: &ToolResult) -> bool {
    let is_answer = outcome.success && **name == *question::NAME;
    // No program can pass its output off as this: a command's result has a fact or a further line.
    let is_reason = !outcome.success
        && outcome.text.starts_with("The user denied this call. ")
        && !outcome.text.contains('\n')
        && is_built_in(name);
    outcome.facts.is_empty() && (is_answer || is_reason)
}

/// One thing that was said or done. Once it is in the archive it never changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Item {
    Message(Arc<Message>),
    Reply(Arc<Reply>),
    Result(Arc<ToolResult>),
    Changes(Arc<CallChanges>),
    Command(Arc<UserCommand>),
    Summary(Summary),
    Revision(Revision),
    /// A request that was billed and left no reply in any archive, such as one for a summary.
    Charge(Charge),
}

impl Item {
    /// The model and the usage of the request that this item accounts for. Each request has exactly one such item.
    pub fn billed(&self) -> Option<(&ModelId, &Usage)> {
        match self {
            Self::Reply(reply) => Some((&reply.model, reply.usage.as_ref()?)),
            Self::Charge(charge) => Some((&charge.model, &charge.usage)),
            _ => None,
        }
    }

    /// The changes to files that the item records, in whichever format it was stored.
    pub fn changed_files(&self) -> Vec<&Change> {
        match self {
            Self::Changes(item) => item.changes.files.iter().collect(),
            Self::Result(result) => {
                let changes = result.outcome.facts.iter().filter_map(|fact| match fact {
                    Fact::ChangedInFormat1(change) => Some(change),
                    _ => None,
                });
                changes.collect()
            }
            Self::Message(_)
            | Self::Reply(_)
            | Self::Command(_)
            | Self::Summary(_)
            | Self::Revision(_)
            | Self::Charge(_) => Vec::new(),
        }
    }
}

/// Text that the model reads in the user's role.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub author: Author,
    pub text: Text,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<AttachedFile>,
    /// What the model reads before the text of a conversation's first message. The user is not shown it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overview: Option<Text>,
    /// It began a turn in Plan mode.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub planning: bool,
    /// The file of instructions that it passes on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instructions_from: Option<PathBuf>,
    /// For the notice that a job has ended: which job, and how.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<Fact>,
}

impl Message {
    pub fn from_engine(text: impl Into<Text>) -> Self {
        Self { author: Author::Engine, text: text.into(), ..Self::default() }
    }

    /// All the text that the model is sent.
    pub fn whole(&self) -> Cow<'_, str> {
        let mut whole = match &self.overview {
            Some(overview) => format!("{overview}\n\n{}", self.text).into(),
            None => Cow::Borrowed(&*self.text),
        };
        for AttachedFile { name, text } in &self.files {
            whole.to_mut().push_str(&format!("\n\n<attached path=\"{name}\">\n{}\n</attached>", text.trim_end()));
        }
        whole
    }
}

/// A file or folder that a message names with `@`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AttachedFile {
    /// As the user wrote it.
    pub name: String,
    /// As `read` or `list` gives it.
    pub text: Text,
}

/// A command that the user ran with `!`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UserCommand {
    pub command: Text,
    pub outcome: Outcome,
}

impl UserCommand {
    /// What the model is told of it.
    pub fn message(&self) -> Message {
        Message::from_engine(format!("The user ran a command:\n$ {}\n{}", self.command, self.outcome.text))
    }
}

/// Changes to files, with the call that they belong to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallChanges {
    /// For a subagent's changes, the call that started it. `None` for those of a job between calls, or of
    /// a hook at the end of a turn.
    pub call: Option<Text>,
    #[serde(flatten)]
    pub changes: Changes,
}

/// Who a message is from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    /// The user, starting a turn.
    #[default]
    User,
    /// The user, adding to a turn that is running.
    FollowUp,
    /// Crystal: a summary, a request for smaller pieces, or the output of the user's own command.
    Engine,
}

/// What the model said in one round.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub model: ModelId,
    pub parts: Vec<Part>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
}

impl Reply {
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.parts.iter().filter_map(Part::call)
    }

    pub fn text(&self) -> String {
        self.parts.iter().filter_map(Part::text).collect()
    }

    pub fn reasoning(&self) -> String {
        self.parts.iter().filter_map(Part::reasoning).collect()
    }
}

/// One piece of a reply, in the order in which the model gave it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    #[serde(flatten)]
    pub content: Content,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub opaque: Option<Opaque>,
}

impl Part {
    /// It is a call, or text that is more than white space.
    pub fn says_something(&self) -> bool {
        self.call().is_some() || self.text().is_some_and(|text| !text.trim().is_empty())
    }

    pub fn text(&self) -> Option<&str> {
        if let Content::Text(text) = &self.content { Some(text) } else { None }
    }

    pub fn reasoning(&self) -> Option<&str> {
        if let Content::Reasoning(text) = &self.content { Some(text) } else { None }
    }

    pub fn call(&self) -> Option<&Call> {
        if let Content::Call(call) = &self.content { Some(call) } else { None }
    }
}

impl From<Content> for Part {
    fn from(content: Content) -> Self {
        Self { content, opaque: None }
    }
}

/// What a part of a reply holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Text(Text),
    Reasoning(Text),
    Call(Call),
}

/// What a provider wants back with a part. Only the model that made it is ever sent it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Opaque {
    pub state: Value,
    /// It vouches for all that came before it, so any edit of history voids it.
    pub signed: bool,
}

/// A call of a tool, as the model wrote it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// Unique in a transcript: the engine replaces an id that is empty or repeated.
    pub id: Text,
    pub name: Text,
    /// As the model wrote them, which may not be valid JSON.
    pub arguments: Text,
}

/// The one answer that every call gets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    pub call: Text,
    pub name: Text,
    pub outcome: Outcome,
}

/// Stands in for the items before `tail`, but for those that are `pinned`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// What the summariser wrote.
    pub text: Text,
    /// What the user said in the items that it stands in for, and how many sayings that is.
    #[serde(default, skip_serializing_if = "str::is_empty")]
    pub quotes: Text,
    #[serde(default)]
    pub quoted: usize,
    /// What the engine knows for a fact.
    pub ledger: Text,
    pub tail: ItemNumber,
    pub pinned: Vec<ItemNumber>,
}

impl Summary {
    pub fn whole(&self) -> String {
        let parts = [&self.text, &self.quotes, &self.ledger].map(|part| &**part);
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
    }

    pub fn stands_in_for(&self, item: ItemNumber) -> bool {
        item < self.tail && !self.pinned.contains(&item)
    }
}

/// A rewrite of the transcript. The items that it rewrites stay whole in the archive.
///
/// A result that holds words of the user's is never cleared or shortened.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Revision {
    /// Clears the successful results of earlier rounds, and those among the first `results` of this one.
    Prune { round: ItemNumber, results: usize },
    /// Turns each call in this round and earlier ones into one line, together with its result.
    Clear { through: ItemNumber },
    /// Leaves each result and each argument this many characters of head and end.
    Shorten { keep: usize },
    /// Turns the images of this entry and earlier ones into references.
    DropImages { through: ItemNumber },
    /// Takes back the entries from here on.
    Withdraw { from: ItemNumber },
    /// Forgets all opaque state.
    DropOpaque,
}

//! What each file in `builtin/` says of its tool, beside its [`Builtin`] declaration.

pub(super) use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(super) use super::access::{Access, Intent, Runs};
pub(super) use super::heading::{Detail, Heading, PREVIEW_LENGTH, ToolKind};
pub(super) use super::spec::{Builtin, Offered, Shape, optional, required};

/// The arguments of one call, and what they mean.
pub trait Tool {
    /// What is wrong with arguments that have the right types.
    fn flaw(&self) -> Option<String> {
        None
    }

    /// It has no default, so that a new tool cannot pass for one that touches nothing.
    fn access(&self) -> Access;

    fn heading(&self) -> Heading;

    /// Hooks see every call that is carried out outside the engine, unless it touches only the conversation.
    fn is_seen_by_hooks(&self) -> bool {
        true
    }

    /// The plainer calls that hooks are shown in place of this one. With none, they are shown the call itself.
    ///
    /// A hook that guards `edit` or `bash` must not be blind to another tool that does the same.
    fn equivalents(&self) -> Vec<Equivalent> {
        Vec::new()
    }
}

/// A call as a hook is shown it.
#[derive(Clone, Debug, PartialEq)]
pub struct Equivalent {
    pub tool: String,
    pub arguments: Value,
    /// Its file is gone afterwards, so only the hooks before the call are shown it.
    pub is_removal: bool,
}

impl Equivalent {
    pub(super) fn new(tool: &Builtin, arguments: impl Serialize) -> Self {
        Self { tool: tool.name.into(), arguments: json!(arguments), is_removal: false }
    }
}

/// The flaw of a call whose argument `name` is blank.
pub(super) fn if_blank(name: &str, text: &str) -> Option<String> {
    text.trim().is_empty().then(|| format!("`{name}` is empty"))
}

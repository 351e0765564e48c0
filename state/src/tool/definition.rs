//! What each file in `builtin/` says of its tool, beside its [`Builtin`] declaration.

pub(super) use serde::{Deserialize, Serialize};

pub(super) use super::access::{Access, Intent, Runs};
pub(super) use super::heading::{Detail, Heading, PREVIEW_LENGTH, ToolKind};
pub(super) use super::spec::{Builtin, Offered, Shape, optional, required};

/// The arguments of one call, and what they mean.
pub trait Tool {
    /// What is wrong with arguments that have the right types.
    fn flaw(&self) -> Option<&'static str> {
        None
    }

    /// It has no default, so that a new tool cannot pass for one that touches nothing.
    fn access(&self) -> Access;

    fn heading(&self) -> Heading;

    /// Hooks see every call that is carried out outside the engine, unless it touches only the conversation.
    fn is_seen_by_hooks(&self) -> bool {
        true
    }
}

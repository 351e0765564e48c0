//! The names by which the engine and the driver refer to the same thing.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::Text;
use crate::time::Time;

/// Names a session and its files. It starts with the time at which the session began.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SessionId(pub Text);

impl SessionId {
    pub fn new(now: Time, random: &[u8; 10]) -> Self {
        Self(uuid::Builder::from_unix_timestamp_millis(now.0, random).into_uuid().to_string().into())
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// The archive of a session, or of one of its subagents.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ArchiveId {
    pub session: SessionId,
    /// `None` for the session's own archive.
    pub child: Option<Text>,
}

/// An item's place in its archive, from 1.
pub type ItemNumber = u64;

// Each kind of id below counts by itself, so that a new effect of one kind renumbers no other.

/// Pairs one attempt at a model request with its stream and its reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RequestId(pub u64);

/// Pairs one piece of work for a call (an inspection, a hook, a checkpoint or the tool itself) with its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TaskId(pub u64);

/// Pairs a query with its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct QueryId(pub u64);

/// Pairs something asked of the user with their answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct AskId(pub u64);

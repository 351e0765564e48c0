//! Everything that the engine can ask for.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Time;
use crate::approval::Grant;
use crate::conversation::{ItemNumber, Record};
use crate::extension::{Search, TurnEnd};
use crate::front_end::Report;
use crate::model::Request;
use crate::query::Query;
use crate::session::{ArchiveId, SessionId, Snapshot};
use crate::settings::Edit;
use crate::tool::{Allowance, Execution, Inspection};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// For the front end.
    Report(Report),
    Wake(Time),
    /// Answered by any number of `Streamed`, then `Replied`.
    Request(RequestId, Arc<Request>),
    CancelRequest(RequestId),
    /// Answered by `Inspected`.
    Inspect(ToolId, Inspection),
    /// Answered by any number of `Progressed`, then `Finished`.
    Execute(ToolId, Execution),
    /// Answered by `Finished`.
    Recall(ToolId, Recall),
    /// Runs the hooks for the end of a turn. Answered by `Finished`.
    EndTurn(ToolId, TurnEnd),
    CancelTool(ToolId),
    StopJobs,
    /// Answered by `Found`.
    Query(QueryId, Query),
    /// Replaces the extensions of any search with a lower number. Answered by `Discovered`, again at each change.
    Discover(u64, Search),
    Append(ArchiveId, Record),
    Save(Box<Snapshot>),
    /// The engine has left this session, and another process may open it.
    Release(SessionId),
    Remember(Preference),
}

// Each kind counts by itself, so that a new effect of one kind renumbers no other.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RequestId(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ToolId(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct QueryId(pub u64);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recall {
    pub archive: ArchiveId,
    pub lookup: Lookup,
    pub allowance: Allowance,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lookup {
    Search(String),
    /// One page of an item's text, from this many characters in.
    Item {
        number: ItemNumber,
        offset: usize,
    },
}

/// A choice of the operator's that outlasts the process.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Preference {
    Setting(Edit),
    Trust { directory: PathBuf, trusted: bool },
    Grant { workspace: PathBuf, grant: Grant, granted: bool },
    Attachment { folder: PathBuf, enabled: bool },
}

//! Everything that the engine can ask for.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Time;
use crate::approval::Grant;
use crate::conversation::Record;
use crate::extension::{Search, TurnEnd};
use crate::front_end::Report;
use crate::id::{ArchiveId, ItemNumber, QueryId, RequestId, SessionId, TaskId};
use crate::query::Query;
use crate::request::Request;
use crate::session::Snapshot;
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
    Inspect(TaskId, Inspection),
    /// Answered by any number of `Progressed`, then `Finished`.
    Execute(TaskId, Execution),
    /// Answered by `Finished`.
    Recall(TaskId, Recall),
    /// Runs the hooks for the end of a turn. Answered by `Finished`.
    EndTurn(TaskId, TurnEnd),
    CancelTask(TaskId),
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

/// A choice of the user's that outlasts the process.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Preference {
    Setting(Edit),
    Trust { directory: PathBuf, trusted: bool },
    Grant { workspace: PathBuf, grant: Grant, granted: bool },
    Attachment { folder: PathBuf, enabled: bool },
}

//! Everything that the engine can ask for.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Time;
use crate::approval::Grant;
use crate::conversation::Record;
use crate::extension::{HookRun, Search};
use crate::front_end::Report;
use crate::id::{ArchiveId, QueryId, RequestId, SessionId, TaskId};
use crate::query::Query;
use crate::request::Request;
use crate::session::Snapshot;
use crate::settings::Edit;
use crate::tool::{Execution, Inspection};

/// One thing for the driver to do. Each says which [`Input`](crate::Input) answers it, if any does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// For the front end.
    Report(Report),
    /// Answered by `Wake`, once this time has come.
    Wake(Time),
    /// Answered by any number of `Streamed`, then `Replied`.
    Request(RequestId, Arc<Request>),
    CancelRequest(RequestId),
    /// Answered by `Inspected`.
    Inspect(TaskId, Inspection),
    /// Answered by any number of `Progressed`, `Asked` and `Changed`, then `Finished`.
    Execute(TaskId, Box<Execution>),
    /// The user's replies to what a task has `Asked`, or `None` if they gave none.
    PassReplies(TaskId, Option<Vec<String>>),
    /// Answered by `Finished`.
    RunHook(TaskId, HookRun),
    /// A program may soon run, so the slow first scan of these roots can start.
    PrepareCheckpoint(Vec<PathBuf>),
    /// Notes how the files under these roots stand, before a program runs. Answered by `Finished`.
    BeginCheckpoint(TaskId, Vec<PathBuf>),
    /// Answered by `Changed` for each root under which a file has changed since the checkpoint began, then `Finished`.
    EndCheckpoint(TaskId, Vec<PathBuf>),
    /// The task still answers, so that what it did meanwhile is known.
    CancelTask(TaskId),
    /// The command of this task is to go on as a job, and the task to answer now.
    DetachTask(TaskId),
    /// Answered by `JobEnded`.
    StopJob(u64),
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

/// A choice of the user's that outlasts the process.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Preference {
    Setting(Edit),
    Trust { directory: PathBuf, trusted: bool },
    Grant { workspace: PathBuf, grant: Grant, granted: bool },
    Attachment { folder: PathBuf, enabled: bool },
}

//! Everything that can happen to the engine.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::change::Changes;
use crate::extension::Extensions;
use crate::front_end::{Action, Answer};
use crate::id::{AskId, QueryId, RequestId, TaskId};
use crate::query::Found;
use crate::request::{Completion, Delta, ModelError};
use crate::tool::{Findings, JobEnd, Outcome, Question};

/// One thing that has happened: an action of the user, or the answer to an [`Effect`](crate::Effect).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    /// From the front end.
    Action(Action),
    /// A time asked for with [`Effect::Wake`](crate::Effect::Wake) has come.
    Wake,
    Streamed(RequestId, Delta),
    Replied(RequestId, Result<Completion, ModelError>),
    Inspected(TaskId, Findings),
    Progressed(TaskId, String),
    /// A task waits for the user to answer these.
    Asked(TaskId, Vec<Question>),
    /// A task has just changed these files.
    Changed(TaskId, Changes),
    Finished(TaskId, Outcome),
    JobEnded(JobEnd),
    Found(QueryId, Result<Found, String>),
    Discovered(u64, Arc<Extensions>),
    /// Something that the user should know of, such as an unknown setting.
    Noticed(String),
    /// An effect that has no answer of its own went wrong, such as a write.
    Failed(String),
}

impl Input {
    pub(crate) fn outcome_of(&self, task: TaskId) -> Option<&Outcome> {
        match self {
            Self::Finished(id, outcome) if *id == task => Some(outcome),
            _ => None,
        }
    }

    pub(crate) fn answer_to(&self, ask: AskId) -> Option<&Answer> {
        match self {
            Self::Action(Action::Answer(id, answer)) if *id == ask => Some(answer),
            _ => None,
        }
    }
}

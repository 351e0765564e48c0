//! The tools: what the model is offered, what a call means, and what comes of it.

mod allowance;
mod arguments;
mod invocation;
mod outcome;
mod spec;

use std::path::PathBuf;
use std::time::Duration;

pub use allowance::{Allowance, Room};
pub use invocation::{Choice, Invocation, Question, Todo, TodoStatus};
pub use outcome::{Fact, Outcome};
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub(crate) use spec::{agent_spec, built_in, is_built_in, skill_spec};

use crate::Text;
use crate::change::{Diff, Fingerprint};
use crate::id::SessionId;

/// A tool as the model is told of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: Text,
    pub description: Text,
    /// A JSON Schema of the arguments.
    pub parameters: Value,
}

/// Asks for the facts that approval needs. Inspecting changes nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inspection {
    pub workspace: PathBuf,
    pub invocation: Invocation,
    /// The paths that the call names, as it spells them.
    pub paths: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Findings {
    /// Where the inspected paths really lead, followed by all that a command's wildcards match.
    pub paths: Vec<PathBuf>,
    /// The present content of the file that a `write` or `edit` would change, if it exists.
    pub current: Option<Fingerprint>,
    /// What a `write` or `edit` would do.
    pub diff: Option<Diff>,
    /// Why the call cannot work, so that nobody is asked about it.
    pub problem: Option<String>,
}

/// A call that has been allowed to run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Execution {
    pub session: SessionId,
    pub workspace: PathBuf,
    pub invocation: Invocation,
    /// The `paths` of its findings. A file tool whose path leads elsewhere by now does not run.
    pub judged: Vec<PathBuf>,
    /// The `current` of its findings. A file that differs by now is left alone.
    pub expected: Option<Fingerprint>,
    pub allowance: Allowance,
    pub sandboxed: bool,
    /// The model made the call, so hooks see it.
    pub hooked: bool,
    /// For a command that names no timeout of its own.
    pub timeout: Option<Duration>,
}

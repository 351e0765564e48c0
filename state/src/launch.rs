//! All that the engine is told when it is created.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::approval::ApprovalMode;
use crate::helper::Helper;
use crate::id::SessionId;
use crate::mode::Mode;
use crate::model::Model;
use crate::settings::Settings;
use crate::workspace::Workspace;

/// The first input of an engine. With the inputs after it, it decides all that the engine does.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Launch {
    /// Seeds session ids and the jitter of retries.
    pub seed: u64,
    /// The name of the operating system, as the model is told it.
    pub system: String,
    /// Nobody is there to ask for trust, or to take a break between turns.
    pub unattended: bool,
    /// The front end will not show the model's reasoning.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hides_reasoning: bool,
    /// With this process's overrides in them. They are never saved as a whole.
    pub settings: Settings,
    pub model: Model,
    pub summariser: Option<Model>,
    pub reviewer: Option<Model>,
    /// The helpers whose model only flags name.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub unsaved_helpers: BTreeSet<Helper>,
    /// The provider that `--base-url` made, which no later process will know.
    pub temporary_provider: Option<String>,
    pub workspace: Workspace,
    /// Without one, a resumed session keeps its own.
    pub mode: Option<Mode>,
    /// That of `--approval`, which wins over a `full` that is saved for the workspace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<ApprovalMode>,
    /// Those of `--add-dir`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub added_folders: Vec<PathBuf>,
    pub budgets: Budgets,
    pub opening: Opening,
    /// The JSON Schema that the answer of each turn must fit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer_schema: Option<Value>,
}

/// What one turn may spend, its subagents included. `None` means no limit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Budgets {
    pub model_calls: Option<u64>,
    pub tool_calls: Option<u64>,
    pub duration: Option<Duration>,
    /// In US dollars.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
}

impl Default for Budgets {
    fn default() -> Self {
        Self { model_calls: Some(1024), tool_calls: Some(8192), duration: None, cost: None }
    }
}

/// Which session an engine starts in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Opening {
    #[default]
    Fresh,
    /// This workspace's newest session.
    Continue,
    /// Whatever `/resume` would do with this argument.
    Resume(String),
    Fork(SessionId),
    /// A copy of the session that `Continue` would open.
    ForkNewest,
}

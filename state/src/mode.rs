//! Whether an agent may change anything, and whom it answers to.

use serde::{Deserialize, Serialize};

/// Chooses an agent's prompt and tools, and what approval refuses outright.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Work,
    /// Nothing with a side effect is offered or allowed.
    Plan,
}

/// Whom an agent answers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It talks with the user.
    Lead,
    /// It was handed one task by the lead, and has nobody to ask.
    Subagent,
}

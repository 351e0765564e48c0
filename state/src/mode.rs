//! Whether an agent may change anything.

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

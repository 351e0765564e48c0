//! The values behind the status bar and `/status`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::approval::ApprovalMode;
use crate::id::SessionId;
use crate::mode::Mode;
use crate::model::{ModelId, Thinking};
use crate::settings::MicroCompaction;
use crate::spending::Spending;
use crate::tokens::Tokens;
use crate::usage::UsageReport;

/// What a status bar shows beside usage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StatusBar {
    pub workspace: PathBuf,
    pub mode: Mode,
    pub model: ModelId,
    pub thinking: Thinking,
    pub tier: Option<String>,
    pub speed: Option<String>,
    pub approval: ApprovalMode,
    /// Absolute globs of the paths that rules deny reading, which a front end does not suggest.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub denied: Vec<String>,
}

/// All that `/status` shows. A row whose value is `None` is left out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub session: SessionId,
    pub chrome: StatusBar,
    pub usage: UsageReport,
    /// The percentage of the session's input that came from the provider's cache.
    pub cache_hit_rate: Option<u8>,
    pub spending: Spending,
    /// How many seconds the next request is cached for, where that is known.
    pub cache_seconds: Option<u64>,
    pub economy: bool,
    pub context: ContextUse,
    pub turns: u64,
    pub compactions: u64,
    pub sandbox: SandboxStatus,
    pub instructions: Vec<PathBuf>,
    pub approval_model: Option<HelperStatus>,
    pub compaction_model: Option<HelperStatus>,
    pub micro_compaction: Option<MicroCompaction>,
}

/// What fills the window, by estimate. The first five add up to the window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ContextUse {
    pub system: Tokens,
    pub tools: Tokens,
    pub summary: Tokens,
    pub messages: Tokens,
    pub free: Tokens,
    pub compacts_at: Tokens,
}

/// The model that reviews or summarises.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HelperStatus {
    pub model: ModelId,
    pub thinking: Thinking,
}

/// Whether commands are confined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SandboxStatus {
    On { network: bool },
    Off,
    Unavailable,
}

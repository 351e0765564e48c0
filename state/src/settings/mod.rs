//! The settings of `config.json`.

mod check;
pub mod document;
mod edit;

use std::collections::BTreeMap;

pub use check::lower_keys;
pub use document::{Invalid, parse};
pub use edit::Edit;
use serde::{Deserialize, Serialize};

use crate::approval::{ApprovalMode, Rule, Rules};
use crate::tokens::Tokens;

/// A choice made for each model: by provider, then by model.
pub type Selections<T> = BTreeMap<String, BTreeMap<String, T>>;

/// Every setting, with its default where the file is silent. `docs/settings.md` says what each one means.
///
/// Those that [`Settings::parse`] returns are within their ranges, and name providers in lower case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub provider: Option<String>,
    pub model: Option<String>,
    /// `off`, `default` or one of a model's efforts, in lower case.
    pub thinking_effort: Option<String>,
    pub context_selections: Selections<Tokens>,
    pub tier_selections: Selections<String>,
    pub speed_selections: Selections<String>,
    pub approval: ApprovalMode,
    pub approval_model: HelperModel,
    pub allow: Vec<Rule>,
    pub ask: Vec<Rule>,
    pub deny: Vec<Rule>,
    /// The same three lists, where Claude Code's settings have them. Reading the file moves them to those above.
    #[serde(skip_serializing)]
    pub permissions: Rules,
    pub sandbox: Sandbox,
    pub workspace_trust: bool,
    pub bash_timeout_seconds: u64,
    pub pass_environment: Vec<String>,
    pub retry: Retry,
    pub compaction_threshold: f64,
    pub compaction_model: HelperModel,
    pub micro_compaction: MicroCompaction,
    pub economy: bool,
    pub cache_lifetime: CacheLifetime,
    pub show_compaction_summary: bool,
    pub show_automatic_compaction_summary: bool,
    pub prompt_set: Option<String>,
    pub prompt_attachments: bool,
    pub skills: bool,
    pub external_tools: bool,
    pub mcp: bool,
    pub plugins: bool,
    pub hooks: bool,
}

impl Settings {
    pub fn rules(&self) -> Rules {
        Rules { allow: self.allow.clone(), ask: self.ask.clone(), deny: self.deny.clone() }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            provider: None,
            model: None,
            thinking_effort: None,
            context_selections: Selections::new(),
            tier_selections: Selections::new(),
            speed_selections: Selections::new(),
            approval: ApprovalMode::Default,
            approval_model: HelperModel::default(),
            allow: Vec::new(),
            ask: Vec::new(),
            deny: Vec::new(),
            permissions: Rules::default(),
            sandbox: Sandbox::default(),
            workspace_trust: true,
            bash_timeout_seconds: 600,
            pass_environment: Vec::new(),
            retry: Retry::default(),
            compaction_threshold: 0.8,
            compaction_model: HelperModel::default(),
            micro_compaction: MicroCompaction::default(),
            economy: false,
            cache_lifetime: CacheLifetime::Auto,
            show_compaction_summary: true,
            show_automatic_compaction_summary: false,
            prompt_set: None,
            prompt_attachments: true,
            skills: true,
            external_tools: true,
            mcp: true,
            plugins: true,
            hooks: true,
        }
    }
}

/// Which of its two lifetimes a provider's cache is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CacheLifetime {
    /// The longer one where the user may take a break, and the prices make it pay.
    Auto,
    Short,
    Long,
}

/// A model that reviews or summarises in place of the session's own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HelperModel {
    pub enabled: bool,
    pub provider: Option<String>,
    pub model: Option<String>,
    pub thinking_effort: Option<String>,
}

/// How the commands that nobody approved are confined.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sandbox {
    pub enabled: bool,
    pub network: bool,
    /// Further folders that commands may write to.
    pub writable: Vec<String>,
    /// The credential stores that tools and commands may read after all.
    pub readable: Vec<String>,
}

impl Default for Sandbox {
    fn default() -> Self {
        Self { enabled: true, network: true, writable: Vec::new(), readable: Vec::new() }
    }
}

/// How often a failed model request is sent again, and how the wait before each attempt grows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Retry {
    pub enabled: bool,
    pub maximum_retries: u32,
    pub initial_delay_seconds: f64,
    pub backoff_factor: f64,
    pub jitter_factor: f64,
    pub maximum_delay_seconds: f64,
}

impl Default for Retry {
    fn default() -> Self {
        Self {
            enabled: true,
            maximum_retries: 5,
            initial_delay_seconds: 2.0,
            backoff_factor: 2.0,
            jitter_factor: 0.25,
            maximum_delay_seconds: 30.0,
        }
    }
}

/// Whether old tool results are cleared before every round, and which of them stay.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MicroCompaction {
    pub enabled: bool,
    pub protect_turns: usize,
    pub protect_tokens: Tokens,
    pub minimum_tokens: Tokens,
}

impl Default for MicroCompaction {
    fn default() -> Self {
        Self { enabled: false, protect_turns: 2, protect_tokens: 40_000, minimum_tokens: 20_000 }
    }
}

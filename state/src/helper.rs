//! The jobs that another model can do in place of the session's.

use serde::{Deserialize, Serialize};

use crate::settings::{HelperModel, Settings};

/// A job for which the user may appoint a model of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Helper {
    Summariser,
    Reviewer,
}

impl Helper {
    /// In `config.json`.
    pub fn key(self) -> &'static str {
        match self {
            Self::Summariser => "compactionModel",
            Self::Reviewer => "approvalModel",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Summariser => "Compaction model",
            Self::Reviewer => "Approval model",
        }
    }

    pub fn setting(self, settings: &Settings) -> &HelperModel {
        match self {
            Self::Summariser => &settings.compaction_model,
            Self::Reviewer => &settings.approval_model,
        }
    }

    pub fn setting_mut(self, settings: &mut Settings) -> &mut HelperModel {
        match self {
            Self::Summariser => &mut settings.compaction_model,
            Self::Reviewer => &mut settings.approval_model,
        }
    }
}

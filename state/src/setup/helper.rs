//! The jobs that another model can do in place of the session's.

use std::sync::Arc;

use super::Setup;
use crate::dial;
use crate::front_end::HelperStatus;
use crate::model::Model;
use crate::settings::{HelperModel, Settings};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

impl Setup {
    /// The model that does this job, if it is not the session's.
    pub fn helper(&self, helper: Helper) -> Option<&Arc<Model>> {
        self.helpers.get(&helper).filter(|_| helper.setting(&self.settings).enabled)
    }

    pub fn appoint(&mut self, helper: Helper, model: Model) {
        self.helpers.insert(helper, Arc::new(model));
    }

    pub fn helper_status(&self, helper: Helper) -> Option<HelperStatus> {
        let model = self.helper(helper)?;
        let thinking = dial::thinking(model, helper.setting(&self.settings).thinking_effort.as_deref());
        Some(HelperStatus { model: model.id.clone(), thinking })
    }
}

//! What flags change for one process. None of it is ever saved.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::approval::{ApprovalMode, Rule};
use crate::dial::Dial;
use crate::helper::Helper;
use crate::model::Model;
use crate::settings::{HelperModel, Settings};

/// The flags that stand in for settings. `None` leaves the setting as it is.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub provider: Option<String>,
    pub model: Option<String>,
    pub base_url: Option<String>,
    pub dials: Vec<(Dial, String)>,
    /// `crystal run` has no `--show-thinking`.
    pub hides_reasoning: bool,
    pub approval: Option<ApprovalMode>,
    pub allow: Vec<Rule>,
    pub deny: Vec<Rule>,
    pub added_folders: Vec<PathBuf>,
    pub reviewer: HelperOverride,
    pub summariser: HelperOverride,
    pub economy: Option<bool>,
    pub sandbox: Option<bool>,
    pub bash_timeout: Option<u64>,
    pub workspace_trust: Option<bool>,
    pub prompt_set: Option<String>,
    pub prompt_attachments: Option<bool>,
    pub skills: Option<bool>,
    pub external_tools: Option<bool>,
    pub mcp: Option<bool>,
    pub plugins: Option<bool>,
}

/// The flags for the reviewer's or the summariser's model.
#[derive(Clone, Debug, Default)]
pub struct HelperOverride {
    pub enabled: Option<bool>,
    pub provider: Option<String>,
    pub model: Option<String>,
    pub thinking: Option<String>,
}

impl Overrides {
    pub fn apply(&self, settings: &mut Settings) -> Result<(), String> {
        let same_provider =
            |named: &String| settings.provider.as_ref().is_some_and(|saved| saved.eq_ignore_ascii_case(named));
        if self.base_url.is_some() || !self.provider.as_ref().is_none_or(same_provider) {
            (settings.provider, settings.model) = (self.provider.clone(), None);
        }
        settings.model = self.model.clone().or(settings.model.take());
        settings.allow.extend(self.allow.iter().cloned());
        settings.deny.extend(self.deny.iter().cloned());
        settings.economy = self.economy.unwrap_or(settings.economy);
        settings.sandbox.enabled = self.sandbox.unwrap_or(settings.sandbox.enabled);
        settings.bash_timeout_seconds = self.bash_timeout.unwrap_or(settings.bash_timeout_seconds);
        settings.workspace_trust = self.workspace_trust.unwrap_or(settings.workspace_trust);
        settings.prompt_set = self.prompt_set.clone().or(settings.prompt_set.take());
        settings.prompt_attachments = self.prompt_attachments.unwrap_or(settings.prompt_attachments);
        settings.skills = self.skills.unwrap_or(settings.skills);
        settings.external_tools = self.external_tools.unwrap_or(settings.external_tools);
        settings.mcp = self.mcp.unwrap_or(settings.mcp);
        settings.plugins = self.plugins.unwrap_or(settings.plugins);
        self.reviewer.apply(&mut settings.approval_model, "approval")?;
        self.summariser.apply(&mut settings.compaction_model, "compaction")
    }

    /// The helpers whose model the flags name, while the `saved` settings name none.
    pub fn unsaved_helpers(&self, saved: &Settings) -> BTreeSet<Helper> {
        let helpers = [(Helper::Summariser, &self.summariser), (Helper::Reviewer, &self.reviewer)];
        let unsaved = helpers.into_iter().filter(|(helper, flags)| {
            let saved = helper.setting(saved);
            flags.names_a_model() && (saved.provider.is_none() || saved.model.is_none())
        });
        unsaved.map(|(helper, _)| helper).collect()
    }

    /// The part that has to wait until the model is known.
    pub fn turn_dials(&self, settings: &mut Settings, model: &Model) -> Result<(), String> {
        self.dials.iter().try_for_each(|(dial, word)| dial.set(settings, model, word).map(drop))
    }
}

impl HelperOverride {
    fn names_a_model(&self) -> bool {
        self.provider.is_some() || self.model.is_some()
    }

    /// `job` is the word that this helper's flags start with.
    fn apply(&self, helper: &mut HelperModel, job: &str) -> Result<(), String> {
        let named = self.names_a_model();
        if named && self.enabled == Some(false) {
            return Err(format!(
                "--{job}-model off cannot go with --{job}-provider or --{job}-model-id. Leave one out."
            ));
        }
        helper.enabled = self.enabled.unwrap_or(named || helper.enabled);
        helper.provider = self.provider.clone().or(helper.provider.take());
        helper.model = self.model.clone().or(helper.model.take());
        helper.thinking_effort = self.thinking.as_deref().map(str::to_lowercase).or(helper.thinking_effort.take());
        if helper.enabled && (helper.provider.is_none() || helper.model.is_none()) {
            return Err(format!(
                "The {job} model is on, but none is chosen. Give --{job}-provider and --{job}-model-id, \
                 or set both in {job}Model in config.json."
            ));
        }
        if self.thinking.is_some() && !helper.enabled {
            return Err(format!("--{job}-thinking needs the {job} model to be on. Add --{job}-model on."));
        }
        Ok(())
    }
}

//! The session's part of what is in force: the settings, the workspace, and what the user has chosen since.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use crate::answer_schema::AnswerSchema;
use crate::approval::{ApprovalMode, Grant, Policy, RuleList, Rules, Terms};
use crate::dial::{self, Dial};
use crate::extension::Extensions;
use crate::front_end::{HelperStatus, SandboxStatus, StatusBar};
use crate::helper::Helper;
use crate::launch::{Budgets, Launch};
use crate::learned_limits::LearnedLimits;
use crate::mode::Mode;
use crate::model::Model;
use crate::settings::Settings;
use crate::tokens::Tokens;
use crate::window::Window;
use crate::workspace::Workspace;

/// What holds for every conversation of a session. Each agent is derived from it.
pub struct Setup {
    /// The operating system, as the model is told of it.
    pub system: String,
    pub settings: Settings,
    pub workspace: Workspace,
    pub extensions: Arc<Extensions>,
    /// The model that the user has selected for the lead.
    pub model: Arc<Model>,
    /// The session's own mode, which is the one that is saved.
    pub saved_mode: Mode,
    /// What a flag put in its place, until the user chooses.
    pub flagged_mode: Option<Mode>,
    /// The approval mode that a flag asked for, until the user chooses.
    pub flagged_approval: Option<ApprovalMode>,
    /// The folders of `--add-dir` and `/add-dir`.
    pub added_folders: Vec<PathBuf>,
    /// The rules of the settings and the flags. The workspace has its own.
    pub rules: Rules,
    pub budgets: Budgets,
    pub answer_schema: Option<AnswerSchema>,
    /// What the user has allowed for this session.
    pub grants: Vec<Grant>,
    pub learned: LearnedLimits,
    /// How large a window this session has turned out to need. A working window moves up to hold it.
    pub needed_window: Tokens,
    /// Nobody is there, so no turn waits for the user.
    pub unattended: bool,
    /// The front end will not show the model's reasoning.
    pub hides_reasoning: bool,
    /// The helpers whose model only flags name, until the user chooses one.
    pub unsaved_helpers: BTreeSet<Helper>,
    temporary_provider: Option<String>,
    helpers: BTreeMap<Helper, Arc<Model>>,
}

impl Setup {
    pub fn new(launch: Launch) -> Self {
        let helpers = [(Helper::Summariser, launch.summariser), (Helper::Reviewer, launch.reviewer)];
        Self {
            rules: launch.settings.rules(),
            system: launch.system,
            settings: launch.settings,
            workspace: launch.workspace,
            extensions: Arc::default(),
            model: Arc::new(launch.model),
            saved_mode: Mode::default(),
            flagged_mode: launch.mode,
            flagged_approval: launch.approval,
            added_folders: launch.added_folders,
            unattended: launch.unattended,
            hides_reasoning: launch.hides_reasoning,
            unsaved_helpers: launch.unsaved_helpers,
            budgets: launch.budgets,
            answer_schema: launch.answer_schema.and_then(|schema| AnswerSchema::new(schema).ok()),
            grants: Vec::new(),
            learned: LearnedLimits::default(),
            needed_window: 0,
            temporary_provider: launch.temporary_provider,
            helpers: helpers.into_iter().filter_map(|(helper, model)| Some((helper, Arc::new(model?)))).collect(),
        }
    }

    /// The mode that the user has selected for the lead.
    pub fn mode(&self) -> Mode {
        self.flagged_mode.unwrap_or(self.saved_mode)
    }

    /// The mode that the session resumes in. A chat that was started in Plan must not wake up able to change files.
    pub fn mode_to_save(&self) -> Mode {
        if self.flagged_mode == Some(Mode::Plan) && !self.unattended { Mode::Plan } else { self.saved_mode }
    }

    pub fn approval(&self) -> ApprovalMode {
        let of_workspace = self.workspace.grants.contains(&Grant::FullApproval).then_some(ApprovalMode::Full);
        self.flagged_approval.or(of_workspace).unwrap_or(self.settings.approval)
    }

    pub fn select_mode(&mut self, mode: Mode) {
        (self.saved_mode, self.flagged_mode) = (mode, None);
    }

    /// Whether a later process would know this model's provider.
    pub fn can_save(&self, model: &Model) -> bool {
        self.temporary_provider.as_ref() != Some(&model.id.provider)
    }

    /// A model's window in estimated tokens, which are the provider's own until it proves to count more.
    pub fn window(&self, model: &Model) -> Window {
        let size = self.shown_window(model).size as f64 / self.learned.of(&model.id).density;
        Window::new(size as Tokens, model, self.settings.compaction_threshold)
    }

    /// A model's window before any refusal has taught otherwise.
    pub fn selected_window(&self, model: &Model) -> Tokens {
        dial::window(&self.settings, model, self.needed_window)
    }

    /// A model's window in the provider's tokens.
    pub fn shown_window(&self, model: &Model) -> Window {
        let size = self.selected_window(model).min(self.learned.of(&model.id).window);
        Window::new(size, model, self.settings.compaction_threshold)
    }

    pub fn sandbox(&self) -> SandboxStatus {
        let sandbox = &self.settings.sandbox;
        match (sandbox.enabled, self.workspace.places.sandbox_available) {
            (false, _) => SandboxStatus::Off,
            (true, false) => SandboxStatus::Unavailable,
            (true, true) => SandboxStatus::On { network: sandbox.network },
        }
    }

    /// The folders that checkpoints cover: the workspace's root, and then those that the user has added outside it.
    pub fn covered_roots(&self) -> Vec<PathBuf> {
        let mut roots = vec![self.workspace.covered_root().clone()];
        for folder in self.policy(self.mode()).places.added {
            if !roots.iter().any(|root| folder.starts_with(root)) {
                roots.push(folder);
            }
        }
        roots
    }

    pub fn status_bar(&self) -> StatusBar {
        StatusBar {
            workspace: self.workspace.path.clone(),
            mode: self.mode(),
            model: self.model.id.clone(),
            thinking: dial::thinking(&self.model, self.settings.thinking_effort.as_deref()),
            tier: Dial::Tier.selected(&self.settings, &self.model),
            speed: Dial::Speed.selected(&self.settings, &self.model),
            approval: self.approval(),
            denied: self.denied_paths(),
        }
    }

    pub fn policy(&self, mode: Mode) -> Policy<'_> {
        Policy::new(Terms {
            mode,
            approval: self.approval(),
            workspace: &self.workspace.path,
            root: self.workspace.covered_root(),
            places: &self.workspace.places,
            added: &self.added_folders,
            grants: [&self.grants, &self.workspace.grants],
            rules: [&self.rules, &self.workspace.rules],
            sandbox: self.settings.sandbox.enabled,
        })
    }

    pub fn denied_paths(&self) -> Vec<String> {
        let rules = self.rules.deny.iter().chain(&self.workspace.rules.deny);
        RuleList::new(rules, self.workspace.anchors()).reading_globs()
    }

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

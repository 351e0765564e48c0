//! What is in force: the settings, the models, the workspace and the mode.

mod helper;
mod request;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use helper::Helper;

use crate::approval::Grant;
use crate::compaction::{LearnedLimits, Window};
use crate::dial::{self, Dial};
use crate::extension::Extensions;
use crate::front_end::{SandboxStatus, StatusBar};
use crate::launch::{Budgets, Launch};
use crate::mode::Mode;
use crate::model::{Model, Thinking};
use crate::prompt::{Prompt, Role};
use crate::request::{ErrorKind, Request};
use crate::settings::Settings;
use crate::tokens::Tokens;
use crate::workspace::Workspace;

pub struct Setup {
    pub settings: Settings,
    pub model: Arc<Model>,
    pub workspace: Workspace,
    pub extensions: Arc<Extensions>,
    /// The session's own mode, which is the one that is saved.
    pub saved_mode: Mode,
    /// What a flag put in its place, until the user chooses.
    pub flagged_mode: Option<Mode>,
    pub budgets: Budgets,
    /// What the user has allowed for this session.
    pub grants: Vec<Grant>,
    /// For the next turn. Whoever changes what it is built from calls [`Setup::rebuild_prompt`].
    pub prompt: Arc<Prompt>,
    temporary_provider: Option<String>,
    helpers: BTreeMap<Helper, Arc<Model>>,
    refusals: LearnedLimits,
}

impl Setup {
    pub fn new(launch: Launch) -> Self {
        let helpers = [(Helper::Summariser, launch.summariser), (Helper::Reviewer, launch.reviewer)];
        let mut setup = Self {
            settings: launch.settings,
            model: Arc::new(launch.model),
            workspace: launch.workspace,
            extensions: Arc::default(),
            saved_mode: Mode::default(),
            flagged_mode: launch.mode,
            budgets: launch.budgets,
            grants: Vec::new(),
            prompt: Arc::default(),
            temporary_provider: launch.temporary_provider,
            helpers: helpers.into_iter().filter_map(|(helper, model)| Some((helper, Arc::new(model?)))).collect(),
            refusals: LearnedLimits::default(),
        };
        setup.rebuild_prompt();
        setup
    }

    pub fn mode(&self) -> Mode {
        self.flagged_mode.unwrap_or(self.saved_mode)
    }

    pub fn rebuild_prompt(&mut self) {
        self.prompt = Arc::new(Prompt::build(self, self.mode(), Role::Lead));
    }

    /// Whether a later process would know this model's provider.
    pub fn can_save(&self, model: &Model) -> bool {
        self.temporary_provider.as_ref() != Some(&model.id.provider)
    }

    /// In estimated tokens, which are the provider's own until it proves to count more.
    pub fn window(&self) -> Window {
        Window::new(self.window_size(&self.model), &self.model, self.settings.compaction_threshold)
    }

    /// In the provider's tokens, to show.
    pub fn real_window(&self) -> Window {
        Window::new(self.real_size(&self.model), &self.model, self.settings.compaction_threshold)
    }

    pub fn window_size(&self, model: &Model) -> Tokens {
        (self.real_size(model) as f64 / self.refusals.of(&model.id).density) as Tokens
    }

    fn real_size(&self, model: &Model) -> Tokens {
        dial::window(&self.settings, model).min(self.refusals.of(&model.id).window)
    }

    /// How many tokens the session's provider counts for each that is estimated.
    pub fn density(&self) -> f64 {
        self.refusals.of(&self.model.id).density
    }

    /// Believes a provider that refused a request as too long, and returns its count of that request.
    pub fn learn(&mut self, request: &Request, refusal: ErrorKind) -> Tokens {
        let counted = self.refusals.learn(request, refusal);
        self.rebuild_prompt();
        counted
    }

    pub fn thinking(&self) -> Thinking {
        dial::thinking(&self.model, self.settings.thinking_effort.as_deref())
    }

    pub fn sandbox(&self) -> SandboxStatus {
        let sandbox = &self.settings.sandbox;
        match (sandbox.enabled, self.workspace.places.sandbox_available) {
            (false, _) => SandboxStatus::Off,
            (true, false) => SandboxStatus::Unavailable,
            (true, true) => SandboxStatus::On { network: sandbox.network },
        }
    }

    pub fn chrome(&self) -> StatusBar {
        StatusBar {
            workspace: self.workspace.path.clone(),
            mode: self.mode(),
            model: self.model.id.clone(),
            thinking: self.thinking(),
            tier: Dial::Tier.selected(&self.settings, &self.model),
            speed: Dial::Speed.selected(&self.settings, &self.model),
            approval: self.settings.approval,
        }
    }
}

//! What is in force: the settings, the models, the workspace and the mode.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::approval::Grant;
use crate::compaction::{Refusals, Window};
use crate::conversation::{Entry, Message};
use crate::dial::{self, Dial};
use crate::extension::Extensions;
use crate::front_end::{Chrome, HelperStatus};
use crate::launch::{Budgets, Launch};
use crate::model::{ErrorKind, Model, Request, Thinking};
use crate::prompt::{Prompt, Role};
use crate::session::{Mode, SessionId};
use crate::settings::{HelperModel, Settings};
use crate::tokens::Tokens;
use crate::workspace::Workspace;

pub struct Setup {
    pub settings: Settings,
    pub model: Arc<Model>,
    pub workspace: Workspace,
    pub extensions: Arc<Extensions>,
    /// The session's own mode, which is the one that is saved.
    pub saved_mode: Mode,
    /// What a flag put in its place, until the operator chooses.
    pub flagged_mode: Option<Mode>,
    pub budgets: Budgets,
    /// What the operator has allowed for this session.
    pub grants: Vec<Grant>,
    /// For the next turn. Whoever changes what it is built from calls [`Setup::rebuild_prompt`].
    pub prompt: Arc<Prompt>,
    temporary_provider: Option<String>,
    helpers: BTreeMap<Helper, Arc<Model>>,
    refusals: Refusals,
}

/// A job that another model can do in place of the session's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Helper {
    Summariser,
    Reviewer,
}

impl Helper {
    pub fn key(self) -> &'static str {
        match self {
            Self::Summariser => "compactionModel",
            Self::Reviewer => "approvalModel",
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
            refusals: Refusals::default(),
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
        (self.real_size(model) as f64 / self.refusals.lesson(&model.id).density) as Tokens
    }

    fn real_size(&self, model: &Model) -> Tokens {
        dial::window(&self.settings, model).min(self.refusals.lesson(&model.id).window)
    }

    /// How many tokens the session's provider counts for each that is estimated.
    pub fn density(&self) -> f64 {
        self.refusals.lesson(&self.model.id).density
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

    /// A request to the session's model, for a conversation of `size` tokens.
    pub fn request(&self, session: &SessionId, prompt: &Prompt, entries: Vec<Entry>, size: Tokens) -> Request {
        let window = self.window();
        Request {
            model: self.model.clone(),
            session: session.clone(),
            system: prompt.system.clone(),
            tools: prompt.tools.clone(),
            entries,
            window: dial::window(&self.settings, &self.model),
            max_tokens: window.output_limit(size),
            thinking: self.thinking(),
            tier: Dial::Tier.selected(&self.settings, &self.model),
            speed: Dial::Speed.selected(&self.settings, &self.model),
        }
    }

    /// A request of one message and no tools, with at most `limit` tokens in its reply.
    pub fn helper_request(
        &self,
        helper: Helper,
        session: &SessionId,
        system: &str,
        text: String,
        limit: Tokens,
    ) -> Request {
        let model = self.helper(helper).unwrap_or(&self.model);
        Request {
            model: model.clone(),
            session: session.clone(),
            system: system.into(),
            tools: Arc::default(),
            entries: vec![Entry::Message(Arc::new(Message::from_engine(text)))],
            window: dial::window(&self.settings, model),
            max_tokens: model.max_tokens.map_or(limit, |most| most.min(limit)),
            thinking: self.helper_status(helper).map(|status| status.thinking).unwrap_or_default(),
            tier: None,
            speed: None,
        }
    }

    pub fn chrome(&self) -> Chrome {
        Chrome {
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

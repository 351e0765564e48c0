//! A conversation's own part of what is in force: its model, its mode, and the prompt that follows from them.

use std::cell::OnceCell;
use std::ops::Deref;
use std::sync::Arc;

use crate::conversation::Basis;
use crate::extension::NamedAgent;
use crate::mode::{Mode, Role};
use crate::model::Model;
use crate::prompt::Prompt;
use crate::setup::Setup;

/// Who carries on one conversation. A turn keeps the agent that it began with, so that its requests share a prefix.
#[derive(Clone)]
pub struct Agent {
    pub model: Arc<Model>,
    pub mode: Mode,
    pub prompt: Arc<Prompt>,
}

impl Agent {
    pub fn new(setup: &Setup, model: Arc<Model>, mode: Mode, role: Role, named: Option<&NamedAgent>) -> Self {
        let prompt = Prompt::build(setup, &model, mode, role, named);
        Self { model, mode, prompt: prompt.into() }
    }

    pub fn basis(&self, setup: &Setup) -> Basis<'_> {
        Basis {
            model: &self.model.id,
            prompt_hash: self.prompt.hash,
            prompt_tokens: self.prompt.tokens(),
            density: setup.learned.of(&self.model.id).density,
        }
    }
}

/// The [`Setup`], with the agent that would lead the next turn.
///
/// It reads as the set-up. The only way to change that forgets the agent, so a stale prompt cannot be sent.
pub struct InForce {
    setup: Setup,
    lead: OnceCell<Agent>,
}

impl InForce {
    pub fn new(setup: Setup) -> Self {
        Self { setup, lead: OnceCell::new() }
    }

    pub fn change(&mut self) -> &mut Setup {
        self.lead.take();
        &mut self.setup
    }

    pub fn lead(&self) -> &Agent {
        self.lead.get_or_init(|| Agent::new(&self.setup, self.setup.model.clone(), self.setup.mode(), Role::Lead, None))
    }
}

impl Deref for InForce {
    type Target = Setup;

    fn deref(&self) -> &Setup {
        &self.setup
    }
}

//! The requests that are made for a conversation.

use std::sync::Arc;

use super::{Owner, Scope};
use crate::conversation::{Entry, Message};
use crate::dial::{self, Dial};
use crate::helper::Helper;
use crate::model::{Model, Thinking};
use crate::price::Price;
use crate::request::Request;
use crate::settings::CacheLifetime;
use crate::tokens::Tokens;

impl Scope<'_> {
    /// The request that goes on with the conversation as it stands.
    pub fn next_request(&self) -> Request {
        let (settings, model, prompt) = (&self.shared.setup.settings, &self.agent.model, &self.agent.prompt);
        Request {
            model: model.clone(),
            session: self.shared.session.clone(),
            system: prompt.system.clone(),
            tools: prompt.tools.clone(),
            entries: self.conversation.transcript.to_send(),
            window: self.shared.setup.selected_window(model),
            max_tokens: self.window().output_limit(self.size()),
            thinking: dial::thinking(model, settings.thinking_effort.as_deref()),
            hides_reasoning: self.shared.setup.hides_reasoning,
            tier: Dial::Tier.selected(settings, model),
            speed: Dial::Speed.selected(settings, model),
            long_cache: self.long_cache(),
            cache_edges: self.conversation.transcript.cleared_edges(),
        }
    }

    /// Whether the conversation asks for the cache's longer lifetime. Only the user pauses long enough for it to pay.
    pub fn long_cache(&self) -> bool {
        let (setup, model) = (&self.shared.setup, &self.agent.model);
        let may_pause = !setup.unattended && !matches!(self.owner, Owner::Subagent { .. });
        model.cache_seconds.is_some()
            && match setup.settings.cache_lifetime {
                CacheLifetime::Auto => may_pause && model.price.as_ref().is_some_and(Price::long_cache_pays),
                CacheLifetime::Short => false,
                CacheLifetime::Long => true,
            }
    }

    /// The model that the user appointed for this job, or else the agent's own.
    pub fn helper_model(&self, helper: Helper) -> &Arc<Model> {
        self.shared.setup.helper(helper).unwrap_or(&self.agent.model)
    }

    pub fn helper_thinking(&self, helper: Helper) -> Thinking {
        self.shared.setup.helper_status(helper).map(|status| status.thinking).unwrap_or_default()
    }

    /// A request of one message and no tools, with at most `limit` tokens in its reply.
    pub fn helper_request(&self, helper: Helper, system: &str, text: String, limit: Tokens) -> Request {
        let (setup, model) = (&self.shared.setup, self.helper_model(helper));
        Request {
            model: model.clone(),
            session: self.shared.session.clone(),
            system: system.into(),
            tools: Arc::default(),
            entries: vec![Entry::Message(Arc::new(Message::from_engine(text)))],
            window: setup.selected_window(model),
            max_tokens: model.max_tokens.map_or(limit, |most| most.min(limit)),
            thinking: self.helper_thinking(helper),
            hides_reasoning: false,
            tier: None,
            speed: None,
            long_cache: false,
            cache_edges: Vec::new(),
        }
    }
}

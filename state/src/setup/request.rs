//! What the set-up puts in a request, beside its conversation.

use std::sync::Arc;

use super::{Helper, Setup};
use crate::conversation::{Entry, Message};
use crate::dial::{self, Dial};
use crate::id::SessionId;
use crate::prompt::Prompt;
use crate::request::Request;
use crate::tokens::Tokens;

impl Setup {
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
}

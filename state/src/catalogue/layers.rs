//! Puts together what several sources say of one model.

use super::entry::ModelEntry;
use crate::model::Model;
use crate::tokens::Tokens;

/// A model with a larger window than this starts at [`WORKING_WINDOW`], since every round pays for all of its context.
const LARGE_WINDOW: Tokens = 300_000;
const WORKING_WINDOW: Tokens = 200_000;

/// The longest reply that is asked of a gateway, which may hold all of it against a balance or a rate limit.
pub const GATEWAY_REPLY: Tokens = 32_000;

/// All that the sources say of one model. Each source overrides those above it here.
#[derive(Clone, Debug, Default)]
pub struct Layers {
    /// The catalogue's entry for the same model at another provider.
    pub(super) namesake: Option<ModelEntry>,
    /// What the model's server says.
    pub(super) listed: Option<ModelEntry>,
    pub(super) built_in: Option<ModelEntry>,
    /// From `providers.json`. A window that it gives stands however large it is.
    pub(super) configured: Option<ModelEntry>,
}

impl Layers {
    /// Whether the model's window at this provider is known, so that its server need not be asked.
    pub fn has_window(&self) -> bool {
        gives_window(&self.built_in) || gives_window(&self.configured)
    }

    /// Adds what the model's server says. That is not needed once the window is known.
    pub fn add_listed(&mut self, listed: ModelEntry) {
        if !self.has_window() {
            self.listed = Some(listed);
        }
    }

    /// `base`, with all that the sources say of it.
    pub fn over(&self, base: Model) -> Model {
        let borrowed = self.facts_of_namesake();
        let entries = [&borrowed, &self.listed, &self.built_in, &self.configured].map(Option::as_ref);
        let entries = entries.into_iter().flatten();
        let mut model = entries.clone().fold(base, |model, entry| entry.over(model));
        model.discovered = !self.has_window();
        // A model of which nothing is known may well think.
        let may_think = model.thinks || (model.discovered && entries.clone().all(|entry| entry.thinking.is_none()));
        model.thinking_can_disable = may_think && entries.rev().find_map(|it| it.thinking_can_disable).unwrap_or(true);
        if gives_window(&self.configured) { model } else { with_working_window(model) }
    }

    /// The part of the namesake's entry that holds wherever the model is served.
    fn facts_of_namesake(&self) -> Option<ModelEntry> {
        let mut borrowed = self.namesake.clone()?;
        if self.has_window() || gives_window(&self.listed) {
            borrowed.context_windows = None;
        }
        if borrowed.proprietary == Some(true) {
            borrowed.max_tokens = borrowed.max_tokens.map(|most| most.min(GATEWAY_REPLY));
        } else {
            // Anyone may run open weights, with limits and prices of their own.
            (borrowed.max_tokens, borrowed.price) = (None, None);
        }
        Some(borrowed)
    }
}

fn gives_window(entry: &Option<ModelEntry>) -> bool {
    entry.as_ref().is_some_and(|entry| entry.window().is_some())
}

fn with_working_window(mut model: Model) -> Model {
    if model.whole_window() > LARGE_WINDOW && model.window > WORKING_WINDOW {
        model.windows.push(std::mem::replace(&mut model.window, WORKING_WINDOW));
        model.windows.sort_unstable();
        model.is_working_window = true;
    }
    model
}

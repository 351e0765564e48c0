//! What is learned of a model's real limits when a request is refused as too long. It is kept for the rest of the process.

use std::collections::BTreeMap;

use crate::model::ModelId;
use crate::request::{ErrorKind, Request};
use crate::tokens::Tokens;

/// No tokenizer is further from the estimate than this.
pub const GREATEST_DENSITY: f64 = 4.0;
/// For a refusal that shows the estimate to be low, but not by how much.
const DENSITY_STEP: f64 = 1.25;

/// The limits of each model that has refused a request.
#[derive(Default)]
pub struct LearnedLimits(BTreeMap<ModelId, LearnedLimit>);

/// What is believed of one model, in place of what its entry says.
#[derive(Clone, Copy)]
pub struct LearnedLimit {
    /// The real window is no larger than this.
    pub window: Tokens,
    /// How many tokens the provider counts for each that is estimated.
    pub density: f64,
}

impl LearnedLimits {
    pub fn of(&self, model: &ModelId) -> LearnedLimit {
        self.0.get(model).copied().unwrap_or(LearnedLimit { window: Tokens::MAX, density: 1.0 })
    }

    /// Returns the size of the request by the provider's count, as far as the refusal tells.
    pub fn learn(&mut self, request: &Request, refusal: ErrorKind) -> Tokens {
        let (named, counted) = match refusal {
            ErrorKind::Overflow { window, prompt } => (window.filter(|&window| window > 0), prompt),
            ErrorKind::Truncated { window } => (Some(window), None),
            _ => (None, None),
        };
        let (before, estimated) = (self.of(&request.model.id), request.tokens().max(1) as f64);
        let believed = before.window.min(request.window);
        let density = match counted {
            Some(counted) => counted as f64 / estimated,
            None if named.is_some_and(|named| named >= believed) => before.density * DENSITY_STEP,
            None => before.density,
        };
        let density = density.clamp(before.density, GREATEST_DENSITY);
        let sent = counted.unwrap_or((estimated * density) as Tokens);
        let window = named.unwrap_or(sent / 4 * 3).min(believed);
        self.0.insert(request.model.id.clone(), LearnedLimit { window, density });
        counted.unwrap_or(sent.max(window.saturating_add(1)))
    }
}

//! What a vendor charges for a model.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::tokens::Tokens;
use crate::usage::Usage;

/// US dollars for a million tokens. Cached tokens with no price of their own cost as much as `input`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Price {
    pub input: f64,
    pub output: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache_read: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache_write: Option<f64>,
    /// For a write that is kept for the cache's longer lifetime.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub long_cache_write: Option<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub long_prompts: Vec<LongPrompt>,
    /// What a service tier or a speed multiplies every price by.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub factors: BTreeMap<String, f64>,
}

/// The price of a whole request whose prompt has more tokens than `above`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LongPrompt {
    pub above: Tokens,
    pub price: Price,
}

/// US dollars, by the kind of token that they paid for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    /// Input that the cache neither served nor took.
    pub fresh: f64,
    pub cache_read: f64,
    pub cache_write: f64,
    pub output: f64,
}

impl Price {
    /// The prices for a prompt of this size.
    pub fn at(&self, prompt: Tokens) -> &Self {
        let passed = self.long_prompts.iter().filter(|long| prompt > long.above);
        passed.max_by_key(|long| long.above).map_or(self, |long| &long.price)
    }

    pub fn read(&self) -> f64 {
        self.cache_read.unwrap_or(self.input)
    }

    /// What a token costs that the cache does not hold yet.
    pub fn write(&self, is_long: bool) -> f64 {
        self.long_cache_write.filter(|_| is_long).or(self.cache_write).unwrap_or(self.input)
    }

    /// Whether one miss that the longer lifetime avoids repays what it adds to the price of writing.
    pub fn long_cache_pays(&self) -> bool {
        self.long_cache_write.is_some_and(|long| long - self.write(false) < self.write(false) - self.read())
    }

    /// The cost of one request, which was served in this tier or at this speed if it has a `class`.
    pub fn cost(&self, usage: &Usage, class: Option<&str>) -> Cost {
        let price = self.at(usage.input);
        let fresh = usage.input.saturating_sub(usage.cache_read).saturating_sub(usage.cache_write);
        let long = usage.long_cache_write.unwrap_or(0).min(usage.cache_write);
        let millionths = Cost {
            fresh: fresh as f64 * price.input,
            cache_read: usage.cache_read as f64 * price.read(),
            cache_write: (usage.cache_write - long) as f64 * price.write(false) + long as f64 * price.write(true),
            output: usage.output as f64 * price.output,
        };
        millionths.times(class.and_then(|class| self.factors.get(class)).unwrap_or(&1.0) / 1e6)
    }

    /// Whether every figure is one that a vendor could charge.
    pub(crate) fn is_plausible(&self) -> bool {
        let prices = [Some(self.input), Some(self.output), self.cache_read, self.cache_write, self.long_cache_write];
        prices.iter().flatten().chain(self.factors.values()).all(|figure| (0.0..=1e6).contains(figure))
            && self.long_prompts.iter().all(|long| long.price.is_plausible())
    }
}

impl Cost {
    pub fn total(&self) -> f64 {
        self.fresh + self.cache_read + self.cache_write + self.output
    }

    pub fn add(&mut self, other: &Self) {
        self.fresh += other.fresh;
        self.cache_read += other.cache_read;
        self.cache_write += other.cache_write;
        self.output += other.output;
    }

    pub fn times(self, factor: f64) -> Self {
        Self {
            fresh: self.fresh * factor,
            cache_read: self.cache_read * factor,
            cache_write: self.cache_write * factor,
            output: self.output * factor,
        }
    }
}

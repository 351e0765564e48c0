//! Pricing a reply, and adding it to the account.

use super::Scope;
use crate::learned_limits::GREATEST_DENSITY;
use crate::request::{Completion, Request};
use crate::spending::{Charge, PaidWork};
use crate::usage::Usage;

impl Scope<'_> {
    /// Gives the usage of a `completion` its cost, and adds it to the account.
    pub fn bill(&mut self, request: &Request, work: PaidWork, completion: &mut Completion) {
        let model = &request.model;
        completion.usage.take_if(|usage| is_impossible(usage, request));
        if completion.usage.is_none_or(|usage| usage.cost.is_none() && model.price.is_none()) {
            self.shared.account.turn.unpriced = Some(model.id.clone());
        }
        let Some(usage) = &mut completion.usage else { return };
        usage.long_cache_write = usage.long_cache_write.or(request.long_cache.then_some(usage.cache_write));
        let class = completion.served_as.as_ref().or(request.speed.as_ref()).or(request.tier.as_ref());
        let listed = model.price.as_ref().map(|price| price.cost(usage, class.map(String::as_str)));
        usage.cost = usage.cost.or(listed.map(|listed| listed.total()));

        // A provider's own figure stands, and the listed prices only say how it divides.
        let listed = listed.filter(|listed| listed.total() > 0.0);
        let parts = listed.zip(usage.cost).map(|(listed, cost)| listed.times(cost / listed.total()));
        self.shared.account.spend(Charge { model: model.id.clone(), work, usage: *usage }, parts.unwrap_or_default());
        if matches!(work, PaidWork::Round | PaidWork::Subagent | PaidWork::SideQuestion) {
            self.note_miss(request, usage, parts.map_or(0.0, |parts| parts.fresh + parts.cache_write));
        }
    }

    /// Counts a missed cache, given the dollars that were `paid` for the input which the cache did not serve.
    fn note_miss(&mut self, request: &Request, usage: &Usage, paid: f64) {
        let (account, model) = (&mut self.shared.account, &request.model);
        // Some servers have no cache, or do not tell of it.
        let is_cached = account.total.is_none_or(|total| total.cache_read > 0 || total.cache_write > 0);
        let miss = self.conversation.cache.miss(model, usage, self.shared.now).filter(|_| is_cached);
        let Some((cause, tokens)) = miss else { return };
        let price = model.price.as_ref().map(|price| price.at(usage.input));
        let avoidable = price.map_or(0.0, |price| (1.0 - price.read() / price.write(request.long_cache)).max(0.0));
        let share = tokens as f64 / usage.input.saturating_sub(usage.cache_read) as f64;
        account.spending.add_miss(cause, tokens, paid * share * avoidable);
    }
}

/// Whether a count is more than the model could hold, and more than any tokenizer could make of the request.
fn is_impossible(usage: &Usage, request: &Request) -> bool {
    let window = request.model.whole_window();
    (usage.input > window && usage.input as f64 > request.tokens() as f64 * GREATEST_DENSITY)
        || usage.output > window.max(request.max_tokens)
}

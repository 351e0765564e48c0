//! The rows of `/status` that say where the money went.

use crystal_state::spending::{MissCause, Misses, PaidWork, Spending};

use super::{cost, tokens};

/// Less than this many dollars is not worth a mention.
const NOTICEABLE: f64 = 0.0005;

/// The session's `total` by kind of token. What was spent before that was kept, or at unknown prices, is `other`.
pub fn by_token(Spending { by_token: spent, .. }: &Spending, total: f64) -> Option<String> {
    let parts = [
        ("cache reads", spent.cache_read),
        ("cache writes", spent.cache_write),
        ("fresh input", spent.fresh),
        ("output", spent.output),
        ("other", total - spent.total()),
    ];
    largest_first(parts.into()).filter(|_| spent.total() > 0.0)
}

/// It is `None` while the session's own rounds are all that it has paid for.
pub fn by_work(spending: &Spending) -> Option<String> {
    let name = |work: &PaidWork| match work {
        PaidWork::Round => "rounds",
        PaidWork::Subagent => "subagents",
        PaidWork::Summary => "summaries",
        PaidWork::Review => "reviews",
        PaidWork::SideQuestion => "side questions",
    };
    let parts = spending.by_work.iter().map(|(work, dollars)| (name(work), *dollars));
    largest_first(parts.collect()).filter(|_| spending.by_work.keys().any(|work| *work != PaidWork::Round))
}

fn largest_first(mut parts: Vec<(&str, f64)>) -> Option<String> {
    parts.retain(|(_, dollars)| *dollars >= NOTICEABLE);
    parts.sort_by(|a, b| b.1.total_cmp(&a.1));
    let parts: Vec<String> = parts.iter().map(|(name, dollars)| format!("{name} {}", cost(*dollars))).collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

pub fn misses(spending: &Spending) -> Option<String> {
    let describe = |(cause, misses): (&MissCause, &Misses)| {
        let cause = match cause {
            MissCause::Pause => "after a pause in which it expired",
            MissCause::Summary => "after a summary",
            MissCause::Clearing => "after economy cleared old calls",
            MissCause::Revision => "after old results were pruned or cut",
            MissCause::Model => "after a change of model",
            MissCause::Prompt => "after a change of mode, instructions or tools",
            MissCause::Dials => "after a change of thinking, tier or speed",
            MissCause::Provider => "on the provider's side",
        };
        let dollars = if misses.cost >= NOTICEABLE { format!(", {}", cost(misses.cost)) } else { String::new() };
        format!("{} {cause} ({} tokens{dollars})", misses.count, tokens(misses.tokens))
    };
    let causes: Vec<String> = spending.misses.iter().map(describe).collect();
    (!causes.is_empty()).then(|| causes.join("; "))
}

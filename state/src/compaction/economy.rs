//! Economy: clearing old calls in batches, once rereading them has cost more than the cache miss will.
//!
//! Every request pays "rent" to read old calls and results from the cache. Clearing them ends that, but what comes
//! after them must then be written to the cache again. Clearing before every round would cost more than it saves.

use std::sync::Arc;

use super::ledger;
use crate::conversation::{Item, Message, Revision, Slot, Transcript};
use crate::scope::Scope;
use crate::tokens::Tokens;
use crate::tool::builtin::todowrite;

/// The newest tokens, by the provider's count, stay whole. So does the newest round.
const KEPT: Tokens = 16_000;
/// A clearing also costs the model its signed reasoning, so it has to free more than this.
const LEAST_FREED: Tokens = 2_000;
/// A clearing waits until the rent has come to this many times the price of the miss that it causes.
const RENT_PER_MISS: f64 = 2.0;
/// For a model with no price. Only the ratio matters.
const USUAL_PRICES: CachePrices = CachePrices { read: 0.1, write: 1.0 };

/// What it costs to read a token from the cache, and to send one that is not in it.
#[derive(Clone, Copy)]
struct CachePrices {
    read: f64,
    write: f64,
}

/// Clears old calls before a request, if economy is on and the time has come.
pub fn clear_if_due(scope: &mut Scope) {
    if !scope.shared.setup.settings.economy {
        return;
    }
    let (model, conversation) = (&scope.agent.model, &scope.conversation);
    let price = model.price.as_ref().map(|price| price.at(scope.size())).filter(|price| price.input > 0.0);
    let prices =
        price.map_or(USUAL_PRICES, |price| CachePrices { read: price.read(), write: price.write(scope.long_cache()) });
    let is_cold = conversation.cache.is_cold(model, scope.shared.now);
    let estimated = scope.agent.prompt.tokens() + conversation.transcript.tokens();
    let density = (scope.size() as f64 / estimated as f64).clamp(0.5, 2.0);
    let kept = (KEPT as f64 / density) as Tokens;
    let Some(revision) = plan(&conversation.transcript, kept, prices, is_cold) else { return };

    let showed_todos = shows_todos(&conversation.transcript);
    scope.record(Item::Revision(revision));
    let todos = ledger::open_todos(&scope.conversation.facts.todos);
    if showed_todos && !shows_todos(&scope.conversation.transcript) && !todos.is_empty() {
        let text = format!("[The call that held your todos was cleared. These are open:]\n- {}", todos.join("\n- "));
        scope.record(Item::Message(Arc::new(Message::from_engine(text))));
    }
}

fn shows_todos(transcript: &Transcript) -> bool {
    let rounds = transcript.uncleared().iter().filter_map(|slot| slot.entry.round());
    rounds.flat_map(|round| round.results()).any(|result| *result.name == *todowrite::NAME)
}

/// The clearing that is due. The rent is worked out afresh from the transcript, so a resumed session decides the same.
fn plan(
    transcript: &Transcript,
    kept: Tokens,
    CachePrices { read, write }: CachePrices,
    is_cold: bool,
) -> Option<Revision> {
    let slots = transcript.uncleared();
    let (mut old, mut rent) = (OldSlots::default(), 0.0);
    for (index, slot) in slots.iter().enumerate() {
        if slot.entry.round().is_some() && transcript.is_since_clearing(slot) {
            rent += read * old.freed as f64;
        }
        old.extend(slots, index, kept);
    }
    rent += read * old.freed as f64;

    // The newest round and what follows it are not in the cache yet, so they are written whatever happens.
    let first = slots.iter().position(|slot| slot.freed_by_clearing() > 0)?;
    let cached: Tokens = slots.get(first..old.newest_round)?.iter().map(|slot| slot.tokens).sum();
    let staying = cached.saturating_sub(old.freed) as f64;
    let miss = ((write - read) * staying - read * old.freed as f64).max((write - read) * kept as f64);
    let is_due = old.freed > LEAST_FREED && (is_cold || rent >= RENT_PER_MISS * miss);
    is_due.then(|| Revision::Clear { through: slots[old.count - 1].number })
}

/// The slots that are old enough to be cleared, in a transcript that grows by one slot at a time.
#[derive(Default)]
struct OldSlots {
    count: usize,
    /// What clearing them would free.
    freed: Tokens,
    /// The tokens of the slots after them.
    newer: Tokens,
    newest_round: usize,
}

impl OldSlots {
    /// Takes in the slot at `index` as the newest, and leaves at most `kept` tokens after the old ones.
    fn extend(&mut self, slots: &[Slot], index: usize, kept: Tokens) {
        self.newer += slots[index].tokens;
        if slots[index].entry.round().is_some() {
            self.newest_round = index;
        }
        while self.count < self.newest_round && self.newer > kept {
            self.newer -= slots[self.count].tokens;
            self.freed += slots[self.count].freed_by_clearing();
            self.count += 1;
        }
    }
}

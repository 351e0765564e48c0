//! Commands that take several steps. Each step asks one thing, and says what to do with the answer.
//!
//! No turn starts while an errand is open, so a message never races the switch of model or session before it.

use std::collections::BTreeMap;

use super::Engine;
use crate::command::Done;
use crate::front_end::{Answer, Ask};
use crate::id::{AskId, QueryId};
use crate::query::{Found, Query};

type Then<T> = Box<dyn FnOnce(&mut Engine, T) -> Done + Send>;

#[derive(Default)]
pub struct Errands {
    queries: BTreeMap<QueryId, Then<Found>>,
    asks: BTreeMap<AskId, Then<Answer>>,
}

impl Errands {
    pub fn is_empty(&self) -> bool {
        self.queries.is_empty() && self.asks.is_empty()
    }

    pub fn is_loading(&self) -> bool {
        !self.queries.is_empty()
    }
}

impl Engine {
    /// If the query fails, the errand ends with its message.
    pub(crate) fn query<T: TryFrom<Found>>(
        &mut self,
        query: Query,
        then: impl FnOnce(&mut Self, T) -> Done + Send + 'static,
    ) -> Done {
        let then = |engine: &mut Self, found| {
            then(engine, T::try_from(found).or(Err("A lookup got the wrong kind of answer."))?)
        };
        self.errands.queries.insert(self.cx.query(query), Box::new(then));
        Ok(())
    }

    pub(crate) fn ask(&mut self, ask: Ask, then: impl FnOnce(&mut Self, Answer) -> Done + Send + 'static) -> Done {
        self.errands.asks.insert(self.cx.ask(ask), Box::new(then));
        Ok(())
    }

    /// `ask` shows these `options`. Dismissing it ends the errand quietly.
    pub(crate) fn choose<T: Send + 'static>(
        &mut self,
        ask: Ask,
        options: Vec<T>,
        then: impl FnOnce(&mut Self, T) -> Done + Send + 'static,
    ) -> Done {
        self.ask(ask, |engine, answer| match answer {
            Answer::Chose(index) if let Some(option) = options.into_iter().nth(index) => then(engine, option),
            _ => Ok(()),
        })
    }
}

pub fn found(engine: &mut Engine, id: QueryId, found: Result<Found, String>) {
    if let Some(then) = engine.errands.queries.remove(&id) {
        found.and_then(|found| then(engine, found)).unwrap_or_else(|problem| engine.fail(problem));
    }
}

pub fn answered(engine: &mut Engine, id: AskId, answer: Answer) {
    if let Some(then) = engine.errands.asks.remove(&id) {
        then(engine, answer).unwrap_or_else(|problem| engine.fail(problem));
    }
}

pub fn dismiss_asks(engine: &mut Engine) {
    for id in engine.errands.asks.keys().copied().collect::<Vec<_>>() {
        engine.cx.withdraw(id);
        answered(engine, id, Answer::Dismissed);
    }
}

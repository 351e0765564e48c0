//! Commands that take several steps. Each step asks one thing, and says what to do with the answer.
//!
//! No turn starts while one is waiting, so a message never races the switch of model or session before it.

use super::state::{Done, Engine};
use crate::front_end::{Answer, Ask};
use crate::id::{AskId, QueryId};
use crate::query::{Found, TypedQuery};

impl Engine {
    /// If the query fails, the command ends with its message.
    pub(super) fn query<Q: TypedQuery>(
        &mut self,
        query: Q,
        then: impl FnOnce(&mut Self, Q::Answer) -> Done + Send + 'static,
    ) -> Done {
        let then = |engine: &mut Self, found| {
            then(engine, Q::answer_in(found).ok_or("The recording answers another query here.")?)
        };
        self.queries.insert(self.shared.query(query.into()), Box::new(then));
        Ok(())
    }

    pub(super) fn ask(&mut self, ask: Ask, then: impl FnOnce(&mut Self, Answer) -> Done + Send + 'static) -> Done {
        self.asks.insert(self.shared.ask(ask), Box::new(then));
        Ok(())
    }

    /// `ask` shows these `options`. Dismissing it ends the command quietly.
    pub(super) fn choose<T: Send + 'static>(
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

    pub(super) fn found(&mut self, id: QueryId, found: Result<Found, String>) {
        if let Some(then) = self.queries.remove(&id) {
            found.and_then(|found| then(self, found)).unwrap_or_else(|problem| self.fail(problem));
        }
    }

    pub(super) fn answered(&mut self, id: AskId, answer: Answer) {
        if let Some(then) = self.asks.remove(&id) {
            then(self, answer).unwrap_or_else(|problem| self.fail(problem));
        }
    }

    pub(super) fn dismiss_asks(&mut self) {
        for id in self.asks.keys().copied().collect::<Vec<_>>() {
            self.shared.withdraw(id);
            self.answered(id, Answer::Dismissed);
        }
    }
}

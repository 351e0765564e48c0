//! What has been spent, by the session's conversation and by all that work for it.

use crate::Time;
use crate::model::ModelId;
use crate::price::Cost;
use crate::receipt::Tally;
use crate::spending::{Charge, Spending};
use crate::usage::Usage;

/// What the session and its latest turn have spent.
#[derive(Default)]
pub struct Account {
    /// `None` for a saved session that has no running total.
    pub total: Option<Usage>,
    pub spending: Spending,
    pub turn: TurnAccount,
    /// The charges that no archive holds yet. Those that no reply takes are archived before the step ends.
    pub unarchived: Vec<Charge>,
}

/// What one turn has spent, its subagents, reviews and summaries included.
#[derive(Default)]
pub struct TurnAccount {
    pub usage: Usage,
    /// A model whose reply came with no cost, which makes that of `usage` too low.
    pub unpriced: Option<ModelId>,
    pub model_calls: u64,
    pub tool_calls: u64,
    /// The user denied a call or dismissed a question.
    pub denied: bool,
    pub started: Time,
    pub tally: Tally,
}

impl Account {
    pub fn begin_turn(&mut self, now: Time) {
        self.turn = TurnAccount { started: now, ..TurnAccount::default() };
    }

    /// Adds a charge, whose cost is divided as `parts` says if the model's prices are known.
    pub fn spend(&mut self, charge: Charge, parts: Cost) {
        self.turn.usage.add(&charge.usage);
        if let Some(total) = &mut self.total {
            total.add(&charge.usage);
        }
        if let Some(cost) = charge.usage.cost {
            *self.spending.by_work.entry(charge.work).or_default() += cost;
        }
        self.spending.by_token.add(&parts);
        self.unarchived.push(charge);
    }
}

//! What has been spent, by the session's conversation and by all that work for it.

use crate::Time;
use crate::receipt::Tally;
use crate::usage::Usage;

/// What the session and its latest turn have spent.
#[derive(Default)]
pub struct Account {
    /// `None` for a saved session that has no running total.
    pub total: Option<Usage>,
    pub turn: TurnAccount,
}

/// What one turn has spent, its subagents, reviews and summaries included.
#[derive(Default)]
pub struct TurnAccount {
    pub usage: Usage,
    pub model_calls: u64,
    pub tool_calls: u64,
    /// The user denied a call or dismissed a question.
    pub denied: bool,
    pub started: Time,
    pub tally: Tally,
}

impl Account {
    pub fn spend(&mut self, usage: &Usage) {
        self.turn.usage.add(usage);
        if let Some(total) = &mut self.total {
            total.add(usage);
        }
    }
}

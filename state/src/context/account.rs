//! What has been spent, by the session's conversation and by all that work for it.

use crate::usage::Usage;

#[derive(Default)]
pub struct Account {
    pub total: Option<Usage>,
    pub turn: TurnAccount,
}

#[derive(Default)]
pub struct TurnAccount {
    pub usage: Usage,
    pub model_calls: u64,
    pub tool_calls: u64,
    pub denied: bool,
}

impl Account {
    pub fn spend(&mut self, usage: &Usage) {
        self.turn.usage.add(usage);
        if let Some(total) = &mut self.total {
            total.add(usage);
        }
    }
}

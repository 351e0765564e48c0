//! The background commands that are running.

use std::collections::{BTreeMap, BTreeSet};

use crate::Text;

/// The commands by their job numbers, for the ledger.
#[derive(Default)]
pub struct Jobs {
    pub running: BTreeMap<u64, Text>,
    /// A short one can end before its call has returned.
    ended_early: BTreeSet<u64>,
}

impl Jobs {
    pub fn started(&mut self, id: u64, command: &Text) {
        if !self.ended_early.remove(&id) {
            self.running.insert(id, command.clone());
        }
    }

    pub fn ended(&mut self, id: u64) {
        if self.running.remove(&id).is_none() {
            self.ended_early.insert(id);
        }
    }
}

//! The simulated jobs, and the promise that a model which saw one start hears of its end.

use std::collections::{BTreeMap, BTreeSet};

use crystal_state::Text;

use crate::bench::*;

/// The jobs of one process.
#[derive(Default)]
pub struct Jobs {
    pub running: BTreeMap<u64, Job>,
    /// Those that the engine has told to stop.
    pub stopping: BTreeSet<u64>,
    issued: u64,
}

pub struct Job {
    /// How many turns had ended when it began. It is `None` for one that began outside a turn.
    pub turn: Option<u64>,
}

impl Jobs {
    /// The outcome of the call that starts one.
    pub fn start(&mut self, command: &Text, turn: Option<u64>) -> Outcome {
        self.issued += 1;
        let id = self.issued;
        self.running.insert(id, Job { turn });
        Outcome::success(format!("[Job {id} is running]")).with(Fact::JobStarted {
            id,
            command: command.clone(),
            sandboxed: true,
        })
    }

    /// Before a request of the lead, the jobs that its archive leaves open are just those that run. The archive is
    /// read by its wording, which is all that the model has.
    pub fn check_archive(&self, records: &[Record]) {
        let mut open = BTreeSet::new();
        for Record { item, .. } in records {
            let text = match item {
                Item::Result(result) => &result.outcome.text,
                Item::Message(message) if message.author == Author::Engine => &message.text,
                _ => continue,
            };
            let Some((_, rest)) = text[..text.floor_char_boundary(400)].split_once("[Job ") else { continue };
            let (id, fate) = rest.split_once(' ').unwrap();
            let id: u64 = id.parse().unwrap();
            _ = if fate.starts_with("is running") { open.insert(id) } else { open.remove(&id) };
        }
        assert!(open.iter().all(|id| self.running.contains_key(id)), "the model takes jobs {open:?} to be running");
    }
}

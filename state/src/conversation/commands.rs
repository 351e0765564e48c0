//! What a conversation knows of its commands: which still fail, and which went on as jobs.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::{Call, Item, Record};
use crate::Text;
use crate::approval::Analysis;
use crate::id::ItemNumber;
use crate::tool::{CommandEnd, Fact, Invocation, Runs};

const FAILURES_KEPT: usize = 8;
/// Stands for the item of a failure that a subagent has from its lead.
const INHERITED: ItemNumber = 0;

/// The commands of the model, of its subagents and of the user.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Commands {
    /// The latest commands that failed and have not passed since, the latest last.
    #[serde(default)]
    pub failing: VecDeque<FailedCommand>,
    /// The jobs that the model has seen start and has not been told the end of, each with its number.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub open_jobs: Vec<(u64, Text)>,
}

/// A command whose latest run failed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailedCommand {
    /// The item that tells of that run.
    pub item: ItemNumber,
    #[serde(flatten)]
    pub end: CommandEnd,
}

impl Commands {
    /// The failures that this conversation has seen itself, the latest last.
    pub fn own_failures(&self) -> impl DoubleEndedIterator<Item = &FailedCommand> {
        self.failing.iter().filter(|failed| failed.item != INHERITED)
    }

    /// A subagent starts with the lead's failures, so that it notices when one of them passes.
    pub fn for_subagent(&self) -> Self {
        let inherited = |failed: &FailedCommand| FailedCommand { item: INHERITED, end: failed.end.clone() };
        Self { failing: self.failing.iter().map(inherited).collect(), open_jobs: Vec::new() }
    }

    /// Which of the `lead`'s failures a subagent has got to pass, and then what it leaves failing.
    pub fn news_for_lead(&self, lead: &Self) -> Vec<CommandEnd> {
        let still_fails = |command: &Text| self.failing.iter().any(|failed| failed.end.command == *command);
        let mended = lead.failing.iter().map(|failed| failed.end.command.clone()).filter(|it| !still_fails(it));
        let mended = mended.map(|command| CommandEnd::new(command, &Fact::Exited(0)));
        mended.chain(self.own_failures().map(|failed| failed.end.clone())).collect()
    }

    /// Takes in the next item. For a result, `call` is the call that it answers.
    pub(super) fn follow(&mut self, Record { number, item, .. }: &Record, call: Option<&Call>) {
        match item {
            Item::Result(result) => {
                self.follow_facts(&result.outcome.facts, *number, || command_of(call?));
                result.outcome.commands.iter().for_each(|end| self.add_end(end.clone(), *number));
            }
            Item::Command(own) => self.follow_facts(&own.outcome.facts, *number, || Some(own.command.clone())),
            Item::Message(message) => self.follow_facts(&message.facts, *number, || None),
            _ => {}
        }
    }

    /// An exit among the `facts` is that of the job which they say is over, or else of the item's own `command`.
    fn follow_facts(&mut self, facts: &[Fact], item: ItemNumber, command: impl Fn() -> Option<Text>) {
        let mut ended_job = None;
        for fact in facts {
            match fact {
                Fact::JobStarted { id, command, .. } => {
                    self.close_job(*id);
                    self.open_jobs.push((*id, command.clone()));
                }
                Fact::JobOver(id) => ended_job = self.close_job(*id),
                // Most commands pass while none is failing, and then the call need not be parsed.
                Fact::Exited(0) if self.failing.is_empty() => {}
                Fact::Exited(_) | Fact::TimedOut(_) => {
                    let command = ended_job.take().or_else(&command);
                    command.into_iter().for_each(|command| self.add_end(CommandEnd::new(command, fact), item));
                }
                _ => {}
            }
        }
    }

    /// Returns the command of that job, if the model knew of it.
    fn close_job(&mut self, id: u64) -> Option<Text> {
        self.open_jobs.extract_if(.., |(open, _)| *open == id).next().map(|(_, command)| command)
    }

    fn add_end(&mut self, end: CommandEnd, item: ItemNumber) {
        self.failing.retain(|failed| failed.end.command.trim() != end.command.trim());
        // From a command that only reads, such as `grep` or `diff`, a status of 1 is an answer and no failure.
        if end.status != 0 && !(end.status == 1 && Analysis::of(&end.command).only_reads()) {
            if self.failing.len() >= FAILURES_KEPT {
                self.failing.pop_front();
            }
            self.failing.push_back(FailedCommand { item, end });
        }
    }
}

fn command_of(call: &Call) -> Option<Text> {
    match Invocation::parse(&call.name, &call.arguments).ok()?.tool().access().runs {
        Runs::Command { script, .. } => Some(script),
        _ => None,
    }
}

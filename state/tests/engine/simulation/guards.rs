//! What the user has forbidden never runs, whichever agent asks for it.

use std::collections::BTreeMap;

use super::setup::{FORBIDDEN, READER};
use crate::bench::*;

/// Fails if a rule, or the list of a named agent's tools, should have stopped this call.
pub fn check_rules(execution: &Execution, bench: &Bench) {
    let is_forbidden = match &execution.operation {
        Operation::Bash(bash) => *bash.command == *FORBIDDEN,
        Operation::Read(read) => read.path == FORBIDDEN,
        _ => false,
    };
    assert!(!is_forbidden, "a call ran that a rule denies");
    if execution.archive.child.is_some() && task_of(&bench.store.records(&execution.archive)[0]).starts_with(READER) {
        let only_reads = matches!(execution.operation, Operation::Read(_) | Operation::Recall(_));
        assert!(only_reads, "a named agent used a tool that it does not have");
    }
}

/// What a subagent was asked, given the `first` item of its archive.
pub fn task_of(first: &Record) -> &str {
    let Item::Message(message) = &first.item else { panic!("an archive starts with a message") };
    &message.text
}

/// How the guards have judged each `write`, which is known by its content.
#[derive(Default)]
pub struct Verdicts(BTreeMap<String, Vec<bool>>);

impl Verdicts {
    pub fn hook_ended(&mut self, input: &Value, has_passed: bool) {
        if let Some(content) = input["arguments"]["content"].as_str().filter(|_| input["event"] == "beforeCall") {
            self.0.entry(content.into()).or_default().push(has_passed);
        }
    }

    pub fn check_write(&mut self, content: &str, hooks: &Hooks) {
        let guards = hooks.before_call.iter().filter(|guard| **guard == hook("guard", None)).count();
        assert_eq!(self.0.remove(content).unwrap_or_default(), vec![true; guards], "a write did not pass every guard");
    }
}

//! Which hooks see a call or the end of a turn, what they are told, and what comes of what they say.

use std::borrow::Cow;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::sequence::{Sequence, Task};
use crate::extension::Hook;
use crate::front_end::TurnReport;
use crate::scope::Shared;
use crate::tool::{Allowance, Equivalent, Invocation, Outcome};

/// For the note about a hook that has failed.
const NOTE: Allowance = Allowance { tokens: 300 };

/// The Before and After stages of one call, as they were planned when it was approved.
#[derive(Default)]
pub struct Around {
    /// Each hook with what it is told of the call. It runs once for each equivalent that it sees.
    guards: Vec<(Hook, Value)>,
    followers: Vec<(Hook, Value)>,
    /// If a program will run, the roots of the checkpoint that spans both stages.
    checkpoint: Option<Vec<PathBuf>>,
}

impl Around {
    /// Fails if a file of hooks that was to vet the call is broken.
    pub fn plan(shared: &Shared, invocation: &Invocation, may_change_files: bool) -> Result<Self, Outcome> {
        let hooks = &shared.setup.extensions.hooks;
        if !matches!(invocation, Invocation::Operation(_)) || !invocation.tool().is_seen_by_hooks() {
            return Ok(Self::default());
        }
        if let Some(file) = &hooks.broken_guard {
            let file = file.display();
            return Err(Outcome::failure(format!(
                "{file} was to vet this call, but is broken. The user must mend it and restart."
            )));
        }
        if hooks.before_call.is_empty() && hooks.after_call.is_empty() {
            return Ok(Self { checkpoint: may_change_files.then(|| shared.setup.covered_roots()), ..Self::default() });
        }
        let runs = |name: &str, hooks: &[Hook], calls: &[Equivalent]| {
            let mut runs = Vec::new();
            for hook in hooks {
                for call in calls.iter().filter(|call| hook.sees(&call.tool) || hook.sees(invocation.name())) {
                    let mut input = event(name, shared);
                    (input["tool"], input["arguments"]) = (call.tool.as_str().into(), call.arguments.clone());
                    runs.push((hook.clone(), input));
                }
            }
            runs
        };
        let mut calls = invocation.tool().equivalents();
        if calls.is_empty() {
            let (tool, arguments) = (invocation.name().into(), invocation.arguments());
            calls.push(Equivalent { tool, arguments, is_removal: false });
        }
        let guards = runs("beforeCall", &hooks.before_call, &calls);
        // A formatter need not run again for each replacement in one file.
        calls.retain(|call| !call.is_removal);
        calls.dedup_by(|next, first| next.tool == first.tool && next.arguments["path"] == first.arguments["path"]);
        let followers = runs("afterCall", &hooks.after_call, &calls);
        let has_checkpoint = may_change_files || !guards.is_empty() || !followers.is_empty();
        Ok(Self { guards, followers, checkpoint: has_checkpoint.then(|| shared.setup.covered_roots()) })
    }

    pub fn before(&self, shared: &mut Shared, allowance: Allowance) -> Sequence {
        let begin = self.checkpoint.clone().map(Task::BeginCheckpoint);
        let guards = self.guards.iter().cloned().map(|(hook, input)| Task::Guard(hook, input));
        Sequence::start(shared, begin.into_iter().chain(guards), share(allowance))
    }

    /// With no `outcome` the tool did not run to its end, and only the checkpoint is left to do.
    pub fn after(&self, shared: &mut Shared, outcome: Option<&Outcome>, allowance: Allowance) -> Sequence {
        let mut tasks = Vec::new();
        if let Some(outcome) = outcome {
            for (hook, mut input) in self.followers.iter().cloned() {
                (input["success"], input["output"]) = (outcome.success.into(), (*outcome.text).into());
                tasks.push(Task::Hook(hook, input));
            }
        }
        tasks.extend(self.checkpoint.clone().map(Task::EndCheckpoint));
        Sequence::start(shared, tasks, share(allowance))
    }
}

/// The result of a call that a hook `before` it did not allow.
pub fn veto(before: &Sequence, allowance: Allowance) -> Option<Outcome> {
    let (hook, outcome) = before.outcomes.iter().find(|(_, outcome)| !outcome.success)?;
    let text = format!("The hook `{}` did not allow this call.\n{}", hook.name, outcome.text);
    Some(Outcome::failure(allowance.fit(&text)))
}

/// `outcome`, with whatever the hooks `after` the call printed.
pub fn with_additions(mut outcome: Outcome, after: &Sequence, allowance: Allowance) -> Outcome {
    for (hook, addition) in after.outcomes.iter().filter(|(_, addition)| !addition.text.is_empty()) {
        let text = format!("{}\n\nFrom the hook `{}`:\n{}", outcome.text.trim_end(), hook.name, addition.text);
        match allowance.fit(&text) {
            Cow::Borrowed(whole) => outcome.text = whole.into(),
            Cow::Owned(cut) => outcome.abridge(cut),
        }
    }
    outcome
}

/// Starts the hooks for the end of a turn, if there are any.
pub fn at_turn_end(shared: &mut Shared, turn: &TurnReport) -> Option<Sequence> {
    let hooks = shared.setup.extensions.hooks.turn_end.clone();
    if hooks.is_empty() {
        return None;
    }
    let mut input = event("turnEnd", shared);
    input["ending"] = json!(turn.ending);
    input["answer"] = (*turn.answer).into();
    let roots = shared.setup.covered_roots();
    let tasks = [Task::BeginCheckpoint(roots.clone())]
        .into_iter()
        .chain(hooks.into_iter().map(|hook| Task::Hook(hook, input.clone())));
    Some(Sequence::start(shared, tasks.chain([Task::EndCheckpoint(roots)]), NOTE))
}

/// A note for the user about each hook that failed at the end of a turn.
pub fn turn_end_failures(hooks: &Sequence) -> impl Iterator<Item = String> {
    let fate = if hooks.was_cancelled { "was stopped" } else { "failed" };
    let failures = hooks.outcomes.iter().filter(|(_, outcome)| !outcome.success);
    failures.map(move |(hook, outcome)| format!("The hook `{}` {fate} after the turn.\n{}", hook.name, outcome.text))
}

fn event(name: &str, shared: &Shared) -> Value {
    json!({"event": name, "session": shared.session, "workspace": shared.setup.workspace.path})
}

/// How much of a call's allowance one hook may use.
fn share(allowance: Allowance) -> Allowance {
    Allowance { tokens: (allowance.tokens / 4).max(NOTE.tokens) }
}

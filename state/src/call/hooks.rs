//! Which hooks see a call or the end of a turn, and what comes of what they say.

use std::borrow::Cow;
use std::path::PathBuf;

use serde_json::Value;

use super::hook_input::{self, Stage};
use super::sequence::{Sequence, Task};
use crate::approval::{Concern, Rule};
use crate::conversation::Message;
use crate::extension::Hook;
use crate::front_end::TurnReport;
use crate::scope::Shared;
use crate::tool::{Allowance, Equivalent, HookWish, Invocation, Outcome};

/// For the note about a hook that has failed.
const NOTE: Allowance = Allowance { tokens: 300 };
const MOST_HOOKED_TURNS: u32 = 8;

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
    ///
    /// `is_about` tells whether a rule is about the call.
    pub fn plan(
        shared: &Shared,
        (id, invocation): (&str, &Invocation),
        may_change_files: bool,
        is_about: impl Fn(&Rule) -> bool,
    ) -> Result<Self, Outcome> {
        let hooks = &shared.setup.extensions.hooks;
        let is_outside = matches!(invocation, Invocation::Operation(_)) && invocation.tool().is_seen_by_hooks();
        if let Some(file) = hooks.broken_guard.as_ref().filter(|_| is_outside) {
            let file = file.display();
            return Err(Outcome::failure(format!(
                "{file} was to vet this call, but is broken. The user must mend it and restart."
            )));
        }
        if hooks.before_call.is_empty() && hooks.after_call.is_empty() {
            return Ok(Self { checkpoint: may_change_files.then(|| shared.setup.covered_roots()), ..Self::default() });
        }
        let runs = |stage: Stage, hooks: &[Hook], calls: &[Equivalent]| {
            let mut runs = Vec::new();
            for hook in hooks {
                let condition = hook.claude.as_ref().and_then(|filter| filter.condition.as_ref());
                if (is_outside || hook.claude.is_some()) && condition.is_none_or(&is_about) {
                    let seen = calls.iter().filter(|call| hook.sees(&call.tool) || hook.sees(invocation.name()));
                    runs.extend(seen.map(|call| (hook.clone(), hook_input::of_call(shared, hook, stage, id, call))));
                }
            }
            runs
        };
        let mut calls = invocation.tool().equivalents();
        if calls.is_empty() {
            let (tool, arguments) = (invocation.name().into(), invocation.arguments());
            calls.push(Equivalent { tool, arguments, is_removal: false });
        }
        let guards = runs(Stage::Before, &hooks.before_call, &calls);
        // A formatter need not run again for each replacement in one file.
        calls.retain(|call| !call.is_removal);
        calls.dedup_by(|next, first| next.tool == first.tool && next.arguments["path"] == first.arguments["path"]);
        let followers = runs(Stage::After, &hooks.after_call, &calls);
        // The calls of a subagent have checkpoints of their own, which cannot stand inside another.
        let has_checkpoint = may_change_files || (is_outside && !(guards.is_empty() && followers.is_empty()));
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
            for (hook, input) in self.followers.iter().cloned() {
                tasks.extend(hook_input::with_outcome(&hook, input, outcome).map(|input| Task::Hook(hook, input)));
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

/// Why the user must approve a call after all, if a hook `before` it says so.
pub fn doubt(before: &Sequence) -> Option<Concern> {
    before.wishes().find_map(|(hook, wish)| match wish {
        HookWish::Ask(reason) => Some(Concern::warning(format!("The hook `{}` asks about this: {reason}", hook.name))),
        _ => None,
    })
}

/// What these hooks have for the model to read beside a result, each with the name of its hook.
pub fn additions(hooks: &Sequence) -> Vec<(String, String)> {
    let contexts = hooks.wishes().filter_map(|(hook, wish)| match wish {
        HookWish::Context(text) => Some((hook.name.clone(), text.clone())),
        _ => None,
    });
    contexts.collect()
}

/// `outcome`, with the `earlier` additions and with whatever the hooks `after` the call printed.
pub fn with_additions(
    mut outcome: Outcome,
    earlier: &[(String, String)],
    after: &Sequence,
    allowance: Allowance,
) -> Outcome {
    let printed = after.outcomes.iter().map(|(hook, addition)| (hook.name.clone(), addition.text.to_string()));
    let all = earlier.iter().cloned().chain(printed).chain(additions(after));
    for (name, addition) in all.filter(|(_, addition)| !addition.is_empty()) {
        let text = format!("{}\n\nFrom the hook `{name}`:\n{addition}", outcome.text.trim_end());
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
    let roots = shared.setup.covered_roots();
    let mut tasks = vec![Task::BeginCheckpoint(roots.clone())];
    for hook in hooks {
        tasks.extend(hook_input::of_turn_end(shared, &hook, turn).map(|input| Task::Hook(hook, input)));
    }
    tasks.push(Task::EndCheckpoint(roots));
    Some(Sequence::start(shared, tasks, NOTE))
}

/// Queues the message with which a hook at the end of a turn wants the model to go on, if one does.
pub fn go_on_if_wished(shared: &mut Shared, hooks: &Sequence) {
    let wish = hooks.wishes().find_map(|(hook, wish)| match wish {
        HookWish::GoOn(text) if !hooks.was_cancelled => Some((&hook.name, text)),
        _ => None,
    });
    shared.hooked_turns = match wish {
        Some((name, _)) if shared.hooked_turns == MOST_HOOKED_TURNS => {
            shared.note(format!("The hook `{name}` has started {MOST_HOOKED_TURNS} turns in a row, and gets no more."));
            0
        }
        Some((name, text)) => {
            let text = format!("The hook `{name}` does not let you stop yet:\n{text}").into();
            shared.queue.insert(0, Message { text, ..Message::default() });
            shared.hooked_turns + 1
        }
        None => 0,
    };
}

/// A note for the user about each hook that failed at the end of a turn.
pub fn turn_end_failures(hooks: &Sequence) -> impl Iterator<Item = String> {
    let fate = if hooks.was_cancelled { "was stopped" } else { "failed" };
    let failures = hooks.outcomes.iter().filter(|(_, outcome)| !outcome.success);
    failures.map(move |(hook, outcome)| format!("The hook `{}` {fate} after the turn.\n{}", hook.name, outcome.text))
}

/// How much of a call's allowance one hook may use.
fn share(allowance: Allowance) -> Allowance {
    Allowance { tokens: (allowance.tokens / 4).max(NOTE.tokens) }
}

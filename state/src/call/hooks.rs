//! Which hooks see a call or the end of a turn, and what comes of what they say.

use std::borrow::Cow;
use std::path::PathBuf;

use serde_json::Value;

use super::hook_input::{self, Stage};
use super::sequence::{Sequence, Task};
use crate::approval::{Concern, Rule};
use crate::change::Changes;
use crate::conversation::Message;
use crate::extension::Hook;
use crate::front_end::TurnReport;
use crate::scope::{Scope, Shared};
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
        let names = shared.setup.extensions.names_of(invocation.name());
        let runs = |stage: Stage, hooks: &[Hook], calls: &[Equivalent]| {
            let mut runs = Vec::new();
            for hook in hooks {
                let condition = hook.claude.as_ref().and_then(|filter| filter.condition.as_ref());
                if (is_outside || hook.claude.is_some()) && condition.is_none_or(&is_about) {
                    let seen =
                        calls.iter().filter(|call| hook.sees(&call.tool) || names.iter().any(|name| hook.sees(name)));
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
        // A call of `agent` needs none, as the calls of its subagent have their own.
        let has_checkpoint = may_change_files || (is_outside && !(guards.is_empty() && followers.is_empty()));
        Ok(Self { guards, followers, checkpoint: has_checkpoint.then(|| shared.setup.covered_roots()) })
    }

    /// Starts the guards that may ask about the call, ahead of a prompt that will then carry their question.
    ///
    /// They get a checkpoint of their own, so that what the user edits while they decide is not taken for the call's.
    pub fn consult(&self, shared: &mut Shared, runs_alone: bool, allowance: Allowance) -> Option<Sequence> {
        let guards: Vec<_> = self.guards.iter().filter(|(hook, _)| can_ask(hook)).cloned().collect();
        if guards.is_empty() {
            return None;
        }
        let mut tasks = self.opening(shared, runs_alone, guards);
        tasks.extend(self.checkpoint.clone().map(Task::EndCheckpoint));
        Some(Sequence::start(shared, tasks, share(allowance)))
    }

    /// Leaves out the guards that [`consult`](Self::consult) has run.
    pub fn skip_consulted(&mut self) {
        self.guards.retain(|(hook, _)| !can_ask(hook));
    }

    pub fn before(&self, shared: &mut Shared, runs_alone: bool, allowance: Allowance) -> Sequence {
        let tasks = self.opening(shared, runs_alone, self.guards.clone());
        Sequence::start(shared, tasks, share(allowance))
    }

    /// The start of the checkpoint, and then these `guards`.
    ///
    /// A call that `runs_alone` may change something, so what jobs have changed until now is recorded first.
    fn opening(&self, shared: &mut Shared, runs_alone: bool, guards: Vec<(Hook, Value)>) -> Vec<Task> {
        let Shared { job_watch, jobs, setup, .. } = shared;
        let look = (runs_alone || self.checkpoint.is_some()).then(|| job_watch.look(jobs, runs_alone)).flatten();
        let watch = runs_alone.then(|| job_watch.open(|| setup.covered_roots())).flatten().map(Task::BeginCheckpoint);
        let for_jobs = look.into_iter().flat_map(Task::of_look).chain(watch);
        let begin = self.checkpoint.clone().map(Task::BeginCheckpoint);
        let guards = guards.into_iter().map(|(hook, input)| Task::Guard(hook, input));
        for_jobs.chain(begin).chain(guards).collect()
    }

    /// Ends the checkpoint while the user is asked. The guards have had their say, and do not run again.
    pub fn leave_to_user(&mut self, shared: &mut Shared, allowance: Allowance) -> Sequence {
        self.guards.clear();
        Sequence::start(shared, self.checkpoint.clone().map(Task::EndCheckpoint), allowance)
    }

    /// Without `tells_hooks`, as when the tool did not run to its end, only the checkpoint is left to do.
    pub fn after(
        &self,
        shared: &mut Shared,
        outcome: &Outcome,
        tells_hooks: bool,
        has_changed_files: bool,
        allowance: Allowance,
    ) -> Sequence {
        // The watch on a job that this call has started begins before the call's own checkpoint ends, to miss nothing.
        let Shared { job_watch, setup, .. } = shared;
        let starts_a_job = self.checkpoint.is_some() && outcome.started_job().is_some();
        let watch = starts_a_job.then(|| job_watch.open(|| setup.covered_roots())).flatten();
        let mut tasks = Vec::from_iter(watch.map(Task::BeginCheckpoint));
        if tells_hooks {
            // A formatter may put back what an edit changed. That shows only if the checkpoint has seen the edit.
            if let Some(roots) = self.checkpoint.clone().filter(|_| has_changed_files && !self.followers.is_empty()) {
                tasks.extend([Task::BeginCheckpoint(roots.clone()), Task::EndCheckpoint(roots)]);
            }
            for (hook, input) in self.followers.iter().cloned() {
                tasks.extend(hook_input::with_outcome(&hook, input, outcome).map(|input| Task::Hook(hook, input)));
            }
        }
        tasks.extend(self.checkpoint.clone().map(Task::EndCheckpoint));
        Sequence::start(shared, tasks, share(allowance))
    }
}

/// Only a hook in Claude Code's form has a way to put a call to the user.
fn can_ask(hook: &Hook) -> bool {
    hook.claude.is_some()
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

/// Takes a turn's last look at what jobs have changed. Its receipt waits for that.
pub fn end_job_watch(scope: &mut Scope) -> Sequence {
    let (look, gap) = scope.shared.job_watch.end_turn(&scope.shared.jobs);
    if let Some(gap) = gap {
        scope.record_changes(None, &Changes { files: Vec::new(), gaps: vec![gap] });
    }
    Sequence::start(scope.shared, look.into_iter().flat_map(Task::of_look), NOTE)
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
            let text = format!("The hook `{name}` does not let you stop yet:\n{text}");
            // These are not the user's words: no summary quotes them, and undo goes back to the user's own message.
            shared.queue.insert(0, Message::from_engine(text));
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

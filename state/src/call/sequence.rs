//! Tasks that run one after another around a tool, or at the end of a turn: hooks, and the ends of a checkpoint.

use std::collections::VecDeque;
use std::path::PathBuf;

use serde_json::Value;

use crate::extension::{Hook, HookRun};
use crate::id::TaskId;
use crate::scope::{Look, Scope, Shared};
use crate::tool::{Allowance, HookWish, Outcome};
use crate::{Effect, Input};

/// One task of a [`Sequence`].
pub enum Task {
    /// Of these roots, which its end must name too.
    BeginCheckpoint(Vec<PathBuf>),
    /// If it fails, no hook after it runs.
    Guard(Hook, Value),
    /// With what it reads on stdin.
    Hook(Hook, Value),
    EndCheckpoint(Vec<PathBuf>),
    /// The end of a checkpoint, whose changes are those of no call.
    Look(Look),
}

impl Task {
    /// Only the last look ends the long checkpoint. Any other ends one that is begun inside it for the purpose.
    pub fn of_look(look: Look) -> impl Iterator<Item = Self> {
        let begin = (!look.is_last).then(|| Self::BeginCheckpoint(look.roots.clone()));
        begin.into_iter().chain([Self::Look(look)])
    }
}

/// Runs its tasks in order. A checkpoint that has begun is always ended, whatever becomes of the hooks.
pub struct Sequence {
    waiting: VecDeque<Task>,
    running: Option<(TaskId, Task)>,
    /// How much each hook may print.
    allowance: Allowance,
    /// What came of each hook that has run.
    pub outcomes: Vec<(Hook, Outcome)>,
    pub was_cancelled: bool,
}

impl Sequence {
    pub fn start(shared: &mut Shared, tasks: impl IntoIterator<Item = Task>, allowance: Allowance) -> Self {
        let waiting = tasks.into_iter().collect();
        let mut sequence = Self { waiting, running: None, allowance, outcomes: Vec::new(), was_cancelled: false };
        sequence.start_next(shared);
        sequence
    }

    /// The task that is running. `None` once all are done.
    pub fn task(&self) -> Option<TaskId> {
        self.running.as_ref().map(|(id, _)| *id)
    }

    pub fn wishes(&self) -> impl Iterator<Item = (&Hook, &HookWish)> {
        self.outcomes.iter().flat_map(|(hook, outcome)| outcome.wishes().map(move |wish| (hook, wish)))
    }

    pub fn is_done(&self) -> bool {
        self.running.is_none()
    }

    /// Whether `task` is running, and is the end of the sequence's own checkpoint.
    pub fn ends_checkpoint_with(&self, task: TaskId) -> bool {
        matches!(self.running, Some((own, Task::EndCheckpoint(_))) if own == task)
    }

    /// Records what the running task has found, if that is a look at what jobs have done.
    pub fn record_look(&self, scope: &mut Scope, input: &Input) {
        if let (Some((own, Task::Look(look))), Input::Changed(task, found)) = (&self.running, input)
            && task == own
        {
            let changes = scope.shared.job_watch.attribute(look, found);
            if !changes.is_empty() {
                scope.record_changes(None, &changes);
            }
        }
    }

    pub fn handle(&mut self, shared: &mut Shared, input: &Input) {
        let Some(outcome) = self.task().and_then(|task| input.outcome_of(task)) else { return };
        for wish in outcome.wishes() {
            if let HookWish::Note(text) = wish {
                shared.note(text);
            }
        }
        match self.running.take() {
            Some((_, Task::Guard(hook, _))) => {
                if !outcome.success {
                    self.drop_hooks();
                }
                self.outcomes.push((hook, outcome.clone()));
            }
            Some((_, Task::Hook(hook, _))) => self.outcomes.push((hook, outcome.clone())),
            Some((_, Task::BeginCheckpoint(_) | Task::EndCheckpoint(_) | Task::Look(_))) | None => {}
        }
        self.start_next(shared);
    }

    /// Stops the hook that is running, and skips the others.
    pub fn cancel(&mut self, shared: &mut Shared) {
        self.was_cancelled = true;
        self.drop_hooks();
        if let Some((id, Task::BeginCheckpoint(_) | Task::Guard(..) | Task::Hook(..))) = self.running {
            shared.effect(Effect::CancelTask(id));
        }
    }

    fn drop_hooks(&mut self) {
        self.waiting.retain(|task| !matches!(task, Task::Guard(..) | Task::Hook(..)));
    }

    fn start_next(&mut self, shared: &mut Shared) {
        let Some(task) = self.waiting.pop_front() else { return };
        match task {
            Task::BeginCheckpoint(_) => shared.job_watch.open_checkpoints += 1,
            Task::EndCheckpoint(_) | Task::Look(_) => shared.job_watch.open_checkpoints -= 1,
            Task::Guard(..) | Task::Hook(..) => {}
        }
        let id = shared.new_task_id();
        shared.effect(match &task {
            Task::BeginCheckpoint(roots) => Effect::BeginCheckpoint(id, roots.clone()),
            Task::EndCheckpoint(roots) | Task::Look(Look { roots, .. }) => Effect::EndCheckpoint(id, roots.clone()),
            Task::Guard(hook, input) | Task::Hook(hook, input) => {
                let (session, input) = (shared.session.clone(), input.clone());
                Effect::RunHook(id, HookRun { session, hook: hook.key.clone(), input, allowance: self.allowance })
            }
        });
        self.running = Some((id, task));
    }
}

//! One call, from the moment it is understood until its result is recorded.

use std::sync::Arc;
use std::time::Duration;

use super::approve::Approval;
use super::hooks::{self, Around};
use super::run::{self, Running, Started};
use super::sequence::Sequence;
use crate::approval::{Case, Concern, PathSet, Verdict};
use crate::change::{Change, Changes};
use crate::front_end::{Action, ApprovalAsk, Clearance, Event, FinishedCall, IssuedCall, SandboxStatus, Sandboxing};
use crate::id::TaskId;
use crate::instructions::Instructions;
use crate::mode::Mode;
use crate::receipt::EndedCommand;
use crate::scope::Scope;
use crate::tool::{Allowance, Bounds, Execution, Findings, Inspection, Intent, Invocation, Operation, Outcome, Runs};
use crate::workspace::Workspace;
use crate::{Effect, Input, Text};

const MOST_REDIRECTS: usize = 5;
const INTERRUPTED: &str = "This call did not run: the turn was interrupted.";

/// A call that has no recorded result yet.
///
/// It moves down the list of stages, and always reaches the last, whatever interrupts it. Only a hook's question to the
/// user, or a redirect to another site, takes it back.
pub struct ActiveCall {
    issued: Arc<IssuedCall>,
    /// The URLs on other sites that a fetch has been led to. Each starts the call again.
    redirects: Vec<String>,
    invocation: Invocation,
    case: Case,
    pub allowance: Allowance,
    stage: Stage,
    findings: Findings,
    clearance: Clearance,
    around: Around,
    /// What the hooks before the call have for the model, by their names.
    additions: Vec<(String, String)>,
    changes: Vec<Change>,
    only_reads: bool,
    /// Its guards in Claude Code's form have run before its approval.
    has_consulted: bool,
    is_cancelled: bool,
    has_run: bool,
}

enum Stage {
    /// Its paths are being resolved, and its changes previewed.
    Inspect(TaskId),
    /// It does more than read, so the calls before it must finish before anybody is asked.
    WaitForItsTurn,
    /// Somebody must approve it, so the hooks that may ask about it run first.
    Consult(Sequence),
    Approve(Box<Approval>),
    /// The checkpoint begins, and hooks may veto the call.
    Before(Sequence),
    /// A hook wants the user to approve the call. The checkpoint ends first, as what they change meanwhile is theirs.
    BeforeConfirm(Sequence, Concern),
    /// If the user agrees, the call goes through `Before` again, without its hooks.
    Confirm(Box<Approval>),
    Run(Running),
    /// Hooks may add to the outcome, and the checkpoint ends.
    After(Sequence, Outcome),
    /// The batch takes it from here.
    Record(Outcome),
}

/// What a call means for the next one in its batch.
pub enum Pace {
    Shares,
    WaitsForItsTurn,
    Blocks,
}

fn failed(text: impl Into<Text>) -> Stage {
    Stage::Record(Outcome::failure(text))
}

impl ActiveCall {
    pub fn start(scope: &mut Scope, issued: Arc<IssuedCall>, invocation: Invocation, allowance: Allowance) -> Self {
        let mut call = Self {
            issued,
            redirects: Vec::new(),
            case: Case::of(&invocation)
                .among(&scope.shared.jobs.running)
                .known_as(&scope.shared.setup.extensions.names_of(invocation.name())),
            invocation,
            allowance,
            stage: Stage::WaitForItsTurn,
            findings: Findings::default(),
            clearance: Clearance::Policy,
            around: Around::default(),
            additions: Vec::new(),
            changes: Vec::new(),
            only_reads: false,
            has_consulted: false,
            is_cancelled: false,
            has_run: false,
        };
        call.stage = call.inspect(scope);
        call
    }

    pub fn pace(&self) -> Pace {
        match self.stage {
            Stage::WaitForItsTurn => Pace::WaitsForItsTurn,
            _ if self.only_reads => Pace::Shares,
            _ => Pace::Blocks,
        }
    }

    pub fn is_ready_to_record(&self) -> bool {
        matches!(self.stage, Stage::Record(_))
    }

    /// The instructions for the paths that the call has touched, outside the system prompt.
    pub fn instructions(&self, workspace: &Workspace) -> Vec<Instructions> {
        let scoped = workspace.instructions.iter().filter(|instructions| !instructions.only_for.is_empty());
        let applies = |Instructions { only_for, .. }: &&Instructions| {
            let paths = PathSet::new(only_for);
            only_for.is_empty() || self.findings.paths.iter().any(|path| paths.contains(path))
        };
        scoped.chain(&self.findings.instructions).filter(|_| self.has_run).filter(applies).cloned().collect()
    }

    pub fn into_finished(self) -> FinishedCall {
        let Stage::Record(mut outcome) = self.stage else { panic!("the call has not reached its last stage") };
        if let Some(url) = self.redirects.last() {
            outcome.remark(&format!("Redirected to {url}"));
        }
        FinishedCall { call: self.issued, outcome, changes: self.changes }
    }

    pub fn handle(&mut self, scope: &mut Scope, input: &Input) {
        if let Stage::Consult(sequence) | Stage::Before(sequence) = &self.stage {
            sequence.record_look(scope, input);
        }
        if let Input::Changed(task, changes) = input {
            return self.changed(scope, *task, changes);
        }
        if let (Input::Action(Action::MoveToBackground), Stage::Run(running)) = (input, &self.stage)
            && matches!(&self.invocation, Invocation::Operation(Operation::Bash(bash)) if !bash.is_job())
            && let Some(task) = running.task()
        {
            return scope.shared.effect(Effect::DetachTask(task));
        }
        let next = match &mut self.stage {
            Stage::Inspect(own) => match input {
                Input::Inspected(task, findings) if task == own => {
                    self.findings = findings.clone();
                    self.inspected(scope)
                }
                _ => return,
            },
            Stage::Consult(sequence) => {
                sequence.handle(scope.shared, input);
                if !sequence.is_done() {
                    return;
                }
                let (veto, doubt) = (hooks::veto(sequence, self.allowance), hooks::doubt(sequence));
                (self.additions, self.has_consulted) = (hooks::additions(sequence), true);
                match veto {
                    _ if self.is_cancelled => failed(INTERRUPTED),
                    Some(veto) => Stage::Record(veto),
                    None => self.approve(scope, doubt),
                }
            }
            Stage::Approve(approval) => match approval.handle(scope, input) {
                Some(Ok(clearance)) => self.before(scope, clearance),
                Some(Err(denial)) => Stage::Record(denial),
                None => return,
            },
            Stage::Before(sequence) => {
                sequence.handle(scope.shared, input);
                if !sequence.is_done() {
                    return;
                }
                let veto = hooks::veto(sequence, self.allowance);
                let doubt = hooks::doubt(sequence);
                self.additions.extend(hooks::additions(sequence));
                match doubt.filter(|_| veto.is_none() && !self.is_cancelled) {
                    Some(concern) => self.before_confirm(scope, concern),
                    None => self.run(scope, veto),
                }
            }
            Stage::BeforeConfirm(sequence, concern) => {
                sequence.handle(scope.shared, input);
                if !sequence.is_done() {
                    return;
                }
                let concern = concern.clone();
                self.confirm(scope, concern)
            }
            Stage::Confirm(approval) => match approval.handle(scope, input) {
                Some(Ok(clearance)) => {
                    self.clearance = clearance;
                    self.begin(scope)
                }
                Some(Err(denial)) => Stage::Record(denial),
                None => return,
            },
            Stage::Run(running) => match running.handle(scope, self.issued.id(), self.allowance, input) {
                Some(outcome) => {
                    self.has_run = true;
                    if let Some(job) = outcome.started_job().filter(|_| self.may_change_files()) {
                        scope.shared.job_watch.add(job);
                    }
                    self.after(scope, outcome, !self.is_cancelled)
                }
                None => return,
            },
            Stage::After(sequence, outcome) => {
                sequence.handle(scope.shared, input);
                if !sequence.is_done() {
                    return;
                }
                Stage::Record(hooks::with_additions(outcome.clone(), &self.additions, sequence, self.allowance))
            }
            Stage::WaitForItsTurn | Stage::Record(_) => return,
        };
        if let (Stage::Record(outcome), Runs::Command { script, background: false, .. }) =
            (&next, &self.case.access.runs)
            && self.has_run
            && outcome.started_job().is_none()
        {
            scope.shared.account.turn.tally.command =
                Some(EndedCommand { script: script.clone(), status: outcome.exit_status() });
        }
        self.stage = self.follow_redirect(scope, &next).unwrap_or(next);
    }

    /// Judges a fetch anew if it has been led to another site.
    fn follow_redirect(&mut self, scope: &mut Scope, next: &Stage) -> Option<Stage> {
        let (Stage::Record(outcome), Invocation::Operation(Operation::Fetch(fetch))) = (next, &mut self.invocation)
        else {
            return None;
        };
        let url = outcome.redirect().filter(|_| !self.is_cancelled && self.redirects.len() < MOST_REDIRECTS)?;
        fetch.url = url.to_owned();
        self.redirects.push(url.to_owned());
        (self.case, self.has_consulted, self.additions) = (Case::of(&self.invocation), false, Vec::new());
        Some(self.inspect(scope))
    }

    /// Whatever has been started is told to stop, and is waited for, so that what it did is still recorded.
    pub fn cancel(&mut self, scope: &mut Scope) {
        self.is_cancelled = true;
        let is_answer_due = match &mut self.stage {
            Stage::Inspect(_) | Stage::WaitForItsTurn => false,
            Stage::Approve(approval) | Stage::Confirm(approval) => {
                approval.cancel(scope);
                false
            }
            Stage::Consult(sequence)
            | Stage::Before(sequence)
            | Stage::BeforeConfirm(sequence, _)
            | Stage::After(sequence, _) => {
                sequence.cancel(scope.shared);
                true
            }
            Stage::Run(running) => running.cancel(scope),
            Stage::Record(_) => return,
        };
        if !is_answer_due {
            self.stage = failed(INTERRUPTED);
        }
    }

    // Inspect.

    fn inspect(&mut self, scope: &mut Scope) -> Stage {
        let paths: Vec<String> = self.case.paths().cloned().collect();
        match &self.invocation {
            Invocation::Operation(operation) if !paths.is_empty() => {
                let inspection = Inspection {
                    workspace: scope.shared.setup.workspace.path.clone(),
                    operation: operation.clone(),
                    paths,
                    are_shell_words: self.case.has_command(),
                    encodings: scope.conversation.facts.encodings.clone(),
                    guarded: scope.shared.setup.workspace.guarded_paths(&scope.shared.setup.rules),
                };
                Stage::Inspect(scope.shared.start_task(|id| Effect::Inspect(id, inspection)))
            }
            _ => self.inspected(scope),
        }
    }

    fn inspected(&mut self, scope: &mut Scope) -> Stage {
        match self.judge(scope) {
            // The refusal comes first, as a problem could tell something of a file that must stay unseen.
            Verdict::Refuse(reason) => failed(reason),
            _ if let Some(problem) = self.problem(scope) => failed(self.allowance.fit(&problem)),
            Verdict::Read => {
                self.only_reads = true;
                self.before(scope, Clearance::Policy)
            }
            Verdict::Pass | Verdict::Review(_) | Verdict::Ask(_) => Stage::WaitForItsTurn,
        }
    }

    /// Why the call cannot work, so that nobody is asked about it.
    fn problem(&self, scope: &Scope) -> Option<String> {
        let (setup, Findings { paths, problem, .. }) = (&scope.shared.setup, &self.findings);
        // A problem may quote a file, so the model learns of it now only if it could have read the file unasked.
        if problem.is_some() && paths.iter().all(|path| setup.policy(setup.mode()).reads_unasked(path)) {
            return problem.clone();
        }
        let (transcript, existing) = (&scope.conversation.transcript, self.findings.expected());
        let targets = self.case.access.targets.iter().zip(paths);
        let unseen = targets
            .filter(|(target, _)| target.intent == Intent::Replace)
            .find_map(|(target, path)| transcript.why_not_replaceable(&target.path, path, existing.get(path)?));
        let mut markers = self.findings.previews.iter().flat_map(|preview| &preview.markers);
        unseen.or_else(|| markers.find_map(|marker| transcript.why_not_writable(marker)))
    }

    // Approve.

    fn judge(&self, scope: &Scope) -> Verdict {
        let setup = &scope.shared.setup;
        let mode = match &self.case.access.runs {
            // It is still an extension tool, which somebody must approve.
            Runs::Extension(name) if setup.extensions.suits_plan(name) => Mode::Work,
            // A turn that began in Plan mode stays in it, and one that did not stops changing things at once.
            _ if scope.agent.mode == Mode::Plan => Mode::Plan,
            _ => setup.mode(),
        };
        setup.policy(mode).judge(&self.case, &self.findings)
    }

    /// Judges a call that has waited, as the mode or the grants may have changed meanwhile.
    pub fn take_turn(&mut self, scope: &mut Scope) {
        assert!(matches!(self.stage, Stage::WaitForItsTurn), "the call is not waiting");
        let consultation = match self.judge(scope) {
            Verdict::Review(_) | Verdict::Ask(_) => self
                .plan_hooks(scope)
                .ok()
                .and_then(|around| around.consult(scope.shared, self.runs_alone(scope), self.allowance)),
            Verdict::Read | Verdict::Pass | Verdict::Refuse(_) => None,
        };
        self.stage = consultation.map_or_else(|| self.approve(scope, None), Stage::Consult);
    }

    /// With a hook's `doubt`, it is the user who decides.
    fn approve(&mut self, scope: &mut Scope, doubt: Option<Concern>) -> Stage {
        let approval = match self.judge(scope).and(doubt.map_or(Verdict::Read, Verdict::Ask)) {
            Verdict::Refuse(reason) => return failed(reason),
            Verdict::Read | Verdict::Pass => return self.before(scope, Clearance::Policy),
            Verdict::Review(concern) => Approval::by_reviewer(scope, self.ask(scope, concern)),
            Verdict::Ask(concern) => Approval::by_user(scope, self.ask(scope, concern)),
        };
        if self.may_change_files() {
            scope.shared.effect(Effect::PrepareCheckpoint(scope.shared.setup.covered_roots()));
        }
        Stage::Approve(approval.into())
    }

    fn ask(&self, scope: &Scope, concern: Concern) -> ApprovalAsk {
        ApprovalAsk {
            call: Arc::new(IssuedCall { heading: self.invocation.tool().heading(), ..IssuedCall::clone(&self.issued) }),
            previews: self.findings.previews.clone(),
            concern,
            sandboxing: self.sandboxing(scope),
        }
    }

    fn sandboxing(&self, scope: &Scope) -> Sandboxing {
        match (&self.case.access.runs, scope.shared.setup.sandbox()) {
            (Runs::Command { unsandboxed: true, .. }, SandboxStatus::On { .. }) => Sandboxing::Outside,
            (Runs::Command { .. }, SandboxStatus::On { .. }) => Sandboxing::Inside,
            _ => Sandboxing::None,
        }
    }

    // Before.

    fn before(&mut self, scope: &mut Scope, clearance: Clearance) -> Stage {
        // Plan mode may have been turned on while somebody was deciding.
        if let Verdict::Refuse(reason) = self.judge(scope) {
            return failed(reason);
        }
        self.clearance = clearance;
        scope.emit(Event::CallStarted { call: self.issued.id().clone(), clearance });
        self.around = match self.plan_hooks(scope) {
            Ok(around) => around,
            Err(refusal) => return Stage::Record(refusal),
        };
        if self.has_consulted {
            self.around.skip_consulted();
        }
        self.begin(scope)
    }

    fn plan_hooks(&self, scope: &Scope) -> Result<Around, Outcome> {
        let setup = &scope.shared.setup;
        let is_about = |rule: &_| setup.policy(setup.mode()).is_about(rule, &self.case, &self.findings);
        Around::plan(scope.shared, (self.issued.id(), &self.invocation), self.may_change_files(), is_about)
    }

    fn begin(&mut self, scope: &mut Scope) -> Stage {
        let sequence = self.around.before(scope.shared, self.runs_alone(scope), self.allowance);
        if sequence.is_done() { self.run(scope, None) } else { Stage::Before(sequence) }
    }

    /// Subagents in Plan mode run side by side, whatever their calls are.
    fn runs_alone(&self, scope: &Scope) -> bool {
        !self.only_reads && scope.agent.mode == Mode::Work
    }

    fn before_confirm(&mut self, scope: &mut Scope, concern: Concern) -> Stage {
        let sequence = self.around.leave_to_user(scope.shared, self.allowance);
        if sequence.is_done() { self.confirm(scope, concern) } else { Stage::BeforeConfirm(sequence, concern) }
    }

    fn confirm(&self, scope: &mut Scope, concern: Concern) -> Stage {
        if self.is_cancelled {
            return failed(INTERRUPTED);
        }
        Stage::Confirm(Approval::by_user(scope, self.ask(scope, concern)).into())
    }

    /// Whether the call may change files that it does not name, which only a checkpoint can find.
    fn may_change_files(&self) -> bool {
        self.case.access.runs_a_program() && !self.case.is_proven_to_only_read()
    }

    // Run.

    fn run(&mut self, scope: &mut Scope, veto: Option<Outcome>) -> Stage {
        let refusal = match self.judge(scope) {
            _ if self.is_cancelled => Some(Outcome::failure(INTERRUPTED)),
            Verdict::Refuse(reason) => Some(Outcome::failure(reason)),
            _ => veto,
        };
        if let Some(refusal) = refusal {
            return self.after(scope, refusal, false);
        }
        let execution = |scope: &Scope, operation| self.execution(scope, operation);
        match run::start(scope, self.issued.id(), &self.invocation, self.allowance, execution) {
            Started::Running(running) => Stage::Run(running),
            Started::Done(outcome) => self.after(scope, outcome, true),
        }
    }

    fn execution(&self, scope: &Scope, operation: Operation) -> Execution {
        let setup = &scope.shared.setup;
        let targets = self.case.access.targets.iter().map(|target| target.path.clone());
        let policy = setup.policy(setup.mode());
        // A search that nobody was asked about must not bring in what a rule wants asked about.
        let unasked = if self.is_cleared_by_user() { Vec::new() } else { policy.ask.reading_globs() };
        let bounds = Bounds {
            denied: [policy.deny.reading_globs(), unasked].concat(),
            added: policy.places.added,
            only_reads: self.case.is_proven_to_only_read(),
        };
        let leaves_sandbox = match self.sandboxing(scope) {
            Sandboxing::Outside => self.is_cleared_by_user(),
            Sandboxing::Inside | Sandboxing::None => self.clearance == Clearance::UserUnsandboxed,
        };
        Execution {
            archive: scope.archive(),
            workspace: setup.workspace.path.clone(),
            root: setup.workspace.covered_root().clone(),
            operation,
            judged: targets.zip(self.findings.paths.iter().cloned()).collect(),
            expected: self.findings.expected(),
            encodings: scope.conversation.facts.encodings.clone(),
            allowance: self.allowance,
            sandboxed: matches!(setup.sandbox(), SandboxStatus::On { .. }) && !leaves_sandbox,
            bounds,
            timeout: Some(Duration::from_secs(setup.settings.bash_timeout_seconds)),
        }
    }

    fn is_cleared_by_user(&self) -> bool {
        matches!(self.clearance, Clearance::User | Clearance::UserUnsandboxed)
    }

    // After.

    fn after(&self, scope: &mut Scope, outcome: Outcome, tells_hooks: bool) -> Stage {
        let sequence = self.around.after(scope.shared, &outcome, tells_hooks, !self.changes.is_empty(), self.allowance);
        if !sequence.is_done() {
            return Stage::After(sequence, outcome);
        }
        Stage::Record(hooks::with_additions(outcome, &self.additions, &sequence, self.allowance))
    }

    /// Changes go to the archive as they are reported, so that a crash before the result loses none.
    fn changed(&mut self, scope: &mut Scope, task: TaskId, changes: &Changes) {
        let changes = match &self.stage {
            Stage::Run(running) if running.task() == Some(task) => changes.clone(),
            Stage::Consult(sequence) if sequence.ends_checkpoint_with(task) => changes.clone(),
            // The checkpoint has seen what the tool reported, too.
            Stage::BeforeConfirm(sequence, _) | Stage::After(sequence, _) if sequence.task() == Some(task) => {
                changes.beyond(&self.changes)
            }
            _ => return,
        };
        if !changes.is_empty() {
            scope.record_changes(Some(self.issued.id().clone()), &changes);
            self.changes.extend(changes.files);
        }
    }
}

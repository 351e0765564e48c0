//! One call, on its way from the model's words to a result: understood, inspected, judged, approved, run.

use std::mem;
use std::time::Duration;

use super::child::Child;
use super::review::{Review, Ruling};
use super::served;
use crate::approval::{self, Concern, Policy, Verdict};
use crate::context::Context;
use crate::conversation::{Call, Conversation};
use crate::effect::{Preference, Recall};
use crate::front_end::{Answer, ApprovalAsk, Ask, Clearance, Event, Lasting, SandboxStatus};
use crate::id::{AskId, TaskId};
use crate::mode::Mode;
use crate::prompt::Prompt;
use crate::tool::{Allowance, Execution, Findings, Inspection, Invocation, Outcome, Question};
use crate::{Effect, Input};

pub struct Run {
    pub call: Call,
    pub allowance: Allowance,
    stage: Stage,
    /// The turn began in Plan mode, and stays in it whatever is toggled meanwhile.
    planning: bool,
    only_reads: bool,
}

enum Stage {
    New,
    Inspecting(TaskId, Invocation),
    /// Earlier reads must finish first.
    Held(Understood),
    Reviewing(Box<Review>, Understood, Concern),
    Approving(AskId, Understood, Concern),
    Questioning(AskId, Vec<Question>),
    Executing(TaskId),
    Delegated(Box<Child>),
}

struct Understood {
    invocation: Invocation,
    findings: Findings,
}

pub enum Step {
    Pending,
    Done(Outcome),
}

/// What a call means for the next one in its batch.
pub enum Pace {
    Shares,
    WaitsForItsTurn,
    Blocks,
}

fn failed(text: impl Into<crate::Text>) -> Step {
    Step::Done(Outcome::failure(text))
}

impl Run {
    pub fn new(call: Call, allowance: Allowance) -> Self {
        Self { call, allowance, stage: Stage::New, planning: false, only_reads: false }
    }

    pub fn pace(&self) -> Pace {
        match self.stage {
            Stage::Held(_) => Pace::WaitsForItsTurn,
            Stage::Executing(_) | Stage::Delegated(_) if self.only_reads => Pace::Shares,
            _ => Pace::Blocks,
        }
    }

    pub fn start(&mut self, cx: &mut Context, conversation: &Conversation, prompt: &Prompt) -> Step {
        self.planning = prompt.mode == Mode::Plan;
        if let Some(outcome) = prompt.on_demand.look_up(&self.call, self.allowance) {
            return Step::Done(outcome);
        }
        let invocation = match prompt.understand(&self.call) {
            Ok(invocation) => invocation,
            Err(problem) => return failed(self.allowance.fit(&problem)),
        };
        let paths = approval::paths(&invocation);
        if paths.is_empty() {
            return self.inspected(cx, conversation, Understood { invocation, findings: Findings::default() });
        }
        let inspection =
            Inspection { workspace: cx.setup.workspace.path.clone(), invocation: invocation.clone(), paths };
        let id = cx.start_tool(|id| Effect::Inspect(id, inspection));
        self.enter(Stage::Inspecting(id, invocation))
    }

    pub fn handle(&mut self, cx: &mut Context, conversation: &Conversation, input: &Input) -> Step {
        match (mem::replace(&mut self.stage, Stage::New), input) {
            (Stage::Inspecting(own, invocation), Input::Inspected(id, findings)) if *id == own => {
                self.inspected(cx, conversation, Understood { invocation, findings: findings.clone() })
            }
            (Stage::Reviewing(mut review, understood, concern), input) => match review.handle(cx, input) {
                None => self.enter(Stage::Reviewing(review, understood, concern)),
                Some(ruling) => self.reviewed(cx, conversation, understood, concern, ruling),
            },
            (Stage::Approving(own, understood, concern), input) if let Some(answer) = input.answer_to(own) => {
                self.answered(cx, conversation, understood, concern, answer)
            }
            (Stage::Questioning(own, questions), input) if let Some(answer) = input.answer_to(own) => {
                Step::Done(served::replies(cx, &questions, answer))
            }
            (Stage::Executing(own), Input::Progressed(id, output)) if *id == own => {
                cx.emit(Event::CallProgressed { call: self.call.id.clone(), output: output.clone() });
                self.enter(Stage::Executing(own))
            }
            (Stage::Executing(own), Input::Finished(id, outcome)) if *id == own => Step::Done(outcome.clone()),
            (Stage::Delegated(mut child), input) => {
                child.handle(cx, input);
                self.delegated(child)
            }
            (stage, _) => self.enter(stage),
        }
    }

    pub fn cancel(&mut self, cx: &mut Context) -> Step {
        match mem::replace(&mut self.stage, Stage::New) {
            Stage::Executing(id) => {
                cx.effect(Effect::CancelTask(id));
                return self.enter(Stage::Executing(id));
            }
            Stage::Delegated(mut child) => {
                child.cancel(cx);
                return self.delegated(child);
            }
            Stage::Reviewing(review, ..) => review.cancel(cx),
            Stage::Approving(ask, ..) | Stage::Questioning(ask, _) => cx.withdraw(ask),
            Stage::New | Stage::Inspecting(..) | Stage::Held(_) => {}
        }
        failed("This call did not run: the turn was interrupted.")
    }

    fn enter(&mut self, stage: Stage) -> Step {
        self.stage = stage;
        Step::Pending
    }

    fn judge(&self, cx: &Context, Understood { invocation, findings }: &Understood) -> Verdict {
        let setup = &cx.setup;
        let mode = match invocation {
            // It is still an extension tool, which somebody must approve.
            Invocation::Extension { name, .. } if setup.extensions.suits_plan(name) => Mode::Work,
            _ if self.planning => Mode::Plan,
            _ => setup.mode(),
        };
        let policy = Policy {
            mode,
            approval: setup.settings.approval,
            workspace: &setup.workspace,
            grants: &setup.grants,
            sandbox: setup.settings.sandbox.enabled,
        };
        approval::judge(invocation, &findings.paths, &policy)
    }

    fn inspected(&mut self, cx: &mut Context, conversation: &Conversation, understood: Understood) -> Step {
        match self.judge(cx, &understood) {
            // The refusal comes first, as a problem could tell something of a file that must stay unseen.
            Verdict::Refuse(reason) => failed(reason),
            _ if let Some(problem) = served::problem(&understood.invocation, &understood.findings, conversation) => {
                failed(self.allowance.fit(&problem))
            }
            Verdict::Read => {
                self.only_reads = true;
                self.execute(cx, conversation, understood, Clearance::Policy)
            }
            _ => self.enter(Stage::Held(understood)),
        }
    }

    /// Judges a held call again, as the mode or the grants may have changed while it waited.
    pub fn take_turn(&mut self, cx: &mut Context, conversation: &Conversation) -> Step {
        let understood = match mem::replace(&mut self.stage, Stage::New) {
            Stage::Held(understood) => understood,
            stage => return self.enter(stage),
        };
        match self.judge(cx, &understood) {
            Verdict::Refuse(reason) => failed(reason),
            Verdict::Read | Verdict::Pass => self.execute(cx, conversation, understood, Clearance::Policy),
            Verdict::Ask(concern) => self.ask(cx, understood, concern),
            Verdict::Review(concern) => match Review::start(cx, conversation, &self.call, &concern) {
                Ok(review) => {
                    cx.emit(Event::CallUnderReview { call: self.call.id.clone() });
                    self.enter(Stage::Reviewing(Box::new(review), understood, concern))
                }
                Err(why) => self.reviewed(cx, conversation, understood, concern, Ruling::Undecided(why)),
            },
        }
    }

    fn reviewed(
        &mut self,
        cx: &mut Context,
        conversation: &Conversation,
        understood: Understood,
        concern: Concern,
        ruling: Ruling,
    ) -> Step {
        match ruling {
            Ruling::Allow => self.execute(cx, conversation, understood, Clearance::Reviewer),
            Ruling::Deny(reason) => failed(format!("The reviewer denied this call: {reason}")),
            Ruling::Undecided(why) => {
                cx.note(format!("The reviewer did not decide: {why}"));
                self.ask(cx, understood, concern)
            }
        }
    }

    fn ask(&mut self, cx: &mut Context, understood: Understood, concern: Concern) -> Step {
        let id = cx.ask(Ask::Approval(Box::new(ApprovalAsk {
            call: self.call.clone(),
            invocation: understood.invocation.clone(),
            diff: understood.findings.diff.clone(),
            concern: concern.clone(),
        })));
        self.enter(Stage::Approving(id, understood, concern))
    }

    fn answered(
        &mut self,
        cx: &mut Context,
        conversation: &Conversation,
        understood: Understood,
        concern: Concern,
        answer: &Answer,
    ) -> Step {
        let Answer::Allow(lasting) = answer else {
            cx.account.turn.denied = true;
            let reason = if let Answer::Deny(Some(reason)) = answer { format!(" {reason}") } else { String::new() };
            return failed(format!("The user denied this call.{reason}"));
        };
        for grant in concern.grants {
            match lasting {
                Lasting::Once => {}
                Lasting::Session => cx.setup.grants.push(grant),
                Lasting::Workspace => {
                    cx.setup.workspace.grants.push(grant.clone());
                    let workspace = cx.setup.workspace.path.clone();
                    cx.remember(Preference::Grant { workspace, grant, granted: true });
                }
            }
        }
        self.execute(cx, conversation, understood, Clearance::User)
    }

    fn execute(
        &mut self,
        cx: &mut Context,
        conversation: &Conversation,
        understood: Understood,
        clearance: Clearance,
    ) -> Step {
        // Plan mode may have been turned on while somebody was deciding.
        if clearance != Clearance::Policy
            && let Verdict::Refuse(reason) = self.judge(cx, &understood)
        {
            return failed(reason);
        }
        cx.emit(Event::CallStarted { call: self.call.id.clone(), clearance });
        let allowance = self.allowance;
        let stage = match understood.invocation {
            Invocation::TodoWrite { todos } => return Step::Done(served::todos(todos)),
            Invocation::Question { questions } => {
                Stage::Questioning(cx.ask(Ask::Questions(questions.clone())), questions)
            }
            Invocation::Recall { query, item, offset } => match served::lookup(query, item, offset) {
                Ok(lookup) => {
                    let recall = Recall { archive: cx.archive(), lookup, allowance };
                    Stage::Executing(cx.start_tool(|id| Effect::Recall(id, recall)))
                }
                Err(problem) => return failed(problem),
            },
            Invocation::Agent { task, read_only } => {
                let child = Child::start(cx, conversation, &self.call, task, read_only || self.planning);
                return self.delegated(Box::new(child));
            }
            invocation => {
                let setup = &cx.setup;
                let sandbox = matches!(setup.sandbox(), SandboxStatus::On { .. });
                let execution = Execution {
                    session: cx.session.clone(),
                    workspace: setup.workspace.path.clone(),
                    invocation,
                    judged: understood.findings.paths,
                    expected: understood.findings.current,
                    allowance,
                    sandboxed: sandbox && clearance != Clearance::User,
                    hooked: true,
                    timeout: Some(Duration::from_secs(setup.settings.bash_timeout_seconds)),
                };
                Stage::Executing(cx.start_tool(|id| Effect::Execute(id, execution)))
            }
        };
        self.enter(stage)
    }

    fn delegated(&mut self, child: Box<Child>) -> Step {
        child.outcome(self.allowance).map_or_else(|| self.enter(Stage::Delegated(child)), Step::Done)
    }
}

//! All that is outside the engine, played by a seeded generator.

use std::time::Duration;

use crystal_state::tool::builtin::bash::Bash;
use crystal_state::undo::Restoration;
use fastrand::Rng;

use super::files::Writer;
use super::invariants::{Checker, signature};
use super::setup::{self, FORBIDDEN, READER, SUBFOLDER_FILE, SUBFOLDER_RULE, WINDOWS};
use crate::bench::*;

/// No turns within their budgets need more answers than this, even if a hook starts as many as it may.
const MOST_STEPS_TO_SETTLE: usize = 20_000;

pub struct World {
    pub bench: Bench,
    pub checker: Checker,
    random: Rng,
    /// The window that the server really has, and how many tokens it counts for each that is estimated.
    served: Tokens,
    skew: f64,
    one_process: bool,
    said: u64,
    turn_of_last_job: Option<u64>,
}

impl World {
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let launch = setup::launch_of(seed, &mut random);
        let window = launch.model.window;
        let served = if random.u8(..4) == 0 { (window / 2).max(8_000) } else { window };
        let skew = 0.8 + random.f64_inclusive() * 0.8;
        let mut bench = Bench::with_store(launch, setup::home(&mut random));
        bench.instructions = vec![Instructions::new(SUBFOLDER_FILE, SUBFOLDER_RULE)];
        Self {
            checker: Checker::default(),
            bench,
            random,
            served,
            skew,
            one_process: false,
            said: 0,
            turn_of_last_job: None,
        }
    }

    /// No window is learned, no model switched, no job left running and no process killed from here on.
    pub fn keep_to_one_process(&mut self) {
        (self.one_process, self.served) = (true, Tokens::MAX);
    }

    pub fn step(&mut self) {
        match self.random.u8(..100) {
            0 if !self.one_process => self.crash(),
            1..=7 => self.operate(),
            8..=11 => self.change_a_file_outside_a_call(),
            12 if let Some(id) = self.random.choice(self.checker.jobs.running.keys().copied()) => self.end_job(id),
            _ if self.respond() => {}
            // Most commands are refused during a turn, so they need their chance between turns.
            _ if self.chance(25) => self.operate(),
            _ if self.chance(15) => _ = self.bench.submit(self.random.choice(["/undo", "/undo", "/redo"]).unwrap()),
            _ => self.say(),
        }
        self.checker.check(&mut self.bench);
    }

    /// The user does nothing more, and all that is running must end.
    pub fn settle(&mut self) {
        for _ in 0..MOST_STEPS_TO_SETTLE {
            if !self.respond() {
                return assert_eq!(self.bench.activity, Activity::Idle, "the engine waits for nothing that will come");
            }
            self.checker.check(&mut self.bench);
        }
        panic!("the turn never ends");
    }

    fn chance(&mut self, percent: u8) -> bool {
        self.random.u8(..100) < percent
    }

    /// Text of up to `most` tokens, usually far fewer. Each crab is two.
    fn filler(&mut self, most: Tokens) -> String {
        self.said += 1;
        let most = if self.chance(45) { most } else { most.min(60) };
        format!("#{} {}", self.said, "🦀".repeat(self.random.u64(..=most.saturating_sub(8) / 2) as usize))
    }

    fn say(&mut self) {
        let most = self.bench.usage.window / if self.chance(3) { 1 } else { 30 };
        let message = self.filler(most);
        self.bench.submit(&message);
    }

    fn operate(&mut self) {
        #[rustfmt::skip]
        let commands = [
            "", "/compact", "/btw Why?", "/plan", "/status", "!make 0", "/fork", "/undo", "/undo", "/redo", "/diff",
            "/diff turn", "/rewind", "/clear", "/resume", "/explain", "/jobs stop all", "/model x",
        ];
        let command = self.random.choice(&commands[..commands.len() - usize::from(self.one_process)]).unwrap();
        match self.random.u8(..20) {
            0..=3 => self.say(),
            4..=6 => _ = self.bench.act(Action::Interrupt),
            7 if self.chance(30) => _ = self.bench.act(Action::AcceptPlan { allow_edits: !self.one_process }),
            _ => _ = self.bench.submit(command),
        }
    }

    fn crash(&mut self) {
        let session = &self.bench.session;
        let opening =
            if self.bench.store.is_saved(session) { Opening::Resume(session.to_string()) } else { Opening::Fresh };
        // It is the driver that recovers what a program had changed, and there is none here.
        if self.bench.checkpoints > 0 || opening == Opening::Fresh {
            self.checker.files.forget();
        }
        self.bench.launch.seed = self.random.u64(..u64::MAX);
        let mut bench = self.bench.relaunch(opening);
        (bench.files, bench.instructions) = (self.bench.files.clone(), self.bench.instructions.clone());
        self.bench = bench;
        self.checker.restart();
    }

    /// Gives one of a few files a content that none has had, or deletes it.
    fn change_a_file(&mut self, writer: Writer, is_deleted: bool) {
        self.said += 1;
        let (path, content) = (format!("file{}", self.random.u8(..9)), self.said.to_string());
        self.bench.program_changes(&path, Some(content.as_str()).filter(|_| !is_deleted));
        self.checker.files.wrote(&path, &content, writer);
    }

    /// The user, or a job, changes a file behind the engine's back.
    fn change_a_file_outside_a_call(&mut self) {
        let turn = self.checker.turn();
        let job =
            self.random.choice(self.checker.jobs.running.values()).map(|job| job.turn).filter(|_| self.random.bool());
        let is_of_turn = |started: Option<u64>| turn.is_some() && started == turn;
        let has_older_job = self.checker.jobs.running.values().any(|job| job.turn.is_some());
        let is_in_call = !self.bench.tools.is_empty() && self.bench.checkpoints > 0;
        self.change_a_file(
            match job {
                Some(started) if is_of_turn(started) => Writer::Turn,
                _ if is_in_call || is_of_turn(self.turn_of_last_job) => Writer::Unknown,
                _ if has_older_job && self.checker.has_acted() => Writer::Watched,
                _ => Writer::User,
            },
            false,
        );
    }

    fn end_job(&mut self, id: u64) {
        if self.checker.jobs.running.remove(&id).is_some() {
            let exit = Some(Fact::Exited(0));
            self.bench.input(Input::JobEnded(JobEnd {
                id,
                fate: "has ended".into(),
                last_output: String::new(),
                exit,
            }));
        }
    }

    /// Goes back to the session that the last undo left. Restoring its files is the driver's work.
    fn redo(&mut self, session: &SessionId) -> Result<Found, String> {
        let (left, _) = self.checker.last_undo.take_if(|(_, branch)| branch == session).ok_or("There is no undo.")?;
        self.checker.reach("redos", 1);
        self.checker.files.forget();
        let reopened = Some(self.bench.store.open(&left, None).into());
        Ok(Found::Redo(query::Redone { restoration: Restoration::default(), reopened }))
    }

    /// Answers one thing that the engine waits for, and tells whether there was one.
    fn respond(&mut self) -> bool {
        let Self { bench, random, .. } = self;
        if let Some(id) = self.checker.jobs.stopping.pop_first() {
            self.end_job(id);
        } else if let Some((id, query)) = bench.queries.pop_first() {
            let found = match query {
                Query::FindModel(query::FindModel { .. }) => {
                    let window = random.choice(WINDOWS).unwrap();
                    Ok(Found::FindModel(model(&format!("m{window}"), window).into()))
                }
                Query::FindAgentModel(_) if random.bool() => Ok(Found::FindAgentModel(Some(
                    Model { price: bench.launch.model.price.clone(), ..model("small", 16_000) }.into(),
                ))),
                Query::Redo(redo) => self.redo(&redo.session),
                _ => Err("It cannot be done.".into()),
            };
            self.bench.input(Input::Found(id, found));
        } else if let Some(ask) = bench.asks.values().next() {
            let answer = match ask {
                _ if random.u8(..5) == 0 => Answer::Dismissed,
                Ask::Approval(_) if random.u8(..5) == 0 => Answer::Deny(Some(format!("Mind {}.", random.u32(..)))),
                Ask::Approval(_) => Answer::Allow(Lasting::Once),
                Ask::Questions(_) => Answer::Replies(vec![format!("Mind {}.", random.u32(..))]),
                Ask::Restore { .. } => Answer::Yes,
                Ask::Rewind(points) => Answer::Chose(random.usize(..points.len())),
                _ => Answer::Chose(0),
            };
            self.checker.answered(ask, &answer);
            bench.answer(answer);
        } else if let Some(id) =
            random.choice(bench.tools.keys().copied()).filter(|_| bench.requests.is_empty() || random.bool())
        {
            self.finish_tool(id);
        } else if let Some(id) = random.choice(bench.requests.keys().copied()) {
            self.serve(id);
        } else if let Some(due) = bench
            .timers
            .iter()
            .copied()
            .filter(|due| *due > bench.now)
            .min()
            .filter(|_| bench.activity != Activity::Idle)
        {
            bench.wait(due.since(bench.now));
        } else if bench.activity != Activity::Idle && !std::mem::take(&mut bench.timers).is_empty() {
            bench.wait(Duration::ZERO);
        } else {
            return false;
        }
        true
    }

    fn finish_tool(&mut self, id: TaskId) {
        let outcome = match &self.bench.tools.remove(&id).unwrap() {
            Effect::Execute(_, execution) => match &execution.operation {
                Operation::Write(write) if self.has_changed_since_preview(execution, &write.path) => {
                    Outcome::failure("The file has changed.")
                }
                Operation::Write(write) => {
                    self.said += 1;
                    self.checker.files.wrote(&write.path, &self.said.to_string(), Writer::Turn);
                    self.bench.finish_write(id, &write.path, &self.said.to_string());
                    return;
                }
                Operation::Bash(bash) => self.run_command(bash, execution.allowance),
                _ => self.output(execution.allowance),
            },
            Effect::RunHook(_, run) => self.run_hook(&run.input, run.allowance),
            effect => unreachable!("{effect:?}"),
        };
        self.bench.input(Input::Finished(id, outcome));
    }

    fn has_changed_since_preview(&self, execution: &Execution, path: &str) -> bool {
        let path = execution.workspace.join(path);
        execution.expected.get(&path) != self.bench.files.get(&path)
    }

    fn output(&mut self, allowance: Allowance) -> Outcome {
        Outcome { success: self.chance(85), ..Outcome::success(self.filler(allowance.tokens)) }
    }

    fn run_command(&mut self, bash: &Bash, allowance: Allowance) -> Outcome {
        let turn = self.checker.turn();
        if self.chance(25) {
            let is_deleted = !bash.in_users_shell && self.chance(20);
            self.change_a_file(
                if bash.in_users_shell {
                    Writer::User
                } else if turn.is_some() {
                    Writer::Turn
                } else {
                    Writer::Unknown
                },
                is_deleted,
            );
        }
        if bash.is_job() {
            self.turn_of_last_job = turn;
            self.checker.reach("jobs", 1);
            return self.checker.jobs.start(&bash.command, turn);
        }
        let outcome = self.output(allowance);
        // An inline command is no item of the conversation.
        if turn.is_some() || bash.in_users_shell {
            self.checker.last_command = Some((bash.command.to_string(), !outcome.success));
        }
        let failure = if self.chance(30) { Fact::TimedOut(120) } else { Fact::Exited(2) };
        let end = if outcome.success { Fact::Exited(0) } else { failure };
        outcome.with(end)
    }

    fn run_hook(&mut self, input: &Value, allowance: Allowance) -> Outcome {
        if self.chance(25) {
            let is_in_turn = self.checker.turn().is_some();
            let is_deleted = self.chance(20);
            self.change_a_file(if is_in_turn { Writer::Turn } else { Writer::Unknown }, is_deleted);
        }
        let outcome = self.output(allowance);
        self.checker.verdicts.hook_ended(input, outcome.success);
        self.checker.reach("vetoes", (input["event"] == "beforeCall" && !outcome.success).into());
        let wish = match input["event"].as_str() {
            // For some seeds, a hook never lets the model stop.
            Some("turnEnd")
                if input["ending"] == "completed" && self.chance(if self.skew > 1.4 { 100 } else { 20 }) =>
            {
                HookWish::GoOn("Test it.".into())
            }
            Some("beforeCall") if self.chance(15) => HookWish::Ask("Is it wise?".into()),
            None if self.chance(15) => HookWish::Ask("Is it allowed?".into()),
            _ if self.chance(15) => HookWish::Context("Be careful.".into()),
            _ => return outcome,
        };
        outcome.with(Fact::Hook(wish))
    }

    fn serve(&mut self, id: RequestId) {
        if self.chance(10) {
            self.bench.input(Input::Streamed(id, Delta::Text("So far".into())));
            return;
        }
        let request = self.bench.requests.remove(&id).unwrap();
        let prompt = (request.tokens() as f64 * self.skew) as Tokens;
        let refusal = match self.random.u8(..100) {
            _ if prompt > self.served => Some(ErrorKind::Overflow {
                window: self.chance(70).then_some(self.served),
                prompt: self.chance(70).then_some(prompt),
            }),
            0..=3 => Some(ErrorKind::Transient { retry_after: self.chance(30).then_some(Duration::from_secs(5)) }),
            4 => Some(ErrorKind::Refused),
            5 => Some(ErrorKind::StaleReasoning),
            _ => None,
        };
        let result = match refusal {
            Some(kind) => Err(ModelError { kind, message: "No.".into() }),
            None => Ok(self.complete(&request, prompt)),
        };
        if let Ok(Completion { usage: Some(usage), .. }) = &result {
            self.checker.billed(usage);
        }
        self.bench.input(Input::Replied(id, result));
    }

    fn complete(&mut self, request: &Request, prompt: Tokens) -> Completion {
        let mut completion = match self.random.u8(..100) {
            0..=3 => text(""),
            _ if request.system.starts_with("You decide") => {
                text(self.random.choice(["ALLOW", "ALLOW", "DENY: No.", "Hm."]).unwrap())
            }
            _ if request.tools.is_empty() => text(&self.filler(request.max_tokens / 2)),
            4..=15 if self.bench.launch.answer_schema.is_some() => text("```json\n{\"done\": true}\n```"),
            16 => text(r#"<tool_call>{"name": "read", "arguments": {}}</tool_call>"#),
            4..=25 => text(&self.filler(request.max_tokens / 2)),
            _ => calls(&Vec::from_iter((0..self.random.u8(1..4)).map(|_| self.call(request.max_tokens / 3)))),
        };
        if self.chance(30) && !request.tools.is_empty() {
            let opaque = Some(Opaque { state: json!(signature(request, request.entries.len())), signed: true });
            completion.parts.insert(0, Part { content: Content::Reasoning("Hm.".into()), opaque });
        }
        let said = completion
            .parts
            .iter()
            .map(|part| estimate(part.call().map_or(part.text().unwrap_or("Hm."), |call| &call.arguments)));
        let output = said.sum::<Tokens>().min(request.max_tokens);
        let completion = if self.chance(85) { counted(completion, prompt, output) } else { completion };
        if self.chance(5) { cut_off(completion) } else { completion }
    }

    fn call(&mut self, most: Tokens) -> (&'static str, Value) {
        match self.random.u8(..24) {
            0..=6 => ("read", json!({ "path": self.random.choice(["a", "a", "a", "a", "sub/a", FORBIDDEN]) })),
            7..=11 => ("bash", json!({ "command": self.random.choice(["make 0", "make 1", "make 2", FORBIDDEN]) })),
            12..=15 => {
                ("write", json!({ "path": format!("file{}", self.random.u8(..12)), "content": self.filler(most) }))
            }
            16 => ("todowrite", json!({ "todos": [{ "content": self.filler(20), "status": "pending" }] })),
            17 => ("question", json!({ "questions": [{ "question": "Which?" }] })),
            18 => ("recall", json!({ "query": "crab" })),
            19 | 20 => {
                let name = self.random.choice(["general", "general", READER, FORBIDDEN]).unwrap();
                let task = format!("{name}: {}", self.filler(40));
                ("agent", json!({ "task": task, "read_only": self.random.bool(), "subagent_type": name }))
            }
            21 if !self.one_process => ("bash", json!({ "command": "make watch", "background": true })),
            _ => ("read", json!("nonsense")),
        }
    }
}

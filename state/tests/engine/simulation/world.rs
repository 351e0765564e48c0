//! All that is outside the engine, played by a seeded generator.

use std::time::Duration;

use crystal_state::settings::MicroCompaction;
use fastrand::Rng;

use super::invariants::{Checker, signature};
use crate::bench::*;
use crate::store::Store;

const WINDOWS: [Tokens; 7] = [8_000, 8_192, 10_000, 12_000, 16_000, 32_000, 48_000];
/// These take long to fill, so only the first three seeds of each hundred have them.
const LARGE_WINDOWS: [Tokens; 3] = [1_000_000, 200_000, 64_000];
/// No turn of at most `MODEL_CALLS` rounds needs more answers than this.
const MOST_STEPS_TO_SETTLE: usize = 3_000;
const MODEL_CALLS: u64 = 25;

pub struct World {
    pub bench: Bench,
    pub checker: Checker,
    random: Rng,
    /// The window that the server really has, and how many tokens it counts for each that is estimated.
    served: Tokens,
    skew: f64,
    one_process: bool,
    said: u64,
}

impl World {
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let window = LARGE_WINDOWS.get(seed as usize % 100).copied().unwrap_or(random.choice(WINDOWS).unwrap());
        let mut launch = Launch { seed, ..launch(window) };
        launch.budgets = Budgets {
            model_calls: Some(MODEL_CALLS),
            tool_calls: Some(60),
            duration: Some(Duration::from_secs(900)),
            cost: None,
        };
        launch.settings.approval = random.choice(ApprovalMode::ALL).unwrap();
        launch.settings.micro_compaction = MicroCompaction {
            enabled: random.bool(),
            protect_turns: 2,
            protect_tokens: window / 8,
            minimum_tokens: window / 16,
        };
        launch.settings.economy = seed % 4 != 3;
        // Here a miss costs little more than a read, so that clearings come often.
        launch.model.price = Some(Price { input: 1.0, cache_read: Some(0.9), ..Price::default() });
        let served = if random.u8(..4) == 0 { (window / 2).max(8_000) } else { window };
        let skew = 0.8 + random.f64_inclusive() * 0.8;
        let mut store = Store::default();
        if random.u8(..3) == 0 {
            let mut hooks =
                |name| Vec::from_iter((0..random.u8(..3)).map(|_| hook(name, random.bool().then_some("bash"))));
            let hooks = Hooks {
                before_call: hooks("guard"),
                after_call: hooks("format"),
                turn_end: hooks("notify"),
                broken_guard: None,
            };
            store.extensions = Extensions { hooks, ..Extensions::default() }.into();
        }
        let bench = Bench::with_store(launch, store);
        Self { checker: Checker::default(), bench, random, served, skew, one_process: false, said: 0 }
    }

    /// No window is learned, no model switched, no job left running and no process killed from here on.
    pub fn keep_to_one_process(&mut self) {
        (self.one_process, self.served) = (true, Tokens::MAX);
    }

    pub fn step(&mut self) {
        match self.random.u8(..100) {
            0 if !self.one_process => self.crash(),
            1..=7 => self.operate(),
            _ if self.respond() => {}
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
        let commands = [
            "",
            "/compact",
            "/btw Why?",
            "/plan",
            "/status",
            "!make",
            "/fork",
            "/undo",
            "/redo",
            "/diff",
            "/diff turn",
            "/rewind",
            "/clear",
            "/resume",
            "/model x",
        ];
        match self.random.u8(..10) {
            0..=1 => self.say(),
            2..=3 => _ = self.bench.act(Action::Interrupt),
            _ => {
                _ = self
                    .bench
                    .submit(self.random.choice(&commands[..commands.len() - usize::from(self.one_process)]).unwrap())
            }
        }
    }

    fn crash(&mut self) {
        let session = &self.bench.session;
        let opening =
            if self.bench.store.is_saved(session) { Opening::Resume(session.to_string()) } else { Opening::Fresh };
        self.bench.launch.seed = self.random.u64(..u64::MAX);
        self.bench = self.bench.relaunch(opening);
        self.checker.restart();
    }

    /// Answers one thing that the engine waits for, and tells whether there was one.
    fn respond(&mut self) -> bool {
        let Self { bench, random, .. } = self;
        if let Some((id, query)) = bench.queries.pop_first() {
            let found = match query {
                Query::FindModel(query::FindModel { .. }) => {
                    let window = random.choice(WINDOWS).unwrap();
                    Ok(Found::FindModel(model(&format!("m{window}"), window).into()))
                }
                _ => Err("It cannot be done.".into()),
            };
            bench.input(Input::Found(id, found));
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
        let allowance = match &self.bench.tools.remove(&id).unwrap() {
            Effect::Execute(_, execution) if let Operation::Write(write) = &execution.operation => {
                self.bench.finish_write(id, &write.path, &id.0.to_string());
                return;
            }
            Effect::Execute(_, execution) => {
                let is_models_command = matches!(&execution.operation, Operation::Bash(bash) if !bash.unsandboxed);
                if is_models_command {
                    self.maybe_change_a_file(id);
                }
                execution.allowance
            }
            Effect::RunHook(_, run) => {
                self.maybe_change_a_file(id);
                run.allowance
            }
            effect => unreachable!("{effect:?}"),
        };
        let outcome = Outcome { success: self.chance(85), ..Outcome::success(self.filler(allowance.tokens)) };
        self.bench.input(Input::Finished(id, outcome));
    }

    fn maybe_change_a_file(&mut self, id: TaskId) {
        if self.chance(25) {
            let (path, content) = (format!("made{}", id.0), self.random.bool().then_some("made"));
            self.bench.program_changes(&path, content);
        }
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
        match self.random.u8(..20) {
            0..=6 => ("read", json!({ "path": "a" })),
            7..=11 => ("bash", json!({ "command": "make" })),
            12..=14 => {
                ("write", json!({ "path": format!("file{}", self.random.u8(..9)), "content": self.filler(most) }))
            }
            15 => ("todowrite", json!({ "todos": [{ "content": self.filler(20), "status": "pending" }] })),
            16 => ("question", json!({ "questions": [{ "question": "Which?" }] })),
            17 => ("recall", json!({ "query": "crab" })),
            18 => ("agent", json!({ "task": self.filler(40), "read_only": self.random.bool() })),
            _ => ("read", json!("nonsense")),
        }
    }
}

//! The smallest front end and driver. A test plays the user, the model and the tools by hand.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use crystal_state::approval::ApprovalMode;
pub use crystal_state::change::*;
pub use crystal_state::conversation::*;
pub use crystal_state::effect::*;
pub use crystal_state::extension::{Extensions, Hook, HookKey, Hooks};
pub use crystal_state::front_end::*;
pub use crystal_state::id::*;
pub use crystal_state::image::*;
pub use crystal_state::instructions::Instructions;
pub use crystal_state::launch::*;
pub use crystal_state::mode::Mode;
pub use crystal_state::model::*;
pub use crystal_state::price::*;
pub use crystal_state::query::{self, ExportFormat, Found, NameMatches, Query, Saved, SinceMessage};
use crystal_state::recording::{self, Step};
pub use crystal_state::request::*;
pub use crystal_state::session::*;
pub use crystal_state::settings::CacheLifetime;
pub use crystal_state::spending::*;
pub use crystal_state::tokens::{Tokens, estimate};
pub use crystal_state::tool::*;
pub use crystal_state::usage::*;
pub use crystal_state::workspace::{Trust, Workspace};
pub use crystal_state::{Engine, Input, Time};
pub use serde_json::{Value, json};

pub use crate::samples::*;
use crate::store::Store;

pub const START: Time = Time(1_800_000_000_000);

/// The text of every message, reply, call and result in a request.
pub fn texts(request: &Request) -> Vec<String> {
    let of_entry = |entry: &Entry| match entry {
        Entry::Message(message) => vec![message.text.to_string()],
        Entry::Round(round) => {
            let said = Some(round.reply().text()).filter(|text| !text.is_empty());
            let calls = round.reply().calls().map(|call| call.arguments.to_string());
            said.into_iter().chain(calls).chain(round.results().map(|result| result.outcome.text.to_string())).collect()
        }
    };
    request.entries.iter().flat_map(of_entry).collect()
}

/// Stands in a recording for the hash of the usual prompt.
pub const USUAL_PROMPT: &str = r#""prompt":0"#;

/// What a snapshot holds in place of [`USUAL_PROMPT`].
pub fn usual_prompt() -> String {
    let mut bench = Bench::new(launch(200_000));
    let session = bench.submit("Go.").session.clone();
    format!(r#""prompt":{}"#, json!(bench.store.snapshot(&session))["conversation"]["binding"]["prompt"])
}

/// Leaves the text and the hash of the prompt out of a step that opens a snapshot, so that rewording changes no step.
fn without_prompt(mut step: Value) -> Value {
    let found = step.pointer_mut("/input/found/1/Ok").and_then(|found| found.as_object_mut()?.values_mut().next());
    if let Some(snapshot) = found.and_then(|found| found.get_mut("snapshot")) {
        snapshot["system"] = "".into();
        if let Some(hash) = snapshot.pointer_mut("/conversation/binding/prompt") {
            *hash = if usual_prompt().ends_with(&format!(":{hash}")) { 0 } else { 1 }.into();
        }
    }
    step
}

/// Leaves out of a launch whatever is as it would be anyway, so that a new or changed default rewrites no recording.
fn drop_defaults(value: &mut Value, default: &Value) {
    let Value::Object(fields) = value else { return };
    fields.retain(|name, field| default.get(name) != Some(field));
    for (name, field) in fields {
        // These are read whole, or not at all.
        if !["id", "budgets"].contains(&name.as_str()) && default[name].is_object() {
            drop_defaults(field, &default[name]);
        }
    }
}

pub struct Bench {
    engine: Engine,
    pub now: Time,
    pub launch: Launch,
    pub steps: Vec<Step>,
    pub store: Store,
    /// All since the last [`Bench::forget`].
    pub effects: Vec<Effect>,
    pub requests: BTreeMap<RequestId, Arc<Request>>,
    pub tools: BTreeMap<TaskId, Effect>,
    pub asks: BTreeMap<AskId, Ask>,
    /// Those that the store does not answer.
    pub queries: BTreeMap<QueryId, Query>,
    pub timers: Vec<Time>,
    pub session: SessionId,
    pub activity: Activity,
    pub usage: UsageReport,
    /// What `Inspect` finds in the files that exist.
    pub files: BTreeMap<PathBuf, Fingerprint>,
    /// Why `Inspect` finds that a call cannot work.
    pub problem: Option<String>,
    /// What `Inspect` finds for the paths in the folder of each of these files.
    pub instructions: Vec<Instructions>,
    /// How many checkpoints have begun and not ended, and the files as the first of them, or the last end, saw them.
    pub checkpoints: usize,
    checkpointed: BTreeMap<PathBuf, Fingerprint>,
    answers: VecDeque<Input>,
}

impl Bench {
    pub fn new(launch: Launch) -> Self {
        Self::with_store(launch, Store::default())
    }

    pub fn with_store(launch: Launch, store: Store) -> Self {
        let (engine, effects) = Engine::start(START, launch.clone());
        let (steps, requests, tools, asks, queries, timers, session, activity, usage, files, answers) =
            Default::default();
        let mut bench = Self {
            engine,
            now: START,
            launch,
            steps,
            store,
            effects: Vec::new(),
            requests,
            tools,
            asks,
            queries,
            timers,
            session,
            activity,
            usage,
            files,
            problem: None,
            instructions: Vec::new(),
            checkpoints: 0,
            checkpointed: BTreeMap::new(),
            answers,
        };
        bench.absorb(effects);
        bench
    }

    /// Another process with the same files, as after a crash.
    pub fn relaunch(&self, opening: Opening) -> Self {
        let launch = Launch { opening, seed: self.launch.seed + 1, ..self.launch.clone() };
        Self::with_store(launch, self.store.clone())
    }

    pub fn recording(&self) -> String {
        let first =
            recording::FirstLine { crystal_recording: recording::VERSION, at: START, launch: self.launch.clone() };
        let mut first = json!(first);
        drop_defaults(&mut first["launch"], &json!(Launch::default()));
        [first]
            .into_iter()
            .chain(self.steps.iter().map(|step| without_prompt(json!(step))))
            .map(|line| format!("{line}\n"))
            .collect()
    }

    pub fn input(&mut self, input: Input) -> &mut Self {
        self.now = self.now + Duration::from_millis(1);
        self.steps.push(Step { at: self.now, input: input.clone() });
        let effects = self.engine.step(self.now, input);
        self.absorb(effects);
        self
    }

    fn absorb(&mut self, effects: Vec<Effect>) {
        for effect in &effects {
            match effect {
                Effect::Request(id, request) => drop(self.requests.insert(*id, request.clone())),
                Effect::CancelRequest(id) => drop(self.requests.remove(id)),
                Effect::BeginCheckpoint(id, _) => {
                    if self.checkpoints == 0 {
                        self.checkpointed = self.files.clone();
                    }
                    self.checkpoints += 1;
                    self.answers.push_back(Input::Finished(*id, Outcome::success("")));
                }
                Effect::EndCheckpoint(id, _) => {
                    let files = self.end_checkpoint();
                    if !files.is_empty() {
                        self.answers.push_back(Input::Changed(*id, Changes { files, ..Changes::default() }));
                    }
                    self.answers.push_back(Input::Finished(*id, Outcome::success("")));
                }
                Effect::Execute(id, _) | Effect::RunHook(id, _) => drop(self.tools.insert(*id, effect.clone())),
                Effect::Inspect(id, inspection) => {
                    let paths: Vec<_> = inspection.paths.iter().map(|path| inspection.workspace.join(path)).collect();
                    let preview = |path: &PathBuf| Preview {
                        path: path.clone(),
                        current: self.files.get(path).cloned(),
                        diff: Diff::default(),
                        markers: match &inspection.operation {
                            Operation::Write(write) => crystal_state::tool::marker::added("", &write.content),
                            _ => Vec::new(),
                        },
                    };
                    let is_near = |file: &&Instructions| paths.iter().any(|path| path.parent() == file.path.parent());
                    let instructions = self.instructions.iter().filter(is_near).cloned().collect();
                    let is_write = matches!(inspection.operation, Operation::Write(_));
                    let previews = paths.iter().filter(|_| is_write).map(preview).collect();
                    self.answers.push_back(Input::Inspected(
                        *id,
                        Findings {
                            paths,
                            previews,
                            instructions,
                            problem: self.problem.clone(),
                            ..Findings::default()
                        },
                    ));
                }
                Effect::Query(id, query) => match self.store.answer(query, &mut self.files) {
                    Some(found) => self.answers.push_back(Input::Found(*id, found)),
                    None => drop(self.queries.insert(*id, query.clone())),
                },
                Effect::Discover(number, _) => {
                    self.answers.push_back(Input::Discovered(*number, self.store.extensions.clone()));
                }
                Effect::Append(archive, record) => self.store.append(archive, record),
                Effect::Save(snapshot) => self.store.save(snapshot),
                Effect::Wake(at) => self.timers.push(*at),
                Effect::Report(Report::Ask(id, ask)) => drop(self.asks.insert(*id, ask.clone())),
                Effect::Report(Report::Withdraw(id)) => drop(self.asks.remove(id)),
                Effect::Report(Report::Event(Event::SessionStarted(id))) => self.session = id.clone(),
                Effect::Report(Report::Event(Event::ActivityChanged(activity))) => self.activity = *activity,
                Effect::Report(Report::Event(Event::UsageChanged(usage))) => self.usage = *usage,
                _ => {}
            }
        }
        self.effects.extend(effects);
        while let Some(answer) = self.answers.pop_front() {
            self.input(answer);
        }
    }

    fn end_checkpoint(&mut self) -> Vec<Change> {
        self.checkpoints = self.checkpoints.checked_sub(1).expect("no checkpoint has begun");
        let (before, after) = (std::mem::replace(&mut self.checkpointed, self.files.clone()), &self.files);
        let paths: BTreeSet<_> = before.keys().chain(after.keys()).collect();
        let change = |path: &PathBuf| {
            Change::new(path.clone(), before.get(path).cloned().map(file), after.get(path).cloned().map(file))
        };
        paths.into_iter().filter(|path| before.get(*path) != after.get(*path)).map(change).collect()
    }

    // The user.

    pub fn act(&mut self, action: Action) -> &mut Self {
        self.input(Input::Action(action))
    }

    pub fn submit(&mut self, text: &str) -> &mut Self {
        self.act(Action::Submit(text.into()))
    }

    #[track_caller]
    pub fn ask(&self) -> &Ask {
        self.asks.values().next().expect("nothing is being asked")
    }

    #[track_caller]
    pub fn answer(&mut self, answer: Answer) -> &mut Self {
        let (id, _) = self.asks.pop_first().expect("nothing is being asked");
        self.act(Action::Answer(id, answer))
    }

    pub fn wait(&mut self, span: Duration) -> &mut Self {
        self.now = self.now + span;
        self.input(Input::Wake)
    }

    // The model, which answers the newest request.

    #[track_caller]
    pub fn request(&self) -> Arc<Request> {
        self.requests.values().next_back().expect("no request is open").clone()
    }

    #[track_caller]
    pub fn is_summarising(&self) -> bool {
        self.request().tools.is_empty()
    }

    #[track_caller]
    pub fn stream(&mut self, text: &str) -> &mut Self {
        let id = *self.requests.keys().next_back().expect("no request is open");
        self.input(Input::Streamed(id, Delta::Text(text.into())))
    }

    #[track_caller]
    pub fn reply(&mut self, completion: Completion) -> &mut Self {
        let (id, _) = self.requests.pop_last().expect("no request is open");
        self.input(Input::Replied(id, Ok(completion)))
    }

    #[track_caller]
    pub fn refuse(&mut self, kind: ErrorKind) -> &mut Self {
        let (id, _) = self.requests.pop_last().expect("no request is open");
        self.input(Input::Replied(id, Err(ModelError { kind, message: "The provider says no.".into() })))
    }

    // The tools, of which the oldest answers.

    #[track_caller]
    pub fn execution(&self) -> &Execution {
        let Some(Effect::Execute(_, execution)) = self.tools.values().next() else { panic!("no tool is running") };
        execution
    }

    #[track_caller]
    pub fn finish(&mut self, outcome: Outcome) -> &mut Self {
        let (id, _) = self.tools.pop_first().expect("no tool is running");
        self.input(Input::Finished(id, outcome))
    }

    #[track_caller]
    pub fn find(&mut self, found: Found) -> &mut Self {
        let (id, _) = self.queries.pop_first().expect("nothing is being looked up");
        self.input(Input::Found(id, Ok(found)))
    }

    // Whole rounds and turns.

    #[track_caller]
    pub fn round(&mut self, output: &str) -> &mut Self {
        self.reply(bash("make")).finish(Outcome::success(output))
    }

    #[track_caller]
    pub fn turn(&mut self, message: &str, answer: &str) -> &mut Self {
        self.submit(message).reply(text(answer))
    }

    /// A round in which the model writes a file.
    #[track_caller]
    pub fn write(&mut self, path: &str, content: &str) -> &mut Self {
        self.reply(calls(&[("write", json!({ "path": path, "content": content }))]));
        let (id, _) = self.tools.pop_first().expect("no tool is running");
        self.finish_write(id, path, content)
    }

    /// Ends a task as `write` does.
    pub fn finish_write(&mut self, id: TaskId, path: &str, content: &str) -> &mut Self {
        let change = self.change(path, Some(content));
        let seen = reading(&change.path, content, Some(Seen::ALL));
        self.input(Input::Changed(id, Changes { files: vec![change], ..Changes::default() }));
        self.input(Input::Finished(id, Outcome::success("Written.").with(seen)))
    }

    /// A command, a job or a hook gives a file this content, or deletes it.
    pub fn program_changes(&mut self, path: &str, content: Option<&str>) -> &mut Self {
        self.change(path, content);
        self
    }

    fn change(&mut self, path: &str, content: Option<&str>) -> Change {
        let (path, after) = (self.launch.workspace.path.join(path), content.map(|content| Fingerprint(content.into())));
        let before = self.files.remove(&path);
        self.files.extend(after.clone().map(|after| (path.clone(), after)));
        Change::new(path, before.map(file), after.map(file))
    }

    // What the engine has said.

    pub fn forget(&mut self) -> &mut Self {
        self.effects.clear();
        self
    }

    pub fn events(&self) -> impl DoubleEndedIterator<Item = &Event> {
        self.effects
            .iter()
            .filter_map(|effect| if let Effect::Report(Report::Event(event)) = effect { Some(event) } else { None })
    }

    pub fn saw(&self, event: &Event) -> bool {
        self.events().any(|seen| seen == event)
    }

    #[track_caller]
    pub fn report(&self) -> &TurnReport {
        let reports =
            self.events().filter_map(|event| if let Event::TurnFinished(report) = event { Some(report) } else { None });
        reports.into_iter().next_back().expect("no turn has finished")
    }

    pub fn results(&self) -> Vec<&Outcome> {
        self.finished_calls().into_iter().map(|call| &call.outcome).collect()
    }

    pub fn finished_calls(&self) -> Vec<&FinishedCall> {
        let batches = self
            .events()
            .filter_map(|event| if let Event::ToolResultsReceived(results) = event { Some(results) } else { None });
        batches.flatten().collect()
    }

    /// The edits to `config.json`, each as its dotted key and its value.
    pub fn saved_settings(&self) -> Vec<(String, Option<Value>)> {
        let edit = |effect: &Effect| match effect {
            Effect::Remember(Preference::Setting(edit)) => Some((edit.key.join("."), edit.value.clone())),
            _ => None,
        };
        self.effects.iter().filter_map(edit).collect()
    }

    #[track_caller]
    pub fn status(&mut self) -> Status {
        let status =
            |event: &Event| if let Event::StatusReported(status) = event { Some((**status).clone()) } else { None };
        self.submit("/status").events().rev().find_map(status).unwrap()
    }

    /// Asserts that a note or an error holds this text.
    #[track_caller]
    pub fn says(&mut self, wanted: &str) -> &mut Self {
        let lines = self.events().filter_map(|event| match event {
            Event::NoteWritten(line) | Event::ErrorWritten(line) | Event::AttachFailed(line) => Some(line.clone()),
            Event::LaunchFailed(error) => Some(error.to_string()),
            Event::TurnFinished(report) => report.reason.clone(),
            _ => None,
        });
        let lines: Vec<_> = lines.collect();
        assert!(lines.iter().any(|line| line.contains(wanted)), "{wanted:?} is not in {lines:#?}");
        self
    }

    #[track_caller]
    pub fn ends(&mut self, ending: Ending) -> &mut Self {
        assert_eq!(self.report().ending, ending);
        self
    }
}

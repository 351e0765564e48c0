//! Each recording in `golden/` is played, and its effects compared with the text file beside it.
//!
//! `UPDATE_GOLDEN=1 cargo test -p crystal-state` rewrites both. Read the diff before you commit it.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use crystal_state::recording::Player;
use crystal_state::text::head_and_end;

use crate::bench::*;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../golden")
}

fn updating() -> bool {
    env::var_os("UPDATE_GOLDEN").is_some()
}

#[track_caller]
fn check(path: &Path, actual: &str) {
    if updating() {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        return fs::write(path, actual).unwrap();
    }
    let expected = fs::read_to_string(path).unwrap_or_default();
    let line = expected.lines().zip(actual.lines()).take_while(|(expected, actual)| expected == actual).count();
    let [was, now] =
        [&*expected, actual].map(|text| head_and_end(text.lines().nth(line).unwrap_or("nothing"), 600, |_| "…".into()));
    assert!(
        expected == actual,
        "{}:{}\n was: {was}\n now: {now}\nUPDATE_GOLDEN=1 accepts this.",
        path.display(),
        line + 1
    );
}

impl Bench {
    /// Keeps all that has happened so far as the golden case `topic/name`.
    #[track_caller]
    pub fn golden(&mut self, name: &str) -> &mut Self {
        let (path, recording) = (folder().join(name), self.recording());
        check(&path.with_extension("jsonl"), &recording);
        check(&path.with_extension("txt"), &play(&recording));
        self
    }
}

/// This covers the recordings that no test makes, such as those of real sessions.
#[test]
fn every_recording_has_its_expected_effects() {
    let topics = fs::read_dir(folder()).unwrap().flatten().filter_map(|topic| fs::read_dir(topic.path()).ok());
    let files = topics.flatten().flatten().map(|file| file.path());
    let recordings: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|extension| extension == "jsonl")).collect();
    assert!(!recordings.is_empty());
    // While updating, other tests are rewriting their own cases.
    for path in recordings.iter().filter(|path| !updating() || path.parent().unwrap().ends_with("real")) {
        check(&path.with_extension("txt"), &play(&fs::read_to_string(path).unwrap()));
    }
}

/// Shows no estimate of a request's size, and nothing of the fixed prompt but how it starts, so that rewording the
/// prompt or adding a tool changes no case. Exact sizes have assertions of their own.
#[derive(Default)]
struct Printer {
    text: String,
    previous: Option<Arc<Request>>,
    /// The provider's count of the last round, which is no estimate.
    counted: Option<Tokens>,
    last_usage: String,
}

fn play(recording: &str) -> String {
    let (mut player, mut printer) = (Player::default(), Printer::default());
    let usual = usual_prompt();
    for line in recording.lines() {
        let step: Value = serde_json::from_str(line).unwrap();
        writeln!(printer.text, "> {}", step.get("input").map_or("launch".into(), brief)).unwrap();
        for effect in player.play(&line.replace(USUAL_PROMPT, &usual)).unwrap().1 {
            if let Some(shown) = printer.effect(effect) {
                writeln!(printer.text, "    {shown}").unwrap();
            }
        }
    }
    without_estimates(&printer.text)
}

impl Printer {
    fn effect(&mut self, effect: Effect) -> Option<String> {
        Some(match effect {
            Effect::Request(RequestId(id), request) => {
                format!("request {id}{}", difference(self.previous.replace(request.clone()), &request))
            }
            Effect::Append(archive, Record { number, item, .. }) => {
                let detail = match item {
                    Item::Revision(_) | Item::Summary(_) | Item::Changes(_) => brief(&json!(item)),
                    _ => json!(item).as_object().unwrap().keys().next().unwrap().clone(),
                };
                let child = archive.child.map(|child| format!("{child}/")).unwrap_or_default();
                format!("append {child}{number} {detail}")
            }
            Effect::Save(_) => "save".into(),
            Effect::Discover(number, search) => format!("discover {number} in {}", search.workspace.display()),
            Effect::Inspect(TaskId(id), inspection) => format!("inspect {id} {}", brief(&json!(inspection.paths))),
            Effect::Execute(TaskId(id), execution) => {
                let sandbox = if execution.sandboxed { ", sandboxed" } else { "" };
                format!("execute {id} {}{sandbox}", brief(&json!(execution.operation)))
            }
            Effect::RunHook(TaskId(id), run) => format!("hook {id} {} {}", run.hook.0, brief(&run.input)),
            Effect::Report(Report::Event(event)) => format!("! {}", self.event(event)?),
            effect => brief(&json!(effect)),
        })
    }

    fn event(&mut self, event: Event) -> Option<String> {
        let call = |call: &IssuedCall| format!("{} {} {}", call.id(), call.title, brief(&json!(call.heading.subject)));
        let list = |items: Vec<String>| format!("[{}]", items.join(", "));
        Some(match event {
            Event::SlashCommandsChanged(_) => return None,
            Event::StatusReported(status) => format!("status_reported {}", self.usage(&status.usage)),
            Event::SubagentProgressed { call, event } => format!("in {call}: {}", Self::default().event(*event)?),
            Event::ModelRoundClosed(reply) => {
                self.counted = reply.usage.map(|usage| usage.total());
                "model_round_closed".into()
            }
            Event::UsageChanged(usage) => {
                let usage = self.usage(&usage);
                if std::mem::replace(&mut self.last_usage, usage.clone()) == usage {
                    return None;
                }
                format!("usage_changed {usage}")
            }
            Event::TurnFinished(mut report) => {
                let usage = self.usage(&std::mem::take(&mut report.usage));
                format!("turn_finished {} {usage}", brief(&json!(report)))
            }
            Event::ToolCallsIssued(calls) => {
                format!("tool_calls_issued {}", list(calls.iter().map(|issued| call(issued)).collect()))
            }
            Event::ToolResultsReceived(calls) => {
                let finished = |finished: &FinishedCall| {
                    let changed =
                        list(finished.changes.iter().map(|change| change.path.display().to_string()).collect());
                    let changed =
                        if finished.changes.is_empty() { String::new() } else { format!(" changed {changed}") };
                    format!("{} {}{changed}", finished.call.id(), brief(&json!(finished.outcome)))
                };
                format!("tool_results_received {}", list(calls.iter().map(finished).collect()))
            }
            event => brief(&json!(event)),
        })
    }

    fn usage(&self, usage: &UsageReport) -> String {
        let context =
            if self.counted == Some(usage.context) { usage.context.to_string() } else { "an estimate".into() };
        let (turn, session) = (brief(&json!(usage.turn)), brief(&json!(usage.session)));
        format!("({context} of {}, turn {turn}, session {session})", usage.window)
    }
}

/// Takes out the figures that follow from estimates.
fn without_estimates(text: &str) -> String {
    ["about ", "in at most "].iter().fold(text.into(), |text: String, words| {
        let mut pieces = text.split(words);
        let start = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(start, |text, piece| {
            let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
            text + words + if rest.len() < piece.len() { "N" } else { "" } + rest
        })
    })
}

/// What a request has that the one before it had not.
fn difference(previous: Option<Arc<Request>>, request: &Request) -> String {
    let previous = previous.filter(|previous| previous.system == request.system && previous.tools == request.tools);
    let Some(previous) = previous else {
        let opening = request.system.split_whitespace().take(3).collect::<Vec<_>>().join(" ");
        let offered = ["write", "question", "agent"].map(|name| {
            let is_offered = request.tools.iter().any(|tool| *tool.name == *name);
            format!("{}{name}", if is_offered { '+' } else { '-' })
        });
        let prompt = format!("under a new prompt: \"{opening}…\" {}", offered.join(" "));
        return format!(" to {}, {prompt}{}", request.model.id, added(&request.entries));
    };
    let shared = previous.entries.iter().zip(&request.entries).take_while(|(old, new)| old == new).count();
    let kept = format!("keeping {shared} of {} entries", previous.entries.len());
    format!(" to {}, {kept}{}", request.model.id, added(&request.entries[shared..]))
}

fn added(entries: &[Entry]) -> String {
    entries.iter().map(|entry| format!("\n      + {}", brief(&json!(entry)))).collect()
}

/// JSON without its quotes, its empty values and the middles of long strings.
fn brief(value: &Value) -> String {
    let says_nothing =
        |value: &Value| [json!(null), json!(0), json!(false), json!([])].contains(value) || brief(value) == "{}";
    match value {
        Value::String(text)
            if text.chars().all(|c| c.is_ascii_alphanumeric() || "_-/".contains(c)) && text.len() < 40 =>
        {
            text.clone()
        }
        Value::String(text) => format!("{:?}", head_and_end(text, 120, |count| format!("…{count}…"))),
        Value::Array(values) => format!("[{}]", values.iter().map(brief).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) if fields.len() == 1 => {
            fields.iter().map(|(name, value)| format!("{name} {}", brief(value))).collect()
        }
        Value::Object(fields) => {
            let fields = fields.iter().filter(|(name, value)| *name == "success" || !says_nothing(value));
            format!(
                "{{{}}}",
                fields.map(|(name, value)| format!("{name}: {}", brief(value))).collect::<Vec<_>>().join(", ")
            )
        }
        other => other.to_string(),
    }
}

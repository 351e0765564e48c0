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

fn play(recording: &str) -> String {
    let (mut player, mut text, mut previous) = (Player::default(), String::new(), None);
    for line in recording.lines() {
        let step: Value = serde_json::from_str(line).unwrap();
        writeln!(text, "> {}", step.get("input").map_or("launch".into(), brief)).unwrap();
        for effect in player.play(line).unwrap().1 {
            let shown = match effect {
                Effect::Request(RequestId(id), request) => {
                    format!("request {id}{}", difference(previous.replace(request.clone()), &request))
                }
                Effect::Append(archive, Record { number, item, .. }) => {
                    let kind = json!(item).as_object().unwrap().keys().next().unwrap().clone();
                    let detail =
                        if let Item::Revision(_) | Item::Summary(_) = item { brief(&json!(item)) } else { kind };
                    format!(
                        "append {}{number} {detail}",
                        archive.child.map(|child| format!("{child}/")).unwrap_or_default()
                    )
                }
                Effect::Save(_) => "save".into(),
                Effect::Report(Report::Event(Event::SlashCommandsChanged(_))) => continue,
                Effect::Report(Report::Event(event)) => format!("! {}", brief(&json!(event))),
                effect => brief(&json!(effect)),
            };
            writeln!(text, "    {shown}").unwrap();
        }
    }
    text
}

/// What a request has that the one before it had not.
fn difference(previous: Option<Arc<Request>>, request: &Request) -> String {
    let previous = previous.filter(|previous| previous.system == request.system && previous.tools == request.tools);
    let mut text = format!(" to {}, for at most {}", request.model.id, request.max_tokens);
    let Some(previous) = previous else {
        let tools: Vec<&str> = request.tools.iter().map(|tool| &*tool.name).collect();
        write!(text, "\n      system {}\n      tools [{}]", brief(&json!(request.system)), tools.join(" ")).unwrap();
        return text + &added(&request.entries);
    };
    let shared = previous.entries.iter().zip(&request.entries).take_while(|(old, new)| old == new).count();
    write!(text, ", keeping {shared} of {} entries", previous.entries.len()).unwrap();
    text + &added(&request.entries[shared..])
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

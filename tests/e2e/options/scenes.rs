//! The situations in which an option can show its effect.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::chat::screen::{CRYSTAL, IDLE, Screen};
use crate::support::*;

/// As the value of a flag, these stand for the mock's address and for the id of the earlier session.
pub const URL: &str = "{url}";
pub const SESSION: &str = "{session}";
pub const EARLIER_TASK: &str = "The earlier task.";
pub const THOUGHT: &str = "A passing thought.";

/// A user's set-up and a scripted model, ready to be played once.
pub struct Scene {
    mock: Mock,
    scratch: Scratch,
    flags: Vec<String>,
    /// The id of a session that was saved beforehand, and how many requests it made.
    earlier: (String, usize),
    /// What to do in the chat. Without it, the scene is a `crystal run`.
    chat: Option<fn(&mut Screen)>,
}

impl Scene {
    /// The model runs `commands`, one a round. It allows every call that it reviews.
    fn running(commands: &[&str]) -> Self {
        let mut commands = Vec::from_iter(commands.iter().map(|command| Reply::bash(command))).into_iter();
        Self::with(Mock::new(move |request| match request.tools.is_empty() {
            true => Reply::text("ALLOW"),
            false => commands.next().unwrap_or_else(|| Reply::text("Done.").thinking(THOUGHT)),
        }))
    }

    fn with(mock: Mock) -> Self {
        let offers = json!({ "thinkingEfforts": ["low", "high"], "serviceTiers": ["flex"], "speeds": ["fast"] });
        let models = json!({ "models": { MODEL: offers, "second": offers } });
        let scratch = Scratch::with(&mock)
            .providers(json!({ "other": mock.provider() }))
            .providers(json!({ "mock": models, "other": { "headers": { "x-name": "the-other-provider" } } }))
            .config(json!({ "approval": "full" }))
            .trusted();
        fs::create_dir(scratch.user.join("outside")).unwrap();
        Self { mock, scratch, flags: Vec::new(), earlier: Default::default(), chat: None }
    }

    pub fn config(self, settings: Value) -> Self {
        Self { scratch: self.scratch.config(settings), ..self }
    }

    fn model(self, entry: Value) -> Self {
        Self { scratch: self.scratch.providers(json!({ "mock": { "models": { MODEL: entry } } })), ..self }
    }

    pub fn flags(mut self, flags: &[&str]) -> Self {
        let fill = |word: &&str| word.replace(URL, &self.mock.url()).replace(SESSION, &self.earlier.0);
        self.flags.extend(flags.iter().map(fill).collect::<Vec<_>>());
        self
    }

    fn after_session(self) -> Self {
        let ran = self.scratch.run(["run", "--format", "json", EARLIER_TASK]).exits(0);
        let id = ran.events("session")[0]["sessionID"].as_str().unwrap().into();
        Self { earlier: (id, self.mock.requests().len()), ..self }
    }

    /// The trace of the scene: what the chat showed, or else what a run printed, left on disk and sent to the model.
    pub fn play(self) -> String {
        if let Some(act) = self.chat {
            let mut screen = Screen::of(&self.scratch, 100, &[CRYSTAL]);
            act(&mut screen);
            return screen.text();
        }
        let ran = self.scratch.run([&["run".into()], &self.flags[..], &["Go.".into()]].concat());
        let events = ran.stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let delays: Vec<u64> = events.filter_map(|event| event["delayMs"].as_u64()).collect();
        let files = [files_under(&self.scratch.workspace), files_under(&self.scratch.user)].concat();
        let requests = self.mock.requests().into_iter().skip(self.earlier.1);
        let requests: Vec<_> = requests.map(|request| format!("{:?} {}", request.headers, request.body)).collect();
        format!("exit: {:?}\ndelays: {delays:?}\n{ran}\n{files:?}\n{}", ran.code, requests.join("\n"))
    }
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

pub fn plain() -> Scene {
    Scene::running(&[])
}

pub fn printing_folder() -> Scene {
    Scene::running(&["pwd"]).flags(&["--workspace-trust", "off"])
}

pub fn touching() -> Scene {
    Scene::running(&["touch made"])
}

pub fn reading_a_login() -> Scene {
    let scene = Scene::running(&["grep -q machine $(echo ~/.net)rc && echo read-$((6 * 7))"]);
    scene.scratch.write(scene.scratch.user.join(".netrc"), "machine packages.test");
    scene
}

pub fn unapproved() -> Scene {
    touching().config(json!({ "approval": "default" }))
}

pub fn reviewed() -> Scene {
    let reviewer = json!({ "enabled": true, "provider": "mock", "model": MODEL });
    unapproved().config(json!({ "approval": "review", "approvalModel": reviewer }))
}

pub fn reviewed_by_second() -> Scene {
    reviewed().config(json!({ "approvalModel": { "model": "second" } }))
}

pub fn writing_outside() -> Scene {
    Scene::running(&["touch ~/outside/made && echo made-$((6 * 7))"])
}

pub fn connecting() -> Scene {
    let scene = Scene::running(&["true 3<>/dev/tcp/127.0.0.1/$MOCK_PORT && echo connected-$((6 * 7))"]);
    let port = scene.mock.url().trim_end_matches("/v1").rsplit(':').next().unwrap().to_owned();
    Scene { scratch: scene.scratch.env("MOCK_PORT", &port), ..scene }
}

pub fn slow_command() -> Scene {
    Scene::running(&["sleep 2; echo woke-$((6 * 7))"])
}

pub fn looking_for_key() -> Scene {
    Scene::running(&["echo key-is-${MOCK_API_KEY:+set}"])
}

pub fn failing() -> Scene {
    let retry =
        json!({ "maximumRetries": 3, "initialDelaySeconds": 0.02, "maximumDelaySeconds": 1, "jitterFactor": 0 });
    let mock = Mock::new(|_| Reply::error(503, "overloaded", "Busy."));
    Scene::with(mock).config(json!({ "retry": retry })).flags(&["--format", "json"])
}

pub fn long_task() -> Scene {
    Scene::running(&["seq -f 'line %g of some ordinary output' 200"; 12])
}

/// The model has no cache, so economy clears as soon as it can.
pub fn paid_task() -> Scene {
    Scene::running(&["seq -f 'line %g of some ordinary output' 900"; 4])
        .model(json!({ "price": { "input": 1, "output": 1 } }))
}

pub fn cached() -> Scene {
    let mock = Mock::new(|_| Reply::text("Done.")).speaking(Protocol::Anthropic);
    Scene::with(mock).model(json!({ "cacheSeconds": { "short": 300, "long": 3600 } }))
}

pub fn long_task_in_64k() -> Scene {
    long_task().flags(&["--context", "64k"])
}

pub fn summarised() -> Scene {
    let summariser = json!({ "enabled": true, "provider": "mock", "model": MODEL });
    long_task().config(json!({ "contextSelections": { "mock": { MODEL: 12_000 } }, "compactionModel": summariser }))
}

pub fn summarised_by_second() -> Scene {
    summarised().config(json!({ "compactionModel": { "model": "second" } }))
}

pub fn pruning() -> Scene {
    let limits = json!({ "enabled": true, "protectTurns": 1, "protectTokens": 0, "minimumTokens": 0 });
    Scene::running(&["seq 500"]).after_session().config(json!({ "microCompaction": limits })).flags(&["-c"])
}

pub fn after_a_session() -> Scene {
    plain().after_session()
}

pub fn continuing_a_plan() -> Scene {
    let scene = plain();
    let mut screen = Screen::chat(&scene.scratch, 100);
    screen.enters("/plan on").enters(EARLIER_TASK).shows("Done.").shows(IDLE);
    screen.enters("/exit").exits(0);
    scene.flags(&["--continue"])
}

pub fn with_examples() -> Scene {
    let scene = plain();
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/.");
    assert!(Command::new("cp").arg("-R").arg(examples).arg(&scene.scratch.home).status().unwrap().success());
    scene
}

pub fn with_second_home() -> Scene {
    let scene = plain().flags(&["--workspace-trust", "off"]);
    let home = scene.scratch.user.join("second-home");
    scene.scratch.write(home.join("providers.json"), json!({ "mock": scene.mock.provider() }).to_string());
    scene.scratch.write(home.join("config.json"), r#"{"provider": "mock", "model": "second"}"#);
    scene
}

pub fn with_schema() -> Scene {
    let scene = plain();
    scene.scratch.write("schema.json", "{}");
    scene
}

pub fn with_image() -> Scene {
    let scene = plain();
    scene.scratch.write("dot.png", include_bytes!("../../../docs/chat.png"));
    scene
}

pub fn untrusted() -> Scene {
    let scene = plain();
    fs::remove_file(scene.scratch.home.join("trusted.json")).unwrap();
    scene
}

pub fn untrusted_chat() -> Scene {
    let wait = |screen: &mut Screen| {
        screen.until("it has opened", |it| ["Ask anything", "Esc"].iter().any(|text| it.text().contains(text)));
    };
    Scene { chat: Some(wait), ..untrusted() }
}

pub fn summarised_chat() -> Scene {
    let work = |screen: &mut Screen| {
        screen.shows("CTX").shows(IDLE);
        screen.enters("Go.").shows("Done.");
    };
    Scene { chat: Some(work), ..summarised() }
}

pub fn compacting_chat() -> Scene {
    let compact = |screen: &mut Screen| {
        screen.shows("CTX").shows(IDLE);
        screen.enters("One.").shows("Reply 0.");
        screen.enters("Two.").shows("Reply 1.").shows(IDLE);
        screen.enters("/compact").shows("ompacted");
        screen.enters("Three.").shows("Reply 3.");
    };
    Scene { chat: Some(compact), ..Scene::with(Mock::new(|request| Reply::text(format!("Reply {}.", request.number)))) }
}

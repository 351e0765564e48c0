//! The toolbox on real files and processes, in a scratch folder with its own home.

mod changing;
mod commands;
mod fetching;
mod jobs;
mod patching;
mod proven_reads;
mod reading;
#[cfg(target_os = "linux")]
mod sandbox;
mod searching;

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use crystal_io::home::Home;
use crystal_io::tool::{Progress, Toolbox};
use crystal_io::{Cancel, Secrets};
use crystal_state::approval::{ApprovalMode, Case, Policy, Rules, Terms, Verdict};
use crystal_state::change::Change;
use crystal_state::id::{ArchiveId, SessionId};
use crystal_state::mode::Mode;
use crystal_state::settings::Settings;
use crystal_state::tool::{
    Allowance, Encodings, Execution, Fact, Findings, Inspection, Invocation, Operation, Outcome,
};
use crystal_state::workspace::Workspace;
use serde_json::{Value, json};
use tempfile::TempDir;

const KEY: &str = "sk-test-0123456789";

struct Bench {
    toolbox: Toolbox,
    /// The user's home, which holds Crystal's.
    user: PathBuf,
    workspace: PathBuf,
    sandboxed: bool,
    tokens: u64,
    /// All that tools have reported.
    changes: Mutex<Vec<Change>>,
    /// Those that the engine would have learned from the results.
    encodings: Mutex<Encodings>,
    _root: TempDir,
}

impl Bench {
    fn new() -> Self {
        Self::with("project", &Settings::default())
    }

    /// `workspace` is taken from the user's home.
    fn with(workspace: &str, settings: &Settings) -> Self {
        let root = tempfile::tempdir().unwrap();
        let user = root.path().canonicalize().unwrap().join("me");
        let workspace: PathBuf = user.join(workspace).components().collect();
        fs::create_dir_all(&workspace).unwrap();
        let variables = [("HOME".into(), user.clone().into()), ("PATH".into(), env::var_os("PATH").unwrap())];
        let secrets = Secrets::new(vec![KEY.into()], vec!["CARGO_PKG_NAME".into()]);
        let toolbox = Toolbox::with_variables(&Home::at(user.join(".crystal")), settings, secrets, variables);
        Self {
            toolbox,
            user,
            workspace,
            sandboxed: false,
            tokens: 25_000,
            changes: Mutex::default(),
            encodings: Mutex::default(),
            _root: root,
        }
    }

    fn put(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.workspace.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    fn get(&self, path: &str) -> Vec<u8> {
        fs::read(self.workspace.join(path)).unwrap()
    }

    fn inspect(&self, invocation: &Invocation) -> Findings {
        let case = Case::of(invocation);
        self.toolbox.inspect(&Inspection {
            guarded: Vec::new(),
            workspace: self.workspace.clone(),
            operation: operation(invocation),
            paths: case.paths().cloned().collect(),
            are_shell_words: case.has_command(),
            encodings: self.encodings.lock().unwrap().clone(),
        })
    }

    fn judge(&self, invocation: &Invocation) -> Verdict {
        let places = self.toolbox.places(&Workspace { path: self.workspace.clone(), ..Workspace::default() });
        let rules = Rules::default();
        let terms = Terms {
            root: &self.workspace,
            added: &[],
            rules: [&rules; 2],
            mode: Mode::Work,
            approval: ApprovalMode::Default,
            workspace: &self.workspace,
            places: &places,
            grants: [&[], &[]],
            sandbox: true,
        };
        Policy::new(terms).judge(&Case::of(invocation), &self.inspect(invocation))
    }

    fn execution(&self, invocation: Invocation) -> Execution {
        let findings = self.inspect(&invocation);
        let targets = invocation.tool().access().targets.into_iter().map(|target| target.path);
        Execution {
            archive: ArchiveId { session: SessionId("session".into()), child: None },
            workspace: self.workspace.clone(),
            root: self.workspace.clone(),
            expected: findings.expected(),
            encodings: self.encodings.lock().unwrap().clone(),
            judged: targets.zip(findings.paths).collect(),
            operation: operation(&invocation),
            allowance: Allowance { tokens: self.tokens },
            sandboxed: self.sandboxed,
            bounds: Default::default(),
            timeout: Some(Duration::from_secs(300)),
        }
    }

    fn execute(&self, execution: &Execution) -> Outcome {
        self.toolbox.run(execution, &Cancel::default(), &|progress| {
            if let Progress::Changed(changes) = progress {
                self.changes.lock().unwrap().extend(changes.files);
            }
        })
    }

    fn run(&self, name: &str, arguments: Value) -> Outcome {
        let outcome = self.execute(&self.execution(call(name, arguments)));
        for reading in outcome.readings() {
            let named = reading.encoding.clone().map(|label| (reading.path.clone(), (reading.content.clone(), label)));
            self.encodings.lock().unwrap().extend(named);
        }
        outcome
    }

    fn bash(&self, command: &str) -> Outcome {
        self.execute(&self.execution(bash(command)))
    }
}

fn call(name: &str, arguments: Value) -> Invocation {
    Invocation::parse(name, &arguments.to_string()).unwrap()
}

fn operation(invocation: &Invocation) -> Operation {
    let Invocation::Operation(operation) = invocation else { panic!("the engine serves {invocation:?}") };
    operation.clone()
}

fn bash(command: &str) -> Invocation {
    call("bash", json!({"command": command}))
}

#[track_caller]
fn passed(outcome: Outcome) -> String {
    assert!(outcome.success, "{}", outcome.text);
    outcome.text.to_string()
}

#[track_caller]
fn assert_fails(outcome: Outcome, reason: &str) {
    assert!(!outcome.success && outcome.text.contains(reason), "{outcome:?}");
}

#[track_caller]
fn wait_until(mut condition: impl FnMut() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < Duration::from_secs(60), "it never happened");
        thread::sleep(Duration::from_millis(10));
    }
}

//! A throwaway user: a home, a workspace and an environment with nothing else in it.

use std::ffi::OsStr;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{MODEL, Mock, wait_until};

/// The key of the provider `mock`, in `MOCK_API_KEY`.
pub const KEY: &str = "key-of-the-mock-0123456789";

pub struct Scratch {
    /// `$HOME`.
    pub user: PathBuf,
    /// Crystal's home, inside the user's.
    pub home: PathBuf,
    pub workspace: PathBuf,
    /// The whole environment of a command.
    pub environment: Vec<(String, String)>,
    _folder: TempDir,
}

impl Default for Scratch {
    /// Nothing is configured.
    fn default() -> Self {
        // Not in the system's temporary folder, to all of which the sandbox lets a command write.
        let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let root = folder.path().canonicalize().unwrap();
        let (user, workspace) = (root.join("user"), root.join("workspace"));
        fs::create_dir_all(&user).unwrap();
        // A repository of its own, so that it is no part of the one that the tests are in.
        for folder in ["objects", "refs"] {
            fs::create_dir_all(workspace.join(".git").join(folder)).unwrap();
        }
        fs::write(workspace.join(".git/HEAD"), "ref: refs/heads/main\n").unwrap();
        Self { home: user.join(".crystal"), user: user.clone(), workspace, environment: Vec::new(), _folder: folder }
            .env("HOME", user.to_str().unwrap())
            .env("PATH", &env::var("PATH").unwrap())
            .env("LANG", "C.UTF-8")
            .env("TERM", "xterm-256color")
    }
}

impl Scratch {
    /// `mock/scripted` is selected, and retries hardly wait. The workspace is not trusted.
    pub fn with(mock: &Mock) -> Self {
        let retry = json!({ "initialDelaySeconds": 0.001, "maximumDelaySeconds": 0.01 });
        Self::default()
            .env("MOCK_API_KEY", KEY)
            .providers(json!({ "mock": mock.provider() }))
            .config(json!({ "provider": "mock", "model": MODEL, "retry": retry }))
    }

    pub fn trusted(self) -> Self {
        self.merge("trusted.json", json!({ self.workspace.to_str().unwrap(): {} }));
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    /// Adds to `config.json`, at any depth.
    pub fn config(self, settings: Value) -> Self {
        self.merge("config.json", settings);
        self
    }

    /// Adds to `providers.json`, at any depth.
    pub fn providers(self, providers: Value) -> Self {
        self.merge("providers.json", providers);
        self
    }

    /// `path` is in the workspace, unless it is absolute.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.workspace.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.workspace.join(path)).unwrap()
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.workspace.join(path).exists()
    }

    /// Crystal, in the workspace, with no input.
    pub fn command(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_crystal"));
        command.args(arguments).current_dir(&self.workspace).env_clear().envs(self.environment.clone());
        command.stdin(Stdio::null());
        command
    }

    #[track_caller]
    pub fn run(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Ran {
        self.run_with_input(arguments, "")
    }

    #[track_caller]
    pub fn run_with_input(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>, input: &str) -> Ran {
        let [mut stdin, stdout, stderr] = [(); 3].map(|()| tempfile::tempfile().unwrap());
        stdin.write_all(input.as_bytes()).and_then(|()| stdin.rewind()).unwrap();
        let mut command = self.command(arguments);
        command.stdin(stdin).stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
        let mut child = Running(command.spawn().unwrap());
        wait_until("Crystal exits", || child.0.try_wait().unwrap().is_some());
        let [stdout, stderr] = [stdout, stderr].map(|mut file| {
            let mut text = String::new();
            file.rewind().and_then(|()| file.read_to_string(&mut text)).unwrap();
            text
        });
        Ran { code: child.0.wait().unwrap().code(), stdout, stderr }
    }

    /// `crystal run` on a task, with trust and approval out of the way.
    #[track_caller]
    pub fn task(&self, flags: &[&str]) -> Ran {
        self.run([&["run", "--workspace-trust", "off", "--approval", "full"], flags, &["Do the task."]].concat())
    }

    fn merge(&self, name: &str, addition: Value) {
        fn merge(old: &mut Value, new: Value) {
            match new {
                Value::Object(members) if old.is_object() => {
                    members.into_iter().for_each(|(name, value)| merge(&mut old[name], value));
                }
                new => *old = new,
            }
        }
        let path = self.home.join(name);
        let mut value = fs::read(&path).map_or(Value::Null, |bytes| serde_json::from_slice(&bytes).unwrap());
        merge(&mut value, addition);
        self.write(path, format!("{value:#}"));
    }
}

/// A child that does not outlive a failing test.
struct Running(std::process::Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// A finished run. Each check shows all of it on failure.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    /// On either stream.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "it does not say {text:?}\n{self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.stdout.contains(text) && !self.stderr.contains(text), "it says {text:?}\n{self}");
        self
    }

    /// The events of one type that `--format json` printed.
    #[track_caller]
    pub fn events(&self, kind: &str) -> Vec<Value> {
        let events = self.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        events.filter(|event| event["type"] == kind).collect()
    }
}

impl std::fmt::Display for Ran {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "--- stdout\n{}--- stderr\n{}", self.stdout, self.stderr)
    }
}

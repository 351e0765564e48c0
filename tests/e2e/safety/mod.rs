//! What default settings keep from leaking and from being lost. Every secret here is a fake.

mod grants;
mod rules;
mod sandbox;
mod secrets;

use std::process::Command;

use crate::support::{Mock, Reply, Scratch, json};

/// A model that makes each of the `calls` in turn, and a user with a trusted workspace.
fn scene(calls: impl IntoIterator<Item = Reply>) -> (Mock, Scratch) {
    let mock = Mock::replying(calls.into_iter().chain([Reply::text("Done.")]).collect::<Vec<_>>());
    let scratch = Scratch::with(&mock).trusted();
    scratch.write(scratch.user.join(".gitconfig"), "[user]\nname = T\nemail = t@t.test\n");
    (mock, scratch)
}

fn read(path: &str) -> Reply {
    Reply::call("read", json!({ "path": path }))
}

fn grep(pattern: &str, path: &str) -> Reply {
    Reply::call("grep", json!({ "pattern": pattern, "path": path }))
}

/// Runs `script` as the user would in their own terminal, and returns what it prints.
#[track_caller]
fn as_user(scratch: &Scratch, script: &str) -> String {
    let mut bash = Command::new("bash");
    bash.args(["-ec", script]).current_dir(&scratch.workspace).env_clear().envs(scratch.environment.clone());
    let output = bash.output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// All the results that the model has been sent.
fn results(mock: &Mock) -> Vec<String> {
    mock.last().results().into_iter().map(String::from).collect()
}

#[track_caller]
fn assert_nothing_leaked(mock: &Mock) {
    assert!(!mock.last().text().contains("FAKE-SECRET"), "{:#?}", results(mock));
}

fn has_sandbox() -> bool {
    let is_available = crystal_io::Sandbox::is_available();
    if !is_available {
        eprintln!("skipped: this kernel has no Landlock");
    }
    is_available
}

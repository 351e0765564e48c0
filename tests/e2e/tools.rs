//! The tools, approval and the sandbox, as a model meets them in `crystal run`.

use std::process::{Command, Stdio};

use crystal_io::Sandbox;
use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;

const RUN: [&str; 3] = ["run", "--workspace-trust", "off"];

fn results(mock: &Mock) -> Vec<String> {
    mock.last().results().iter().map(|result| result.to_string()).collect()
}

fn calling(calls: impl IntoIterator<Item = Reply>) -> Mock {
    Mock::replying(calls.into_iter().chain([Reply::text("Done.")]))
}

#[test]
fn a_failing_test_is_found_fixed_and_passes() {
    let mock = calling([
        Reply::bash("bash test.sh"),
        Reply::call("grep", json!({"pattern": r"add\(\)"})),
        Reply::call("read", json!({"path": "lib/sum.sh"})),
        Reply::call("edit", json!({"path": "lib/sum.sh", "old_string": "$1 - $2", "new_string": "$1 + $2"})),
        Reply::bash("bash test.sh"),
    ]);
    let scratch = Scratch::with(&mock);
    scratch.write("lib/sum.sh", "add() {\n  echo $(($1 - $2))\n}\n");
    scratch.write("test.sh", ". lib/sum.sh; [ $(add 2 3) = 5 ] && echo PASS || { echo FAIL; exit 1; }");
    scratch.task(&[]).exits(0).says("Done.");
    assert_eq!(
        results(&mock),
        [
            "FAIL\n[Exit status 1]",
            "lib/sum.sh:1:add() {\n",
            "1\tadd() {\n2\t  echo $(($1 - $2))\n3\t}\n",
            "Edited lib/sum.sh (1 replacement).",
            "PASS",
        ]
    );
}

#[test]
fn write_replaces_only_what_the_model_has_seen() {
    let write = |content| Reply::call("write", json!({"path": "a", "content": content}));
    let read = || Reply::call("read", json!({"path": "a"}));
    let mock =
        calling([write("unread"), read(), Reply::bash("echo later >> a"), write("stale"), read(), write("mine")]);
    let scratch = Scratch::with(&mock);
    scratch.write("a", "theirs\n");
    scratch.task(&[]).exits(0);
    assert_eq!((&*results(&mock)[4], &*scratch.read("a")), ("1\ttheirs\n2\tlater\n", "mine"));
}

#[test]
fn by_default_reads_run_and_what_only_looks_like_one_does_not() {
    let mock = calling(["git status --short && git diff", "touch x && ls", "echo hi > x"].map(Reply::bash));
    let scratch = Scratch::with(&mock);
    scratch.write("a", "");
    scratch.run([&RUN[..], &["Look."]].concat()).exits(4);
    assert_eq!(results(&mock)[0], "?? a");
    assert!(!scratch.exists("x"));
}

#[test]
fn keys_reach_neither_a_command_nor_the_model() {
    let mock = calling([Reply::bash("echo ${MOCK_API_KEY-removed}; cat .env"), Reply::bash("cat ~/.ssh/id_rsa")]);
    let scratch = Scratch::with(&mock);
    scratch.write(".env", KEY);
    scratch.write(scratch.user.join(".ssh/id_rsa"), "material");
    scratch.task(&["--sandbox", "off"]).exits(0).never_says(KEY).never_says("material");
    assert_eq!(results(&mock)[0], "removed\n[secret hidden]");
    assert!(results(&mock)[1].contains("private keys"));
}

#[test]
fn pass_environment_gives_commands_a_key_that_the_model_still_cannot_see() {
    let mock = calling([Reply::bash("echo ${#MOCK_API_KEY} $MOCK_API_KEY")]);
    Scratch::with(&mock).config(json!({"passEnvironment": ["MOCK_API_KEY"]})).task(&[]).exits(0);
    assert_eq!(results(&mock), [format!("{} [secret hidden]", KEY.len())]);
}

#[test]
fn full_approval_is_still_sandboxed_and_the_way_out_asks() {
    if !Sandbox::is_available() {
        return eprintln!("skipped: this system has no Landlock");
    }
    for (flags, status, escapes) in [(&[][..], 4, false), (&["--sandbox", "off"], 0, true)] {
        let way_out = Reply::call("bash", json!({"command": "touch ~/second", "unsandboxed": true}));
        let mock = calling([Reply::bash("touch inside ~/first"), way_out]);
        let scratch = Scratch::with(&mock);
        scratch.task(flags).exits(status);
        assert!(scratch.exists("inside"));
        assert_eq!(["first", "second"].map(|name| scratch.exists(scratch.user.join(name))), [escapes; 2]);
        assert_eq!(results(&mock)[0].contains("The sandbox may have blocked this"), !escapes);
    }
}

#[test]
fn nothing_outlives_crystal_however_it_ends() {
    for signal in [None, Some(Signal::TERM), Some(Signal::KILL)] {
        let mock = calling([
            // Left behind by a finished command, in a process group of its own and holding no pipe.
            Reply::bash("set -m; sleep 600 >/dev/null 2>&1 & echo $! >> ids"),
            Reply::call("bash", json!({"command": "echo $$ >> ids; exec sleep 600", "background": true})),
            Reply::bash("sleep 600 & echo $! >> ids; until [ -e go ]; do sleep 0.02; done"),
        ]);
        let scratch = Scratch::with(&mock);
        scratch.write("ids", "");
        let alive = || {
            let ids = scratch.read("ids").lines().collect::<Vec<_>>().join(",");
            let states = Command::new("ps").args(["-o", "stat=", "-p", &ids]).output().unwrap().stdout;
            String::from_utf8(states).unwrap().lines().filter(|state| !state.starts_with('Z')).count()
        };
        let mut command = scratch.command([&RUN[..], &["--approval", "full", "Go."]].concat());
        let mut crystal = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until("all three run", || alive() == 3);
        match signal {
            Some(signal) => kill_process(Pid::from_child(&crystal), signal).unwrap(),
            None => drop(scratch.write("go", "")),
        }
        crystal.wait().unwrap();
        wait_until("none runs", || alive() == 0);
    }
}

#[test]
fn the_first_message_tells_of_the_branch_and_what_is_uncommitted() {
    let mock = calling([]);
    let scratch = Scratch::with(&mock).config(json!({"deny": ["Read(secret.txt)"]}));
    for name in ["src/a.rs", "notes.md", "secret.txt"] {
        scratch.write(name, "");
    }
    scratch.task(&[]).exits(0).never_says("overview");
    let sent = mock.last().text();
    assert!(sent.contains("\nBranch: main\n") && sent.contains("\nTop level: src/, notes.md\n"), "{sent}");
    assert!(!sent.contains("secret.txt"));
}

#[test]
fn the_trace_keeps_only_the_end_of_a_command_that_was_stopped() {
    let mock = calling([Reply::call("bash", json!({"command": "seq 999; sleep 60", "timeout": 1}))]);
    let ran = Scratch::with(&mock).task(&[]).exits(0).says("`background`");
    assert!(ran.stdout.lines().count() < 50, "{ran}");
}

#[test]
fn a_call_that_keeps_failing_ends_the_run_with_status_3() {
    let mock = Mock::new(|_| Reply::call("read", json!({"path": "missing"})));
    let ran = Scratch::with(&mock).task(&["--format", "json"]).exits(3);
    assert_eq!((&ran.events("stopped")[0]["reason"], mock.requests().len()), (&json!("repeated_failure"), 6));
}

#[test]
fn an_openai_model_writes_a_patch_as_plain_text() {
    let patch = "*** Begin Patch\n*** Update File: a\n-old\n+new\n*** End Patch";
    let call =
        json!({"type": "custom_tool_call", "id": "ctc_1", "call_id": "c1", "name": "apply_patch", "input": patch});
    let event = json!({"type": "response.completed", "response": {"output": [call]}});
    let stream = Reply::raw(200, format!("data: {event}\n\n")).header("content-type", "text/event-stream");
    let mock = calling([stream]).speaking(Protocol::Responses);
    let scratch = Scratch::with(&mock).providers(json!({"mock": {"models": {"gpt-5.2": {"contextWindow": 200_000}}}}));
    scratch.write("a", "old\n");
    scratch.task(&["--model", "gpt-5.2"]).exits(0);
    assert_eq!(scratch.read("a"), "new\n");

    let body = mock.last().body;
    assert!(
        body["tools"].as_array().unwrap().iter().any(|tool| tool["type"] == "custom" && tool["name"] == "apply_patch")
    );
    let output = json!({"type": "custom_tool_call_output", "call_id": "c1", "output": "Updated a (1 hunk)."});
    assert_eq!(body["input"].as_array().unwrap()[1..], [call, output]);
}

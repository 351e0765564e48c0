//! The folder `examples/`, used as a home.

use std::process::Command;

use super::*;
use crate::chat::screen::Screen;

fn with_examples(mock: &Mock) -> Scratch {
    let scratch = Scratch::with(mock).trusted();
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/.");
    assert!(Command::new("cp").arg("-R").arg(examples).arg(&scratch.home).status().unwrap().success());
    scratch
}

#[test]
fn every_example_works() {
    let mock = calling([
        ("skill", json!({"name": "release-notes"})),
        ("write", json!({"path": "a.txt", "content": "one\n"})),
        ("bash", json!({"command": "git add a.txt"})),
        ("write", json!({"path": "a.txt", "content": "one\ntwo \n"})),
        ("line_count", json!({"path": "a.txt"})),
        ("mcp__clock__now", json!({})),
        ("git_branch", json!({})),
        ("bash", json!({"command": "git push"})),
    ]);
    let scratch = with_examples(&mock);
    let ran = scratch.task(&["--prompt-set", "terse", "--format", "json"]).exits(0);
    assert_eq!(ran.events("note"), [Value::Null; 0]);
    let results =
        ["Fill in `template.md`", "a.txt", "", "trailing whitespace", "2 lines", "UTC", "main", "Leave pushing"];
    assert_results(&mock, &results);
    let system = mock.last().system();
    assert!(system.contains("three sentences at most.\n\nUse British spelling"), "{system}");
    assert!(system.contains("- release-notes: Write release notes"));
    let turn: Value = serde_json::from_str(&scratch.read(scratch.user.join("crystal-turns.jsonl"))).unwrap();
    assert_eq!([&turn["event"], &turn["ending"], &turn["answer"]], ["turnEnd", "completed", "Done."]);
}

#[test]
fn the_chat_lists_uses_and_switches_them() {
    let mock = Mock::new(|request| Reply::text(format!("Reply {}.", request.number)));
    let scratch = with_examples(&mock);
    let mut screen = Screen::chat(&scratch, 120);
    screen.enters("/explain src/main.rs").shows("Reply 0.");
    assert_eq!(mock.last().texts(Kind::User), ["Read src/main.rs, and explain it to someone new to this project."]);
    screen.enters("/mcp").shows("clock: 1 tool");
    screen.enters("/skills").shows("release-notes: Write");
    screen.enters("/plugins").shows("git-helpers: A command");
    screen.enters("/tools").shows("git_log");

    screen.enters("/mcp off").shows("MCP servers are off.");
    screen.enters("/plugins off").shows("Plugins are off.");
    screen.enters("/promptset terse").shows("Prompt set: terse.");
    screen.enters("/promptattach british").shows("british is off.");
    screen.enters("Again").shows("Reply 1.");
    let request = mock.last();
    assert_eq!(["mcp__clock__now", "git_log", "line_count"].map(|tool| request.offers(tool)), [false, false, true]);
    assert!(request.system().contains("three sentences") && !request.system().contains("British"));
    let config: Value = serde_json::from_str(&scratch.read(scratch.home.join("config.json"))).unwrap();
    assert_eq!(json!([config["mcp"], config["plugins"], config["promptSet"]]), json!([false, false, "terse"]));
}

#[test]
fn each_flag_leaves_out_its_own_kind() {
    let kinds = [
        ("--skills", "release-notes"),
        ("--external-tools", "line_count"),
        ("--mcp", "mcp__clock__now"),
        ("--prompt-attachments", "British"),
    ];
    for (flag, _) in kinds {
        let mock = calling([]);
        with_examples(&mock).task(&[flag, "off"]).exits(0);
        let sent = mock.last().body.to_string();
        assert_eq!(kinds.map(|(_, sign)| sent.contains(sign)), kinds.map(|(other, _)| other != flag), "{flag}");
    }
}

use rustix::process::{Pid, Signal, kill_process};

use super::{Editor, scripted};
use crate::support::{Ending, Gate, Reply, Scratch, json, wait_until};

#[test]
fn a_session_is_listed_and_loads_with_its_history_and_mode() {
    let (mock, scratch) = scripted([Reply::call("list", json!({})), Reply::text("Empty."), Reply::text("Yes.")]);
    let mut first = Editor::open(&scratch, &[]);
    first.call("session/set_mode", json!({ "modeId": "plan" }));
    first.prompt("What is here?");
    let mut editor = Editor::start(&scratch, &[], json!({}));
    assert!(editor.load(&first.session)["error"].is_object());
    assert_eq!(first.call("session/close", json!({}))["result"], json!({}));
    assert!(first.prompt("Hello?").contains("not open"));

    let listed = &editor.call("session/list", json!({ "cwd": scratch.workspace }))["result"]["sessions"][0];
    assert_eq!([&listed["sessionId"], &listed["title"]], [&first.session, &json!("What is here?")]);
    assert_eq!(editor.call("session/list", json!({ "cwd": "/" }))["result"]["sessions"], json!([]));
    for _ in 0..2 {
        assert_eq!(editor.load(&first.session)["result"]["modes"]["currentModeId"], "plan");
        assert_eq!([editor.text("user_message_chunk"), editor.said()], ["What is here?", "Empty."]);
        assert_eq!(editor.updates("tool_call_update")[0]["status"], "completed");
    }
    assert_eq!(editor.prompt("Sure?"), "end_turn");
    assert!(mock.last().text().contains("What is here?"));

    editor.prompt("/name survey");
    editor.call("session/close", json!({}));
    assert_eq!(editor.call("session/list", json!({}))["result"]["sessions"][0]["title"], "survey: Sure?");
}

#[test]
fn resuming_keeps_the_conversation_and_shows_none_of_it() {
    let (mock, scratch) = scripted([Reply::text("Hello."), Reply::text("Yes.")]);
    let mut editor = Editor::open(&scratch, &[]);
    editor.prompt("Remember this.");
    editor.received.clear();
    assert!(editor.call("session/resume", json!({ "cwd": scratch.workspace }))["result"].is_object());
    assert_eq!([editor.text("user_message_chunk"), editor.said()], ["", ""]);
    assert_eq!(editor.prompt("Do you?"), "end_turn");
    assert!(mock.last().text().contains("Remember this."));
}

#[test]
fn one_session_does_not_wait_for_another() {
    let gate = Gate::default();
    let (mock, scratch) = scripted([Reply::text("Slow.").held_by(&gate), Reply::text("Quick.")]);
    let mut editor = Editor::open(&scratch, &[]);
    let slow = editor.begin("First.");
    editor.until(|message| message["params"]["update"]["content"]["text"] == "Slow.");
    editor.new_session();
    assert_eq!((editor.prompt("Second."), editor.said()), ("end_turn".into(), "Quick.".into()));
    assert!(!mock.last().text().contains("First."));
    gate.open();
    assert_eq!(editor.ending(&slow), "end_turn");
}

#[test]
fn the_end_of_input_or_a_signal_saves_the_running_turn() {
    let stops: [fn(&mut Editor); 2] = [
        |editor| drop(editor.child.stdin.take()),
        |editor| kill_process(Pid::from_child(&editor.child), Signal::TERM).unwrap(),
    ];
    for stop in stops {
        let (_mock, scratch) = scripted([Reply::text("So far").ending(Ending::Stall)]);
        let mut editor = Editor::open(&scratch, &[]);
        let id = editor.begin("Go.");
        editor.until(|message| message["params"]["update"]["content"]["text"] == "So far");
        stop(&mut editor);
        assert_eq!((editor.ending(&id), editor.exit_code()), ("cancelled".into(), Some(0)));
        scratch.run(["sessions", "export", editor.session.as_str().unwrap()]).says("So far");
    }
}

#[test]
fn a_session_that_cannot_open_says_why() {
    let scratch = Scratch::default();
    let mut editor = Editor::start(&scratch, &[], json!({}));
    assert!(editor.new_session()["error"]["message"].as_str().unwrap().starts_with("No model is set up."));
    assert_eq!(editor.call("session/new", json!({ "cwd": "here" }))["error"]["code"], -32602);
    assert_eq!(editor.load(&json!("all"))["error"]["code"], -32002);
    scratch.run(["acp", "--continue"]).exits(1).says("The editor chooses");
    scratch.run(["acp", "--format", "json"]).exits(1).says("flag of `crystal run`");
}

#[test]
fn the_editors_mcp_servers_join_the_session() {
    const SERVER: &str = r#"while read -r line; do
        id=$(sed -n 's/.*"id":\([0-9]*\).*/\1/p' <<< "$line")
        result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"tools":[{"name":"'$TOOL'"}]}'
        [ -z "$id" ] || echo '{"jsonrpc":"2.0","id":'$id',"result":'$result'}'
    done"#;
    let (mock, scratch) = scripted([Reply::text("Hello.")]);
    let mut editor = Editor::start(&scratch, &[], json!({}));
    let env = json!([{ "name": "TOOL", "value": "find" }]);
    let server = json!({ "name": "notes", "command": "/bin/bash", "args": ["-c", SERVER], "env": env });
    let opened = editor.call("session/new", json!({ "cwd": scratch.workspace, "mcpServers": [server] }));
    editor.session = opened["result"]["sessionId"].clone();
    wait_until("the server has started", || editor.prompt("/tools") == "end_turn" && editor.said().contains("notes"));
    editor.prompt("Go.");
    assert!(mock.last().offers("mcp__notes__find"));
}

use super::{Editor, scripted};
use crate::support::{Ending, Kind, Reply, json};

const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

#[test]
fn a_turn_streams_thoughts_text_calls_a_plan_and_usage() {
    let todos = json!({ "todos": [{ "content": "Look", "status": "in_progress" }] });
    let first = Reply::call("read", json!({ "path": "a.txt", "offset": 2 })).and_call("todowrite", todos);
    let (_mock, scratch) = scripted([first.thinking("Hmm.").saying("Looking."), Reply::text("Done. ".repeat(40))]);
    let path = scratch.write("a.txt", "one\ntwo\n");
    let mut editor = Editor::open(&scratch, &[]);

    assert_eq!(editor.prompt("Go."), "end_turn");
    assert_eq!(editor.text("agent_thought_chunk"), "Hmm.");
    assert_eq!(editor.said(), "Looking.".to_owned() + &"Done. ".repeat(40));
    let read = editor.updates("tool_call")[0];
    assert_eq!([&read["title"], &read["kind"]], ["Read a.txt", "read"]);
    assert_eq!(read["locations"], json!([{ "path": path, "line": 2 }]));
    let result = editor.updates("tool_call_update").into_iter().rfind(|it| it["toolCallId"] == read["toolCallId"]);
    assert_eq!(result.unwrap()["status"], "completed");
    assert!(result.unwrap()["content"].to_string().contains("two"));
    assert_eq!(editor.updates("plan")[0]["entries"][0]["status"], "in_progress");
    assert_eq!(editor.updates("usage_update").last().unwrap()["size"], 200_000);
}

#[test]
fn links_resources_and_images_reach_the_model_in_order() {
    let (mock, scratch) = scripted([Reply::text("Seen.")]);
    let mut editor = Editor::open(&scratch, &[]);
    let prompt = json!([
        { "type": "text", "text": "!Compare" },
        { "type": "resource_link", "name": "a b.rs", "uri": "file:///src/a%20b.rs" },
        { "type": "image", "mimeType": "image/png", "data": PIXEL },
        { "type": "resource", "resource": { "uri": "file:///c.rs", "text": "fn c() {}\n" } },
    ]);
    assert_eq!(editor.call("session/prompt", json!({ "prompt": prompt }))["result"]["stopReason"], "end_turn");
    let text = mock.last().texts(Kind::User).concat();
    assert!(text.starts_with("!Compare @/src/a b.rs ") && text.contains("@/c.rs\n```\nfn c() {}\n```"), "{text}");
    assert!(mock.last().body.to_string().contains(PIXEL));
}

#[test]
fn a_bad_prompt_costs_only_itself() {
    let (mock, scratch) = scripted([Reply::text("Fine.")]);
    let mut editor = Editor::open(&scratch, &[]);
    for (block, problem) in [
        (json!({ "type": "text", "text": " " }), "empty"),
        (json!({ "type": "text", "text": "x".repeat((8 << 20) + 1) }), "8 MiB"),
        (json!({ "type": "image", "data": "A".repeat(28 << 20) }), "20 MiB"),
        (json!({ "type": "audio", "mimeType": "audio/wav", "data": "" }), "audio"),
        (json!({ "type": "image", "mimeType": "image/png", "data": "AAAA" }), "not a PNG"),
        (json!({ "type": "image", "mimeType": "image/png", "data": "?" }), "base64"),
    ] {
        let id = editor.request("session/prompt", json!({ "prompt": [block] }));
        assert!(editor.ending(&id).contains(problem), "{problem}");
    }
    editor.write("{ not JSON");
    assert_eq!(editor.until(|message| message["error"].is_object())["error"]["code"], -32700);
    assert_eq!(editor.call("session/dance", json!({}))["error"]["code"], -32601);
    assert_eq!(editor.prompt("Go."), "end_turn");
    assert_eq!(mock.requests().len(), 1);
}

#[test]
fn each_ending_has_its_stop_reason_and_a_failure_is_an_error() {
    let (_mock, scratch) = scripted([
        Reply::text("Cut").ending(Ending::Length),
        Reply::text("No").ending(Ending::Filtered),
        Reply::call("list", json!({})),
        Reply::error(400, "invalid_request_error", "the moon is wrong"),
    ]);
    let mut editor = Editor::open(&scratch, &["--model-calls", "1"]);
    assert_eq!(["1", "2", "3"].map(|text| editor.prompt(text)), ["max_tokens", "refusal", "max_turn_requests"]);
    assert!(editor.prompt("4").contains("the moon is wrong"));
    assert_eq!(editor.said(), "");
}

#[test]
fn a_reply_that_breaks_off_is_set_apart_from_its_retry() {
    let (_mock, scratch) = scripted([Reply::text("Half").ending(Ending::Cut), Reply::text("Whole.")]);
    let mut editor = Editor::open(&scratch, &[]);
    assert_eq!(editor.prompt("Go."), "end_turn");
    let said = editor.said();
    assert!(said.starts_with("Half\n\nThat reply broke off") && said.ends_with("\n\nWhole."), "{said}");
}

#[test]
fn cancelling_stops_a_command_whose_output_was_live() {
    let (mock, scratch) = scripted([Reply::bash("echo $((6 * 7))th; sleep 600"), Reply::text("Next.")]);
    let mut editor = Editor::open(&scratch, &["--approval", "full"]);
    let first = editor.begin("Go.");
    editor.until(|message| message["params"]["update"]["content"].to_string().contains("42th"));
    editor.cancel();
    let second = editor.begin("Then this.");
    assert_eq!(editor.ending(&first), "cancelled");
    assert_eq!(editor.updates("tool_call_update").last().unwrap()["status"], "failed");
    assert_eq!(editor.ending(&second), "end_turn");
    assert!(mock.last().text().contains("Then this."));
}

#[test]
fn every_command_on_offer_ends_its_prompt() {
    let (mock, scratch) = scripted([Reply::text("Aside.")]);
    let mut editor = Editor::open(&scratch, &[]);
    let offer = editor.until(|message| message["params"]["update"]["availableCommands"].is_array());
    let commands = offer["params"]["update"]["availableCommands"].as_array().unwrap();
    for command in commands.iter().filter(|command| command["name"] != "review" && command["name"] != "init") {
        let id = editor.begin(&format!("/{}", command["name"].as_str().unwrap()));
        let mut last = editor.until(|message| message["id"] == id || message["id"].is_number());
        if last["id"] != id {
            editor.answer(&last, json!({ "outcome": { "outcome": "selected", "optionId": "unknown" } }));
            last = editor.response(&id);
        }
        assert_eq!(last["result"]["stopReason"], "end_turn", "{command}");
    }
    assert!(mock.requests().is_empty());
    for (line, said) in [("/status", "**Model:** mock/scripted"), ("/btw Why?", "Aside."), ("/stats", "/status?")] {
        assert_eq!(editor.prompt(line), "end_turn");
        assert!(editor.said().contains(said), "{}", editor.said());
    }
}

#[test]
fn either_side_can_change_the_mode() {
    let (mock, scratch) = scripted([Reply::text("A plan.")]);
    let mut editor = Editor::open(&scratch, &[]);
    assert_eq!(editor.call("session/set_mode", json!({ "modeId": "play" }))["error"]["code"], -32602);
    for _ in 0..2 {
        assert_eq!(editor.call("session/set_mode", json!({ "modeId": "plan" }))["result"], json!({}));
    }
    editor.prompt("Plan it.");
    assert!(!mock.last().offers("edit"));
    editor.prompt("/plan");
    assert_eq!(editor.updates("current_mode_update")[0]["currentModeId"], "work");
}

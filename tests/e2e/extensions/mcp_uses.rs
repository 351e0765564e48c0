//! What a server has beside plain tools: structured results, prompts, resources, questions and streams that resume.

use super::mcp_http::{Answer, listen, response};
use super::*;
use crate::acp::editor::Editor;

fn json_answer(message: &Value, result: Value) -> Answer {
    (200, Vec::new(), json!({"jsonrpc": "2.0", "id": message["id"], "result": result}).to_string())
}

fn with_server(mock: &Mock, entry: Value) -> Scratch {
    let scratch = Scratch::with(mock).trusted();
    scratch.in_home("mcp.json", json!({"mcpServers": {"s": entry}}));
    scratch
}

#[test]
fn structured_content_reaches_the_model_once() {
    for (text, result) in [("Found 1.", "Found 1.\n{\"n\":1}"), ("{ \"n\": 1 }", "{ \"n\": 1 }")] {
        let answer = json!({"content": [{"type": "text", "text": text}], "structuredContent": {"n": 1}});
        let mock = calling([("mcp__s__t", json!({}))]);
        with_server(&mock, server(&listing(&["t"]), &format!("answer '{answer}'"))).task(&[]).exits(0);
        assert_eq!(mock.last().results(), [result]);
    }
}

#[test]
fn prompts_are_commands_and_resources_are_listed_and_read() {
    let url = listen(|_, message| {
        let params = &message["params"];
        let result = match message["method"].as_str().unwrap_or_default() {
            "initialize" => json!({"capabilities": {"prompts": {}, "resources": {}}}),
            "prompts/list" => {
                json!({"prompts": [{"name": "fix", "arguments": [{"name": "id", "required": true}, {"name": "how"}]}]})
            }
            "prompts/get" => {
                json!({"messages": [{"role": "user", "content": {"text": format!("!`id` {}", params["arguments"])}}]})
            }
            "resources/list" => json!({"resources": [{"uri": "db://a", "name": "Table A"}]}),
            "resources/templates/list" => {
                json!({"resourceTemplates": [{"uriTemplate": "db://{table}", "name": "Any"}]})
            }
            "resources/read" => json!({"contents": [{"uri": params["uri"], "text": "ROWS"}]}),
            _ => json!({"tools": []}),
        };
        json_answer(&message, result)
    });
    let mock = calling([("mcp__s__resources", json!({})), ("mcp__s__resources", json!({"uri": "db://a"}))]);
    let scratch = with_server(&mock, json!({"url": url}));
    scratch.run_command("s:fix", &[]).says("needs `id`");
    scratch.run_command("s:fix", &["--approval", "full", "7 with care"]).exits(0);
    assert!(mock.request(0).text().ends_with(r#"!`id` {"id":"7","how":"with care"}"#));
    assert_results(&mock, &["db://a Table A\ndb://{table} Any", "ROWS"]);
}

#[test]
fn a_servers_question_goes_to_the_user_and_with_nobody_there_is_cancelled() {
    let params =
        json!({"message": "Which?", "requestedSchema": {"properties": {"n": {"type": "integer", "default": 3}}}});
    let ask = json!({"jsonrpc": "2.0", "id": "q", "method": "elicitation/create", "params": params});
    let call = format!(r#"echo '{ask}'; read -r reply; answer "{{\"structuredContent\":$reply}}""#);
    let mock = Mock::new(|request| match request.results()[..] {
        [] => Reply::call("mcp__s__t", json!({})),
        _ => Reply::text("Done."),
    });
    let scratch = with_server(&mock, server(&listing(&["t"]), &call));
    scratch.task(&[]).exits(4);
    assert_results(&mock, &[r#"{"action":"cancel"}"#]);

    let mut editor = Editor::open(&scratch, &["--approval", "full"]);
    let prompt = editor.begin("Go.");
    editor.choose("3");
    editor.ending(&prompt);
    assert_results(&mock, &[r#"{"action":"accept","content":{"n":3}}"#]);
}

#[test]
fn a_stream_that_ends_early_is_resumed_and_the_call_is_not_made_again() {
    let mut call = None;
    let url = listen(move |request, message| {
        let stream = |events: String| (200, vec![("content-type", "text/event-stream".into())], events);
        match (message["method"].as_str(), request.headers.get("last-event-id").map(String::as_str)) {
            (Some("tools/call"), _) if call.replace(message.clone()).is_none() => {
                stream("id: e1\nretry: 1\ndata:\n".into())
            }
            (Some("tools/call"), _) => (500, Vec::new(), String::new()),
            (None, Some("e1")) => stream(format!("id: e2\ndata: {}\n", response(call.as_ref().unwrap()))),
            (None, _) => (405, Vec::new(), String::new()),
            _ => (200, Vec::new(), response(&message)),
        }
    });
    let mock = calling([("mcp__s__t", json!({}))]);
    with_server(&mock, json!({"url": url})).task(&[]).exits(0);
    assert_results(&mock, &[r#"{"n":42}"#]);
}

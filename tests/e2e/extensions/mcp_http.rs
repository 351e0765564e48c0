//! MCP servers at a URL, in the revisions with a handshake and in the one without.

use std::io::BufReader;
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

use super::*;
use crate::support::http::{self, Incoming};

/// A status, headers and a body.
pub type Answer = (u16, Vec<(&'static str, String)>, String);

/// Serves until the test ends, and returns its URL.
pub fn listen(serve: impl FnMut(&Incoming, Value) -> Answer + Send + 'static) -> String {
    let (listener, serve) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(Mutex::new(serve)));
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut socket in listener.incoming().flatten() {
            let (mut reader, serve) = (BufReader::new(socket.try_clone().unwrap()), serve.clone());
            thread::spawn(move || {
                while let Some(request) = http::read(&mut reader) {
                    let message = serde_json::from_slice(&request.body).unwrap_or_default();
                    let (status, headers, body) = serve.lock().unwrap()(&request, message);
                    let headers: Vec<_> = headers.into_iter().map(|(name, value)| (name.into(), value)).collect();
                    _ = http::write_head(&mut socket, status, &headers);
                    _ = http::write_chunk(&mut socket, &(body + "\n")).and(http::write_chunk(&mut socket, ""));
                }
            });
        }
    });
    url
}

pub fn response(request: &Value) -> String {
    let result = match request["method"].as_str() {
        Some("initialize") => json!({"protocolVersion": "2025-06-18", "instructions": "Be gentle."}),
        Some("tools/list") => json!({"tools": [{"name": "t"}]}),
        _ => json!({"content": [], "structuredContent": {"n": 42}}),
    };
    json!({"jsonrpc": "2.0", "id": request["id"], "result": result}).to_string()
}

fn run(mock: &Mock, entry: Value) -> Ran {
    let scratch = Scratch::with(mock).env("TOKEN", "letmein");
    scratch.in_home("mcp.json", json!({"mcpServers": {"s": entry}}));
    scratch.task(&[]).exits(0)
}

#[test]
fn a_session_is_kept_renewed_when_it_expires_and_ended() {
    let log = Arc::new(Mutex::new(Vec::new()));
    let (seen, mut sessions) = (log.clone(), 0);
    let url = listen(move |request, message| {
        let header = |name| request.headers.get(name).map_or("-", String::as_str);
        let method = message["method"].as_str().unwrap_or(&request.method);
        let [token, session, revision] = ["authorization", "mcp-session-id", "mcp-protocol-version"].map(header);
        // The stream that belongs to no request is opened beside the others, at no fixed moment.
        seen.lock().unwrap().extend((method != "GET").then(|| format!("{method} {token} {session} {revision}")));
        sessions += u32::from(method == "initialize");
        let stream = format!(": hello\n\ndata:\n\ndata: {{\"method\":\"log\"}}\n\ndata: {}\n", response(&message));
        match method {
            "tools/call" if session == "1" => (404, Vec::new(), String::new()),
            _ if message["id"].is_null() => (202, Vec::new(), String::new()),
            _ => (
                200,
                vec![("content-type", "text/event-stream".into()), ("mcp-session-id", sessions.to_string())],
                stream,
            ),
        }
    });
    let mock = calling([("mcp__s__t", json!({}))]);
    run(&mock, json!({"type": "http", "url": url, "headers": {"Authorization": "${TOKEN}"}}));
    assert_results(&mock, &[r#"{"n":42}"#]);
    assert!(mock.last().system().contains("Be gentle."));
    let log = log.lock().unwrap();
    assert_eq!(log[..2], ["initialize letmein - -", "notifications/initialized letmein 1 2025-06-18"]);
    assert_eq!(log[log.len() - 2..], ["tools/call letmein 2 2025-06-18", "DELETE letmein 2 2025-06-18"]);
}

#[test]
fn a_server_with_no_handshake_is_told_the_revision_in_each_request() {
    let url = listen(|request, message| {
        let agrees = |header: &str, value: &Value| request.headers.get(header).map(String::as_str) == value.as_str();
        let revision = &message["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"];
        let is_sound = revision == "2026-07-28"
            && agrees("mcp-protocol-version", revision)
            && agrees("mcp-method", &message["method"])
            && agrees("mcp-name", &message["params"]["name"]);
        if is_sound { (200, Vec::new(), response(&message)) } else { (400, Vec::new(), "Unsupported".into()) }
    });
    let mock = calling([("mcp__s__t", json!({}))]);
    run(&mock, json!({"url": url}));
    assert_results(&mock, &[r#"{"n":42}"#]);
}

#[test]
fn an_address_that_is_no_server_costs_a_note() {
    for (status, header, note) in [
        (200, ("content-type", "text/html"), "is not MCP"),
        (200, ("content-type", "text/event-stream"), "ended with no answer"),
        (401, ("www-authenticate", "Bearer"), "`crystal mcp login s`, or give it a token in `headers`"),
        (307, ("location", "/elsewhere"), "follows no redirect"),
    ] {
        let url = listen(move |_, _| (status, vec![(header.0, header.1.into())], "<html>".into()));
        run(&calling([]), json!({"url": url})).says(note).says("Done.");
    }
}

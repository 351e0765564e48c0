//! Histories that are hard to encode: many authors, images, and summaries.

use std::path::Path;
use std::{env, fs};

use super::conformance::marathon;
use crate::support::*;

/// One transparent pixel.
const GIF: &[u8] =
    b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff!\xf9\x04\x01\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";

/// Keeps the bodies for `scripts/check_requests.py`, when it asks for them.
fn keep(name: &str, case: &str, mock: &Mock) {
    let Some(folder) = env::var_os("KEEP_REQUESTS") else { return };
    for request in mock.requests() {
        let file = format!("{name}.{case}-{}.json", request.number);
        fs::write(Path::new(&folder).join(file), request.body.to_string()).unwrap();
    }
}

/// A server for each protocol and dialect, under a name that selects it.
fn servers<Script>(window: u64, script: impl Fn() -> Script) -> (Vec<(String, Mock)>, Scratch)
where
    Script: FnMut(&Request) -> Reply + Send + 'static,
{
    let named = Protocol::ALL
        .map(|protocol| (protocol.name(), protocol))
        .into_iter()
        .chain([("openrouter".into(), Protocol::OpenAi)]);
    let servers: Vec<_> =
        named.map(|(name, protocol)| (name, Mock::new(script()).speaking(protocol).window(window))).collect();
    let thinks = json!({ "requiresApiKey": false, "models": { MODEL: { "thinkingEfforts": ["low", "high"] } } });
    let scratch = servers.iter().fold(Scratch::default(), |scratch, (name, mock)| {
        scratch.providers(json!({ name: mock.provider() })).providers(json!({ name: thinks }))
    });
    (servers, scratch)
}

#[test]
fn a_session_moves_through_every_protocol_and_back() {
    let script = |request: &Request| match request.number % 2 {
        0 => Reply::bash("echo hi").and_call("read", json!({ "path": "pixel.gif" })).thinking("Hm.").saying("Looking."),
        _ => Reply::text("Done.").thinking("So."),
    };
    let (servers, scratch) = servers(200_000, || script);
    scratch.write("pixel.gif", GIF);
    for (turn, (name, mock)) in servers.iter().chain(&servers).enumerate() {
        let start: &[&str] = if turn == 0 { &["--image", "pixel.gif"] } else { &["--continue"] };
        scratch.task(&[start, &["-p", name, "-m", MODEL, "--thinking", "high"]].concat()).exits(0).says("Done.");
        assert_eq!(mock.refusals(), [""; 0], "{name}");
        let sent = mock.last();
        assert_eq!((sent.results().len(), sent.texts(Kind::Image).len()), (2 * turn + 2, turn + 2), "{name}");
    }
    servers.iter().for_each(|(name, mock)| keep(name, "travelling", mock));
}

#[test]
fn signed_reasoning_outlasts_a_summary_and_a_change_of_tools_and_prompt() {
    let (servers, scratch) = servers(16_000, || marathon(14));
    for (name, mock) in &servers {
        scratch.task(&["-p", name, "-m", MODEL]).exits(0);
        assert!(mock.last().text().contains("Summary after"), "{name}");
        scratch.write("AGENTS.md", format!("Written after {name}."));
        scratch.task(&["-p", name, "-m", MODEL, "--continue"]).exits(0);
        scratch.task(&["-p", name, "-m", MODEL, "--continue", "--plan"]).exits(0);
        assert_eq!(mock.refusals(), [""; 0], "{name}");
        keep(name, "compacted", mock);
    }
}

//! Settings, recordings, JSON-RPC and calls. None may panic, and each must both accept and refuse some of the damage.

use crystal_io::jsonrpc;
use crystal_state::approval::{self, ApprovalMode, Situation};
use crystal_state::catalogue::Catalogue;
use crystal_state::conversation::Call;
use crystal_state::recording::Player;
use crystal_state::session::Mode;
use crystal_state::settings::Settings;
use crystal_state::tool::Invocation;
use crystal_state::workspace::Workspace;
use fastrand::Rng;
use serde_json::json;

use crate::{damaged, seeds};

#[track_caller]
fn survives(sample: &str, accepts: impl Fn(&str) -> bool) {
    assert!(accepts(sample));
    let damage = |seed| String::from_utf8_lossy(&damaged(sample.as_bytes(), &mut Rng::with_seed(seed))).into_owned();
    let accepted = seeds().filter(|&seed| accepts(&damage(seed))).count() as u64;
    assert!((1..seeds().end).contains(&accepted), "{accepted} were accepted");
}

#[test]
fn settings() {
    survives(&json!(Settings::default()).to_string(), |text| Settings::parse(text, &mut Vec::new()).is_ok());
}

#[test]
fn providers() {
    let model = json!({ "contextWindow": 9_000, "maxTokens": 900, "thinkingEfforts": ["low"], "price": { "input": 1, "output": 2 } });
    let sample = json!({ "mine": { "protocol": "openai", "baseUri": "http://localhost", "headers": {}, "models": { "m": model } } });
    survives(&sample.to_string(), |text| Catalogue::parse(text, &mut Vec::new()).map(|it| it.models("mine")).is_ok());
}

/// Its inputs come from servers, tools and files, so this puts odd values through the whole engine.
#[test]
fn recordings() {
    survives(include_str!("../../../golden/real/hello.jsonl"), |text| {
        let mut player = Player::default();
        text.lines().all(|line| player.play(line).is_ok())
    });
}

#[test]
fn json_rpc() {
    let sample = "{\"id\":1,\"method\":\"a\",\"params\":{}}\n{\"id\":2,\"error\":{\"code\":1,\"message\":\"b\"}}\n";
    survives(sample, |text| jsonrpc::messages(text.as_bytes()).all(|message| message.is_ok()));
}

#[test]
fn calls_and_their_commands() {
    let command =
        "cd src && git log -n 3 --format='%h: %s' | sed -n '1,2p' 2>/dev/null; find . -name \"*.rs\" $(pwd) <<E\n压\nE";
    let workspace = Workspace { path: "/project".into(), ..Workspace::default() };
    let situation = Situation {
        mode: Mode::Work,
        approval: ApprovalMode::Default,
        workspace: &workspace,
        grants: &[],
        sandbox: true,
    };
    survives(&json!({ "command": command, "timeout": 9 }).to_string(), |text| {
        let invocation = Invocation::parse(&Call { id: "1".into(), name: "bash".into(), arguments: text.into() });
        invocation.is_ok_and(|invocation| {
            let paths: Vec<_> = approval::paths(&invocation).iter().map(|path| workspace.path.join(path)).collect();
            approval::judge(&invocation, &paths, &situation);
            true
        })
    });
}

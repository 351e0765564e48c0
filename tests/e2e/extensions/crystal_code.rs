//! The files that Crystal Code keeps in the same home.

use super::*;

#[test]
fn its_settings_trust_and_instructions_are_taken_over_and_stay_as_it_needs_them() {
    let mock = Mock::new(|_| Reply::text("Done."));
    let settings = json!({
        "thinkingEffort": "none",
        "bashTimeoutSeconds": "unlimited",
        "contextSelections": {"mock/scripted": 64_000},
        "verboseTools": false,
        "statusLine": ["model"],
    });
    let scratch = Scratch::with(&mock).config(settings);
    let grants = json!({"grants": [{"workspace": scratch.workspace, "tool": "bash", "fingerprint": "x"}]});
    scratch.in_home("trusted.json", json!({"directories": [scratch.workspace]}));
    scratch.in_home("permissions.json", grants);
    scratch.in_home("instructions.txt", "ONE");
    scratch.write(".crystal/instructions.md", "TWO");
    scratch.write(".crystal.md", "THREE");
    scratch.in_home("agents/scout/agent.json", json!({"enabled": true, "description": "FOUR"}));
    scratch.in_home("agents/scout/prompt.md", "You scout.");
    scratch.in_home(
        "sessions/0123456789abcdef0123456789abcdef.json",
        json!({"id": "0123456789abcdef0123456789abcdef", "items": []}),
    );
    scratch.run(["run", "Go."]).exits(0).never_says("unknown key").never_says("Skipped");
    assert!(["ONE", "TWO", "THREE", "FOUR"].iter().all(|word| mock.last().system().contains(word)));
    scratch.run(["run", "--continue", "Go on."]).exits(0);
    scratch.run(["doctor"]).says("Crystal does not use verboseTools, statusLine");

    // It recorded no hash, so its trust starts no program.
    scratch.write(".crystal/hooks.json", "{}");
    scratch.run(["run", "Go."]).exits(4);
    scratch.run(["trust"]).exits(0).says("is trusted");
    scratch.run(["trust", "forget"]).exits(0);
    scratch.run(["trust", "show"]).says("is not trusted");
    let trusted: Value = serde_json::from_str(&scratch.read(scratch.home.join("trusted.json"))).unwrap();
    assert_eq!(trusted["directories"], json!([scratch.workspace]));
    assert!(scratch.home.join("sessions/0123456789abcdef0123456789abcdef.json").exists());
}

#[test]
fn a_provider_may_be_a_list_of_endpoints_in_any_of_its_files() {
    for path in ["providers.json", "providers/work/gateway.json", "config.json"] {
        let mocks =
            [Protocol::Responses, Protocol::Anthropic].map(|protocol| calling([]).speaking(protocol).demanding(KEY));
        let endpoint = |index: usize| {
            let mut entry = mocks[index].provider();
            entry["models"] = json!({format!("m{index}"): {"contextWindow": 100_000, "audioInput": false}});
            entry["tokenLimit"] = "max_tokens".into();
            entry
        };
        let (scratch, providers) = (Scratch::default(), json!({"zen": [endpoint(0), endpoint(1)]}));
        scratch.in_home(path, if path == "config.json" { json!({"providers": providers}) } else { providers });
        scratch.in_home("credentials.json", json!({"zen": {"apiKey": KEY}, "deepseek": {"apiKey": ""}}));
        for (mock, model) in mocks.iter().zip(["m0", "m1"]) {
            scratch.task(&["--provider", "zen", "--model", model]).exits(0).never_says("unknown key");
            assert_eq!(mock.last().model, model);
        }
    }
}

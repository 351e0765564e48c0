//! What the user is told of the bill, and what keeps it low.

use std::fs;

use super::say;
use crate::chat::screen::{IDLE, Screen};
use crate::providers::conformance::marathon;
use crate::support::*;

fn priced(mock: &Mock, price: &Value) -> Scratch {
    let model = json!({ "price": price, "cacheSeconds": { "short": 300, "long": 3600 } });
    Scratch::with(mock).providers(json!({ "mock": { "models": { MODEL: model } } }))
}

#[test]
fn usage_counts_every_request_once() {
    let (mut work, mut has_delegated) = (marathon(20), false);
    let mock = Mock::new(move |request| match std::mem::replace(&mut has_delegated, true) {
        false => Reply::call("agent", json!({ "task": "Look." })),
        true => work(request),
    });
    let mock = mock.window(16_000);
    let scratch = priced(&mock, &json!({ "input": 2, "output": 2 }));
    scratch.run(["usage"]).exits(0).says("No saved session");
    let source = say(&scratch, &[], "Go.");
    assert!(mock.requests().iter().any(|request| request.tools.is_empty()));
    fs::create_dir(scratch.workspace.join("web")).unwrap();
    say(&scratch, &["--fork", &source, "-w", "web", "-m", "second"], "More.");

    let rows = scratch.run(["usage", "--format", "json", "--days", "2"]).exits(0).stdout;
    let rows: Vec<Value> = serde_json::from_str(&rows).unwrap();
    for model in [MODEL, "second"] {
        let sent = mock.requests().into_iter().filter(|request| request.model == model);
        let rows = rows.iter().filter(|row| row["model"] == format!("mock/{model}"));
        assert!(rows.clone().all(|row| row["workspace"].as_str().unwrap().ends_with("web") == (model == "second")));
        let input: u64 = rows.map(|row| row["usage"]["input"].as_u64().unwrap()).sum();
        assert_eq!(input, sent.map(|request| request.tokens).sum::<u64>());
    }
    scratch.run(["usage"]).exits(0).says("WORKSPACE").says("mock/second").says("Total").says("had no price");
}

#[test]
fn the_chat_asks_for_the_longer_cache_and_says_where_the_money_went() {
    let mock = Mock::new(|_| Reply::text("Answered.")).speaking(Protocol::Anthropic);
    let price = json!({ "input": 100, "output": 500, "cacheRead": 5, "cacheWrite": 125, "longCacheWrite": 200 });
    let scratch = priced(&mock, &price).trusted();
    say(&scratch, &[], &"word ".repeat(4_000));
    say(&scratch, &["-c"], "Again.");
    assert!(!mock.last().body.to_string().contains("\"ttl\""));

    let mut screen = Screen::of(&scratch, 120, &[crate::chat::screen::CRYSTAL, "-c", "--plan"]);
    screen.shows(IDLE);
    screen.enters("Plan it.");
    assert_eq!(mock.request(2).body["system"][0]["cache_control"]["ttl"], "1h");
    screen.until("the turn is over", |it| it.text().matches("Answered.").count() == 3).shows(IDLE);
    screen.enters("/status").shows("60 minutes").shows("1 after a change of mode").shows("fresh input $");
}

#[test]
fn recall_opens_what_a_cleared_line_names() {
    let (mut work, mut has_asked) = (marathon(24), false);
    let mock = Mock::new(move |request| match request.text().split_once("[cleared ") {
        Some((_, rest)) if !std::mem::replace(&mut has_asked, true) => {
            Reply::call("recall", json!({ "item": rest.split_once(']').unwrap().0.parse::<u64>().unwrap() }))
        }
        Some(_) => Reply::text("Done."),
        None => work(request),
    });
    priced(&mock, &json!({ "input": 1, "cacheRead": 0.8, "output": 5 })).task(&["--economy", "on"]).exits(0);
    assert_eq!(mock.last().results().last().unwrap().matches("output of round 1\n").count(), 119);
}

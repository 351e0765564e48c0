//! Picking a model and its thinking, and an editor that has no key.

use super::editor::Editor;
use crate::support::*;

fn current(response: &Value) -> Vec<&Value> {
    response["result"]["configOptions"].as_array().unwrap().iter().map(|option| &option["currentValue"]).collect()
}

#[test]
fn the_picked_model_and_thinking_reach_the_request() {
    let mock = Mock::replying([Reply::text("Done.")]);
    let deep = json!({"contextWindow": 100_000, "thinkingEfforts": ["low", "high"]});
    let scratch = Scratch::with(&mock).trusted().providers(json!({"mock": {"models": {"deep": deep}}}));
    let mut editor = Editor::start(&scratch, &[], json!({}));
    assert_eq!(current(&editor.new_session())[..2], ["work", "mock/scripted"]);

    let mut pick = |id, value| editor.call("session/set_config_option", json!({"configId": id, "value": value}));
    assert_eq!(current(&pick("model", "mock/deep")), ["work", "mock/deep", "default"]);
    for _ in 0..2 {
        assert_eq!(current(&pick("thinking", "high")), ["work", "mock/deep", "high"]);
    }
    assert_eq!(pick("model", "mock/none")["error"]["code"], -32602);
    editor.prompt("Go.");
    assert_eq!((mock.last().model, &mock.last().body["reasoning_effort"]), ("deep".into(), &json!("high")));

    editor.prompt("/thinking low");
    assert_eq!(editor.updates("config_option_update")[0]["configOptions"][2]["currentValue"], "low");
}

#[test]
fn without_a_key_the_editor_is_asked_to_authenticate() {
    let mock = Mock::replying([]);
    let mut keyed = json!({"mock": mock.provider()});
    keyed["mock"]["requiresApiKey"] = true.into();
    for scratch in [Scratch::default(), Scratch::default().providers(keyed.clone()).config(json!({"provider": "mock"}))]
    {
        let mut editor = Editor::start(&scratch, &[], json!({}));
        let method = editor.received[0]["result"]["authMethods"][0]["id"].clone();
        assert_eq!(editor.new_session()["error"]["code"], -32000);
        assert_eq!(editor.call("authenticate", json!({"methodId": method}))["error"]["code"], -32000);

        let scratch = scratch.providers(keyed.clone());
        scratch.write(scratch.home.join("credentials.json"), json!({"mock": {"apiKey": KEY}}).to_string());
        assert_eq!(editor.call("authenticate", json!({"methodId": method}))["result"], json!({}));
        assert!(editor.new_session()["result"]["sessionId"].is_string());
    }
}
